"""In this factorization a cell counts for far more than a gap, after Hu, Koren and Volinsky (2008).

It minimises  sum over all pairs of (1 + CONFIDENCE a) (a - u.v)^2 + PENALTY (|U|^2 + |V|^2),  one side at a time.
"""

import numpy as np
from scipy import sparse

from cmf.storage.arrays import owners_of, runs_of
from cmf.storage.pool import in_order

RANK, ROUNDS = 96, 5
CONFIDENCE, PENALTY = 30, 150
CELLS_AT_ONCE = 20_000


class FixedFactors:
    """With the factors V of one side fixed, those of the other solve (V'V + PENALTY I + CONFIDENCE V'AV) u = b."""

    def __init__(self, fixed: np.ndarray) -> None:
        self.fixed = fixed
        self.gram = fixed.T @ fixed + PENALTY * np.eye(fixed.shape[1], dtype=np.float32)
        self.inverse = np.linalg.inv(self.gram)

    def solved(self, rows: sparse.csr_array, guess: np.ndarray | None = None, steps: int = 5) -> np.ndarray:
        """Return the factors of some rows, by conjugate gradients with the shared part as the preconditioner."""
        owners, had = owners_of(rows.indptr), self.fixed[rows.indices]

        def applied(factors: np.ndarray) -> np.ndarray:
            fits = sparse.csr_array(
                (np.einsum("ij,ij->i", factors[owners], had), rows.indices, rows.indptr), rows.shape
            )
            return factors @ self.gram + CONFIDENCE * (fits @ self.fixed)

        def products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
            return np.maximum(np.einsum("ij,ij->i", left, right), 1e-20)[:, None]

        found = np.zeros((rows.shape[0], len(self.gram)), np.float32) if guess is None else guess
        rest = (1 + CONFIDENCE) * (rows @ self.fixed) - applied(found)
        direction = rest @ self.inverse
        size = products(rest, direction)
        for _ in range(steps):
            image = applied(direction)
            step = size / products(direction, image)
            found, rest = found + step * direction, rest - step * image
            eased, before = rest @ self.inverse, size
            size = products(rest, eased)
            direction = eased + size / before * direction
        return found


def _improved(cells: sparse.csr_array, fixed: np.ndarray, guess: np.ndarray) -> np.ndarray:
    side = FixedFactors(fixed)
    blocks = runs_of(cells.indptr, CELLS_AT_ONCE)
    return np.vstack(list(in_order(lambda block: side.solved(cells[block], guess[block], steps=3), blocks)))


def weighted_factors(cells: sparse.csr_array, plain: np.ndarray) -> np.ndarray:
    """Return the factors of the answers. They start from `plain`, which is V S of a truncated SVD."""
    answers = plain[:, :RANK] / np.maximum(np.square(plain[:, :RANK]).sum(axis=0), 1e-9) ** 0.25
    queries, holders = np.zeros((cells.shape[0], answers.shape[1]), np.float32), cells.T.tocsr()
    for _ in range(ROUNDS):
        queries = _improved(cells, answers, queries)
        answers = _improved(holders, queries, answers)
    return answers
