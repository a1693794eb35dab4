"""Entities in a few groups by their labels, as a map's colours need."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from cmf.corpus.relation import Relation
from cmf.errors import CmfError

DEPTH = 20  # of a hierarchy, which may hold cycles
WIDEST_BRANCH = 0.2  # of the entities; a label above other labels that has more is a root, and tells none apart
WIDEST_LABEL = 0.95


def _ancestry(relation: Relation, sizes: np.ndarray) -> sparse.csr_array:
    """Label by label: itself, its main parent, that one's, and so on.

    Only the parent with most beneath it counts: through all of them, a wiki's category reaches almost any other.
    """
    labels = np.arange(relation.columns)
    rows, columns = [labels], [labels]
    if relation.parents:
        up = relation.parents.whole().sign()
        weighted = sparse.csr_array(up.multiply(1 + sizes + sizes @ up))
        main = np.where(np.diff(weighted.indptr) > 0, np.ravel(weighted.argmax(axis=1)), -1)
        for _ in range(DEPTH):
            above = main[columns[-1]]
            rows.append(rows[-1][above >= 0])
            columns.append(above[above >= 0])
    cells = np.concatenate(rows), np.concatenate(columns)
    return sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), (len(labels), len(labels))).sign()


class LabelGroups:
    """An entity has its own labels, and those above them."""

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
        """Each in turn is the label with most entities that have none of those before it."""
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
        """For each entity, the place of the narrowest of these labels that it has, or their count if it has none."""
        groups = np.full(self.held.shape[0], len(labels))
        for place in np.argsort(-self.sizes[list(labels)], kind="stable"):
            groups[self.members(labels[place])] = place
        return groups
