"""Making a run's map: UMAP on its best-known entities, and named regions. Run it in a worker, never in the server."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from cmf.corpus.corpus import Corpus
from cmf.corpus.kinds import ENTITY, Kind
from cmf.explore.map import place
from cmf.explore.run import Run
from cmf.models.vectors import Space
from cmf.progress import Progress
from cmf.storage.blocks import spans
from cmf.storage.manifests import write_manifest

MOST_ENTITIES, MOST_OTHERS = 25_000, 2_000
NEIGHBOURS = 15
FEWEST_FOR_UMAP = 30
REGIONS = {"region": 10, "district": 60}


def _best_known(space: Space, most: int) -> np.ndarray:
    order = np.argsort(-space.popularity, kind="stable")
    return order[space.trained[order]][:most]


def _exact_neighbours(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    indices, gaps = [], []
    for span in spans(len(vectors)):
        gap = (1 - vectors[span] @ vectors.T).clip(0)
        gap[np.arange(len(gap)), np.arange(span.start, span.stop)] = -1  # UMAP wants each point first among its own
        near = np.argpartition(gap, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
        near = np.take_along_axis(near, np.take_along_axis(gap, near, axis=1).argsort(axis=1), axis=1)
        indices.append(near.astype(np.int32))
        gaps.append(np.take_along_axis(gap, near, axis=1).clip(0))
    return np.concatenate(indices), np.concatenate(gaps)


def project(vectors: np.ndarray, seed: int) -> np.ndarray:
    """Two coordinates for each vector. A handful of points get their first two principal components."""
    centred = vectors - vectors.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :2]
    flat = np.pad(centred @ axes, ((0, 0), (0, 2 - axes.shape[1]))).astype(np.float32)
    if len(vectors) < FEWEST_FOR_UMAP or not np.ptp(flat, axis=0).min() > 1e-6:
        return flat
    import umap

    with warnings.catch_warnings(action="ignore"):  # that a seed means one thread, and that `transform` is off
        knn = _exact_neighbours(vectors)
        mapper = umap.UMAP(
            NEIGHBOURS, min_dist=0.15, init=flat, precomputed_knn=knn, random_state=seed, compatibility_layout=True
        )
        return mapper.fit_transform(vectors)


def _name_regions(corpus: Corpus, entities: np.ndarray, regions: np.ndarray) -> list[str]:
    """The category that is most a region's own (by F1), or else the region's best-known entity. No name repeats."""
    relation = corpus.main(Kind.LABELS)
    members = relation.matrix.whole()[entities].sign() if relation else None
    if relation and members is not None and (parents := relation.parents):
        up = parents.whole()
        members = (members + members @ up + members @ up @ up).sign()
    sizes = members.sum(axis=0) if members is not None else np.zeros(0)
    names: list[str] = []
    for region in range(regions.max() + 1):
        inside = np.flatnonzero(regions == region)
        candidates = [corpus.names[entity] for entity in entities[inside[:1]]]
        if relation and members is not None:
            counts = members[inside].sum(axis=0) * (sizes <= len(entities) / 2)  # a root names nothing
            fit = np.where(counts > 1, counts / (sizes + len(inside)), 0)
            candidates = [relation.labels[column] for column in np.argsort(-fit)[:5] if fit[column]] + candidates
        names.append(next((name for name in candidates if name not in names), f"{candidates[-1]} ({region + 1})"))
    return names


def make_map(run: Run, folder: Path, progress: Progress) -> None:
    from sklearn.cluster import KMeans

    spaces = run.spaces
    entities = _best_known(spaces[ENTITY], MOST_ENTITIES)
    vectors = spaces[ENTITY].vectors[entities]
    progress.begin("UMAP (its first use compiles for a minute or so)")
    places = project(vectors, run.settings.seed)
    progress.begin("Naming regions")
    drawn = pd.DataFrame({"kind": ENTITY, "row": entities, "x": places[:, 0], "y": places[:, 1]})
    for level, most in REGIONS.items():
        count = max(1, min(most, len(np.unique(places, axis=0)) // 8))
        regions = pd.factorize(KMeans(count, n_init=3, random_state=0).fit_predict(places))[0]
        drawn[level] = np.array(_name_regions(run.corpus, entities, regions), object)[regions]
    layers = [drawn]
    for kind, space in spaces.items():
        if kind != ENTITY and len(rows := _best_known(space, MOST_OTHERS)):
            x, y = place(space.vectors[rows], vectors, places).T
            layers.append(pd.DataFrame({"kind": kind, "row": rows, "x": x, "y": y}))
    pd.concat(layers, ignore_index=True).to_parquet(folder / "points.parquet")
    write_manifest(folder, seconds=progress.seconds())
