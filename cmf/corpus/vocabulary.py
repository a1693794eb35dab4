"""Words are numbered as they come, in one pass over the texts, and numbered again once all have been seen."""

from collections import defaultdict
from itertools import compress, count

import numpy as np

from cmf.corpus.tokens import Tokens

MOST_WORDS = 1_000_000


class Vocabulary:
    def __init__(self) -> None:
        self._next = count()
        self._numbers: dict[str, int] = defaultdict(self._next.__next__)
        self._times = np.zeros(0, np.int64)  # by a word's first number

    def numbered(self, batch: Tokens) -> Tokens:
        """Count a batch's words, and return it with their first numbers."""
        times = np.bincount(np.maximum(batch.ids + 1, 0), minlength=len(batch.words) + 1)[1:]
        used = np.fromiter(map(self._numbers.__getitem__, compress(batch.words, times.tolist())), np.int32)
        if (lacking := used.max(initial=-1) + 1 - len(self._times)) > 0:
            self._times = np.pad(self._times, (0, max(lacking, len(self._times))))
        self._times[used] += times[times > 0]
        if len(self._numbers) > 4 * MOST_WORDS:
            self._keep_commonest(2 * MOST_WORDS)
        numbers = np.full(len(batch.words), -1, np.int32)
        numbers[times > 0] = used
        return batch.renumbered(numbers)

    def _keep_commonest(self, most: int) -> None:
        words, numbers = list(self._numbers), list(self._numbers.values())
        kept = np.argsort(-self._times[numbers], kind="stable")[:most].tolist()
        self._numbers = defaultdict(self._next.__next__, {words[place]: numbers[place] for place in kept})

    def settle(self) -> tuple[list[str], np.ndarray, int]:
        """Return the commonest words, the place among them of each first number or -1, and how many were too rare.

        They are in alphabetical order, which spreads the busy ones evenly over the blocks.
        """
        if rare := max(len(self._numbers) - MOST_WORDS, 0):
            self._keep_commonest(MOST_WORDS)
        words = sorted(self._numbers)
        places = np.full(len(self._times), -1, np.int32)
        places[np.fromiter(map(self._numbers.__getitem__, words), np.int64)] = np.arange(len(words))
        return words, places, rare
