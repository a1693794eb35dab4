"""Making a run's map. The best-known entities are laid out by UMAP's method (McInnes, Healy and Melville 2018),
and everything else is put among its nearest ones."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from cmf.corpus.kinds import ENTITY
from cmf.maps.placing import ANCHORS, among
from cmf.maps.regions import regions
from cmf.matrices.compiling import kernel
from cmf.matrices.jit import mix
from cmf.models.space import Space
from cmf.progress import Progress
from cmf.query.closest import closest_at_once
from cmf.runs.stored import StoredRun
from cmf.storage.manifests import write_manifest

MOST_ENTITIES, MOST_OTHERS = 25_000, 2_000  # laid out; drawn of each other kind
NEIGHBOURS = 15
FEWEST_TO_LAY_OUT = 30
EPOCHS = 200
REPULSIONS = 5  # for each attraction
EXTENT = 10  # of the first places
LONGEST_STEP = 4


def _best_known(space: Space) -> np.ndarray:
    order = np.argsort(-space.popularity, kind="stable")
    return order[space.trained[order]]


def neighbour_graph(vectors: np.ndarray) -> sparse.coo_array:
    """w = exp(-(gap - least gap) / scale), with the scale at which a point's sum to log2(k); then a + b - ab."""
    near = closest_at_once(vectors, vectors, NEIGHBOURS)
    is_other = near.rows != np.arange(len(vectors))[:, None]
    gaps = np.where(is_other, 1 - near.scores, np.inf)
    gaps -= gaps.min(axis=1, keepdims=True)
    low, high = np.zeros((len(gaps), 1)), np.full((len(gaps), 1), 4.0)
    for _ in range(16):
        scales = (low + high) / 2
        weights = np.exp(-gaps / scales)
        too_wide = weights.sum(axis=1, keepdims=True) > np.log2(NEIGHBOURS)
        low, high = np.where(too_wide, low, scales), np.where(too_wide, scales, high)
    cells = weights[is_other], (np.nonzero(is_other)[0], near.rows[is_other])
    graph = sparse.csr_array(cells, shape=(len(vectors), len(vectors)))
    return (graph + graph.T - graph.multiply(graph.T)).tocoo()


@kernel
def _move(places: np.ndarray, point: int, x: float, y: float, strength: float, rate: float) -> None:
    places[point, 0] += rate * min(max(strength * x, -LONGEST_STEP), LONGEST_STEP)
    places[point, 1] += rate * min(max(strength * y, -LONGEST_STEP), LONGEST_STEP)


@kernel
def relax(places: np.ndarray, heads: np.ndarray, tails: np.ndarray, key: np.uint64, rate: float) -> None:
    """SGD on the cross-entropy of q = 1 / (1 + d^2): each edge attracts, and random points repel its head."""
    for edge in range(len(heads)):
        head, tail = heads[edge], tails[edge]
        x, y = places[head, 0] - places[tail, 0], places[head, 1] - places[tail, 1]
        pull = 2 / (1 + x * x + y * y)
        _move(places, head, x, y, -pull, rate)
        _move(places, tail, x, y, pull, rate)
        for draw in range(REPULSIONS):
            other = (np.int64(mix(key, edge * REPULSIONS + draw) >> np.uint64(32)) * len(places)) >> 32
            x, y = places[head, 0] - places[other, 0], places[head, 1] - places[other, 1]
            square = x * x + y * y
            _move(places, head, x, y, 2 / ((0.001 + square) * (1 + square)), rate)


def project(vectors: np.ndarray, seed: int, progress: Progress) -> np.ndarray:
    """Return two coordinates for each vector. A handful of points get their first two principal components."""
    centred = vectors - vectors.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :2]
    flat = np.pad(centred @ axes, ((0, 0), (0, 2 - axes.shape[1]))).astype(np.float32)
    if len(vectors) < FEWEST_TO_LAY_OUT or not np.ptp(flat, axis=0).min() > 1e-6:
        return flat
    random = np.random.default_rng(seed)
    places = flat * (EXTENT / np.abs(flat).max()) + random.normal(0, 1e-3, flat.shape).astype(np.float32)
    graph = neighbour_graph(vectors)
    order = random.permutation(graph.nnz)
    heads, tails, weights = graph.row[order], graph.col[order], graph.data[order].astype(np.float32)
    progress.begin("Laying out the map", EPOCHS)
    for epoch in range(EPOCHS):
        due = np.flatnonzero(random.random(len(weights), np.float32) < weights)
        relax(places, heads[due], tails[due], random.integers(2**63, dtype=np.uint64), 1 - epoch / EPOCHS)
        progress.advance()
    return places


def place_among(vectors: np.ndarray, drawn: np.ndarray, places: np.ndarray) -> np.ndarray:
    near = closest_at_once(vectors, drawn, ANCHORS)
    return among(places[near.rows], near.scores)


def make_map(run: StoredRun, folder: Path, progress: Progress) -> None:
    progress.begin("Finding neighbours")
    entities = _best_known(run.space())
    drawn = run.vectors[entities[:MOST_ENTITIES]]
    places = project(drawn, run.settings.seed, progress)
    progress.begin("Placing the rest")
    layers = []
    for kind, space in run.spaces.items():
        if kind == ENTITY:
            rows = entities
            own, rest = [places], rows[len(drawn) :]
        else:
            rows = _best_known(space)[:MOST_OTHERS]
            own, rest = [], rows
        if len(rest):
            own.append(place_among(space.vectors[rest], drawn, places))
        if own:
            x, y = np.concatenate(own).astype(np.float32).T
            layers.append(pd.DataFrame({"kind": kind, "row": rows, "x": x, "y": y}))
    progress.begin("Finding regions")
    layers[0] = layers[0].join(regions(run)[["region", "district"]], on="row")
    pd.concat(layers, ignore_index=True).to_parquet(folder / "points.parquet")
    write_manifest(folder, seconds=progress.seconds())
