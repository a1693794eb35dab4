"""A direct link raises two entities' score s to s + bond (1 - s).

What they share says little of a link between them: in a dense graph, it is one cell among hundreds. So a link counts
by itself, however many others the two have. A link one way makes half of a graph's bond, and one back the rest.

Where a link is much of what the two have, it says more. If they have m and n links, in and out, each way counts at
least 1 / (m + n).
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.models.overlap import Overlap, taken
from cmf.storage.blocks import spans


def raised(scores: np.ndarray, bonds: np.ndarray) -> np.ndarray:
    return scores + bonds * (1 - scores)


@dataclass
class Bonds:
    """The links are read from the overlap's rows, in which a graph's first columns are an entity's links out."""

    overlap: Overlap
    shares: Mapping[str, float]  # how much of the recipe's bond each graph gives

    def _degrees(self, entities: np.ndarray, fields: np.ndarray) -> np.ndarray:
        """Return how many links each entity has in its field, in and out."""
        offsets, columns = self.overlap.by_column[0], self.overlap.bounds[fields] + entities
        links_in, links_out = (offsets[side + 1] - offsets[side] for side in (columns, columns + self._size))
        return links_in + links_out

    @property
    def _size(self) -> int:
        return len(self.overlap.amounts)

    def of(self, entities: np.ndarray) -> scipy.sparse.csr_array:
        """Return a row for each of some entities, with its bond to every entity."""
        overlap, size = self.overlap, self._size
        shares = overlap.weights_for(self.shares)
        graphs = np.flatnonzero(shares)
        if not len(graphs):
            return scipy.sparse.csr_array((len(entities), size), dtype=np.float32)
        own = taken(overlap.by_entity, entities, overlap.bounds[-1]).tocoo()
        fields = overlap.field_of(own.col)
        targets = own.col - overlap.bounds[fields]
        is_out = (shares[fields] > 0) & (targets < size)
        incoming = taken(overlap.by_column, np.add.outer(entities, overlap.bounds[graphs]).ravel(), size).tocoo()
        linked, graph = np.divmod(incoming.row, len(graphs))
        rows, others = np.concatenate([own.row[is_out], linked]), np.concatenate([targets[is_out], incoming.col])
        fields = np.concatenate([fields[is_out], graphs[graph]])
        least = 1 / (self._degrees(entities[rows], fields) + self._degrees(others, fields))
        bonds = shares[fields] * np.maximum(least, overlap.stored.manifest["recipe"]["bond"] / 2)
        return scipy.sparse.csr_array((bonds, (rows, others)), shape=(len(entities), size), dtype=np.float32)

    def against(self, entity: int) -> np.ndarray:
        return self.of(np.array([entity])).toarray()[0]

    def pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        bonds = np.zeros(len(left), np.float32)
        for span in spans(len(left)):
            distinct, rows = np.unique(left[span], return_inverse=True)
            bonds[span] = self.of(distinct)[rows, np.array(right[span])]
        return bonds
