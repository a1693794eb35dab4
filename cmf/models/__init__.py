"""The models here score pairs of entities in different ways, behind one interface."""
