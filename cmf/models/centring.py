"""A direction that all vectors share makes any two of them look alike, and hides what was learned."""

import numpy as np

from cmf.models.space import unit
from cmf.storage.blocks import spans

PRIOR = 10  # Only n / (n + PRIOR) of the mean of n vectors is taken away, since a few may truly be alike.
NOISE = 1e-6  # A direction with less than this share of the greatest variance is only rounding error.


def _mean(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    count = np.count_nonzero(weights)
    return (weights / (weights.sum() or 1) * count / (count + PRIOR)).astype(np.float32) @ vectors


def _directions(vectors: np.ndarray, mean: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the weighted variance along each principal direction, the least first, and those directions."""
    gram = np.zeros((len(mean), len(mean)))
    for span in spans(len(vectors)):
        block = (vectors[span] - mean) * np.sqrt(weights[span, None], dtype=np.float32)
        gram += block.T @ block
    return np.linalg.eigh(gram)


def _mapped(vectors: np.ndarray, mean: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Return (vectors - mean) @ matrix, in which a zero row stays zero."""
    out = np.empty(vectors.shape, np.float32)
    for span in spans(len(vectors)):
        out[span] = (vectors[span] - mean) @ matrix.astype(np.float32) * vectors[span].any(axis=1, keepdims=True)
    return out


def without_common_direction(tables: list[np.ndarray]) -> list[np.ndarray]:
    """Take from each table of unit vectors its mean, and the first principal direction of the first table.

    The first table is the entities'. All lose the same direction, so they stay in one space.
    """
    weights = [np.asarray(table.any(axis=1), np.float32) for table in tables]
    means = [_mean(table, own) for table, own in zip(tables, weights, strict=True)]
    first = _directions(tables[0], means[0], weights[0])[1][:, -1]
    projection = np.eye(len(first)) - np.outer(first, first) * (len(first) > 1)
    return [unit(_mapped(table, mean, projection)) for table, mean in zip(tables, means, strict=True)]


def evened_out(vectors: np.ndarray, uses: np.ndarray, power: float) -> np.ndarray:
    """Centre unit vectors, and divide each principal direction by its singular value ** power, on the same axes.

    Each vector counts by its `uses`, since it is the common words that lie in the common direction.
    """
    weights = uses * vectors.any(axis=1)
    mean = _mean(vectors, weights)
    variances, axes = _directions(vectors, mean, weights)
    if not variances[-1] > 0:
        return vectors
    scales = np.maximum(variances / variances[-1], NOISE) ** (-power / 2)
    return _mapped(vectors, mean, axes * scales @ axes.T)
