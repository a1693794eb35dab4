"""What a run's space says about each word of a query. Every result is term by entity, from 0 to 1."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.relation import Relation
from cmf.models import placement
from cmf.models.space import unit
from cmf.query.text.terms import Term
from cmf.run.stored import StoredRun


@dataclass
class Nearness:
    """Every result is zero for a run that cannot place a word."""

    run: StoredRun
    text: Relation
    terms: list[Term]

    @property
    def _places_words(self) -> bool:
        return self.run.has_vectors and self.text.name in self.run.placers

    def _placed(self, columns: list[int] | np.ndarray) -> np.ndarray:
        cells = np.ones(len(columns)), columns, np.arange(len(columns) + 1)
        singly = scipy.sparse.csr_array(cells, (len(columns), self.text.columns))
        return placement.transform(self.run.placers, {self.text.name: singly})

    @cached_property
    def _vectors(self) -> np.ndarray:
        """Each term has the vector of its commonest form."""
        sizes = self.text.sizes
        return self._placed([max(term.columns, key=lambda one: (term.columns[one], sizes[one])) for term in self.terms])

    def to_entities(self) -> np.ndarray:
        if not self._places_words:
            return np.zeros((len(self.terms), self.run.corpus.size), np.float32)
        cosines = self._vectors @ self.run.vectors.T
        return np.maximum(cosines, 0, out=cosines)

    def to_words(self, words: np.ndarray) -> np.ndarray:
        """Return each term's cosine with the closest word in each row, as of "poisonous" with "venomous"."""
        if not self._places_words:
            return np.zeros((len(self.terms), len(words)))
        distinct, places = np.unique(words, return_inverse=True)
        cosines = self._vectors @ self._placed(np.maximum(distinct, 0)).T * (distinct >= 0)
        return cosines[:, places.reshape(words.shape)].max(axis=2, initial=0)

    def of_groups(self, groups: list[list[int]], entities: np.ndarray) -> np.ndarray:
        """Return a matrix of group by entity, which holds the cosine with the group's closest member."""
        if not self.run.has_vectors:
            return np.zeros((len(groups), len(entities)))
        vectors = self.run.vectors[entities]
        return np.array([(self.run.vectors[group] @ vectors.T).max(axis=0, initial=0) for group in groups])

    def centrality(self, entities: np.ndarray) -> np.ndarray:
        """Return each entity's cosine with the mean target of a link. What lies there is near any query."""
        if not self.run.has_vectors:
            return np.zeros(len(entities))

        def centre() -> np.ndarray:
            return unit(self.run.corpus.popularity[None].astype(np.float32) @ self.run.vectors)[0]

        return self.run.vectors[entities] @ self.run.memo.get("centre", centre)
