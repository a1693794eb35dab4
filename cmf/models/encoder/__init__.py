"""A pretrained text encoder: where its files are, how it is run, and what it reads of an entity."""
