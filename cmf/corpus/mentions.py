"""Where texts name other entities, those are links. They are found when a corpus is stored."""

from __future__ import annotations

from itertools import pairwise, starmap

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.finder import Finder
from cmf.corpus.relation import Relation
from cmf.corpus.tokens import Tokens
from cmf.storage.arrays import stretches
from cmf.storage.blocks import spans
from cmf.storage.pool import in_order

COMMON_SHARE = 0.02  # A name that more of the texts have is a common word,
FEWEST_COMMON = 20  # unless they are fewer than this.
WORDS_AT_ONCE = 250_000
TESTED = 1000  # mentions
LEAST_LIFT = 3  # Texts that name each other must be this many times as alike as any two.


def finder_for(text: Relation, names: list[str], aliases: list[tuple[str, int, str]], language: str) -> Finder:
    called = [*zip(names, range(len(names)), strict=True), *((alias, entity) for alias, entity, _ in aliases)]
    return Finder(called, len(names), text.column_of, language)


def phrases_used(text: Relation, finder: Finder) -> scipy.sparse.csr_array:
    """Return a matrix of entity by phrase, which marks the phrases that each one's text has."""
    offsets = text.tokens()[1]

    def of_block(span: slice) -> scipy.sparse.csr_array:
        own = offsets[span.start : span.stop + 1]
        ids = text.tokens()[0]  # It is mapped anew, so that the pages that are read do not add up.
        texts = Tokens([], np.array(ids[own[0] : own[-1]]), own - own[0])
        texts = texts.keep(texts.ids >= 0)
        found = finder.find(texts)
        used = Tokens([], found.phrases.astype(np.int32), np.searchsorted(found.starts, texts.offsets))
        return used.counts(len(finder.is_phrase)).sign()

    bounds = np.unique([*np.searchsorted(offsets, np.arange(0, offsets[-1], WORDS_AT_ONCE)), 0, len(offsets) - 1])
    return scipy.sparse.vstack(list(in_order(of_block, list(starmap(slice, pairwise(bounds))))), format="csr")


def are_common(used: scipy.sparse.csr_array) -> np.ndarray:
    return np.bincount(used.indices, minlength=used.shape[1]) > max(COMMON_SHARE * used.shape[0], FEWEST_COMMON)


def _row_products(
    left: scipy.sparse.csr_array, first: np.ndarray, right: scipy.sparse.csr_array, second: np.ndarray
) -> np.ndarray:
    parts = (left[first[span]].multiply(right[second[span]]).sum(axis=1) for span in spans(len(first)))
    return np.concatenate([np.zeros(0), *parts])


class _Senses:
    """Of namesakes, that one is meant whose own text has most of the other rare names.

    The plain one needs only half as much. `used` is entity by phrase, and `senses` phrase by entity.
    """

    def __init__(self, senses: scipy.sparse.csr_array, used: scipy.sparse.csr_array) -> None:
        self.senses, self.used = senses, used
        rarity = np.log((used.shape[0] + 1) / (np.bincount(used.indices, minlength=used.shape[1]) + 1))
        self.weighted = scipy.sparse.csr_array(used * rarity.astype(np.float32))
        self.lengths = np.sqrt(self.weighted.power(2).sum(axis=1)) + 1

    def _of_namesakes(self, texts: np.ndarray, phrases: np.ndarray) -> np.ndarray:
        senses = self.senses
        counts = np.diff(senses.indptr)[phrases]
        places, firsts = stretches(senses.indptr[phrases], counts), np.cumsum(counts) - counts
        owners, candidates = np.repeat(np.arange(len(counts)), counts), senses.indices[places]
        shared = _row_products(self.used, texts[owners], self.weighted, candidates)
        shared -= self.weighted[candidates, phrases[owners]]  # A name is no context for itself.
        evidence = shared / np.sqrt(self.lengths[candidates]) + 0.5
        evidence *= 1 + (senses.data[places] == np.maximum.reduceat(senses.data[places], firsts)[owners])
        return candidates[np.lexsort((-evidence, owners))[firsts]]

    def meant_in(self, span: slice) -> np.ndarray:
        """Return the entity that each phrase of some texts means."""
        cells = self.used[span].tocoo()
        meant = self.senses.indices[self.senses.indptr[cells.col]]
        if len(doubtful := np.flatnonzero(np.diff(self.senses.indptr)[cells.col] > 1)):
            meant[doubtful] = self._of_namesakes(span.start + cells.row[doubtful], cells.col[doubtful])
        return meant


def mentions_in(text: Relation, finder: Finder) -> scipy.sparse.csr_array:
    """Return a graph in which each entity links to those that its text names."""
    used = phrases_used(text, finder)
    used.data[are_common(used)[used.indices]] = 0
    used.eliminate_zeros()
    entities = used.shape[0]
    sources = used.tocoo().row
    targets = np.concatenate(list(in_order(_Senses(finder.senses, used).meant_in, spans(entities))))
    apart = sources != targets
    cells = np.ones(apart.sum(), np.float32), (sources[apart], targets[apart])
    return scipy.sparse.csr_array(cells, shape=(entities, entities)).sign()


def lift(text: Relation, mentions: scipy.sparse.csr_array) -> float:
    """Return how many times as alike a text is to one that it names as to any other, leaving out that name's words.

    In a catalogue of films, a plot with the word "home" is no more like the film Home than like any other.
    """
    cells = mentions.tocoo()
    random = np.random.default_rng(0)
    chosen = random.integers(len(cells.row), size=TESTED)
    rarity = np.log((mentions.shape[0] + 1) / np.maximum(text.sizes, 1)).astype(np.float32)

    def weighted(entities: np.ndarray) -> scipy.sparse.csr_array:
        rows = scipy.sparse.csr_array(text.matrix.take(entities).log1p() * rarity**2)
        return scipy.sparse.csr_array(rows / np.maximum(np.sqrt(rows.power(2).sum(axis=1)), 1e-9)[:, None])

    naming, named = weighted(cells.row[chosen]), weighted(cells.col[chosen])
    naming = naming - naming.multiply(text.name_words.take(cells.col[chosen]))
    others = np.flatnonzero(cells.col[chosen] != np.roll(cells.col[chosen], 1))
    if not len(others):
        return 0
    by_chance = naming[others].multiply(named[others - 1]).sum() / len(others)
    return float(naming.multiply(named).sum() / TESTED / max(by_chance, 1e-9))
