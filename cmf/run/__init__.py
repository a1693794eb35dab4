"""A stored run as data, and what is made of one without training: exports, extended runs and aligned runs."""
