"""Labels that differ may still say nearly the same, as "Page/Plant" and "Page/Plant/Jones" do. Their words show it."""

from __future__ import annotations

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.relation import Relation
from cmf.corpus.tokens import tokenize
from cmf.matrices.weights import share_rows
from cmf.storage.blocks import BlockMatrix


def word_shares(labels: Relation, language: str) -> tuple[scipy.sparse.csr_array, list[str]]:
    """Return a matrix of label by word, in which each word has an equal share of its label, and the words.

    A word is kept if it likens some labels and sets them apart from others: at least two have it, and not all.
    """
    tokens = tokenize(labels.labels, language)
    shares = share_rows(tokens.counts(len(tokens.words)))
    in_use = shares[labels.sizes > 0]
    holders = np.bincount(in_use.indices, minlength=len(tokens.words))
    kept = np.flatnonzero((holders > 1) & (holders < in_use.shape[0]))
    return shares[:, kept], [tokens.words[word] for word in kept.tolist()]


def with_words(span: slice, labels: BlockMatrix, shares: BlockMatrix, out: BlockMatrix) -> None:
    """Write the labels, and their words after them. Each label divides its squared value among its words."""
    block = labels.block(span)
    used = np.unique(block.indices)
    words = (block[:, used].astype(np.float64).power(2) @ shares.take(used)).sqrt()
    out.write(span, scipy.sparse.hstack([block, words], format="csr").sorted_indices())
