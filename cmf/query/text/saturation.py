"""As in BM25, each further use of a word says less than the one before."""

import numpy as np

ANY_USE, MANY_USES = 1.2, 8  # These are two values of BM25's k1. One asks for a word, the other for a text about it.


def saturated(uses: np.ndarray, half: float) -> np.ndarray:
    return uses / (uses + np.float32(half))


def presence_of(uses: np.ndarray) -> np.ndarray:
    """Return how surely a stem belongs to an entity, from 0 to 1."""
    return saturated(uses, ANY_USE / 2)
