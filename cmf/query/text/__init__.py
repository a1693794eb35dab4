"""This package searches for entities by free text."""
