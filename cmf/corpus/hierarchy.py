"""Walks up and down a hierarchy of labels, which may hold cycles."""

from __future__ import annotations

import math

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus

MOST_LABELS_EACH = 20  # This is a mean over the entities. In a wiki, far ancestors are true of anything.


def closure(
    start: scipy.sparse.csr_array, step: scipy.sparse.csr_array, most_cells: float = math.inf, most_steps: int = 10**9
) -> scipy.sparse.csr_array:
    """Mark in each row all the labels that its own lead to. `step` is label by label.

    The walk stops before a step that would pass `most_cells`.
    """
    reached = newest = start.sign()
    for _ in range(most_steps):
        wider = (reached + newest @ step).sign()
        if wider.nnz == reached.nnz or wider.nnz > most_cells:
            break
        reached, newest = wider, wider - reached
    return reached


def reached_from(labels: np.ndarray, step: scipy.sparse.csr_array) -> np.ndarray:
    """Return these labels and all that they lead to, in order."""
    start = scipy.sparse.csr_array((np.ones(len(labels)), labels, [0, len(labels)]), (1, step.shape[0]))
    return np.sort(closure(start, step).indices)


def with_ancestors(corpus: StoredCorpus, labels: Relation) -> scipy.sparse.csr_array:
    """Return a matrix of entity by label, which is 1 for an entity's own labels and for those above them."""

    def build() -> scipy.sparse.csr_array:
        held = labels.matrix.whole().sign()
        return closure(held, labels.parents.whole(), MOST_LABELS_EACH * corpus.size) if labels.parents else held

    return corpus.memo.get(("ancestors", labels.name), build)
