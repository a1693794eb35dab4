"""`tfidf` is what a user would build with scikit-learn. All of an entity's words and labels are one text."""

from functools import cached_property

import numpy as np
from scipy import sparse

from cmf.corpus.kinds import NAMES, Kind
from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.corpus.tokens import tokenize
from cmf.matrices.weights import unit_rows
from cmf.models.fitting import Fitting
from cmf.models.interface import Fitted, Reason
from cmf.storage.blocks import spans


def fit(fitting: Fitting) -> None:
    """There is nothing to fit: the corpus has the counts."""


def _word_counts(relation: Relation, vocabulary: dict[str, int], language: str, with_names: bool) -> sparse.csr_array:
    """Return a matrix of entity by word. A label stands for its words, and `vocabulary` grows to hold them."""
    is_text = relation.kind is Kind.TEXT
    tokens = tokenize([] if is_text else relation.labels, language)
    words = relation.labels if is_text else tokens.words
    numbers = np.array([vocabulary.setdefault(word, len(vocabulary)) for word in words], np.int32)
    cells = relation.matrix.whole()
    cells = (
        (cells + relation.name_words.whole() if with_names else cells)
        if is_text
        else cells.sign() @ tokens.counts(len(words))
    )
    return sparse.csr_array((cells.data, numbers[cells.indices], cells.indptr), (cells.shape[0], len(vocabulary)))


def rows_of(corpus: StoredCorpus, relations: list[Relation]) -> tuple[sparse.csr_array, list[str]]:
    """Return unit rows, and their words.

    A cell is (1 + log tf) * (1 + log((1 + n) / (1 + df))), as with TfidfVectorizer(sublinear_tf=True).
    """
    vocabulary: dict[str, int] = {}
    texts = [relation for relation in relations if relation.kind is Kind.TEXT]
    named = texts[:1] if NAMES not in corpus.relations else []
    parts = [_word_counts(one, vocabulary, corpus.language, one in named) for one in relations]
    for part in parts:
        part.resize(part.shape[0], len(vocabulary))
    rows = sum(parts[1:], parts[0])
    rows.sum_duplicates()
    rarity = 1 + np.log((1 + rows.shape[0]) / (1 + np.bincount(rows.indices, minlength=len(vocabulary))))
    rows.data = ((1 + np.log(rows.data)) * rarity[rows.indices]).astype(np.float32)
    return unit_rows(rows), list(vocabulary)


class TfIdf:
    def __init__(self, fitted: Fitted) -> None:
        self.rows, self.words = rows_of(fitted.corpus, fitted.relations)
        self.is_known = np.any([relation.lengths > 0 for relation in fitted.relations], axis=0)

    @cached_property
    def _by_word(self) -> sparse.csr_array:
        return self.rows.T.tocsr()

    def pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        parts = (self.rows[left[span]].multiply(self.rows[right[span]]).sum(axis=1) for span in spans(len(left)))
        return np.where(self.is_known[left] & self.is_known[right], np.concatenate([np.zeros(0), *parts]), np.nan)

    def against(self, entity: int) -> np.ndarray:
        scores = (self.rows[[entity]] @ self._by_word).toarray()[0]
        return np.where(self.is_known & self.is_known[entity], scores, np.nan)

    def reasons(self, first: int, second: int) -> list[Reason]:
        shared = self.rows[[first]].multiply(self.rows[[second]]).tocoo()
        return [
            Reason("words", self.words[word], "both", part) for word, part in zip(shared.col, shared.data, strict=True)
        ]


def load(fitted: Fitted) -> TfIdf:
    return TfIdf(fitted)
