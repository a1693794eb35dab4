"""These are the models that `cmf` is compared with."""
