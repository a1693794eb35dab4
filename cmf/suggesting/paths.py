"""Chains of one or two links are evidence for a missing link. Each kind counts by how often it has been right."""

from functools import cached_property

import numpy as np
from scipy import sparse

from cmf.storage.arrays import offsets_of, stretches
from cmf.suggesting.cells import Asked

MOST_SECOND_STEPS = 300  # A chain does not go on through an entity with more links.
MOST_STARTS = 1500  # The chains of this many entities are counted.
PRIOR = 5  # A kind of chain is taken to have failed this often already.


class Steps:
    """These are a graph's links from each entity, both ways. A step's kind is its type and its direction."""

    def __init__(self, asked: Asked) -> None:
        cells = asked.cells()
        starts, kinds = np.concatenate([cells[:, 0], cells[:, 2]]), 2 * np.maximum(cells[:, 1], 0)
        order = np.argsort(starts, kind="stable")
        self.ends = np.concatenate([cells[:, 2], cells[:, 0]])[order]
        self.kinds = np.concatenate([kinds, kinds + 1])[order].astype(np.int64)
        self.degrees = np.bincount(starts, minlength=asked.corpus.size)
        self.offsets = offsets_of(self.degrees)
        self.width = int(self.kinds.max(initial=1)) + 2

    def chains(self, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Return, for each chain, the place of its start, its kind, its end, and the degree of its middle, or 0."""
        first = stretches(self.offsets[starts], self.degrees[starts])
        places, middles = np.repeat(np.arange(len(starts)), self.degrees[starts]), self.ends[first]
        onward = np.where(self.degrees[middles] > MOST_SECOND_STEPS, 0, self.degrees[middles])
        second = stretches(self.offsets[middles], onward)
        kinds = np.repeat(self.kinds[first] + 1, onward) * self.width + self.kinds[second]
        one_step = places, self.kinds[first], middles, np.zeros(len(first), np.int64)
        two_steps = np.repeat(places, onward), kinds, self.ends[second], np.repeat(onward, onward)
        places, kinds, ends, through = map(np.concatenate, zip(one_step, two_steps, strict=True))
        return places, kinds, ends, through


class Paths:
    def __init__(self, asked: Asked) -> None:
        self.asked = asked
        corpus = asked.corpus
        self.steps = corpus.memo.get(("steps", asked.relation_name, asked.type < 0), lambda: Steps(asked))

    @cached_property
    def confidence(self) -> np.ndarray:
        """Return the share of each kind of chain that ends in an answer, among the entities that have any answer."""
        matrix, width = self.asked.matrix, self.steps.width
        asking = np.flatnonzero(np.diff(matrix.indptr))
        starts = np.random.default_rng(0).permutation(asking)[:MOST_STARTS]
        right, tried = np.zeros((2, (width + 1) * width))
        for part in np.array_split(starts, len(starts) // 100 + 1):
            places, kinds, ends, _ = self.steps.chains(part)
            apart = ends != part[places]
            if not apart.any():
                continue
            is_right = matrix[part][places[apart], ends[apart]]
            right += np.bincount(kinds[apart], is_right, len(right))
            tried += np.bincount(kinds[apart], minlength=len(right))
        return (right / (tried + PRIOR)).astype(np.float32)

    def evidence(self, queries: np.ndarray) -> dict[str, np.ndarray]:
        places, kinds, ends, through = self.steps.chains(queries)
        shape, trust = (len(queries), self.asked.corpus.size), self.confidence[kinds]

        def summed(values: np.ndarray) -> np.ndarray:
            return sparse.coo_array((values.astype(np.float32), (places, ends)), shape).toarray()

        best = np.zeros(shape, np.float32)
        np.maximum.at(best, (places, ends), trust * (through > 0))
        return {
            "linked otherwise": summed(trust * (through == 0)).clip(max=1),
            "linked at all": summed(through == 0).clip(max=1),
            "surest chain": best,
            "chains": summed(trust * (through > 0)),
            "common neighbours": summed((through > 0) / np.sqrt(np.maximum(through, 1))),
        }
