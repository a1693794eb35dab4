"""Spearman's correlation with a percentile bootstrap. Equal sizes get equal resamples, so intervals can be paired."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

RESAMPLES = 1000
MOST_RESAMPLED = 10_000  # pairs; of more, random batches are resampled instead
BATCHES = 200


def _resamples(size: int) -> Iterator[np.ndarray]:
    """Yield how many times each item is drawn, with a row for each resample, in batches of bounded size."""
    random, batch = np.random.default_rng(0), max(1, 2**21 // size)
    for done in range(0, RESAMPLES, batch):
        rows = min(batch, RESAMPLES - done)
        draws = random.integers(size, size=(rows, size)) + size * np.arange(rows)[:, None]
        yield np.bincount(draws.ravel(), minlength=rows * size).reshape(rows, size).astype(float)


def _centred_ranks(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return the centred mid-ranks in each resample, without sorting it.

    A tie ranks after all the copies of smaller values.
    """
    _, tie, sizes = np.unique(values, return_inverse=True, return_counts=True)
    copies = np.add.reduceat(times[:, np.argsort(tie)], np.cumsum(sizes) - sizes, axis=1)
    return (np.cumsum(copies, axis=1) - copies / 2 - len(values) / 2)[:, tie]


def _correlations(first: np.ndarray, second: np.ndarray, times: np.ndarray) -> np.ndarray:
    x, y = _centred_ranks(first, times), _centred_ranks(second, times)
    spread = np.sqrt(np.einsum("ij,ij,ij->i", times, x, x) * np.einsum("ij,ij,ij->i", times, y, y))
    return np.einsum("ij,ij,ij->i", times, x, y) / np.where(spread > 0, spread, 1)  # all tied: no correlation


def _per_group(scores: np.ndarray, ratings: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the correlation within each group of two or more."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    ranks = pd.DataFrame({"x": scores, "y": ratings}).groupby(groups).rank().to_numpy()
    x, y = (ranks - (sizes[groups, None] + 1) / 2).T
    spread = np.sqrt(np.bincount(groups, x * x) * np.bincount(groups, y * y))
    return (np.bincount(groups, x * y) / np.where(spread > 0, spread, 1))[sizes > 1]  # all tied: no correlation


def spearman(scores: np.ndarray, ratings: np.ndarray, groups: np.ndarray) -> float:
    """Return the mean of the groups' correlations. Most benchmarks are one group."""
    return float(each.mean()) if len(each := _per_group(scores, ratings, groups)) else np.nan


def _resampled_means(values: np.ndarray) -> np.ndarray:
    return np.concatenate([times @ values / len(values) for times in _resamples(len(values))])


def bootstrap(scores: np.ndarray, ratings: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return `spearman` on each resample. The groups are resampled if there are several, or else the pairs."""
    each = _per_group(scores, ratings, groups)
    if len(each) > 1:
        return _resampled_means(each)
    if len(scores) <= MOST_RESAMPLED:
        return np.concatenate([_correlations(scores, ratings, times) for times in _resamples(len(scores))])
    # The mean of large batches' correlations varies as the whole's does, and takes one pass over the pairs.
    batches = _per_group(scores, ratings, np.random.default_rng(0).permutation(len(scores)) % BATCHES)
    return _resampled_means(batches) - batches.mean() + each[0]


def interval(samples: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(samples, [2.5, 97.5])
    return float(low), float(high)
