"""Most of the nearest rows of very many vectors. Each query is compared only with the rows round its own centre."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.models.space import unit
from cmf.query.closest import NOBODY, TILE, Closest, closest_at_once
from cmf.storage.pool import in_order

CELL = 300  # A centre has about this many rows.
REACH = 16  # A row can be found from this many of its nearest centres.
ROUNDS, SAMPLED = 4, 40  # The centres are moved this often, by this many rows each.


def _members(labels: np.ndarray, groups: int) -> scipy.sparse.csr_array:
    """Return a matrix of group by row. `labels` has some groups for each row."""
    rows = np.repeat(np.arange(len(labels)), labels.shape[1])
    return scipy.sparse.csr_array((np.ones(len(rows), np.float32), (labels.ravel(), rows)), (groups, len(labels)))


def _centres(vectors: np.ndarray) -> np.ndarray:
    count = max(len(vectors) // CELL, 1)
    sample = vectors[np.random.default_rng(0).permutation(len(vectors))[: SAMPLED * count]]
    centres = sample[:count]
    for _ in range(ROUNDS):
        centres = unit(_members(closest_at_once(sample, centres, 1).rows, count) @ sample)
    return centres


def nearby(vectors: np.ndarray, count: int) -> Iterator[Closest]:
    """Yield most of the nearest rows of each vector, which include its own.

    They come in no order, and without their scores.
    """
    centres = _centres(vectors)
    nearest = closest_at_once(vectors, centres, REACH).rows
    asking, findable = _members(nearest[:, :1], len(centres)), _members(nearest, len(centres))
    found = np.full((len(vectors), count), NOBODY, np.int32)

    def search(centre: int) -> None:
        queries, targets = (one.indices[one.indptr[centre] : one.indptr[centre + 1]] for one in (asking, findable))
        table, kept = vectors[targets].T, min(count, len(targets))
        for start in range(0, len(queries), CELL):
            own = queries[start : start + CELL]
            found[own, :kept] = targets[np.argpartition(vectors[own] @ table, -kept)[:, -kept:]]

    list(in_order(search, range(len(centres))))
    for start in range(0, len(vectors), TILE):
        rows = found[start : start + TILE]
        yield Closest(slice(start, start + len(rows)), rows, np.zeros(rows.shape, np.float32))
