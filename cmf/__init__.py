"""CMF Explorer: how related are these two things, and why? The API is in cmf.api, and loads on first use."""

from typing import TYPE_CHECKING

from cmf.errors import CmfError
from cmf.privacy import turn_telemetry_off
from cmf.version import __version__

if TYPE_CHECKING:
    from cmf.api import (
        Corpus,
        Run,
        check,
        classify,
        compare,
        conflicts,
        dry_run,
        extend,
        import_corpus,
        load_corpus,
        load_run,
        neighbors,
        regions,
        runs,
        score,
        search,
        table,
        to_latex,
        train,
    )

__all__ = [
    "CmfError",
    "Corpus",
    "Run",
    "__version__",
    "check",
    "classify",
    "compare",
    "conflicts",
    "dry_run",
    "extend",
    "import_corpus",
    "load_corpus",
    "load_run",
    "neighbors",
    "regions",
    "runs",
    "score",
    "search",
    "table",
    "to_latex",
    "train",
]

turn_telemetry_off()


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'cmf' has no attribute '{name}'")
    from importlib import import_module

    return getattr(import_module("cmf.api"), name)


def __dir__() -> list[str]:
    return __all__
