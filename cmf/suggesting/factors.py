"""The truncated SVD of the relation that is asked, in which busy queries and popular answers are damped."""

import numpy as np
from scipy import sparse

from cmf.models.cmf.subspace import Subspace
from cmf.storage.blocks import BlockMatrix
from cmf.storage.folders import new_folder
from cmf.storage.pool import Pool
from cmf.suggesting.cells import Asked

RANK, PASSES = 256, 3


def damping_of(counts: np.ndarray) -> np.ndarray:
    return np.maximum(counts, 1).astype(np.float32) ** -0.25


def factors_of(asked: Asked, pool: Pool) -> np.ndarray:
    """Return V S, with a row for each answer. A query with one answer relates it to no other."""
    rows, columns = np.flatnonzero(asked.lengths > 1), np.flatnonzero(asked.popularity)
    if not len(rows):
        return np.zeros((len(asked.popularity), 1), np.float32)
    cells = asked.matrix[rows][:, columns]
    values = damping_of(asked.popularity[columns])[cells.indices]
    values *= np.repeat(damping_of(asked.lengths[rows]), np.diff(cells.indptr))
    damped = sparse.csr_array((values, cells.indices, cells.indptr), cells.shape)
    by_answer, by_query = (BlockMatrix.from_csr(new_folder(pool.scratch), one) for one in (damped.T.tocsr(), damped))
    subspace = Subspace(by_answer, by_query, min(RANK, len(rows), len(columns)), pool)
    pool.progress.begin("Factorizing the relation", 2 * PASSES * by_answer.cells * subspace.rank)
    subspace.start(0)
    for _ in range(PASSES):
        subspace.iterate()
    found = np.zeros((len(asked.popularity), len(subspace.roots)), np.float32)
    found[columns] = subspace.basis.read()[:, : len(subspace.roots)] * subspace.roots**2
    return found
