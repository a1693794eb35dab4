"""A stored run as data: one model, fitted to one corpus. What it loads lazily lives on it, and goes with it."""

from functools import cached_property
from pathlib import Path

import numpy as np

from cmf.corpus.kinds import ENTITY
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.memo import Memo
from cmf.models import placement
from cmf.models.encoder.entities import Encoder
from cmf.models.interface import Fitted, Scorer
from cmf.models.joined import ENCODER
from cmf.models.overlap import Overlap
from cmf.models.registry import model_named
from cmf.models.space import CosineScorer, Space
from cmf.storage.manifests import Stored


class StoredRun:
    def __init__(self, folder: Path, corpus: StoredCorpus, name: str | None = None) -> None:
        self.stored = Stored(folder)
        self.folder = folder
        self.name = name or folder.name
        self.corpus = corpus
        self.manifest = self.stored.manifest
        if self.manifest["corpus_hash"] != corpus.hash:
            raise CmfError(
                f"Run '{self.name}' was trained on another corpus named '{corpus.name}', which has been replaced. "
                "Restore that corpus, or train again."
            )
        self.model: str = self.manifest["settings"]["model"]
        self.spec = model_named(self.model)
        self.settings = self.spec.settings(**self.manifest["settings"])
        self.has_vectors = self.spec.has_vectors
        self.fitted = Fitted(self.name, corpus, self.settings, self.stored)
        self.memo = Memo()

    def __repr__(self) -> str:
        return f"<Run {self.name!r}: {self.model} on {self.corpus.name!r} ({', '.join(self.settings.relations)})>"

    @property
    def is_current(self) -> bool:
        """Tell whether training with its settings would give it again."""
        return self.manifest.get("recipe") == self.spec.recipe.as_record() and "extends" not in self.manifest

    @cached_property
    def scorer(self) -> Scorer:
        if self.has_vectors:
            return CosineScorer(self.fitted)  # It needs none of the model's code, which loads Numba.
        return self.spec.code().load(self.fitted)

    @property
    def _embedding(self) -> CosineScorer:
        if not self.has_vectors or not isinstance(self.scorer, CosineScorer):
            raise CmfError(f"Run '{self.name}' has no vectors: {self.model} scores pairs from the graph itself.")
        return self.scorer

    @property
    def spaces(self) -> dict[str, Space]:
        """Return a space for each kind of thing: entity, category, word, or a further relation's name."""
        return self._embedding.spaces

    @property
    def overlap(self) -> Overlap | None:
        """Return the rows of the run's fields, which a run of the default model keeps, or else None."""
        return self._embedding.overlap if self.has_vectors else None

    def space(self, kind: str = ENTITY) -> Space:
        """Return the space of one kind of thing. A relation's name stands for its kind of thing."""
        by_relation = {space.relation.name: space for space in self.spaces.values() if space.relation}
        if not (space := self.spaces.get(kind) or by_relation.get(kind)):
            raise CmfError(f"Run '{self.name}' has no vectors of kind '{kind}'. It has {', '.join(self.spaces)}.")
        return space

    @cached_property
    def placers(self) -> dict[str, placement.Placer]:
        """Return each relation's placer.

        Vectors that were given no weight had no part in the space, and place nothing.
        """
        self.space()  # a run without vectors says so
        return {name: placer for name, placer in placement.load(self.fitted).items() if self._has_weight(name)}

    def _has_weight(self, relation: str) -> bool:
        return self.manifest.get("vector_weights", {}).get(relation, 1) > 0

    @property
    def uses_encoder(self) -> bool:
        return ENCODER in self.settings.joined and self._has_weight(ENCODER)

    @cached_property
    def encoder(self) -> Encoder | None:
        """Return the text encoder that the run was trained with, unless that was given no weight."""

        return Encoder(self.fitted) if self.uses_encoder else None

    def close(self) -> None:
        """Let go of mapped arrays; they are mapped again when next needed."""
        for name in ("scorer", "placers", "encoder"):
            vars(self).pop(name, None)
        self.memo.clear()

    @property
    def names(self) -> list[str]:
        return self.corpus.names

    @property
    def ids(self) -> list[str]:
        return self.corpus.ids

    @property
    def vectors(self) -> np.ndarray:
        """Return a read-only unit vector for each of `names`. It is zero if there was nothing to learn from."""
        return self.space().vectors

    @property
    def losses(self) -> list[float]:
        return self.manifest["losses"]
