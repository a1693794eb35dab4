"""`wlm` is Milne and Witten's measure, 1 - (log max(a, b) - log s) / (log n - log min(a, b)), floored at 0.

The two entities have a and b incoming links, of which s are shared, and there are n entities in all.
"""

import numpy as np

from cmf.models.fitting import Fitting
from cmf.models.interface import Fitted, Reason


def fit(fitting: Fitting) -> None:
    """There is nothing to fit, since the scores come from the corpus's links."""


class LinkOverlap:
    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted
        self.outgoing = fitted.relations[0].matrix.whole()
        self.outgoing.data[:] = 1
        self.incoming = self.outgoing.T.tocsr()
        self.counts = np.diff(self.incoming.indptr)

    def _score(self, a: np.ndarray, b: np.ndarray, shared: np.ndarray) -> np.ndarray:
        fewer, more = np.minimum(a, b), np.maximum(a, b)
        with np.errstate(divide="ignore", invalid="ignore"):
            score = 1 - np.log(more / shared) / np.log(len(self.counts) / fewer)
        return np.where(fewer > 0, np.maximum(score, 0), np.nan)

    def pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        shared = np.zeros(len(left))
        for start in range(0, len(left), 256):  # Only a few pairs are taken at a time, since each may copy a hub's row.
            some = slice(start, start + 256)
            shared[some] = self.incoming[left[some]].multiply(self.incoming[right[some]]).sum(axis=1)
        return self._score(self.counts[left], self.counts[right], shared)

    def against(self, entity: int) -> np.ndarray:
        sources = self.incoming.indices[self.incoming.indptr[entity] : self.incoming.indptr[entity + 1]]
        shared = np.bincount(self.outgoing[sources].indices, minlength=len(self.counts))
        return self._score(self.counts[entity], self.counts, shared)

    def reasons(self, first: int, second: int) -> list[Reason]:
        """Return the entities that link to both. Each counts the same, and those with the fewest links come first."""
        shared = np.intersect1d(self.incoming[[first]].indices, self.incoming[[second]].indices)
        shared = shared[np.argsort(np.diff(self.outgoing.indptr)[shared], kind="stable")]
        return [
            Reason(f"incoming {self.fitted.settings.relations[0]}", self.fitted.corpus.names[one], "both", 1)
            for one in shared
        ]


load = LinkOverlap
