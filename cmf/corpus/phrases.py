"""Entities' names as runs of a text's words."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.corpus.tokens import MENTION, tokenize

Phrase = tuple[int, ...]


def name_phrases(corpus: StoredCorpus, text: Relation, entities: Iterable[int]) -> dict[int, list[Phrase]]:
    """Return each entity's name and aliases as word numbers, less any qualifier in brackets."""
    phrases: dict[int, list[Phrase]] = {entity: [] for entity in entities}
    called = [(corpus.names[entity], entity) for entity in phrases]
    called += [(alias, entity) for alias, entity, _ in corpus.aliases if entity in phrases]
    tokens = tokenize([name.split(" (")[0].replace(MENTION, " ") for name, _ in called], corpus.language)
    numbers = np.array([text.column_of.get(word, text.columns) for word in tokens.words], np.int64)
    words = numbers[tokens.ids].tolist()
    for (_, entity), start, stop in zip(called, tokens.offsets, tokens.offsets[1:], strict=False):
        if stop > start:
            phrases[entity].append(tuple(words[start:stop]))
    return phrases


def occurrences(
    words: list[int],
    entities: Iterable[int],
    phrases: dict[int, list[Phrase]],
    bases_of: Callable[[int], Iterable[int]] = lambda word: (word,),
) -> Iterator[tuple[int, slice]]:
    """Yield each of the entities at each place where a text has one of its phrases.

    `bases_of` gives the words that a word may stand for at the end of a phrase, as "violins" stands for "violin".
    """
    ending_in: dict[int, list[tuple[list[int], int]]] = {}
    for entity in entities:
        for *opening, last in phrases[entity]:
            ending_in.setdefault(last, []).append((opening, entity))
    for place, word in enumerate(words):
        for base in bases_of(word):
            for opening, entity in ending_in.get(base, ()):
                if words[max(place - len(opening), 0) : place] == opening:
                    yield entity, slice(place - len(opening), place + 1)
