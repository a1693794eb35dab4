"""This package finds a pretrained text encoder's files, runs it, and chooses what it reads of an entity."""
