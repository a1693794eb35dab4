"""Entities' names as runs of a text's words."""

from collections.abc import Iterable

import numpy as np

from cmf.corpus.corpus import Corpus
from cmf.corpus.relation import Relation
from cmf.corpus.tokens import MENTION, tokenize

Phrase = tuple[int, ...]


def name_phrases(corpus: Corpus, text: Relation, entities: Iterable[int]) -> dict[int, list[Phrase]]:
    """Each entity's name and aliases as word numbers, less any qualifier in brackets."""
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
