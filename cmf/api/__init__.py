"""The documented Python API, which is a thin face over the layers above. `cmf` exports its names."""
