"""What a group of entities is called."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.hierarchy import with_ancestors
from cmf.corpus.kinds import NAMES, Kind
from cmf.corpus.language import stop_words
from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.sources.anonymous import are_ids
from cmf.sources.tables.words import names_choosers

MIN_SHARE = 2 / 3  # A label names a group alone only if more than this share of the group has it,
MIN_RECALL = 0.25  # and this share of its entities lie there,
MIN_LIFT = 5  # or it is this much commoner there than elsewhere.
TYPICAL = 3  # This many terms or members name a group that no label is true of.
TELLING_LIFT, TELLING_SHARE = 2, 0.05  # Such a term is this much commoner in the group, and this share has it.
SAME_MEMBERS = 0.7  # Two terms whose members overlap this much, by Jaccard's index, say the same.
MOST_READ = 2000  # of a group's members, whose words are counted


@dataclass
class Namer:
    """A group is called after one label, or the terms that set it apart, or its typical members.

    No name is given twice.
    """

    corpus: StoredCorpus
    entities: np.ndarray
    vectors: np.ndarray

    def __post_init__(self) -> None:
        relations = [labels for labels in self.corpus.of_kind(Kind.LABELS) if not names_choosers(labels.name)]
        relations = [labels for labels in relations if labels is relations[0] or not are_ids(labels.label_column())]
        nothing = scipy.sparse.csr_array((self.corpus.size, 0), dtype=np.float32)
        of_each = [with_ancestors(self.corpus, labels) for labels in relations]
        self.held = scipy.sparse.hstack([nothing, *of_each], format="csr")[self.entities]
        self.sizes = self.held.sum(axis=0)
        self.labels = [
            label if relation is relations[0] or not label.isdigit() else f"{relation.noun} {label}"
            for relation in relations
            for label in relation.labels
        ]
        self.text = self.corpus.main(Kind.TEXT)
        if self.text and self.text.name == NAMES and self.corpus.main(Kind.GRAPH):
            self.text = None  # The words of a graph's names, such as John, do not say what joins a group.
        self.terms = self.labels + (self.text.labels if self.text else [])
        self.counted = int(self.entities.max(initial=0)) + 1
        word_shares = self._sizes(self.text) / self.counted if self.text else []
        self.term_shares = np.append(self.sizes / len(self.entities), word_shares)
        own = sum((labels.lengths for labels in self.corpus.of_kind(Kind.LABELS)), np.zeros(self.corpus.size))
        self.fame = sum(map(self._sizes, self.corpus.of_kind(Kind.GRAPH)), own / (own + 1))
        self.stop_words = set(stop_words(self.corpus.language))

    def _sizes(self, relation: Relation) -> np.ndarray:
        """Count the entities that have each column. Those that come after ours were added later, and do not count."""
        later = np.arange(self.counted, self.corpus.size)
        return relation.sizes - relation.matrix.take(later).sign().sum(axis=0)

    def telling(self, members: np.ndarray, count: int) -> pd.DataFrame:
        """Return the labels and words that add most to the group's divergence from the whole: p log(p / q)."""
        sample = members[:: len(members) // MOST_READ + 1]
        words = [self.text.matrix.take(self.entities[sample]).sign()] if self.text else []
        has = scipy.sparse.hstack([self.held[sample], *words], format="csc")
        counts = has.sum(axis=0)
        shares = counts / len(sample)
        apart = np.flatnonzero((counts > 1) & (shares >= np.maximum(TELLING_SHARE, TELLING_LIFT * self.term_shares)))
        merits = shares[apart] * np.log(shares[apart] / self.term_shares[apart])
        chosen: dict[str, int] = {}
        for column in apart[np.argsort(-merits, kind="stable")]:
            if len(chosen) == count:
                break
            term = self.terms[column]
            repeats = any(term.casefold()[:5] in other.casefold() for other in chosen)
            both = (has[:, [column]].T @ has[:, list(chosen.values())]).toarray()[0]
            repeats |= (both > SAME_MEMBERS * (counts[column] + counts[list(chosen.values())] - both)).any()
            if not (repeats or term.isdigit() or term in self.stop_words):
                chosen[term] = column
        columns = np.array(list(chosen.values()), int)
        return pd.DataFrame({"term": list(chosen), "share": shares[columns], "usual": self.term_shares[columns]})

    def _true_labels(self, members: np.ndarray) -> list[str]:
        """Return the labels that most of a group has and that set it apart, the best F1 first."""
        counts = self.held[members].sum(axis=0)
        true = np.flatnonzero(
            (counts > MIN_SHARE * len(members)) & (self.sizes <= max(len(self.entities) / 2, len(members)))
        )
        recall = counts[true] / self.sizes[true]
        telling = true[(recall >= MIN_RECALL) | (recall >= MIN_LIFT * len(members) / len(self.entities))]
        fits = counts[telling] / (self.sizes[telling] + len(members))
        return [self.labels[column] for column in telling[np.argsort(-fits, kind="stable")]]

    def _typical(self, members: np.ndarray) -> str:
        """Return the best known of the quarter that lies nearest the centre."""
        vectors = self.vectors[members]
        by_closeness = np.argsort(-(vectors @ vectors.mean(axis=0)), kind="stable")
        central = self.entities[members[by_closeness[: max(len(members) // 4, TYPICAL)]]]
        best_known = central[np.argsort(-self.fame[central], kind="stable")]
        names = [self.corpus.names[entity] for entity in best_known[:TYPICAL]]
        listed = ("; " if any("," in name for name in names) else ", ").join(names)
        return f"{listed}…" if len(members) > TYPICAL else listed

    def names(self, groups: np.ndarray) -> np.ndarray:
        """Return for each entity the name of its group."""
        names: dict[int, str] = {}
        for group in np.unique(groups).tolist():
            members = np.flatnonzero(groups == group)
            terms = self.telling(members, TYPICAL).term
            offered = [*self._true_labels(members), " · ".join(terms) if len(terms) > 1 else ""]
            free = (name for name in offered if name not in names.values())
            names[group] = next(free, None) or self._typical(members)
        return pd.Series(groups).map(names).to_numpy()
