"""Regions of a run's space, and districts within them: k-means on the full vectors, for every entity."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from cmf.corpus.corpus import Corpus
from cmf.corpus.kinds import Kind
from cmf.explore.ancestry import with_ancestors
from cmf.explore.run import Run
from cmf.models.vectors import unit

REGIONS, DISTRICTS_EACH = 12, 8  # at most
SMALLEST = 8  # entities that a group should have on average
SAMPLE = 12_000  # entities that the centres are found from
ROUNDS, STARTS = 20, 3
MIN_RECALL = 0.25  # a label says what sets a region apart only if this share of its entities lie there
MIN_LIFT = 5  # or if it is this much commoner there than elsewhere
TYPICAL = 3  # members, which name a group that no label is true of


def _starting_centres(vectors: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """k-means++: each is drawn in proportion to its squared distance from those before it."""
    centres = [vectors[random.integers(len(vectors))]]
    gaps = np.full(len(vectors), np.inf)
    while len(centres) < count:
        gaps = np.minimum(gaps, (1 - vectors @ centres[-1]).clip(0))
        if gaps.max() < 1e-5:
            break
        centres.append(vectors[random.choice(len(vectors), p=gaps / gaps.sum())])
    return np.array(centres)


def _membership(groups: np.ndarray, count: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))), (count, len(groups)))


def cluster(vectors: np.ndarray, most: int) -> np.ndarray:
    """A group for each unit vector, numbered from the largest."""
    random = np.random.default_rng(0)
    sample = vectors[np.sort(random.permutation(len(vectors))[:SAMPLE])]
    tries = []
    for _ in range(STARTS):
        centres = _starting_centres(sample, min(most, len(vectors) // SMALLEST), random)
        for _ in range(ROUNDS):
            centres = unit(_membership((sample @ centres.T).argmax(axis=1), len(centres)) @ sample)
        tries.append(centres)
    best = max(tries, key=lambda centres: (sample @ centres.T).max(axis=1).sum())
    groups = (vectors @ best.T).argmax(axis=1)
    return np.argsort(np.argsort(-np.bincount(groups), kind="stable"))[groups]


@dataclass
class _Namer:
    """A label that most of a group has, and that sets it apart; else its typical members. No name is given twice."""

    corpus: Corpus
    entities: np.ndarray
    vectors: np.ndarray

    def __post_init__(self) -> None:
        relations = self.corpus.of_kind(Kind.LABELS)
        nothing = sparse.csr_array((self.corpus.size, 0), dtype=np.float32)
        of_each = [with_ancestors(self.corpus, labels) for labels in relations]
        self.held = sparse.hstack([nothing, *of_each], format="csr")[self.entities]
        self.sizes = self.held.sum(axis=0)
        self.labels = [
            label if relation is relations[0] or not label.isdigit() else f"{relation.noun} {label}"
            for relation in relations
            for label in relation.labels
        ]

    def _true_labels(self, members: np.ndarray) -> list[str]:
        """The best first, by F1."""
        counts = self.held[members].sum(axis=0)
        true = np.flatnonzero((counts > len(members) / 2) & (self.sizes <= max(len(self.entities) / 2, len(members))))
        recall = counts[true] / self.sizes[true]
        telling = true[(recall >= MIN_RECALL) | (recall >= MIN_LIFT * len(members) / len(self.entities))]
        fits = counts[telling] / (self.sizes[telling] + len(members))
        return [self.labels[column] for column in telling[np.argsort(-fits, kind="stable")]]

    def _typical(self, members: np.ndarray) -> str:
        """The best known of the quarter that lies nearest the centre."""
        vectors = self.vectors[members]
        by_closeness = np.argsort(-(vectors @ vectors.mean(axis=0)), kind="stable")
        central = self.entities[members[by_closeness[: max(len(members) // 4, TYPICAL)]]]
        best_known = central[np.argsort(-self.corpus.popularity[central], kind="stable")]
        listed = ", ".join(self.corpus.names[entity] for entity in best_known[:TYPICAL])
        return f"{listed}…" if len(members) > TYPICAL else listed

    def names(self, groups: np.ndarray) -> np.ndarray:
        """For each entity, its group's."""
        names: dict[int, str] = {}
        for group in np.unique(groups).tolist():
            members = np.flatnonzero(groups == group)
            free = (label for label in self._true_labels(members) if label not in names.values())
            names[group] = next(free, None) or self._typical(members)
        return pd.Series(groups).map(names).to_numpy()


def _regions(run: Run) -> pd.DataFrame:
    corpus, space = run.corpus, run.space()
    entities = np.flatnonzero(space.trained)
    vectors = space.vectors if space.trained.all() else space.vectors[entities]
    regions = cluster(vectors, REGIONS)
    districts = regions * DISTRICTS_EACH
    for region in np.unique(regions):
        districts[regions == region] += cluster(vectors[regions == region], DISTRICTS_EACH)
    namer = _Namer(corpus, entities, vectors)
    table = pd.DataFrame({"id": corpus.ids, "name": corpus.names})
    named = pd.DataFrame({"region": namer.names(regions), "district": namer.names(districts)}, entities)
    return table.join(named).fillna("")


def regions(run: Run) -> pd.DataFrame:
    """A row for each entity. One that has no vector has no region."""
    return run.memo.get("regions", lambda: _regions(run)).copy()
