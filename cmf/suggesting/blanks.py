"""An entity without any label of a kind gets them by a ridge regression on its other fields.

The run's vectors hold the labels themselves, so a regression on those learns little that serves such an entity.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cmf.corpus.kinds import Kind
from cmf.models.placement import Placer
from cmf.models.space import ridge_inverse
from cmf.run.stored import StoredRun
from cmf.suggesting.cells import Asked

# These bound the cost.
MOST_FITTED = 8000  # entities
MOST_FIELDS = 5


@dataclass
class FromOtherFields:
    run: StoredRun
    asked: Asked

    @cached_property
    def _placers(self) -> list[Placer]:
        """Return the placers of the other fields that have the most cells."""
        others = [one for name, one in self.run.placers.items() if name != self.asked.relation_name]
        of_cells = [one for one in others if one.relation.kind is not Kind.VECTORS]
        return sorted(of_cells, key=lambda one: -one.relation.cells)[:MOST_FIELDS]

    def _features(self, entities: np.ndarray) -> np.ndarray:
        """Return the mean vector of each field's columns, side by side."""
        return np.hstack([placer.means(placer.own_rows(entities)) for placer in self._placers])

    @cached_property
    def _fitted(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sample = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(self.asked.lengths))[:MOST_FITTED])
        features = self._features(sample)
        return sample, features, ridge_inverse(features, share=0.1, floor=1e-3)

    def evidence(self, queries: np.ndarray) -> np.ndarray:
        """Return q (F'F + rI)^-1 F'A for the queries that have no answers, and zeros for the others."""
        scores = np.zeros((len(queries), self.asked.matrix.shape[1]), np.float32)
        is_blank = self.asked.lengths[queries] == 0
        if is_blank.any() and self._placers:
            sample, features, inverse = self._fitted
            scores[is_blank] = self._features(queries[is_blank]) @ inverse @ features.T @ self.asked.matrix[sample]
        return scores
