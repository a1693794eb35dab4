"""One model fitted to one corpus: how it is made, and how it answers."""

import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from cmf.corpus.corpus import Corpus
from cmf.errors import CmfError
from cmf.models.registry import MODELS
from cmf.models.settings import Settings
from cmf.progress import Progress
from cmf.storage.cache import Cache, Checkpoints
from cmf.storage.manifests import read_manifest, write_manifest
from cmf.storage.pool import Pool
from cmf.version import __version__


class Scorer(Protocol):
    """The relatedness interface. Higher is more related, and NaN means no answer."""

    def pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """A score for each (left[i], right[i])."""

    def against(self, entity: int) -> np.ndarray:
        """One entity's score with every entity."""


@dataclass
class Fitting:
    """What a model's `fit` is given. It writes its arrays into `folder`."""

    corpus: Corpus
    settings: Settings
    folder: Path
    cache: Cache
    pool: Pool

    @property
    def progress(self) -> Progress:
        return self.pool.progress

    @cached_property
    def checkpoints(self) -> Checkpoints:
        return Checkpoints(self.cache, [self.corpus.hash, self.settings.model_dump()])

    def report_dimensions(self, dimensions: int) -> None:
        if dimensions < self.settings["dimensions"]:
            asked = self.settings.dimensions
            self.progress.note(f"Dimensions reduced from {asked} to {dimensions}, the most that this corpus supports.")


def fit(fitting: Fitting) -> None:
    from cmf.matrices.jit import on_compile

    started, progress, compiling = time.perf_counter(), fitting.progress, "Compiling kernels; this happens only once."
    earlier = len(progress.notes)
    with on_compile(lambda: progress.note(compiling)):
        MODELS[fitting.settings.model].code().fit(fitting)
    loaded: dict[str, str] = {
        name: sys.modules[name].__version__ for name in ("numpy", "numba", "gensim") if name in sys.modules
    }
    write_manifest(
        fitting.folder,
        corpus=fitting.corpus.name,
        corpus_hash=fitting.corpus.hash,
        settings=fitting.settings.model_dump(exclude_none=True),
        losses=progress.losses,
        notes=[note for note in progress.notes[earlier:] if note != compiling],
        seconds=time.perf_counter() - started + sum(fitting.cache.reused.values()),  # as if nothing were cached
        stage_seconds=progress.seconds(),
        threads=fitting.pool.threads,
        versions={"cmf": __version__, **loaded},
    )
    fitting.checkpoints.clear()


class Run:
    def __init__(self, folder: Path, corpus: Corpus) -> None:
        self.folder, self.name, self.corpus = folder, folder.name, corpus
        self.manifest = read_manifest(folder)
        if self.manifest["corpus_hash"] != corpus.hash:
            raise CmfError(
                f"Run '{self.name}' was trained on another corpus named '{corpus.name}', which has been replaced. "
                "Restore that corpus, or train again."
            )
        self.settings = Settings(**self.manifest["settings"])
        self.model = self.settings.model
        self.has_vectors = "dimensions" in MODELS[self.model].defaults

    def __repr__(self) -> str:
        return f"<Run {self.name!r}: {self.model} on {self.corpus.name!r} ({', '.join(self.settings.relations)})>"

    @cached_property
    def scorer(self) -> Scorer:
        return MODELS[self.model].code().load(self)

    def close(self) -> None:
        """Let go of mapped arrays; they are mapped again when next needed."""
        vars(self).pop("scorer", None)
