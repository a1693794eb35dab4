"""Suggestions as tables, each with its reason."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from cmf.corpus.conditions import Where, fitting
from cmf.corpus.kinds import ENTITY
from cmf.corpus.rows import with_columns
from cmf.errors import CmfError
from cmf.models.space import unit
from cmf.progress import Progress
from cmf.query.resolving import locate
from cmf.storage.pool import in_order
from cmf.suggesting import blend
from cmf.suggesting.cells import Asked, marked
from cmf.suggesting.suggester import Suggester, batches

MOST_NAMED = 3  # in a reason
BASKET = "(these)"
_OF_LINKS = ("linked", "chain", "common neighbours")
_OF_ENTITIES = ("entities alike", "own vector", "own overlap")


@dataclass
class Answers:
    suggester: Suggester
    count: int = 10
    where: Where = ()
    show: Where = ()

    def __post_init__(self) -> None:
        self.witnesses = self.suggester.witnesses
        self.asked: Asked = self.witnesses.asked
        self.run = self.witnesses.run
        if self.count < 1:
            raise CmfError("The count must be at least 1.")
        if (self.where or self.show) and not self.asked.answers_are_entities:
            raise CmfError(
                f"The answers are {self.asked.name}, and only entities have columns. Did you mean --reverse?"
            )
        self.allowed = fitting(self.run.corpus, self.where)
        self.ids, self.names = self.asked.called(self.asked.answers_are_entities)
        self.query_ids, self.query_names = self.asked.called(self.asked.queries_are_entities)

    def _find(self, name: str | int, is_entity: bool) -> int:
        if is_entity:
            return locate(self.run, name, ENTITY).row
        relation = self.asked.relation
        label = str(name) if str(name) in relation.column_of else str(name).removeprefix(f"{relation.noun}:")
        loose = (column for column, other in enumerate(relation.labels) if other.casefold() == label.casefold())
        if (
            column := relation.column_of.get(label, next(loose, None) if label not in relation.column_of else None)
        ) is None:
            raise CmfError(
                f"Corpus '{self.run.corpus.name}' has no {relation.noun} '{name}'. For a new one, use --having."
            )
        return column

    def _listed(self, chosen: np.ndarray, strengths: np.ndarray, are_queries: bool = False) -> str:
        names = self.query_names if are_queries else self.names
        return "; ".join(names.texts[one] for one in chosen[np.argsort(-strengths, kind="stable")[:MOST_NAMED]])

    def _because_of_own(self, own: np.ndarray, answers: np.ndarray) -> list[str]:
        """Name the query's own answers that go most with each suggested one."""
        witnesses = self.witnesses
        together = unit(witnesses.factors[answers]) @ unit(witnesses.factors[own]).T
        if self.asked.answers_are_entities:
            together += self.run.vectors[answers] @ self.run.vectors[own].T
        return [f"because it has {self._listed(own, strengths)}" for strengths in together]

    def _because_of_alike(self, query: int, answer: int) -> str:
        holders = self.witnesses.holders
        having = holders.indices[holders.indptr[answer] : holders.indptr[answer + 1]]
        if not len(having):
            return "it is like this one"
        likeness = self.run.vectors[having] @ self.run.vectors[query]
        return f"entities like it have this: {self._listed(having, likeness, are_queries=True)}"

    def _reasons(self, query: int | None, own: np.ndarray, answers: np.ndarray, shares: pd.DataFrame) -> list[str]:
        """Each answer's reason is the family of evidence that lifts it most above the rest of the shortlist."""
        by_own = self._because_of_own(own, answers) if len(own) else ["many have it"] * len(answers)
        if query is None or not self.asked.queries_are_entities:
            return by_own
        reasons = []
        for answer, family, own_reason in zip(answers.tolist(), shares.idxmax(axis=1), by_own, strict=True):
            if family == "links":
                reasons.append(self._because_of_links(query, answer))
            else:
                reasons.append(own_reason if family == "own" and len(own) else self._because_of_alike(query, answer))
        return reasons

    def _because_of_links(self, query: int, answer: int) -> str:
        links = self.run.corpus.both_ways(self.asked.relation)
        first, second = (links.indices[links.indptr[one] : links.indptr[one + 1]] for one in (query, answer))
        if answer in first:
            return "the two are linked in another way"
        between = np.intersect1d(first, second)
        degrees = np.diff(links.indptr)[between]
        return (
            f"both are linked with {self._listed(between, -degrees)}"
            if len(between)
            else self._because_of_alike(query, answer)
        )

    def _table(self, rows: sparse.csr_array, queries: np.ndarray | None) -> pd.DataFrame:
        listed, weights = self.suggester.listed(rows, queries, self.allowed, self.count)
        chances = blend.chances(listed, weights)
        order = np.lexsort((listed.answers, -chances))[:, : self.count]
        asking, ranks = np.nonzero(np.take_along_axis(chances, order, 1) > -np.inf)
        places = order[asking, ranks]
        answers = listed.answers[asking, places]
        lifts = (listed.features[asking, places] - listed.features.mean(axis=1)[asking]) * weights[asking]
        shares = pd.DataFrame(lifts.T).groupby(list(map(_family_of, listed.names))).sum().T
        reasons = []
        for place, (start, stop) in enumerate(pairwise(np.searchsorted(asking, np.arange(rows.shape[0] + 1)))):
            own = rows.indices[rows.indptr[place] : rows.indptr[place + 1]]
            query = None if queries is None else int(queries[place])
            is_needed = query is not None and self.asked.queries_are_entities
            reasons += self._reasons(query, own, answers[start:stop], shares[start:stop] if is_needed else shares)
        found = {
            "query_id": BASKET if queries is None else self.query_ids.take(queries[asking]).texts,
            "query": BASKET if queries is None else self.query_names.take(queries[asking]).texts,
            "rank": ranks + 1,
            "id": self.ids.take(answers).texts,
            "name": self.names.take(answers).texts,
            "score": chances[asking, places],
            "reason": reasons,
        }
        return with_columns(self.run.corpus, pd.DataFrame(found), answers, self.show)

    def of_queries(self, queries: np.ndarray, progress: Progress) -> Iterator[pd.DataFrame]:
        progress.begin("Suggesting", len(queries))
        parts = list(batches(self.witnesses, queries))
        for part, table in zip(
            parts, in_order(lambda part: self._table(self.witnesses.matrix[part], part), parts), strict=True
        ):
            progress.advance(len(part))
            yield table

    def of_all(self, progress: Progress) -> Iterator[pd.DataFrame]:
        return self.of_queries(np.arange(self.witnesses.matrix.shape[0]), progress)

    def of_names(self, names: Sequence[str | int]) -> pd.DataFrame:
        queries = np.array([self._find(name, self.asked.queries_are_entities) for name in names])
        return pd.concat(self.of_queries(queries, Progress()), ignore_index=True)

    def of_basket(self, having: Sequence[str | int]) -> pd.DataFrame:
        """Answer for a user or a basket that the run has never seen."""
        own = np.array([self._find(name, self.asked.answers_are_entities) for name in having])
        return self._table(marked(np.zeros(len(own), int), own, (1, self.witnesses.matrix.shape[1])), None)


def _family_of(feature: str) -> str:
    if any(word in feature for word in _OF_LINKS):
        return "links"
    return "entities" if any(word in feature for word in _OF_ENTITIES) or feature.endswith("regression") else "own"
