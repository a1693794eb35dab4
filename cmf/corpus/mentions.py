"""Where texts name other entities, those are links. They are found when a corpus is stored."""

from __future__ import annotations

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.finder import Finder, names_and_aliases
from cmf.corpus.relation import Relation
from cmf.corpus.tokens import Tokens, tokens_in
from cmf.storage.arrays import offsets_of, owners_of, runs_of, stretches
from cmf.storage.blocks import spans
from cmf.storage.pool import in_order

COMMON_SHARE = 0.02  # A name that more of the texts have is a common word,
FEWEST_COMMON = 20  # unless they are fewer than this.
TESTED = 1000  # mentions
FEWEST_TESTED = 50  # Fewer mentions show nothing either way, and are kept.
LEAST_LIFT = 3  # Texts that name each other must be this many times as alike as any two.


def finder_for(text: Relation, names: list[str], aliases: list[tuple[str, int, str]], language: str) -> Finder:
    return Finder(names_and_aliases(names, aliases), len(names), text.column_of, language)


def _rare_phrases(text: Relation, finder: Finder) -> scipy.sparse.csr_array:
    """Return a matrix of entity by phrase, which marks the phrases that each one's text has, but for common ones."""
    offsets, width = text.tokens()[1], len(finder.is_phrase)

    def of_block(span: slice) -> scipy.sparse.csr_array:
        texts = tokens_in(text.parts["tokens"](), offsets, span)
        texts = texts.keep(texts.ids >= 0)
        found = finder.find(texts)
        starts = np.searchsorted(found.starts, texts.offsets).astype(np.int32)
        return Tokens([], found.phrases.astype(np.int32), starts).counts(width).astype(bool)

    blocks = list(in_order(of_block, runs_of(offsets), each=1))
    texts_with = np.zeros(width, np.int64)
    for block in blocks:
        np.add.at(texts_with, block.indices, 1)
    is_rare = texts_with <= max(COMMON_SHARE * (len(offsets) - 1), FEWEST_COMMON)
    for block in blocks:
        block.data = is_rare[block.indices]
        block.eliminate_zeros()
    return scipy.sparse.vstack(blocks, format="csr")


def _row_products(
    left: scipy.sparse.csr_array, first: np.ndarray, right: scipy.sparse.csr_array, second: np.ndarray
) -> np.ndarray:
    cells = offsets_of(np.diff(left.indptr)[first] + np.diff(right.indptr)[second])
    parts = (left[first[span]].multiply(right[second[span]]).sum(axis=1) for span in runs_of(cells))
    return np.concatenate([np.zeros(0), *parts])


class _Senses:
    """This chooses among namesakes. The one that is meant is the one whose own text has most of the other rare names.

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
    used = _rare_phrases(text, finder)
    entities = used.shape[0]
    targets = np.concatenate(list(in_order(_Senses(finder.senses, used).meant_in, spans(entities))))
    is_another = targets != owners_of(used.indptr)
    found = scipy.sparse.csr_array((is_another, targets.astype(np.int32), used.indptr), shape=(entities, entities))
    found.sum_duplicates()
    found.eliminate_zeros()
    return found.astype(np.float32)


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

    def likeness(some: np.ndarray) -> list[float]:
        """Return the summed likeness of texts with what they name, that with other named ones, and their number."""
        naming, named = weighted(cells.row[some]), weighted(cells.col[some])
        naming = naming - naming.multiply(text.name_words.take(cells.col[some]))
        others = np.flatnonzero(cells.col[some] != np.roll(cells.col[some], 1))
        return [naming.multiply(named).sum(), naming[others].multiply(named[others - 1]).sum(), len(others)]

    words = text.lengths[cells.row[chosen]] + text.lengths[cells.col[chosen]]
    with_named, by_chance, others = np.sum([likeness(chosen[run]) for run in runs_of(offsets_of(words))], axis=0)
    return float(with_named / TESTED / max(by_chance / others, 1e-9)) if others else 0
