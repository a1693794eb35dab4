"""Each stem lies in a run's space at the ridge regression of its uses on the entities' vectors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.models.centring import PRIOR
from cmf.models.space import ridge_inverse, unit

RIDGE = 0.3  # The ridge penalty is this share of the mean variance.
SAMPLE = 20_000  # The spread of at most this many entities stands for that of all.


@dataclass
class Lens:
    """A mean of many vectors is drawn to the centre and to the broad directions. This undoes both."""

    centre: np.ndarray
    inverse: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray) -> Lens:
        sample = vectors[:: len(vectors) // SAMPLE + 1]
        centre = sample.sum(axis=0) / (len(sample) + PRIOR)
        return cls(centre, ridge_inverse(sample - centre, RIDGE, floor=1e-6))

    def places(self, uses: scipy.sparse.csr_array, vectors: np.ndarray) -> np.ndarray:
        """Return a unit vector for each row of `uses`, which is stem by entity."""
        means = uses @ vectors / np.maximum(uses.sum(axis=1), 1e-9)[:, None]
        return unit((means - self.centre).astype(np.float32) @ self.inverse)
