"""The models that `cmf` is compared with."""
