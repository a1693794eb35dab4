"""Ways to score a pair of entities, behind one interface."""
