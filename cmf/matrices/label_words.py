"""Labels that differ may still say nearly the same, as "Page/Plant" and "Page/Plant/Jones" do. Their words show it."""

from __future__ import annotations

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.language import stop_words
from cmf.corpus.relation import Relation
from cmf.corpus.tokens import tokenize
from cmf.matrices.weights import scale_rows, share_rows
from cmf.storage.blocks import BlockMatrix


def word_shares(labels: Relation, language: str) -> tuple[scipy.sparse.csr_array, list[str]]:
    """Return a matrix of label by word, in which each word has an equal share of its label, and the words.

    A word is kept if it likens some labels and sets them apart from others: at least two have it, and not all.
    A stop word likens none.
    """
    tokens = tokenize(labels.labels, language)
    shares = share_rows(tokens.counts(len(tokens.words)))
    in_use = shares[labels.sizes > 0]
    holders = np.bincount(in_use.indices, minlength=len(tokens.words))
    shared = np.flatnonzero((holders > 1) & (holders < in_use.shape[0])).tolist()
    stops = set(stop_words(language) if shared else [])
    kept = [word for word in shared if tokens.words[word] not in stops]
    return shares[:, kept], [tokens.words[word] for word in kept]


def with_words(span: slice, labels: BlockMatrix, shares: BlockMatrix, out: BlockMatrix) -> None:
    """Write the labels, and their words after them. Each label divides its squared value among its words."""
    block = labels.block(span)
    used = np.unique(block.indices)
    words = (block[:, used].astype(np.float64).power(2) @ shares.take(used)).sqrt()
    out.write(span, scipy.sparse.hstack([block, words], format="csr").sorted_indices())


def with_stand_ins(
    rows: scipy.sparse.csr_array, labels: Relation, known: np.ndarray, language: str
) -> scipy.sparse.csr_array:
    """Return the rows with stand-ins for their new labels: each word of one goes to the `known` labels that have it."""
    shares = word_shares(labels, language)[0]
    is_known = np.isin(np.arange(labels.columns), known)
    of_new, of_known = (scale_rows(shares.copy(), mask) for mask in (~is_known, is_known))
    return rows + rows @ of_new @ share_rows(of_known.T.tocsr())
