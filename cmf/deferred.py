"""Registries name their code, so that a process loads only the libraries behind the entries that it uses."""

from importlib import import_module
from typing import Any


def load(place: str) -> Any:
    """Import "package.module", or a name in it, as in "package.module:function"."""
    module, _, name = place.partition(":")
    return getattr(import_module(module), name) if name else import_module(module)
