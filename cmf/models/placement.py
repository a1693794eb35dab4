"""Placing a row of any relation in a run's space.

    transform(rows) = unit(sum over relations of unit(weighted row @ column vectors) @ lens)

The columns of a graph are entities. A mean of many vectors is blurred, and drawn to the centre. The lens undoes that:
it is the linear map that best takes the training entities' own means to their vectors, times the relation's say.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import sparse

from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.matrices import weights
from cmf.matrices.recipes import Weighting
from cmf.models.interface import Fitted, Fitting
from cmf.models.recipes import VectorRecipe
from cmf.models.settings import Settings
from cmf.models.vectors import Vectors, stem_of, unit
from cmf.storage.arrays import load_array, save_array

# Rows on a relation's own columns, as a corpus stores them: links, labels, word counts or dense vectors.
Rows: TypeAlias = sparse.csr_array | np.ndarray


@dataclass(frozen=True, eq=False)
class Placer:
    """Places the rows of one relation."""

    relation: Relation
    weighting: Weighting
    columns: np.ndarray  # those that have a vector
    column_weights: np.ndarray  # for each of them
    column_vectors: np.ndarray | None  # None for a relation of vectors, whose rows go straight to the lens
    lens: np.ndarray

    @cached_property
    def _parent_shares(self) -> sparse.csr_array | None:
        parents = self.relation.parents
        return weights.share_rows(parents.whole(), self.weighting.parent_share) if parents else None

    def own_rows(self, entities: np.ndarray) -> Rows:
        """What the corpus has of some entities. A link counts for both of its ends, and a name is part of a text."""
        relation = self.relation
        if relation.kind is Kind.VECTORS:
            return relation.vectors()[entities]
        rows = relation.matrix.take(entities)
        if relation.kind is Kind.GRAPH:
            return rows + relation.matrix.take_columns(entities)
        if relation.kind is Kind.TEXT:
            return weights.with_names(rows, relation.name_words.take(entities), self.weighting)
        return rows

    def weigh(self, rows: sparse.csr_array) -> sparse.csr_array:
        """At unit length, on `columns`."""
        rows = sparse.csr_array(rows, dtype=np.float32, copy=True)
        if self.relation.kind is Kind.TEXT:
            rows.data = np.log1p(rows.data)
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
        """This relation's term of the sum."""
        return self.means(rows) @ self.lens


def transform(placers: Mapping[str, Placer], rows: Mapping[str, Rows]) -> np.ndarray:
    """A unit vector for each row; zero where nothing in it is known."""
    return unit(np.sum([placers[name].place(own) for name, own in rows.items()], axis=0))


def _unfocused(fitting: Fitting[Settings, VectorRecipe], relation: Relation, entities: np.ndarray) -> Placer | None:
    """A placer whose lens is only the ridge's first guess. None if the model gave the columns no vectors."""
    matrices, weighting = fitting.matrices, fitting.recipe.weighting
    columns, dimensions = np.arange(relation.columns), entities.shape[1]
    plain = np.eye(dimensions, dtype=np.float32)
    if relation.kind is Kind.VECTORS:
        blind = np.zeros((len(columns), dimensions), np.float32)
        return Placer(relation, weighting, columns, np.ones(len(columns), np.float32), None, blind)
    if relation.kind is Kind.GRAPH:
        degrees = matrices.sizes(matrices.undirected(relation, summed=True))
        return Placer(relation, weighting, columns, weights.damping(degrees, weighting), entities, plain)
    path = fitting.folder / f"{stem_of(fitting.settings, relation)}.npy"
    if not path.exists():
        return None
    columns = load_array(path.with_suffix(".columns.npy"))
    sizes = matrices.sizes(matrices.frequencies(relation))[columns]
    rarity = weights.rarity(len(entities), sizes, weighting)
    return Placer(relation, weighting, columns, rarity, load_array(path), plain)


def _ridge(means: np.ndarray, vectors: np.ndarray, guess: np.ndarray, ridge: float) -> np.ndarray:
    """The L that minimises |means L - vectors|^2 + penalty |L - guess|^2."""
    gram = (means.T @ means).astype(np.float64)
    penalty = ridge * max(np.trace(gram) / len(gram), 1)
    return np.linalg.solve(gram + penalty * np.eye(len(gram)), means.T @ vectors + penalty * guess).astype(np.float32)


def fit(fitting: Fitting[Settings, VectorRecipe]) -> None:
    """After the model has stored its vectors."""
    recipe = fitting.recipe
    entities = load_array(fitting.folder / "entities.npy")
    placers = [placer for relation in fitting.relations if (placer := _unfocused(fitting, relation, entities))]
    if not placers:
        return
    fitting.progress.begin("Learning to place new rows")
    sample = np.sort(np.random.default_rng(0).permutation(len(entities))[: recipe.placement_sample])
    vectors = entities[sample]
    guesses = []
    for index, placer in enumerate(placers):
        means = placer.means(placer.own_rows(sample))
        placers[index] = replace(placer, lens=_ridge(means, vectors, placer.lens, recipe.placement_ridge))
        guesses.append((means @ placers[index].lens).ravel())
    # Each relation's say is its coefficient when the vectors are regressed on all the relations' guesses.
    terms = np.stack(guesses)
    gram = (terms @ terms.T).astype(np.float64)
    says = np.linalg.solve(gram + recipe.placement_ridge * np.diag(np.diag(gram) + 1), terms @ vectors.ravel())
    for placer, say in zip(placers, np.maximum(says, recipe.placement_floor), strict=True):
        stem = stem_of(fitting.settings, placer.relation)
        save_array(fitting.folder / f"{stem}.weights.npy", placer.column_weights.astype(np.float32))
        save_array(fitting.folder / f"{stem}.lens.npy", np.float32(say) * placer.lens)


def load(fitted: Fitted, vectors: Vectors) -> dict[str, Placer]:
    """By relation. A run of format 1 has no lenses: it places a text at the idf-weighted sum of its words."""
    stored, placers = fitted.stored, {}
    weighting = Weighting(**stored.manifest.get("recipe", {}).get("weighting", {}))
    for relation in fitted.relations:
        stem, space = stem_of(fitted.settings, relation), vectors.spaces.get(relation.noun)
        if stored.has(f"{stem}.lens.npy"):
            column_weights = load_array(stored.path(f"{stem}.weights.npy"))
            lens = load_array(stored.path(f"{stem}.lens.npy"))
        elif space and relation.kind is Kind.TEXT:
            column_weights = np.log((fitted.corpus.size + 1) / np.maximum(space.popularity, 1)).astype(np.float32)
            lens = np.eye(space.vectors.shape[1], dtype=np.float32)
        else:
            continue
        columns = space.columns if space and space.relation else np.arange(relation.columns)
        column_vectors = space.vectors if space else None
        placers[relation.name] = Placer(relation, weighting, columns, column_weights, column_vectors, lens)
    return placers
