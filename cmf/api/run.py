"""The documented `Run`. Each method only hands its arguments to a function of the layers above."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cmf.api.notes import aloud, say
from cmf.corpus.conditions import Where, as_tuple, unmet
from cmf.corpus.kinds import ENTITY
from cmf.errors import CmfError
from cmf.maps.regions import regions
from cmf.maps.stored import Map, map_of
from cmf.progress import Progress
from cmf.query import placing, reasons
from cmf.query.bulk import all_neighbors
from cmf.query.filters import Wanted
from cmf.query.mentions import mentions
from cmf.query.names import NameSearch, names_of
from cmf.query.neighbors import neighbors
from cmf.query.pairs import score_of
from cmf.query.resolving import entity_of, locate, strictly, vector_of
from cmf.query.text.search import caveat, search
from cmf.run import aligning, export, lineage
from cmf.run.fields import fields_table
from cmf.run.stored import StoredRun
from cmf.suggesting.answers import Answers
from cmf.suggesting.cells import asked_of
from cmf.workspace import suggesting
from cmf.workspace.searching import indexed
from cmf.workspace.store import Workspace

By = str | Sequence[str] | Mapping[str, float]


def as_texts(by: By) -> tuple[str, ...]:
    return tuple(f"{name}={weight}" for name, weight in by.items()) if isinstance(by, Mapping) else as_tuple(by)


class Run(StoredRun):
    """A run is one model, fitted to one corpus. It has `names`, `ids`, `vectors` and `losses`."""

    def vector(self, name: Any, kind: str = ENTITY) -> np.ndarray:
        """Return the vector of a name or an id. A list of them gives a row for each."""
        if isinstance(name, Iterable) and not isinstance(name, str):
            return np.array([self.vector(one, kind) for one in name])
        hit = strictly(self, name) if kind == ENTITY else locate(self, name, kind)
        return np.array(vector_of(self, hit))

    def rows(self, name: str | int) -> dict[str, Any]:
        """Return what the run's relations hold of an entity, as `transform` takes it."""
        return placing.rows_of(self, entity_of(self, name))

    def transform(self, rows: Mapping[str, Any] | None = None, /, **more: Any) -> np.ndarray:
        """Return a unit vector for something new: `transform(links=["violin"], words="a small bowed instrument")`."""
        return placing.transform(self, {**(rows or {}), **more})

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
        by: By = (),
        where: Where = (),
        show: Where = (),
    ) -> pd.DataFrame:
        """Find the nearest things to each query.

        A query is a name, an id, a vector or a list of them. With `all`, everything of `query_kind` is one.
        """
        wanted = Wanted(
            kind, count, as_tuple(category), min_score, exclude_linked, as_texts(by), as_tuple(where), as_tuple(show)
        )
        say(unmet(self.corpus, where))
        if not all:
            return neighbors(self, queries, wanted, query_kind)
        if queries:
            raise CmfError("Give queries or ask for all, not both.")
        return pd.concat(all_neighbors(self, wanted, query_kind, Progress()), ignore_index=True)

    def suggest(
        self,
        relation: str,
        *names: str | int,
        all: bool = False,
        reverse: bool = False,
        having: Sequence[str | int] = (),
        doubt: bool = False,
        count: int = 10,
        where: Where = (),
        show: Where = (),
    ) -> pd.DataFrame:
        """Suggest the labels or links that some entities lack or, in `reverse`, the entities that some users lack."""
        if sum(map(bool, (names, all, len(having), doubt))) != 1:
            raise CmfError("Give one of these: some names, all, having or doubt.")
        if doubt and (where or show):
            raise CmfError("where and show do not go with doubt.")
        asked = asked_of(self.corpus, relation, reverse)
        suggesting.fit(Workspace.default(), aloud(), self, asked, doubt)
        if doubt:
            return suggesting.doubts_of(self, asked, count)
        answers = Answers(suggesting.suggester_of(self, asked), count, where, show)
        say(unmet(self.corpus, where))
        if all:
            return pd.concat(answers.of_all(Progress()), ignore_index=True)
        return answers.of_names(names) if names else answers.of_basket([having] if isinstance(having, str) else having)

    def search(self, text: str, count: int = 10, where: Where = (), show: Where = ()) -> pd.DataFrame:
        """Find the entities that fit free text. `attrs` lists the words `used`, `ignored`, `unknown`, `corrected`."""
        table = search(indexed(Workspace.default(), self), text, count, where, show).reset_index(drop=True)
        say(list(filter(None, [caveat(self), *unmet(self.corpus, where)])))
        return table

    def mentions(self, text: str) -> pd.DataFrame:
        """Return the entities that a text names, with where each name starts and ends."""
        return mentions(self, text)

    def relatedness(self, first: str | int, second: str | int, by: By = ()) -> float:
        """Return a pair's score, or NaN if the model has no answer. `word:bank` names a word."""
        return score_of(self, strictly(self, first), strictly(self, second), as_texts(by))

    def explain(self, first: str | int, second: str | int, by: By = ()) -> pd.DataFrame:
        """Return a pair's score, and the share that each relation, link, label and word has in it."""
        return reasons.table_for_names(self, first, second, as_texts(by))

    def fields(self) -> pd.DataFrame:
        """Return the weight that each field was found to have."""
        return fields_table(self.manifest)

    def regions(self) -> pd.DataFrame:
        """Return every entity's region and district."""
        return regions(self)

    def moved(self) -> pd.DataFrame:
        """Return each entity's cosine with itself in the run that this one is aligned with, the least first."""
        return aligning.moved(self)

    def to_gensim(self, *kinds: str) -> Any:
        """Return gensim's KeyedVectors, of the entities unless other kinds are named."""
        return export.to_gensim(self, kinds or [ENTITY])

    def command(self) -> str:
        """Return the command that makes this run again."""
        return lineage.command(self)

    @property
    def index(self) -> NameSearch:
        """Return the index of names, whose `search` finds them as a person types them."""
        return names_of(self)

    @property
    def map(self) -> Map:
        """Return the map that `cmf map` stored with the run."""
        return map_of(self)
