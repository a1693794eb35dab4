"""These are truncated SVDs of the relation that is asked. Each is kept as V S, with a row for each answer."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cmf.matrices.shuffle import transpose
from cmf.models.cmf.subspace import Subspace
from cmf.storage.blocks import BlockMatrix
from cmf.storage.folders import new_folder
from cmf.storage.pool import Pool
from cmf.suggesting.cells import Asked
from cmf.suggesting.weighted import weighted_factors

RANK, PASSES = 256, 3
CROWDED_RANK = 96


@dataclass
class Factors:
    outward: np.ndarray  # Busy queries and popular answers count for less. Each row is then divided by its damping.
    plain: np.ndarray  # It has no columns, except where users choose entities and are no crowd.
    weighted: np.ndarray  # It has columns only where `plain` has. See weighted.py.


def damping_of(counts: np.ndarray) -> np.ndarray:
    return np.maximum(counts, 1).astype(np.float32) ** -0.25


def _of_answers(cells: sparse.csr_array, rank: int, pool: Pool) -> np.ndarray:
    """Return V S of a truncated SVD of the cells. A query with one answer relates it to no other, and is left out."""
    cells = cells[np.flatnonzero(np.diff(cells.indptr) > 1)]
    if not cells.nnz:
        return np.zeros((cells.shape[1], 1), np.float32)
    used = np.flatnonzero(np.bincount(cells.indices))
    by_query = BlockMatrix.from_csr(new_folder(pool.scratch), cells if len(used) == cells.shape[1] else cells[:, used])
    by_answer = transpose(by_query, new_folder(pool.scratch), pool)
    subspace = Subspace(by_answer, by_query, min(rank, cells.shape[0], len(used)), pool)
    pool.progress.begin("Factorizing the relation", 2 * PASSES * by_answer.cells * subspace.rank)
    subspace.start(0)
    for _ in range(PASSES):
        subspace.iterate()
    found = np.zeros((cells.shape[1], len(subspace.roots)), np.float32)
    found[used] = subspace.scaled()
    return found


def factors_of(asked: Asked, pool: Pool) -> Factors:
    cells = asked.matrix
    values = damping_of(asked.popularity)[cells.indices] * np.repeat(damping_of(asked.lengths), asked.lengths)
    rank = CROWDED_RANK if asked.is_crowded else RANK
    damped = _of_answers(sparse.csr_array((values, cells.indices, cells.indptr), cells.shape), rank, pool)
    damped /= damping_of(asked.popularity)[:, None]
    plain = damped[:, :0] if asked.queries_are_entities or asked.is_crowded else _of_answers(cells, rank, pool)
    return Factors(damped, plain, weighted_factors(cells, plain) if plain.size else plain)
