"""Regions of a run's space, and districts within them: k-means on the full vectors, for every entity."""

import warnings

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cmf.corpus.kinds import ENTITY
from cmf.maps.region_names import Namer
from cmf.maps.settings import FOLDER, POINTS
from cmf.models.space import unit
from cmf.run.stored import StoredRun
from cmf.storage.manifests import Stored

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
    space = run.space()
    entities = np.flatnonzero(space.trained)
    vectors = space.vectors if space.trained.all() else space.vectors[entities]
    regions = cluster(vectors, REGIONS)
    districts = regions * DISTRICTS_EACH
    for region in np.unique(regions):
        districts[regions == region] += cluster(vectors[regions == region], DISTRICTS_EACH)
    namer = Namer(run.corpus, entities, vectors)
    return pd.DataFrame({"region": namer.names(regions), "district": namer.names(districts)}, entities)


def _on_map(run: StoredRun) -> pd.DataFrame:
    points = pd.read_parquet(Stored(run.folder / FOLDER).path(POINTS))
    return points[points.kind == ENTITY].set_index("row")[["region", "district"]]


def _regions(run: StoredRun) -> pd.DataFrame:
    """An extended run has the regions of the map that it took over."""
    is_inherited = "extends" in run.manifest and (run.folder / FOLDER).exists()
    table = pd.DataFrame({"id": run.corpus.ids, "name": run.corpus.names})
    return table.join(_on_map(run) if is_inherited else _found(run)).fillna("")


def regions(run: StoredRun) -> pd.DataFrame:
    """Return a row for each entity. One that has no vector has no region."""
    return run.memo.get("regions", lambda: _regions(run)).copy()


def what_sets_apart(run: StoredRun, entities: np.ndarray, count: int = 5) -> pd.DataFrame:
    """Return the labels and words that some entities have more of, with their share there and in the corpus."""
    namer = run.memo.get("namer", lambda: Namer(run.corpus, np.arange(run.corpus.size), run.vectors))
    return namer.telling(entities, count)
