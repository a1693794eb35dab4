"""CMF Explorer: how related are these two things, and why? The API is in cmf.api, and loads on first use."""

from typing import TYPE_CHECKING

from cmf import deferred
from cmf.errors import CmfError
from cmf.privacy import turn_telemetry_off
from cmf.version import __version__

if TYPE_CHECKING:
    from cmf.api.asking import export, mentions, neighbors, regions, relate, search, suggest
    from cmf.api.corpus import Corpus
    from cmf.api.importing import dry_run, import_corpus, rows, table
    from cmf.api.run import Run
    from cmf.api.scoring import classify, compare, conflicts, score, to_latex
    from cmf.api.training import extend, refresh, runs, train
    from cmf.api.workspace import check, load_corpus, load_run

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
    "export",
    "extend",
    "import_corpus",
    "load_corpus",
    "load_run",
    "mentions",
    "neighbors",
    "refresh",
    "regions",
    "relate",
    "rows",
    "runs",
    "score",
    "search",
    "suggest",
    "table",
    "to_latex",
    "train",
]

_MODULES = {
    "cmf.api.corpus": ("Corpus",),
    "cmf.api.run": ("Run",),
    "cmf.api.workspace": ("check", "load_corpus", "load_run"),
    "cmf.api.importing": ("dry_run", "import_corpus", "rows", "table"),
    "cmf.api.training": ("extend", "refresh", "runs", "train"),
    "cmf.api.asking": ("export", "mentions", "neighbors", "regions", "relate", "search", "suggest"),
    "cmf.api.scoring": ("classify", "compare", "conflicts", "score", "to_latex"),
}

turn_telemetry_off()


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return deferred.load(f"{module}:{name}")
    raise AttributeError(f"module 'cmf' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
