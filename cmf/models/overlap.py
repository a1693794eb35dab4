"""The exact overlap of two entities is a weighted mean of their rows' cosines, over the fields.

A field counts for an entity by its amount: the richness of the entity's row, as a multiple of the field's mean.
So a film that thousands have rated is known by them, and one that nobody has rated by its title.

    overlap = sum(w sqrt(a b) cosine) / sum(w max(a, b)), where w is a field's weight, and a and b are the two amounts

200 dimensions generalise, but they lose the rare thing that two entities share. The rows of all the fields, each of
length sqrt(a), lie side by side in one sparse matrix, which is stored by entity and by column.

Two entities of which little is known overlap easily. So in a score, the odds of an overlap are multiplied by the
fullness of each, as a multiple of the usual entity's. That is sum(w max(a, 1)), over the fields that it has.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.storage.arrays import load_array, offsets_of, stretches
from cmf.storage.blocks import spans
from cmf.storage.manifests import Stored

PARTS = ("offsets", "places", "values")
AMOUNTS, RARITY = "overlap.has.npy", "overlap.rarity.npy"  # In older runs, each amount is 0 or 1.
Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]


def file_of(way: str, part: str) -> str:
    return f"overlap.{way}.{part}.npy"


def _filled(amounts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.maximum(amounts, amounts > 0) @ weights


def usual_fullness(amounts: np.ndarray, weights: np.ndarray) -> float:
    """Return the median fullness, among the entities that have any field."""
    own = _filled(amounts, weights)
    return float(np.median(own[own > 0])) if own.any() else 0


def taken(arrays: Arrays, rows: np.ndarray, width: int) -> scipy.sparse.csr_array:
    offsets, places, values = arrays
    lengths = offsets[rows + 1] - offsets[rows]
    cells = stretches(offsets[rows], lengths)
    return scipy.sparse.csr_array((values[cells], places[cells], offsets_of(lengths)), shape=(len(rows), width))


@dataclass
class Overlap:
    stored: Stored

    def __post_init__(self) -> None:
        record = self.stored.manifest["overlap"]
        self.fields: list[str] = record["fields"]
        self.bounds = np.array(record["bounds"])  # Field f has the columns from bounds[f] up to bounds[f + 1].
        self.weights = np.array(record["weights"], np.float32)
        self.usual: float = record["usual"]

    def _arrays(self, way: str) -> Arrays:
        offsets, places, values = map(load_array, self.stored.paths(*(file_of(way, part) for part in PARTS)))
        return offsets, places, values

    @cached_property
    def by_entity(self) -> Arrays:
        return self._arrays("entities")

    @cached_property
    def by_column(self) -> Arrays:
        return self._arrays("columns")

    @cached_property
    def amounts(self) -> np.ndarray:
        """Return a matrix of entity by field."""
        return np.asarray(load_array(self.stored.path(AMOUNTS)), np.float32)

    @cached_property
    def _fullness(self) -> np.ndarray:
        """Return each entity's fullness. In a run that records no usual fullness, every entity gets 1."""
        filled = _filled(self.amounts, self.weights)
        return filled / np.float32(self.usual) if self.usual else np.ones_like(filled)

    def tempered(self, shared: np.ndarray, left: np.ndarray | int, right: np.ndarray | slice | int) -> np.ndarray:
        """Multiply the odds of each pair's overlap, o / (1 - o), by the fullness of both. 0 and 1 stay as they are."""
        raised = shared * self._fullness[left] * self._fullness[right]
        return raised / (raised + np.maximum(1 - shared, 0) + np.float32(1e-30))

    def field_of(self, columns: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.bounds, columns, "right") - 1

    def weights_for(self, by: Mapping[str, float]) -> np.ndarray:
        return np.array([by.get(name, 0) for name in self.fields], np.float32)

    def _totals(self, left: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.maximum(np.maximum(self.amounts[left], self.amounts[right]) @ weights, 1e-30)

    def _totals_against(self, entities: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return `_totals` of some entities with every one."""
        totals = np.full((len(entities), len(self.amounts)), 1e-30, np.float32)
        for amounts in (weight * self.amounts[:, field] for field, weight in enumerate(weights) if weight):
            for row, own in zip(totals, amounts[entities], strict=True):
                row += np.maximum(amounts, own)
        return totals

    def terms(self, left: np.ndarray, right: np.ndarray, weights: np.ndarray) -> scipy.sparse.coo_array:
        """Return a matrix of pair by column, whose rows sum to the pairs' overlaps."""
        first, second = (taken(self.by_entity, rows, self.bounds[-1]) for rows in (left, right))
        shared = first.multiply(second).tocoo()
        shared.data *= weights[self.field_of(shared.col)] / self._totals(left, right, weights)[shared.row]
        return shared

    def pairs(self, left: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
        parts = (self.terms(left[span], right[span], weights).sum(axis=1) for span in spans(len(left)))
        return np.concatenate([np.zeros(0), *parts])

    def against(self, entity: int, weights: np.ndarray) -> np.ndarray:
        offsets, places, values = self.by_entity
        own = slice(offsets[entity], offsets[entity + 1])
        factors = values[own] * weights[self.field_of(places[own])]
        starts, holders, cells = self.by_column
        sums = np.zeros(len(self.amounts), np.float32)
        for column, factor in zip(places[own][factors > 0].tolist(), factors[factors > 0], strict=True):
            held = slice(starts[column], starts[column + 1])
            np.add.at(sums, holders[held], factor * cells[held])
        return sums / self._totals_against(np.array([entity]), weights)[0]

    def with_rows(self, rows: scipy.sparse.csr_array, weights: np.ndarray) -> np.ndarray:
        """Return the products of some rows on its columns with every entity's, each field at its weight."""
        values = rows.data * weights[self.field_of(rows.indices)]
        weighed = scipy.sparse.csr_array((values, rows.indices, rows.indptr), rows.shape, copy=True)
        weighed.eliminate_zeros()
        used, places = np.unique(weighed.indices, return_inverse=True)
        narrow = scipy.sparse.csr_array((weighed.data, places, weighed.indptr), (rows.shape[0], len(used)))
        return (narrow @ taken(self.by_column, used, len(self.amounts))).toarray()

    def against_each(self, entities: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return a row of overlaps for each of some entities."""
        sums = self.with_rows(taken(self.by_entity, entities, self.bounds[-1]), weights)
        return sums / self._totals_against(entities, weights)
