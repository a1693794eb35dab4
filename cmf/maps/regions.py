"""Regions of a run's space, and districts within them: k-means on the full vectors, for every entity."""

import warnings

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cmf.maps.region_names import Namer
from cmf.models.space import unit
from cmf.query.closest import closest_at_once
from cmf.run.stored import StoredRun

REGIONS, DISTRICTS_EACH = 12, 8  # at most
SMALLEST = 8  # entities that a group should have on average
SAMPLE = 12_000  # entities that the centres are found from
ROUNDS, STARTS = 20, 3


def cluster(vectors: np.ndarray, most: int) -> np.ndarray:
    """Return a group for each unit vector. The groups are numbered from the largest."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    sample = vectors[np.sort(np.random.default_rng(0).permutation(len(vectors))[:SAMPLE])]
    count = max(min(most, len(vectors) // SMALLEST), 1)
    # One thread gives the same result everywhere. Vectors that are all alike fill fewer groups, which is no fault.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        centres = KMeans(count, n_init=STARTS, max_iter=ROUNDS, random_state=0).fit(sample).cluster_centers_
    groups = (vectors @ unit(centres).T).argmax(axis=1)
    return np.argsort(np.argsort(-np.bincount(groups), kind="stable"))[groups]


def _found(run: StoredRun) -> pd.DataFrame:
    """Return the region and district of each entity that has a vector.

    Entities that `extend` added shape no region. Each joins that of its nearest.
    """
    space = run.space()
    every = np.flatnonzero(space.trained)
    entities, added = np.split(
        every, [np.searchsorted(every, run.manifest.get("trained_entities", len(space.vectors)))]
    )
    vectors = space.vectors if len(entities) == len(space.vectors) else space.vectors[entities]
    regions = cluster(vectors, REGIONS)
    districts = regions * DISTRICTS_EACH
    for region in np.unique(regions):
        districts[regions == region] += cluster(vectors[regions == region], DISTRICTS_EACH)
    namer = Namer(run.corpus, entities, vectors)
    named = pd.DataFrame({"region": namer.names(regions), "district": namer.names(districts)}, entities)
    if not len(added):
        return named
    nearest = closest_at_once(space.vectors[added], vectors, 1).rows[:, 0]
    return pd.concat([named, named.iloc[nearest].set_axis(added)])


def _regions(run: StoredRun) -> pd.DataFrame:
    return pd.DataFrame({"id": run.corpus.ids, "name": run.corpus.names}).join(_found(run)).fillna("")


def regions(run: StoredRun) -> pd.DataFrame:
    """Return a row for each entity. One that has no vector has no region."""
    return run.memo.get("regions", lambda: _regions(run)).copy()


def what_sets_apart(run: StoredRun, entities: np.ndarray, count: int = 5) -> pd.DataFrame:
    """Return the labels and words that some entities have more of, with their share there and in the corpus."""
    namer = run.memo.get("namer", lambda: Namer(run.corpus, np.arange(run.corpus.size), run.vectors))
    return namer.telling(entities, count)
