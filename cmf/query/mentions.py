"""The entities that a text names. It is the finder of the import, with a run's space to choose among namesakes."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
import regex

from cmf.corpus import language
from cmf.corpus.finder import Finder, Found, names_and_aliases, without_qualifier
from cmf.corpus.kinds import Kind
from cmf.corpus.mentions import COMMON_SHARE, FEWEST_COMMON
from cmf.corpus.stored import StoredCorpus
from cmf.corpus.tokens import MENTION, Tokens, tokenize
from cmf.errors import CmfError
from cmf.models.space import unit
from cmf.run.stored import StoredRun
from cmf.storage.arrays import offsets_of, stretches

LONGEST_TEXT = 50_000_000  # characters
LEAST_LINKED = 0.05  # An anchor must be a link this often for each text that has its rarest word.
LONGEST_BY_CHANCE = 2  # words
PASSAGE = 200  # A name's context is its stretch of this many words.
CONTEXT_WEIGHT = 10  # A cosine with the context counts this much beside the logarithm of a sense's usual share.
_BREAK = regex.compile(r"\n\s*\n|[:;]\s*\n|\n[ *#-]")  # No name runs on into the next paragraph or item.
_PIECE = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u200c\u200d\u00ad]*(?:\+\+|#)?")


def _anchors(corpus: StoredCorpus) -> Counter[tuple[str, int]]:
    """Count a wiki's anchors by target. One such as "here", whose words are seldom a link, is left out."""
    anchors, text = corpus.anchors(), corpus.main(Kind.TEXT)
    if not anchors or not text:
        return Counter()
    words = tokenize([anchor.replace(MENTION, " ") for anchor, _, _ in anchors], corpus.language)
    texts_with = np.array([text.sizes[text.column_of[word]] if word in text.column_of else 1 for word in words.words])
    counts: Counter[tuple[str, int]] = Counter()
    linked: Counter[str] = Counter()
    rarest = {}
    for (_, entity, times), (start, stop) in zip(anchors, pairwise(words.offsets.tolist()), strict=True):
        if own := words.ids[start:stop].tolist():
            phrase = " ".join(words.words[word] for word in own)
            counts[phrase, entity] += times
            linked[phrase] += times
            rarest[phrase] = min(texts_with[word] for word in own)
    return Counter({key: times for key, times in counts.items() if linked[key[0]] >= LEAST_LINKED * rarest[key[0]]})


def _common_words(corpus: StoredCorpus) -> set[str]:
    """Return the words that name an entity only if they have a capital."""
    most = max(COMMON_SHARE * corpus.size, FEWEST_COMMON)
    text = corpus.main(Kind.TEXT)
    return {text.labels[word] for word in np.flatnonzero(text.sizes > most)} if text else set()


def _are_titles(corpus: StoredCorpus) -> bool:
    """Tell whether the names only label their rows, and are written in title case, as those of films are."""
    several = [name.split() for name in map(without_qualifier, corpus.names[:1000]) if " " in name.strip()]
    return not corpus.names_are_topics and sum(words[-1][0].isupper() for words in several) > 0.7 * len(several)


def _count_within(found: Found, is_marked: np.ndarray) -> np.ndarray:
    """Count the marked words in each stretch that was found."""
    before = offsets_of(is_marked)
    return before[found.stops] - before[found.starts]


