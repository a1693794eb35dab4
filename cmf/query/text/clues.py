"""What a corpus says about each word of a query. Every result is term by entity, from 0 to 1."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.hierarchy import with_ancestors
from cmf.corpus.kinds import Kind
from cmf.corpus.stored import StoredCorpus
from cmf.corpus.tokens import tokenize
from cmf.query.text.terms import Term, Vocabulary

SATURATION, LENGTH_NORM = 0.5, 0.3  # BM25's k1 and b. Both are low: a word's presence says most.
MANY_USES = 8  # in a text of the mean length
SHORTEST_TEXT = 0.1  # of that length
NEIGHBOUR_SATURATION = 0.15
OPENING_WORDS = 200  # enough to pass an infobox
SENSES = 3  # of a word, the most prominent
_AFTER_THE_HEAD = re.compile(r" (\(|of |in |by |from )")  # Rivers of France


def _head_words(labels: list[str], vocabulary: Vocabulary) -> np.ndarray:
    """Return for each label the column of the word that says what kind of thing it holds, or -1."""
    phrases = [_AFTER_THE_HEAD.split(label, 1)[0] for label in labels]
    tokens = tokenize(phrases, vocabulary.language).in_vocabulary(vocabulary.text.column_of)
    return np.where(np.diff(tokens.offsets) > 0, np.append(tokens.ids, -1)[tokens.offsets[1:] - 1], -1)


@dataclass
class Clues:
    corpus: StoredCorpus
    vocabulary: Vocabulary
    terms: list[Term]

    def _summed(self, holders: scipy.sparse.csr_array) -> np.ndarray:
        """Sum a matrix of word by entity over the forms of each term."""
        worths = (np.array(list(term.columns.values()), np.float32) for term in self.terms)
        return np.array([worth @ holders[list(term.columns)] for worth, term in zip(worths, self.terms, strict=True)])

    @cached_property
    def _uses(self) -> np.ndarray:
        return self._summed(self.vocabulary.holders)

    @cached_property
    def in_text(self) -> np.ndarray:
        divisors = self._uses + SATURATION * (1 - LENGTH_NORM + LENGTH_NORM * self.vocabulary.lengths)
        return np.divide(self._uses, divisors, out=divisors)

    def many_uses(self, entities: np.ndarray) -> np.ndarray:
        """Score the uses of each term so as to tell a text that is about it from those that mention it."""
        uses = self._uses[:, entities]
        return uses / (uses + MANY_USES * np.maximum(self.vocabulary.lengths[entities], SHORTEST_TEXT))

    @cached_property
    def in_name(self) -> np.ndarray:
        return np.minimum(self._summed(self.vocabulary.named), 1)

    def openings(self, entities: np.ndarray) -> np.ndarray:
        """Return a row for each entity, with the columns of the first words of its text, and -1 after its end."""
        tokens, offsets = self.vocabulary.text.tokens()
        openings = np.full((len(entities), OPENING_WORDS), -1)
        for place, entity in enumerate(entities):
            own = tokens[offsets[entity] : offsets[entity + 1]][: 2 * OPENING_WORDS]
            words = own[own >= 0][:OPENING_WORDS]  # the others are links
            openings[place, : len(words)] = words
        return openings

    def in_order(self, words: np.ndarray) -> np.ndarray:
        """Return for each row of words the share of the terms that it has just before the next term."""
        places = np.array([np.isin(words, list(term.columns)) for term in self.terms])
        in_order = (places[:-1, :, :-1] & places[1:, :, 1:]).max(axis=2)
        return in_order.sum(axis=0) / max(len(in_order), 1)

    def _links(self, entities: np.ndarray) -> scipy.sparse.csr_array:
        graph = self.corpus.main(Kind.GRAPH)
        return (
            self.corpus.both_ways(graph)[entities].sign()
            if graph
            else scipy.sparse.csr_array((len(entities), self.corpus.size))
        )

    def cited_by(self, citing: np.ndarray, entities: np.ndarray) -> np.ndarray:
        """Return for each entity the share of the `citing` ones that link to it."""
        graph = self.corpus.main(Kind.GRAPH)
        if not graph or not len(citing):
            return np.zeros(len(entities))
        return graph.matrix.take(citing)[:, entities].sign().sum(axis=0) / len(citing)

    def in_neighbours(self, entities: np.ndarray) -> np.ndarray:
        """An elephant's text may lack "trunk", but the trunk's links to it. Hubs count for less at both ends."""
        links = self._links(entities)
        if graph := self.corpus.main(Kind.GRAPH):
            offsets = self.corpus.both_ways(graph).indptr
            degrees = offsets[links.indices + 1] - offsets[links.indices]
            links.data /= np.sqrt(degrees * np.repeat(np.diff(links.indptr), np.diff(links.indptr)))
        uses = np.array([links @ in_text for in_text in self.in_text])
        return uses / (uses + NEIGHBOUR_SATURATION)

    @cached_property
    def named(self) -> list[list[int]]:
        """Return the entities that each term names."""
        labels, senses = self.vocabulary.text.labels, self.corpus.lookup.senses
        same_words = ([labels[column] for column, worth in term.columns.items() if worth == 1] for term in self.terms)
        return [[entity for form in forms for entity in senses(form)[:SENSES]] for forms in same_words]

    def is_one(self, entities: np.ndarray) -> np.ndarray:
        """Tell whether each term says what kind of thing an entity is, by a label or by one above it."""
        labels = self.corpus.main(Kind.LABELS)
        if not labels or not self.terms:
            return np.zeros((len(self.terms), len(entities)))
        key = ("head words", self.vocabulary.text.name)
        heads = self.corpus.memo.get(key, lambda: _head_words(labels.labels, self.vocabulary))
        held = with_ancestors(self.corpus, labels)[entities].tocoo()
        kinds = np.zeros((len(self.terms), len(entities)))
        for place, term in enumerate(self.terms):
            same_word = [column for column, worth in term.columns.items() if worth == 1]
            kinds[place, held.row[np.isin(heads[held.col], same_word)]] = 1
        return kinds

    def in_phrases(self, phrases: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return a matrix of term by phrase, and the share of each phrase's words that are terms."""
        tokens = tokenize(phrases, self.corpus.language)
        columns = [self.vocabulary.text.column_of.get(word, -1) for word in tokens.words]
        worth = np.array([[term.columns.get(column, 0) for column in columns] for term in self.terms], np.float32)
        present = tokens.counts(len(columns)).sign()
        held = np.minimum(present @ worth.T, 1).T
        return held, held.sum(axis=0) / np.maximum(present.sum(axis=1), 1)
