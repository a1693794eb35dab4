"""The kinds of evidence for a missing cell. Each scores every answer, for some queries at a time.

A is the relation, as query by answer, with ones for cells. No array is queries by queries or answers by answers.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from cmf.matrices.weights import unit_rows
from cmf.models.overlap import Overlap, taken
from cmf.models.space import unit
from cmf.run.stored import StoredRun
from cmf.suggesting.cells import Asked
from cmf.suggesting.paths import Paths

RANK = 256
ALIKE = (30, 300)  # The answers of this many alike queries are pooled.
ABSOLUTE = ("linked otherwise", "linked at all", "surest chain", "new")  # These are not divided by their greatest.
Evidence = dict[str, np.ndarray]


def strongest(likeness: np.ndarray, count: int) -> sparse.csr_array:
    """Return each row's greatest cells, if they are positive."""
    count = min(count, likeness.shape[1])
    columns = np.argpartition(likeness, -count)[:, -count:]
    cells = (
        np.take_along_axis(likeness, columns, 1).clip(0).ravel(),
        columns.ravel(),
        np.arange(len(likeness) + 1) * count,
    )
    return sparse.csr_array(cells, shape=likeness.shape)


def _ridge_inverse(vectors: np.ndarray) -> np.ndarray:
    gram = (vectors.T @ vectors).astype(np.float64)
    return np.linalg.inv(gram + (0.1 * np.trace(gram) / len(gram) + 1e-3) * np.eye(len(gram))).astype(np.float32)


class Witnesses:
    """These give the evidence of one run, on one thing that is asked. `factors` may come from an earlier fit."""

    def __init__(self, run: StoredRun, asked: Asked, exact: bool = True, factors: np.ndarray | None = None) -> None:
        self.run, self.asked, self.matrix = run, asked, asked.matrix
        self.overlap: Overlap | None = run.overlap if exact else None
        self.holders = self.matrix.T.tocsr()
        self.popularity = np.diff(self.holders.indptr).astype(np.float32)
        self.lengths = np.diff(self.matrix.indptr).astype(np.float32)
        self.damping = np.maximum(self.popularity, 1) ** -0.25
        self.paths = Paths(asked) if asked.is_graph else None
        if factors is not None:
            self.factors = factors

    @cached_property
    def factors(self) -> np.ndarray:
        """This is V S of the truncated SVD of A, in which busy queries and popular answers are damped."""
        from sklearn.utils.extmath import randomized_svd

        rows, columns = np.flatnonzero(self.lengths > 1), np.flatnonzero(self.popularity)
        rank = min(RANK, len(rows), len(columns))
        found = np.zeros((len(self.popularity), max(rank, 1)), np.float32)
        if rank:
            damped = self.matrix[rows][:, columns] * self.damping[columns] * self.lengths[rows, None] ** -0.25
            _, values, right = randomized_svd(sparse.csr_array(damped), rank, n_iter=2, random_state=0)
            found[columns] = right.T * values
        return found

    def _of_own_answers(self, rows: sparse.csr_array, queries: np.ndarray | None) -> Evidence:
        """Queries with the same answers as this one have other answers too."""
        shared = (sparse.csr_array(rows * self.damping**2) @ self.holders).toarray()
        likeness = shared / np.sqrt(np.maximum(self.lengths, 1))
        if queries is not None:
            likeness[np.arange(len(queries)), queries] = 0
        few, many = ((strongest(likeness, count).power(2) @ self.matrix).toarray() for count in ALIKE)
        found = {"alike queries": few, "many alike queries": many, "their rarer answers": many * self.damping**2}
        squares = np.maximum(np.square(self.factors).sum(axis=0), 1e-9)
        projected = sparse.csr_array(rows * self.damping) @ self.factors
        for place in (8, 64, RANK):  # Each is a ridge filter, whose penalty is the square of that singular value.
            penalty = squares[min(place, len(squares)) - 1]
            found[f"filter {place}"] = projected / (squares + penalty) @ self.factors.T / self.damping
        return found

    @cached_property
    def _to_answers(self) -> np.ndarray:
        """This is the ridge regression of the answers on their queries' vectors."""
        return self.holders @ self.run.vectors @ _ridge_inverse(self.run.vectors[self.lengths > 0])

    @cached_property
    def _other_fields(self) -> np.ndarray:
        """These are the weights of the overlap, less that of the relation itself, which has its own evidence."""
        assert self.overlap
        is_other = np.array(self.overlap.fields) != self.asked.relation_name
        return self.overlap.weights * (is_other | self.asked.is_graph)

    def alike_entities(self, queries: np.ndarray) -> Evidence:
        found = {"vector": self.run.vectors[queries] @ self.run.vectors.T}
        if self.overlap:
            found["overlap"] = self.overlap.against_each(queries, self._other_fields)
        for likeness in found.values():
            likeness[np.arange(len(queries)), queries] = 0
        return found

    def _of_entity(self, queries: np.ndarray) -> Evidence:
        """Entities that are alike in all their fields have alike answers."""
        found = {"regression": self.run.vectors[queries] @ self._to_answers.T}
        for name, likeness in self.alike_entities(queries).items():
            alike = strongest(likeness * (self.lengths > 0), ALIKE[0])
            found[f"entities alike by {name}"] = (alike.power(2) @ self.matrix).toarray()
            if self.asked.is_graph:
                found[f"own {name}"] = likeness
        return found | (self.paths.evidence(queries) if self.paths else {})

    @cached_property
    def _whitening(self) -> np.ndarray:
        return _ridge_inverse(self.run.vectors)

    def _of_answers_fields(self, rows: sparse.csr_array) -> Evidence:
        """An entity that is like the query's own answers may be another, even if nobody has it yet."""
        weighed = unit_rows(sparse.csr_array(rows * self.damping))
        taste = weighed @ self.run.vectors
        found = {"like its answers": unit(taste) @ self.run.vectors.T}
        found["regression on its answers"] = taste @ self._whitening @ self.run.vectors.T
        if self.overlap and self._other_fields.any():
            overlap, used = self.overlap, np.unique(weighed.indices)
            profile = weighed[:, used] @ taken(overlap.by_entity, used, overlap.bounds[-1])
            found["shares with its answers"] = overlap.with_rows(profile, self._other_fields)
        is_new = (self.popularity == 0).astype(np.float32)
        of_new = {f"new, and {name}": values * is_new for name, values in found.items()}
        return found | of_new | {"new": np.tile(is_new, (rows.shape[0], 1))}

    def of(self, rows: sparse.csr_array, queries: np.ndarray | None) -> Evidence:
        """`rows` has the answers that each query has. A query that the run has never seen has no number."""
        found = {"popularity": np.tile(self.popularity, (rows.shape[0], 1))} | self._of_own_answers(rows, queries)
        if self.asked.answers_are_entities:
            found |= self._of_answers_fields(rows)
        if self.asked.queries_are_entities and queries is not None:
            found |= self._of_entity(queries)
        return found

    @property
    def together(self) -> int:
        """This many queries are scored at once."""
        return int(np.clip(1_000_000 // max(self.matrix.shape), 1, 512))