@dataclass
class Marker:
    run: StoredRun

    def __post_init__(self) -> None:
        corpus = self.run.corpus
        named = names_and_aliases(corpus.names, corpus.aliases)
        anchors = _anchors(corpus)
        # A sense's usual share is its links with that anchor, or else a little of its prominence.
        is_plain = np.array([name == without_qualifier(name) for name, _ in named])
        strengths = np.where(is_plain, 0.3, 0.1) * np.log(3 + corpus.prominence[[entity for _, entity in named]])
        called = named + list(anchors)
        self.vocabulary = {
            word: number
            for number, word in enumerate(
                tokenize([name.replace(MENTION, " ") for name, _ in called], corpus.language).words
            )
        }
        self.finder = Finder(
            called, corpus.size, self.vocabulary, corpus.language, np.append(strengths, list(anchors.values()))
        )
        self.stop_words = set(language.stop_words(corpus.language))
        self.are_titles = _are_titles(corpus)
        self.common = _common_words(corpus) - {anchor for anchor, _ in anchors}

    def _words(self, text: str) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
        """Return the distinct words, each word in turn as a number, and where each starts and ends."""
        pieces = list(_PIECE.finditer(text))
        tokens = tokenize([piece[0] for piece in pieces], self.run.corpus.language)
        counts = np.diff(tokens.offsets)
        starts, ends = (
            np.repeat(np.array([piece.span()[side] for piece in pieces], np.int64), counts) for side in (0, 1)
        )
        sizes = np.array(list(map(len, tokens.words)), np.int64)[tokens.ids]
        before = np.cumsum(sizes) - sizes  # A script without spaces has several words in a piece.
        starts += before - np.repeat(np.append(before, 0)[tokens.offsets[:-1]], counts)
        return tokens.words, tokens.ids, starts, np.where(np.repeat(counts, counts) > 1, starts + sizes, ends)

    def _contexts(
        self, words: list[str], ids: np.ndarray, passages: np.ndarray, senses: np.ndarray, shares: np.ndarray
    ) -> np.ndarray:
        """Return a vector for each passage.

        A passage lies where its names point, each by its share, and where its words do.
        """
        contexts = np.zeros((len(ids) // PASSAGE + 1, self.run.vectors.shape[1]), np.float32)
        np.add.at(contexts, passages, self.run.vectors[senses] * shares[:, None].astype(np.float32))
        text = self.run.corpus.main(Kind.TEXT)
        if text and (placer := self.run.placers.get(text.name)):
            offsets = np.minimum(np.arange(len(contexts) + 1) * PASSAGE, len(ids))
            counts = Tokens(words, ids.copy(), offsets).in_vocabulary(text.column_of).counts(text.columns)
            contexts += 2 * unit(placer.place(counts))
        return contexts

    def mark(self, text: str) -> pd.DataFrame:
        words, ids, starts, ends = self._words(text)
        numbers = np.array([self.vocabulary.get(word, len(self.vocabulary)) for word in words], np.int64)
        clauses = np.searchsorted(starts, [0, *(mark.start() for mark in _BREAK.finditer(text)), len(text)])
        is_capital = np.array([text[start].isupper() for start in starts.tolist()], bool)
        is_stop, is_common = (
            np.array([word in own for word in words], bool)[ids] for own in (self.stop_words, self.common)
        )
        found = self.finder.find(Tokens([], numbers[ids], clauses), is_stop & ~is_capital)
        says_little = _count_within(found, ~is_stop) == 0
        says_little |= (found.stops - found.starts == 1) & is_common[found.starts] & ~is_capital[found.starts]
        if self.are_titles and is_capital.any():  # Whoever uses capitals gives them to a title.
            says_little |= (_count_within(found, is_capital) == 0) & (found.stops - found.starts <= LONGEST_BY_CHANCE)
        first, last, phrases = found.starts[~says_little], found.stops[~says_little] - 1, found.phrases[~says_little]
        senses = self.finder.senses
        counts = np.diff(senses.indptr)[phrases]
        cells, owners = stretches(senses.indptr[phrases], counts), np.repeat(np.arange(len(counts)), counts)
        candidates, usual = senses.indices[cells], senses.data[cells]
        usual = usual / np.bincount(owners, usual)[owners]
        merits = np.log(usual)
        if self.run.has_vectors and len(owners):
            passages = first[owners] // PASSAGE
            contexts, doubtful = self._contexts(words, ids, passages, candidates, usual**2), counts[owners] > 1
            own = np.zeros((len(counts), contexts.shape[1]), np.float32)  # A name is no context for itself.
            vectors = self.run.vectors[candidates[doubtful]]
            np.add.at(own, owners[doubtful], vectors * (usual[doubtful, None] ** 2).astype(np.float32))
            around = unit(contexts[passages[doubtful]] - own[owners[doubtful]])
            merits[doubtful] += CONTEXT_WEIGHT * np.einsum("ij,ij->i", around, vectors)
        best = np.lexsort((-merits, owners))[np.cumsum(counts) - counts]
        corpus, chances = self.run.corpus, np.exp(merits)
        table = {
            "start": starts[first],
            "end": ends[last],
            "text": [text[start:end] for start, end in zip(starts[first], ends[last], strict=True)],
            "id": corpus.id_column.take(candidates[best]).texts,
            "name": corpus.name_column.take(candidates[best]).texts,
            "score": chances[best] / np.bincount(owners, chances, len(best)),
        }
        return pd.DataFrame(table)


def mentions(run: StoredRun, text: str) -> pd.DataFrame:
    """Return each stretch of a text that names an entity. Its score is this sense's share of the evidence."""
    if not isinstance(text, str) or len(text) > LONGEST_TEXT:
        raise CmfError(f"Give a text of up to {LONGEST_TEXT:,} characters.")
    return run.memo.get("marker", lambda: Marker(run)).mark(text)
