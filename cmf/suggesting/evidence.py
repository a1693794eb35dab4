"""These are the kinds of evidence for a missing cell. Each scores every answer, for some queries at a time.

A is the relation, as query by answer, with ones for cells. No array is queries by queries or answers by answers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from cmf.matrices.weights import keep_best, unit_rows
from cmf.models.overlap import Overlap, taken
from cmf.models.space import ridge_inverse, unit
from cmf.run.stored import StoredRun
from cmf.storage.arrays import owners_of
from cmf.suggesting.blanks import FromOtherFields
from cmf.suggesting.cells import UNTYPED, Asked
from cmf.suggesting.factors import RANK, Factors, damping_of
from cmf.suggesting.paths import Paths
from cmf.suggesting.weighted import FixedFactors

ALIKE = (30, 300)  # The answers of this many alike queries are pooled.
FILTERS = (8, 64, RANK)
RIDGE = 2.5  # This times a query's mean number of answers is the penalty of a regression among the answers.
ABSOLUTE = ("linked otherwise", "linked at all", "surest chain")  # These are not divided by their greatest.
OF_FIELDS = ("like its answers", "regression on its answers", "shares with its answers")
PROFILE = 500  # A query's answers are summed up by this many of their words and labels.
GROUP = 8  # cells
LEADS = ("filter 64", "like its answers")  # In a crowded relation, only these score every answer.


@dataclass
class Product:
    """This is evidence of low rank, `left @ right.T`, which need only be worked out where it is wanted."""

    left: np.ndarray  # It has a row for each query.
    right: np.ndarray  # It has a row for each answer.

    def whole(self) -> np.ndarray:
        return self.left @ self.right.T


# A function gives its evidence for a shortlist of answers, and takes no part in choosing them.
Evidence = dict[str, np.ndarray | Product | Callable[[np.ndarray], np.ndarray]]


def has_other_fields(run: StoredRun, asked: Asked) -> bool:
    """Tell whether a run knows more than the labels that are asked for. For a graph, it always counts as doing so.

    If a run learned from these labels alone, its vectors know nothing that the labels do not say better.
    """
    return asked.is_graph or any(relation.name != asked.relation_name for relation in run.fitted.relations)


def greatest(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the columns of each row's greatest cells, in no order.

    A long row is cut into groups first. The greatest cells lie in the groups with the greatest maxima.
    """
    rows, width = scores.shape
    groups = width // GROUP
    if groups < 4 * count:
        return np.argpartition(scores, -min(count, width))[:, -count:]
    maxima = scores[:, : groups * GROUP].reshape(rows, GROUP, groups).max(axis=1)
    members = np.argpartition(maxima, -count)[:, None, -count:] + groups * np.arange(GROUP)[:, None]
    columns = np.hstack([members.reshape(rows, -1), np.tile(np.arange(groups * GROUP, width), (rows, 1))])
    found = scores.take(columns + width * np.arange(rows)[:, None])
    return np.take_along_axis(columns, np.argpartition(found, -count)[:, -count:], 1)


def strongest(likeness: np.ndarray, count: int) -> sparse.csr_array:
    """Return each row's greatest cells, if they are positive."""
    columns = greatest(likeness, count)
    values, offsets = np.take_along_axis(likeness, columns, 1).clip(0), np.arange(len(likeness) + 1) * columns.shape[1]
    return sparse.csr_array((values.ravel(), columns.ravel(), offsets), shape=likeness.shape)


