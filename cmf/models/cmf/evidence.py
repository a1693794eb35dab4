"""What a sample of the corpus shows about its fields. Ratings are never used."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from cmf.corpus.relation import Relation
from cmf.matrices.weights import keep_best, unit_rows
from cmf.storage.blocks import BlockMatrix

# These bound the cost, and change a weight only by noise.
SAMPLE = 3000  # entities
MOST_IN_A_ROW = 100  # A longer row is compared by this many of its best cells.
MOST_HELD = 4_000_000  # cosines, of all the fields together
MOST_CELLS = 100_000  # of the rows that are compared exactly, each with each
CLEAR_GAIN = 0.95  # Another form of a field is taken if this much of what it scores is still the best.
DAMPINGS = (1, 0.5, 0.25)  # These are the powers of a user's weights that are tried.


def sample_of(entities: int, size: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(entities)[:size]


def standard_error(pairs: float) -> float:
    """Return the standard error of a correlation near 0, over this many pairs."""
    return 1 / np.sqrt(max(pairs, 1))


class _Cosines:
    """These are a field's cosines between two groups of entities, less the mean of each row and each column.

    (a - mean a)(b - mean b) = a b - a (mean b) - (mean a)(b - mean b). It is 0 for an entity without the field.
    """

    def __init__(self, cells: BlockMatrix, sample: np.ndarray) -> None:
        rows = cells.take(sample)
        keep_best(rows, MOST_IN_A_ROW)
        self.left, right = unit_rows(rows[::2]), unit_rows(rows[1::2])
        self.right = right.T.tocsr()
        in_left, in_right = (np.diff(group.indptr) > 0 for group in (self.left, right))
        left_mean, right_mean = (
            self.left.sum(axis=0) / max(in_left.sum(), 1),
            right.sum(axis=0) / max(in_right.sum(), 1),
        )
        self.of_left = np.column_stack([self.left @ right_mean, in_left]).astype(np.float32)
        self.of_right = np.stack([in_right, right @ left_mean - in_right * (left_mean @ right_mean)]).astype(np.float32)

    def strip(self, span: slice) -> np.ndarray:
        return ((self.left[span] @ self.right).toarray() - self.of_left[span] @ self.of_right).ravel()


def agreements(fields: list[BlockMatrix]) -> tuple[np.ndarray, float]:
    """Return the correlation of each two fields' exact cosines, and its standard error."""
    sample = sample_of(fields[0].rows, SAMPLE)
    cosines = [_Cosines(cells, sample) for cells in fields]
    products = np.zeros((len(fields), len(fields)))
    height = max(2 * MOST_HELD // (len(fields) * len(sample)), 1)
    for start in range(0, len(sample[::2]), height):
        strips = np.stack([field.strip(slice(start, start + height)) for field in cosines])
        products += strips @ strips.T
    spreads = np.sqrt(np.maximum(products.diagonal(), 1e-6))
    np.fill_diagonal(products, 0)
    return (products / np.outer(spreads, spreads)).clip(-1, 1), standard_error(len(sample) ** 2 / 4)


@dataclass
class Agreements:
    """These are the agreements of some fields, which are all found together when one is first asked for."""

    fields: list[BlockMatrix]

    @cached_property
    def _found(self) -> tuple[np.ndarray, float]:
        return agreements(self.fields)

    @property
    def error(self) -> float:
        return self._found[1]

    def between(self, left: list[BlockMatrix], right: list[BlockMatrix]) -> np.ndarray:
        rows, columns = (np.array([self.fields.index(cells) for cells in side], int) for side in (left, right))
        return self._found[0][np.ix_(rows, columns)]


def some_rows(cells: BlockMatrix) -> sparse.csr_array:
    lengths = cells.row_lengths()
    sample = np.flatnonzero(lengths > 1)[sample_of(int(np.count_nonzero(lengths > 1)), SAMPLE // 3)]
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
    return max(covariance(first, second) / np.sqrt(spread), 0.0) if spread > 1e-9 else 0.0


def best_damping(relation: Relation) -> float:
    """Return the power of the user's weights at which a field is most consistent. A lower one must gain a twentieth."""
    rows = unit_rows(some_rows(relation.matrix))
    found = [consistency(rows.power(power)) * CLEAR_GAIN**step for step, power in enumerate(DAMPINGS)]
    return DAMPINGS[int(np.argmax(found))]


def words_help(
    found: Agreements, plain: BlockMatrix, worded: BlockMatrix, others: list[BlockMatrix], unshared: float
) -> bool:
    """Tell whether the other fields agree better with some labels and their words than with the labels alone.

    The words must gain a twentieth, and score more than chance. Where a sample cannot tell, they get the benefit of the
    doubt, as far as they are needed: that is `unshared`, the share of the cells whose label no other entity has.
    """
    without, with_words = found.between([plain, worded], others).sum(axis=1)
    error = found.error * np.sqrt(max(len(others), 1))
    return bool(CLEAR_GAIN * with_words + 3 * error * unshared > max(without, error))
