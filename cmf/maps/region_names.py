"""What a group of entities is called."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.hierarchy import with_ancestors
from cmf.corpus.kinds import Kind
from cmf.corpus.stored import StoredCorpus

MIN_RECALL = 0.25  # a label says what sets a region apart only if this share of its entities lie there
MIN_LIFT = 5  # or if it is this much commoner there than elsewhere
TYPICAL = 3  # members, which name a group that no label is true of


@dataclass
class Namer:
    """A group is called after a label that sets it apart, or else its typical members. No name is given twice."""

    corpus: StoredCorpus
    entities: np.ndarray
    vectors: np.ndarray

    def __post_init__(self) -> None:
        relations = self.corpus.of_kind(Kind.LABELS)
        nothing = scipy.sparse.csr_array((self.corpus.size, 0), dtype=np.float32)
        of_each = [with_ancestors(self.corpus, labels) for labels in relations]
        self.held = scipy.sparse.hstack([nothing, *of_each], format="csr")[self.entities]
        self.sizes = self.held.sum(axis=0)
        self.labels = [
            label if relation is relations[0] or not label.isdigit() else f"{relation.noun} {label}"
            for relation in relations
            for label in relation.labels
        ]

    def _true_labels(self, members: np.ndarray) -> list[str]:
        """Return the labels that most of a group has and that set it apart, the best F1 first."""
        counts = self.held[members].sum(axis=0)
        true = np.flatnonzero((counts > len(members) / 2) & (self.sizes <= max(len(self.entities) / 2, len(members))))
        recall = counts[true] / self.sizes[true]
        telling = true[(recall >= MIN_RECALL) | (recall >= MIN_LIFT * len(members) / len(self.entities))]
        fits = counts[telling] / (self.sizes[telling] + len(members))
        return [self.labels[column] for column in telling[np.argsort(-fits, kind="stable")]]

    def _typical(self, members: np.ndarray) -> str:
        """Return the best known of the quarter that lies nearest the centre."""
        vectors = self.vectors[members]
        by_closeness = np.argsort(-(vectors @ vectors.mean(axis=0)), kind="stable")
        central = self.entities[members[by_closeness[: max(len(members) // 4, TYPICAL)]]]
        best_known = central[np.argsort(-self.corpus.popularity[central], kind="stable")]
        listed = ", ".join(self.corpus.names[entity] for entity in best_known[:TYPICAL])
        return f"{listed}…" if len(members) > TYPICAL else listed

    def names(self, groups: np.ndarray) -> np.ndarray:
        """Return for each entity the name of its group."""
        names: dict[int, str] = {}
        for group in np.unique(groups).tolist():
            members = np.flatnonzero(groups == group)
            free = (label for label in self._true_labels(members) if label not in names.values())
            names[group] = next(free, None) or self._typical(members)
        return pd.Series(groups).map(names).to_numpy()