class Witnesses:
    """These give the evidence of one run, on one thing that is asked."""

    def __init__(self, run: StoredRun, asked: Asked, factors: Factors, exact: bool = True) -> None:
        self.run, self.asked, self.matrix, self.factors = run, asked, asked.matrix, factors
        self.overlap: Overlap | None = run.overlap if exact else None
        self.popularity, self.lengths = asked.popularity, asked.lengths.astype(np.float32)
        self.damping = damping_of(self.popularity)
        self.paths = Paths(asked) if asked.is_graph else None
        self.for_blanks = FromOtherFields(run, asked)

    @cached_property
    def holders(self) -> sparse.csr_array:
        return self.matrix.T.tocsr()

    def _likeness(self, rows: sparse.csr_array, queries: np.ndarray | None) -> np.ndarray:
        shared = (sparse.csr_array(rows * self.damping**2) @ self.holders).toarray()
        likeness = shared / np.sqrt(np.maximum(self.lengths, 1))
        if queries is not None:
            likeness[np.arange(len(queries)), queries] = 0
        return likeness

    @cached_property
    def _favourites(self) -> sparse.csr_array:
        """Return the relation with each weight replaced by (2 r)^2, where r is its rank as a share of its query's.

        Ranks let ratings and counts of plays serve alike.
        """
        weights = self.asked.weights()
        owners = owners_of(weights.indptr)
        weights.data = np.square(2 * pd.Series(weights.data).groupby(owners).rank(pct=True).to_numpy(np.float32))
        return weights

    def _of_favourites(self, rows: sparse.csr_array, queries: np.ndarray | None) -> Evidence:
        own = rows if queries is None else self._favourites[queries]
        alike = strongest(self._likeness(own, queries), ALIKE[1] // 3).power(2)
        return {
            "favourites of alike queries": (alike @ self._favourites).toarray(),
            "filter of favourites": self._filters(own, 64)[0],
        }

    def _of_alike_queries(self, rows: sparse.csr_array, queries: np.ndarray | None) -> Evidence:
        """Return the evidence from queries with the same answers as this one, which have other answers too."""
        likeness = self._likeness(rows, queries)
        few, many = ((strongest(likeness, count).power(2) @ self.matrix).toarray() for count in ALIKE)
        return {"alike queries": few, "many alike queries": many, "their rarer answers": many * self.damping**2}

    @cached_property
    def _squares(self) -> np.ndarray:
        """Return the squared singular values of the damped relation."""
        factors = self.factors.outward
        return np.maximum(np.einsum("ij,ij,i->j", factors, factors, self.damping**2), 1e-9)

    def _filters(self, rows: sparse.csr_array, *places: int) -> list[Product]:
        """Return a ridge filter for each place, whose penalty is the square of the singular value at that place."""
        outward, squares = self.factors.outward, self._squares
        projected = sparse.csr_array(rows * self.damping**2) @ outward
        return [Product(projected / (squares + squares[:place][-1]), outward) for place in places]

    @cached_property
    def _each_on_others(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the two factors of the ridge regression of each answer on the others, at low rank: Steck's EASE."""
        factors = self.factors.plain
        inward = factors / (np.square(factors).sum(axis=0) + RIDGE * self.lengths.mean())
        leverage = np.einsum("ij,ij->i", inward, factors)
        return inward, factors / np.maximum(1 - leverage, 0.01)[:, None]

    @cached_property
    def _weighted(self) -> FixedFactors:
        return FixedFactors(self.factors.weighted)

    def _of_popularity(self, rows: sparse.csr_array) -> Evidence:
        """Return each answer's popularity, and how near it is to what is usual for the query.

        Some queries have popular answers, and some have rare ones.
        """
        logs = np.log1p(self.popularity)
        usual = (rows @ logs / np.maximum(np.diff(rows.indptr), 1)).astype(np.float32)
        return {
            "popularity": Product(np.ones((rows.shape[0], 1), np.float32), self.popularity[:, None]),
            "usual popularity": lambda answers: np.exp(-np.square(logs[answers] - usual[:, None]) / 2),
        }

    def _of_filters(self, rows: sparse.csr_array) -> Evidence:
        return dict(zip((f"filter {place}" for place in FILTERS), self._filters(rows, *FILTERS), strict=True))

    @cached_property
    def _inverse(self) -> np.ndarray:
        return ridge_inverse(self.run.vectors, 0.1, 1e-3, self.lengths > 0)

    @cached_property
    def _sums(self) -> np.ndarray:
        return self.holders @ self.run.vectors

    def _regression(self, queries: np.ndarray) -> np.ndarray | Product:
        """Return the ridge regression of the answers on their queries' vectors: q (V'V + rI)^-1 V'A.

        In a graph, V'A would be as large as the vectors, so the product is taken from the left.
        """
        turned = self.run.vectors[queries] @ self._inverse
        return (self.holders @ (self.run.vectors @ turned.T)).T if self.asked.is_graph else Product(turned, self._sums)

    @cached_property
    def _other_fields(self) -> np.ndarray:
        """Return the overlap's weights. The labels that are asked for get 0, since they have their own evidence."""
        assert self.overlap
        is_other = np.array(self.overlap.fields) != self.asked.relation_name
        return self.overlap.weights * (is_other | self.asked.is_graph)

    def alike_entities(self, queries: np.ndarray) -> dict[str, np.ndarray]:
        found = {"vector": self.run.vectors[queries] @ self.run.vectors.T}
        if self.overlap:
            found["overlap"] = self.overlap.against_each(queries, self._other_fields)
        for likeness in found.values():
            likeness[np.arange(len(queries)), queries] = 0
        return found

    def _of_entity(self, queries: np.ndarray) -> Evidence:
        """Return the evidence from the query's own entity. Entities that are alike in all fields have alike answers."""
        found: Evidence = {"regression": self._regression(queries)}
        for name, likeness in self.alike_entities(queries).items():
            alike = strongest(likeness * (self.lengths > 0), ALIKE[0])
            found[f"entities alike by {name}"] = (alike.power(2) @ self.matrix).toarray()
            if self.asked.is_graph:
                found[f"own {name}"] = likeness
        if self.paths:
            return found | self.paths.evidence(queries)
        return found | {"other fields' regression": self.for_blanks.evidence(queries)}

    @cached_property
    def _whitening(self) -> np.ndarray:
        return ridge_inverse(self.run.vectors, share=0.1, floor=1e-3)

    def _of_answers_fields(self, rows: sparse.csr_array) -> Evidence:
        """Return the evidence from the fields of the query's own answers.

        An entity that is like those answers may be another, even if nobody has it yet.
        """
        weighed, vectors = unit_rows(sparse.csr_array(rows * self.damping)), self.run.vectors
        taste = weighed @ vectors
        found: Evidence = {"like its answers": Product(unit(taste), vectors)}
        found["regression on its answers"] = Product(taste @ self._whitening, vectors)
        if self.overlap and self._other_fields.any() and not self.asked.is_crowded:
            overlap, used = self.overlap, np.unique(weighed.indices)
            profile = weighed[:, used] @ taken(overlap.by_entity, used, overlap.bounds[-1])
            profile.data *= self._other_fields[overlap.field_of(profile.indices)] > 0
            keep_best(profile, PROFILE)
            found["shares with its answers"] = overlap.with_rows(profile, self._other_fields)
        return found

    def of(self, rows: sparse.csr_array, queries: np.ndarray | None) -> Evidence:
        """Return every kind of evidence for some queries.

        `rows` has the answers that each query has. `queries` is None for a query that the run has never seen.
        """
        evidence = self._of_popularity(rows) | self._of_filters(rows)
        if not self.asked.is_crowded:
            evidence |= self._of_alike_queries(rows, queries)
            if self.asked.relation.weighted and self.asked.type == UNTYPED:
                evidence |= self._of_favourites(rows, queries)
        if self.factors.plain.size:
            evidence["each on the others"] = Product(rows @ self._each_on_others[0], self._each_on_others[1])
            evidence["weighted factors"] = Product(self._weighted.solved(rows), self.factors.weighted)
        if self.asked.answers_are_entities and has_other_fields(self.run, self.asked):
            evidence |= self._of_answers_fields(rows)
        if self.asked.queries_are_entities and queries is not None and has_other_fields(self.run, self.asked):
            evidence |= self._of_entity(queries)
        return evidence
