"""Each stem lies in a run's space at the ridge regression of its uses on the entities' vectors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.models.centring import PRIOR
from cmf.models.space import ridge_inverse, unit
from cmf.query.text.saturation import presence_of
from cmf.storage.blocks import spans

RIDGE = 0.3  # The ridge penalty is this share of the mean variance.
WORDS_PULL = 1.5  # An entity's words count this much in its place, beside its vector.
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


def among_their_words(vectors: np.ndarray, uses: scipy.sparse.csr_array, places: np.ndarray) -> np.ndarray:
    """Return each entity's vector, moved towards the mean place of its stems. Rare stems count more.

    A vector says where an entity belongs. Its words keep what sets it apart there, which is what a query describes.
    """
    rarity = np.log1p(len(vectors) / np.maximum(np.diff(uses.indptr), 1)).astype(np.float32)
    presence = scipy.sparse.csr_array((presence_of(uses.data), uses.indices, uses.indptr), uses.shape)
    moved = presence.T @ (places * rarity[:, None])
    for span in spans(len(moved)):
        moved[span] = unit(vectors[span] + np.float32(WORDS_PULL) * unit(moved[span]))
    return moved
