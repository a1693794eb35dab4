"""This places a row of any relation in a run's space.

    transform(rows) = unit(sum over relations of unit(weighted row @ column vectors) @ lens)

The columns of a graph are entities. A mean of many vectors is blurred, and drawn to the centre. The lens undoes that:
it is the linear map that best takes the training entities' own means to their vectors, times the relation's say.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.matrices import weights
from cmf.matrices.recipes import Weighting
from cmf.models.interface import Fitted
from cmf.models.recipes import VectorRecipe
from cmf.models.settings import Settings
from cmf.models.space import stem_of, unit
from cmf.storage.arrays import load_array, save_array

SAMPLE = 2000  # A lens is fitted on this many entities.
# These are rows on a relation's own columns, as a corpus stores them: links, labels, word counts or dense vectors.
Rows: TypeAlias = "scipy.sparse.csr_array | np.ndarray"
# It returns the array in a run's file of that name, or None if there is no such file.
ArrayNamed: TypeAlias = Callable[[str], np.ndarray | None]


@dataclass(frozen=True, eq=False)
class Placer:
    """This places the rows of one relation."""

    relation: Relation
    weighting: Weighting
    columns: np.ndarray  # These are the columns that have a vector.
    column_weights: np.ndarray  # There is one for each of `columns`.
    column_vectors: np.ndarray | None  # This is None for a relation of vectors, whose rows go straight to the lens.
    lens: np.ndarray

    @cached_property
    def _parent_shares(self) -> scipy.sparse.csr_array | None:
        parents = self.relation.parents
        return weights.share_rows(parents.whole(), self.weighting.parent_share) if parents else None

    def own_rows(self, entities: np.ndarray) -> Rows:
        """Return the corpus's rows for some entities. A link counts for both ends, and a name can be part of a text."""
        relation = self.relation
        if relation.kind is Kind.VECTORS:
            return relation.vectors()[entities]
        rows = relation.matrix.take(entities)
        if relation.kind is Kind.GRAPH:
            return rows + relation.matrix.take_columns(entities)
        if relation.kind is Kind.TEXT and relation.takes_names:
            return weights.with_names(rows, relation.name_words.take(entities), self.weighting.name_count)
        return rows

    def weigh(self, rows: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
        """Return the rows weighted, cut down to `columns` and scaled to unit length."""
        rows = scipy.sparse.csr_array(rows, dtype=np.float32, copy=True)
        if self.relation.kind is Kind.TEXT:
            rows.data = np.log1p(rows.data)
        rows.data **= self.relation.power
        if self._parent_shares is not None:
            rows = weights.with_ancestors(rows, self._parent_shares)
        if len(self.columns) < self.relation.columns:
            rows = rows[:, self.columns]
        weights.unit_rows(rows).data *= self.column_weights[rows.indices]
        return weights.unit_rows(rows)

    def means(self, rows: Rows) -> np.ndarray:
        if self.column_vectors is None:
            return unit(np.asarray(rows, np.float32))
        return unit(self.weigh(rows) @ self.column_vectors)

    def place(self, rows: Rows) -> np.ndarray:
        """Return this relation's term of the sum in `transform`."""
        return self.means(rows) @ self.lens

    def parts_along(self, row: Rows, direction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the columns of one row, and the part that each has in `place(row) @ direction`.

        A dense vector counts as one column.
        """
        if self.column_vectors is None:
            return np.zeros(1, int), self.place(row) @ direction
        weighed = self.weigh(row)
        terms = weighed.data[:, None] * self.column_vectors[weighed.indices]
        return self.columns[weighed.indices], terms @ (self.lens @ direction) / (np.linalg.norm(terms.sum(axis=0)) or 1)


def transform(placers: Mapping[str, Placer], rows: Mapping[str, Rows]) -> np.ndarray:
    """Return a unit vector for each row, or zeros for a row in which nothing is known."""
    return unit(np.sum([placers[name].place(own) for name, own in rows.items()], axis=0))


def column_weights(relation: Relation, weighting: Weighting) -> np.ndarray:
    """Return a weight for each of a relation's columns. A hub, or a common word or label, counts for less."""
    if relation.kind is Kind.VECTORS:
        return np.ones(relation.columns, np.float32)
    if relation.kind is Kind.GRAPH:
        return weights.damping(relation.sizes + relation.lengths, weighting)
    sizes = relation.sizes
    if relation.kind is Kind.TEXT and relation.takes_names:
        sizes = np.maximum(sizes, relation.name_words.column_lengths())
    elif relation.parents:
        below = sizes @ relation.parents.whole().sign()
        sizes = np.minimum(sizes + below + below @ relation.parents.whole().sign(), relation.matrix.rows)
    return weights.trusted_rarity(relation.matrix.rows, sizes, weighting)


def _unfocused(relations: list[Relation], settings: Settings, weighting: Weighting, array: ArrayNamed) -> list[Placer]:
    """Return placers whose lenses are only the first guess for the ridge regression.

    A relation whose columns have no vectors gets no placer.
    """
    entities, placers = array("entities.npy"), []
    assert entities is not None
    for relation in relations:
        stem, columns = stem_of(settings, relation), np.arange(relation.columns)
        lens = np.eye(entities.shape[1], dtype=np.float32)
        if relation.kind is Kind.VECTORS:
            vectors, lens = None, np.zeros((relation.columns, len(lens)), np.float32)
        elif relation.kind is Kind.GRAPH:
            vectors = entities
        elif (own_columns := array(f"{stem}.columns.npy")) is not None:
            vectors, columns = array(f"{stem}.npy"), own_columns
        else:
            continue
        stored_weights = array(f"{stem}.weights.npy")
        own_weights = column_weights(relation, weighting)[columns] if stored_weights is None else stored_weights
        placers.append(Placer(relation, weighting, columns, own_weights, vectors, lens))
    return placers


def _ridge(means: np.ndarray, vectors: np.ndarray, guess: np.ndarray, ridge: float) -> np.ndarray:
    """Return the L that minimises |means L - vectors|^2 + penalty |L - guess|^2."""
    gram = (means.T @ means).astype(np.float64)
    penalty = ridge * max(np.trace(gram) / len(gram), 1)
    return np.linalg.solve(gram + penalty * np.eye(len(gram)), means.T @ vectors + penalty * guess).astype(np.float32)


def _focused(placers: list[Placer], entities: np.ndarray, recipe: VectorRecipe) -> list[Placer]:
    if not placers:
        return []
    sample = np.sort(np.random.default_rng(0).permutation(len(entities))[:SAMPLE])
    vectors = entities[sample]
    lenses, guesses = [], []
    for placer in placers:
        means = placer.means(placer.own_rows(sample))
        lenses.append(_ridge(means, vectors, placer.lens, recipe.placement_ridge))
        guesses.append((means @ lenses[-1]).ravel())
    # Each relation's say is its coefficient when the vectors are regressed on all the relations' guesses.
    terms = np.stack(guesses)
    gram = (terms @ terms.T).astype(np.float64)
    says = np.linalg.solve(gram + recipe.placement_ridge * np.diag(np.diag(gram) + 1), terms @ vectors.ravel())
    says = np.maximum(says, recipe.placement_ridge).astype(np.float32)
    return [replace(placer, lens=say * lens) for placer, say, lens in zip(placers, says, lenses, strict=True)]


def fit(relations: list[Relation], settings: Settings, recipe: VectorRecipe, folder: Path) -> None:
    """Fit and store the lenses, once a model has stored its vectors in the folder."""

    def array(name: str) -> np.ndarray | None:
        return load_array(folder / name) if (folder / name).exists() else None

    placers = _unfocused(relations, settings, recipe.weighting, array)
    for placer in _focused(placers, load_array(folder / "entities.npy"), recipe):
        save(placer, settings, folder)


def save(placer: Placer, settings: Settings, folder: Path) -> None:
    stem = stem_of(settings, placer.relation)
    save_array(folder / f"{stem}.weights.npy", placer.column_weights.astype(np.float32))
    save_array(folder / f"{stem}.lens.npy", placer.lens)


def load(fitted: Fitted) -> dict[str, Placer]:
    """Return a placer for each relation. Where a run has no lenses, they are fitted now."""
    stored = fitted.stored

    def array(name: str) -> np.ndarray | None:
        return load_array(stored.path(name)) if stored.has(name) else None

    weighting = Weighting.recorded(stored.manifest)
    placers = _unfocused(fitted.relations, fitted.settings, weighting, array)
    lenses = [f"{stem_of(fitted.settings, placer.relation)}.lens.npy" for placer in placers]
    if all(map(stored.has, lenses)):
        placers = [replace(one, lens=load_array(stored.path(lens))) for one, lens in zip(placers, lenses, strict=True)]
    else:
        placers = _focused(placers, load_array(stored.path("entities.npy")), VectorRecipe())
    return {placer.relation.name: placer for placer in placers}
