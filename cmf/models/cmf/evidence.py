"""What a sample of the corpus shows about its fields. Ratings are never used."""

import numpy as np
from scipy import sparse

from cmf.corpus.relation import Relation
from cmf.matrices.weights import unit_rows
from cmf.models.space import unit
from cmf.storage.blocks import BlockMatrix

# These bound the cost, and change a weight only by noise.
SAMPLE = 4000  # entities
SKETCH_RANK = 32
MOST_CELLS = 100_000  # of the rows that are compared exactly, each with each
DAMPINGS = (1, 0.5, 0.25)  # These are the powers of a user's weights that are tried.


def sample_of(entities: int, size: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(entities)[:size]


def by_chance(rows: int) -> float:
    """Return three standard errors of an agreement."""
    return 3 / np.sqrt(max(rows * (rows - 1) / 2, 1))


def _centred(rows: np.ndarray) -> np.ndarray:
    has = rows.any(axis=1, keepdims=True)
    return unit((rows - rows.sum(axis=0) / max(has.sum(), 1)) * has).astype(np.float64)


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    """Return the correlation, over all pairs of different rows, of their cosines in two spaces.

    The sum of the products of the cosines is |A'B|^2, less the rows' products with themselves.
    """
    first, second = _centred(first), _centred(second)

    def products(left: np.ndarray, right: np.ndarray) -> float:
        return float(np.square(left.T @ right).sum() - (left.any(axis=1) & right.any(axis=1)).sum())

    spread = products(first, first) * products(second, second)
    return products(first, second) / np.sqrt(spread) if spread > 1e-6 else 0.0


def some_rows(cells: BlockMatrix) -> sparse.csr_array:
    lengths = cells.row_lengths()
    sample = np.flatnonzero(lengths > 1)[sample_of(int(np.count_nonzero(lengths > 1)), SAMPLE // 4)]
    return cells.take(sample[: np.searchsorted(np.cumsum(lengths[sample]), MOST_CELLS) + 1])


def consistency(rows: sparse.csr_array) -> float:
    """Return how well half of a field's columns foretell the other half: the correlation of the two sets of cosines."""
    side = np.random.default_rng(0).random(rows.shape[1]) < 0.5
    halves = [unit_rows(sparse.csr_array(rows * mask.astype(np.float32))) for mask in (side, ~side)]
    first, second = (sparse.triu(half @ half.T, 1, "csr").astype(np.float64) for half in halves)
    pairs = max(rows.shape[0] * (rows.shape[0] - 1) / 2, 1)

    def covariance(left: sparse.csr_array, right: sparse.csr_array) -> float:
        return left.multiply(right).sum() - left.sum() * right.sum() / pairs

    spread = covariance(first, first) * covariance(second, second)
    return max(covariance(first, second) / np.sqrt(spread), 0) if spread > 1e-9 else 0.0


def best_damping(relation: Relation) -> float:
    """Return the power of the user's weights at which a field is most consistent. A lower one must gain a twentieth."""
    rows = unit_rows(some_rows(relation.matrix))
    found = [consistency(rows.power(power)) * 0.95**step for step, power in enumerate(DAMPINGS)]
    return DAMPINGS[int(np.argmax(found))]
