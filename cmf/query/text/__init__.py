"""The search for entities by free text."""
