"""A run's map. UMAP lays out the best-known entities, and everything else is put among its nearest ones."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from cmf.corpus.kinds import ENTITY
from cmf.maps.placing import MOST_ENTITIES, among
from cmf.maps.projection import principal_axes, project
from cmf.maps.regions import regions
from cmf.maps.settings import POINTS, MapSettings
from cmf.models.space import Space
from cmf.progress import Progress
from cmf.run.stored import StoredRun
from cmf.storage.manifests import write_manifest

MOST_OTHERS = 2_000  # No more labels or words of one kind are drawn.


def _best_known(space: Space) -> np.ndarray:
    order = np.argsort(-space.popularity, kind="stable")
    return order[space.trained[order]]


def _points(run: StoredRun, places_of: Callable[[Space, np.ndarray], np.ndarray]) -> pd.DataFrame:
    """Return the table of a map's points. `places_of` gives the coordinates of some rows of a space."""
    layers = []
    for kind, space in run.spaces.items():
        rows = _best_known(space)[: None if kind == ENTITY else MOST_OTHERS]
        if len(rows):
            x, y = places_of(space, rows).astype(np.float32).T
            layers.append(pd.DataFrame({"kind": kind, "row": rows, "x": x, "y": y}))
    layers[0] = layers[0].join(regions(run)[["region", "district"]], on="row")
    return pd.concat(layers, ignore_index=True)


def sketch(run: StoredRun) -> pd.DataFrame:
    """Return the points of a first picture, on the entities' two principal components."""
    axes = principal_axes(run.vectors[_best_known(run.space())[:MOST_ENTITIES]]) * 10  # as wide as a real map
    return _points(run, lambda space, rows: (space.vectors @ axes)[rows])


def make_map(run: StoredRun, settings: MapSettings, folder: Path, progress: Progress) -> None:
    drawn = run.vectors[_best_known(run.space())[:MOST_ENTITIES]]
    places = project(drawn, settings, progress)

    def places_of(space: Space, rows: np.ndarray) -> np.ndarray:
        own = places if space.noun == ENTITY else places[:0]
        if len(own) == len(rows):
            return own
        return np.concatenate([own, among(space.vectors[rows[len(own) :]], drawn, places)[0]])

    progress.begin("Placing the rest, and finding regions")
    _points(run, places_of).to_parquet(folder / POINTS)
    write_manifest(folder, settings=settings.model_dump(), seconds=progress.seconds())
