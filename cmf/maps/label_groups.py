"""Entities in a few groups by their labels, as a map's colours need."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.hierarchy import closure
from cmf.corpus.relation import Relation
from cmf.errors import CmfError

DEPTH = 20  # of a hierarchy, which may hold cycles
WIDEST_BRANCH = 0.2  # of the entities; a label above other labels that has more is a root, and tells none apart
WIDEST_LABEL = 0.95


def _ancestry(relation: Relation, sizes: np.ndarray) -> scipy.sparse.csr_array:
    """Return a matrix of label by label, which marks each label, its main parent, that one's, and so on.

    Only the parent with most beneath it counts: through all of them, a wiki's category reaches almost any other.
    """
    itself = scipy.sparse.eye_array(relation.columns, dtype=np.float32, format="csr")
    if not relation.parents:
        return itself
    up = relation.parents.whole().sign()
    weighted = scipy.sparse.csr_array(up.multiply(1 + sizes + sizes @ up))
    children = np.flatnonzero(np.diff(weighted.indptr))
    cells = children, np.ravel(weighted.argmax(axis=1))[children]
    return closure(
        itself, scipy.sparse.csr_array((np.ones(len(children), np.float32), cells), up.shape), most_steps=DEPTH
    )


class LabelGroups:
    """This groups entities by their labels. An entity has its own labels, and those above them."""

    def __init__(self, relation: Relation, entities: np.ndarray) -> None:
        self.relation = relation
        self.held = relation.matrix.whole()[entities].sign()
        own_sizes = self.held.sum(axis=0)
        self.ancestry = _ancestry(relation, own_sizes).tocsc()
        self.sizes = own_sizes @ self.ancestry  # an entity counts once for each of its labels beneath

    def members(self, label: int) -> np.ndarray:
        return self.held @ self.ancestry[:, [label]].toarray().ravel() > 0

    def largest(self, count: int) -> list[str]:
        order = np.argsort(-self.sizes, kind="stable")[:count]
        return [self.relation.labels[label] for label in order if self.sizes[label]]

    def covering(self, count: int) -> list[int]:
        """Choose labels in turn, each the one with most entities that have none of those before it."""
        is_branch = np.diff(self.ancestry.indptr) > 1
        limits = np.where(is_branch, WIDEST_BRANCH * max(self.held.nnz, 1), WIDEST_LABEL * self.held.shape[0])
        eligible = self.sizes <= limits
        left = np.ones(self.held.shape[0], np.float32)
        chosen: list[int] = []
        while len(chosen) < count and (gains := left @ self.held @ self.ancestry * eligible).any():
            chosen.append(int(gains.argmax()))
            left[self.members(chosen[-1])] = 0
        return chosen

    def named(self, name: str) -> int:
        found = self.relation.column_of.get(name)
        if found is None:
            spellings = (place for place, label in enumerate(self.relation.labels) if label.lower() == name.lower())
            found = next(spellings, None)
        if found is None:
            raise CmfError(f"There is no label '{name}' among the {self.relation.name}.")
        return found

    def assign(self, labels: Sequence[int]) -> np.ndarray:
        """Return for each entity the place of the narrowest of these labels that it has, or else their count."""
        groups = np.full(self.held.shape[0], len(labels))
        for place in np.argsort(-self.sizes[list(labels)], kind="stable"):
            groups[self.members(labels[place])] = place
        return groups
