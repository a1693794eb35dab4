"""Finding the names of entities in texts, in any script. Texts and names are both runs of word numbers."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.tokens import MENTION, Tokens, tokenize

LONGEST_NAME = 12  # words
LONGEST_ARTICLE = 3  # letters
_QUALIFIER = re.compile(r"\s*[(（][^()（）]*[)）]$")


def without_qualifier(name: str) -> str:
    return (_QUALIFIER.sub("", name) or name) if name.endswith((")", "）")) else name


def names_and_aliases(names: list[str], aliases: list[tuple[str, int, str]]) -> list[tuple[str, int]]:
    """Return all that the entities are called, each with its entity.

    Where most names are written as "Picasso, Pablo" is, they are also called in the usual order. So is any
    name that ends in what may be an article, as "Matrix, The" does.
    """
    called = [*zip(names, range(len(names)), strict=True), *((alias, entity) for alias, entity, _ in aliases)]
    parts = {entity: without_qualifier(name).split(", ") for entity, name in enumerate(names) if ", " in name}
    if 2 * len(parts) <= len(names):
        parts = {entity: own for entity, own in parts.items() if len(own[-1]) <= LONGEST_ARTICLE}
    whole = set(names)
    return called + [
        (f"{own[1]} {own[0]}", one) for one, own in parts.items() if len(own) == 2 and whole.isdisjoint(own)
    ]


@dataclass(frozen=True)
class Found:
    """These are the stretches of tokens that each spell one of the finder's phrases."""

    starts: np.ndarray
    stops: np.ndarray
    phrases: np.ndarray


class Finder:
    """A finder is a trie, kept as a hash table for each depth. All the places of a text go down it together."""

    def __init__(
        self,
        called: list[tuple[str, int]],
        entities: int,
        vocabulary: dict[str, int],
        language: str,
        strengths: np.ndarray | None = None,
    ) -> None:
        """Build the trie.

        `called` has names, each with its entity. By default, of namesakes the shortest is the strongest.
        """
        import pandas as pd

        strengths = np.array([1 / (1 + len(name)) for name, _ in called]) if strengths is None else strengths
        has_letter = np.array([any(map(str.isalpha, name)) for name, _ in called], bool)
        names = tokenize([without_qualifier(name).replace(MENTION, " ") for name, _ in called], language)
        self.width = len(vocabulary) + 1
        words = np.array([vocabulary.get(word, self.width - 1) for word in names.words], np.int64)[names.ids]
        lengths = np.diff(names.offsets)
        is_known = (
            np.bincount(np.repeat(np.arange(len(called)), lengths)[words == self.width - 1], None, len(called)) == 0
        )
        usable = np.flatnonzero((lengths > 0) & (lengths <= LONGEST_NAME) & is_known & has_letter)
        self.levels: list[pd.Index] = []  # Each holds node * width + word. A place in it is a node.
        nodes, ends, first = np.zeros(len(called), np.int64), np.zeros(len(called), np.int64), 0
        going = usable
        while len(going):
            level, nodes[going] = np.unique(
                nodes[going] * self.width + words[names.offsets[going] + len(self.levels)], return_inverse=True
            )
            ends[going] = first + nodes[going]
            self.levels.append(pd.Index(level))
            first += len(level)
            going = going[lengths[going] > len(self.levels)]
        owners = np.array([entity for _, entity in called], np.int64)[usable]
        self.senses = scipy.sparse.csr_array(
            (strengths[usable], (ends[usable], owners)), shape=(first, entities)
        )  # phrase by entity
        for index in self.levels:
            index.get_indexer([0])  # That builds its table, which two threads must not do at once.
        self.is_phrase = np.diff(self.senses.indptr) > 0

    def find(self, texts: Tokens, is_slight: np.ndarray | None = None) -> Found:
        """Return the longest name at each place, unless it begins within an earlier one. The texts have no links.

        A token that `is_slight`, like the "the" of "the Sun", does not begin a name if the rest is a name too.
        """
        words = np.insert(texts.ids.astype(np.int64), texts.offsets[1:], self.width - 1)  # No name spans two texts.
        phrases, lengths = np.full(len(words), -1), np.zeros(len(words), np.int64)
        places, nodes, first = np.arange(len(words)), np.zeros(len(words), np.int64), 0
        for depth, level in enumerate(self.levels):
            nodes = level.get_indexer(nodes * self.width + words[places + depth])
            places, nodes = places[nodes >= 0], nodes[nodes >= 0]
            ended = self.is_phrase[first + nodes]
            phrases[places[ended]], lengths[places[ended]] = first + nodes[ended], depth + 1
            first += len(level)
        if is_slight is not None:
            is_slight = np.insert(is_slight, texts.offsets[1:], False)
            lengths[is_slight & (lengths > 1) & (np.roll(lengths, -1) == lengths - 1)] = 0
        starts = np.flatnonzero(lengths)
        reach = np.maximum.accumulate(starts + lengths[starts])
        starts = starts[starts >= np.concatenate([[0], reach[:-1]])[: len(starts)]]
        plain = starts - np.searchsorted(texts.offsets[1:] + np.arange(len(texts.offsets) - 1), starts)
        return Found(plain, plain + lengths[starts], phrases[starts])
