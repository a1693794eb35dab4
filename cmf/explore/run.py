"""One model fitted to one corpus, and all that can be asked of it.

What it loads lazily lives on it, and goes with it. Queries import their code on first use, since training opens runs
too and needs none of it.
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cmf.corpus.corpus import Corpus
from cmf.corpus.kinds import ENTITY
from cmf.errors import CmfError
from cmf.explore import lineage
from cmf.memo import Memo
from cmf.models import placement
from cmf.models.interface import Fitted, Scorer
from cmf.models.joined import ENCODER
from cmf.models.registry import model_named
from cmf.models.vectors import Space, Vectors
from cmf.progress import Progress
from cmf.storage.manifests import Stored

if TYPE_CHECKING:
    import pandas as pd

    from cmf.explore.map import Map
    from cmf.explore.search import Index
    from cmf.models.encoder.entities import Encoder


class Run:
    def __init__(self, folder: Path, corpus: Corpus, name: str | None = None) -> None:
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
        """Whether training with its settings would give it again."""
        return self.manifest.get("recipe") == self.spec.recipe.as_record() and "extends" not in self.manifest

    def command(self) -> str:
        """The command that trains it again. SGD repeats exactly only on one thread."""
        return lineage.command(self)

    @cached_property
    def scorer(self) -> Scorer:
        if self.has_vectors:
            return Vectors(self.fitted)  # without the model's code, which loads Numba
        return self.spec.code().load(self.fitted)

    @property
    def _embedding(self) -> Vectors:
        if not self.has_vectors or not isinstance(self.scorer, Vectors):
            raise CmfError(f"Run '{self.name}' has no vectors: {self.model} scores pairs from the graph itself.")
        return self.scorer

    @property
    def spaces(self) -> dict[str, Space]:
        """By kind of thing: entity, category, word, or a further relation's name."""
        return self._embedding.spaces

    def space(self, kind: str = ENTITY) -> Space:
        """A relation's name stands for its kind of thing."""
        by_relation = {space.relation.name: space for space in self.spaces.values() if space.relation}
        if not (space := self.spaces.get(kind) or by_relation.get(kind)):
            raise CmfError(f"Run '{self.name}' has no vectors of kind '{kind}'. It has {', '.join(self.spaces)}.")
        return space

    @cached_property
    def placers(self) -> dict[str, placement.Placer]:
        """By relation. Vectors that training gave no weight had no part in the space, and place nothing."""
        self.space()  # a run without vectors says so
        return {name: placer for name, placer in placement.load(self.fitted).items() if self._has_weight(name)}

    def _has_weight(self, relation: str) -> bool:
        return self.manifest.get("vector_weights", {}).get(relation, 1) > 0

    @property
    def uses_encoder(self) -> bool:
        return ENCODER in self.settings.joined and self._has_weight(ENCODER)

    @cached_property
    def encoder(self) -> "Encoder | None":
        """The text encoder that the run was trained with, unless it was given no weight."""
        from cmf.models.encoder.entities import Encoder

        return Encoder(self.fitted) if self.uses_encoder else None

    @cached_property
    def index(self) -> "Index":
        from cmf.explore.search import Index

        return Index(self.corpus, self.spaces if self.has_vectors else {})

    @cached_property
    def map(self) -> "Map":
        from cmf.explore.map import Map

        return Map(self.folder, self.corpus, self.spaces)

    def close(self) -> None:
        """Let go of mapped arrays; they are mapped again when next needed."""
        for name in ("scorer", "placers", "encoder", "index", "map"):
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
        """A read-only unit vector for each of `names`; zero where there was nothing to learn from."""
        return self.space().vectors

    @property
    def losses(self) -> list[float]:
        return self.manifest["losses"]

    def vector(self, name: Any, kind: str = ENTITY) -> np.ndarray:
        """Of a name or an id; for a list of them, a row for each."""
        from cmf.explore.queries import entity_hit, entity_of, locate, vector_of

        if isinstance(name, Iterable) and not isinstance(name, str):
            return np.array([self.vector(one, kind) for one in name])
        hit = entity_hit(self, entity_of(self, name)) if kind == ENTITY else locate(self, name, kind)
        return np.array(vector_of(self, hit))

    def rows(self, name: str | int) -> dict[str, Any]:
        """What the run's relations hold of an entity, as `transform` takes it."""
        from cmf.explore.queries import entity_of
        from cmf.explore.rows import rows_of

        return rows_of(self, entity_of(self, name))

    def transform(self, rows: Mapping[str, Any] | None = None, /, **more: Any) -> np.ndarray:
        """A unit vector for something new: `transform(links=["violin"], words="a small bowed instrument")`."""
        from cmf.explore.rows import transform

        return transform(self, {**(rows or {}), **more})

    def neighbors(
        self,
        *queries: Any,
        kind: str = ENTITY,
        count: int = 10,
        all: bool = False,
        query_kind: str | None = None,
        category: str | Sequence[str] = (),
        min_score: float | None = None,
        exclude_linked: bool = False,
    ) -> "pd.DataFrame":
        """A query is a name, an id, a vector or a list of them. With `all`, everything of `query_kind` is one."""
        import pandas as pd

        from cmf.explore.filters import Wanted
        from cmf.explore.neighbors import neighbors

        wanted = Wanted(kind, count, [category] if isinstance(category, str) else category, min_score, exclude_linked)
        if not all:
            return neighbors(self, queries, wanted, query_kind)
        if queries:
            raise CmfError("Give queries or ask for all, not both.")
        from cmf.explore.bulk import all_neighbors

        return pd.concat(all_neighbors(self, wanted, query_kind, Progress()), ignore_index=True)

    def search(self, text: str, count: int = 10) -> "pd.DataFrame":
        """Entities for free text. `attrs` lists the words that were `used`, `ignored` and `unknown`."""
        from cmf.explore.free_text import caveat, search

        table = search(self, text, count).reset_index(drop=True)
        if note := caveat(self):
            logging.getLogger("cmf").warning(note)
        return table

    nearest_to_text = search

    def relatedness(self, first: str | int, second: str | int) -> float:
        """NaN if the model has no answer."""
        from cmf.explore.queries import entity_of

        left, right = (np.array([entity_of(self, name)]) for name in (first, second))
        return float(self.scorer.pairs(left, right)[0])

    def explain(self, first: str | int, second: str | int) -> "pd.DataFrame":
        from cmf.explore.queries import locate
        from cmf.explore.reasons import as_table

        return as_table(self, locate(self, first, ENTITY).row, locate(self, second, ENTITY).row)

    def regions(self) -> "pd.DataFrame":
        from cmf.explore.regions import regions

        return regions(self)

    def moved(self) -> "pd.DataFrame":
        """Of an aligned run: each entity's cosine with its earlier self, the least first."""
        from cmf.explore.deriving import moved

        return moved(self)

    def to_gensim(self, *kinds: str) -> Any:
        """gensim's KeyedVectors, of the entities unless other kinds are named."""
        from cmf.explore.export import to_gensim

        return to_gensim(self, kinds or [ENTITY])
