"""A run may liken two different labels by their words. Those words are then among the reasons."""

import numpy as np

from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.matrices.label_words import word_shares


def likening_words(corpus: StoredCorpus, relation: Relation, first: int, second: int) -> dict[int, list[str]]:
    """Return the labels that only one of two entities has, each with the words that it shares with the other's."""
    if not relation.takes_words:
        return {}
    shares, words = corpus.memo.get(("word shares", relation.name), lambda: word_shares(relation, corpus.language))
    of_first, of_second = (relation.matrix.row(entity)[0] for entity in (first, second))
    sides = np.setdiff1d(of_first, of_second), np.setdiff1d(of_second, of_first)
    shared = set(np.intersect1d(*(shares[side].indices for side in sides)).tolist())
    labels = np.concatenate(sides)
    rows = zip(labels.tolist(), shares[labels].tolil().rows, strict=True)
    return {label: [words[word] for word in row if word in shared] for label, row in rows if shared.intersection(row)}
