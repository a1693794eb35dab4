"""A run's map as it is opened, and where anything that it does not draw belongs on it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from cmf.corpus.kinds import ENTITY
from cmf.errors import CmfError
from cmf.maps.layout import sketch
from cmf.maps.placing import MOST_ENTITIES, among
from cmf.maps.settings import FOLDER, POINTS, MapSettings
from cmf.memo import Memo
from cmf.query.names import Hit
from cmf.run.stored import StoredRun
from cmf.storage.manifests import Stored, read_manifest

SKETCH = "sketch"


class Map:
    """A map is a run's layout. Its `points` has kind, row, x, y and, for entities, region and district.

    The entities come first, and within each kind the best known.
    """

    def __init__(self, run: StoredRun, points: pd.DataFrame, created: str, settings: MapSettings) -> None:
        self.created = created
        self.settings = settings
        self.corpus = run.corpus
        self.spaces = run.spaces
        self.memo = Memo()
        self.points = points
        self.entities = self.points[self.points.kind == ENTITY]
        self.places_of_kind = {str(kind): places for kind, places in self.points.groupby("kind").indices.items()}

    def names(self, places: Sequence[int] | np.ndarray) -> list[str]:
        points = self.points.iloc[np.asarray(places, int)]
        names = {kind: self.spaces[kind].names for kind in points.kind.unique()}
        return [names[kind][row] for kind, row in zip(points.kind.tolist(), points.row.tolist(), strict=True)]

    @cached_property
    def _xy(self) -> np.ndarray:
        return self.points[["x", "y"]].to_numpy()

    def _place(self, hit: Hit) -> np.ndarray:
        """Return where a hit is drawn, or else a place among its nearest entities."""
        rows = self.points.row.to_numpy()
        of_kind = self.places_of_kind.get(hit.kind, np.zeros(0, int))
        if len(drawn := of_kind[rows[of_kind] == hit.row]):
            return self._xy[drawn[0]]
        anchors = self.places_of_kind[ENTITY][:MOST_ENTITIES]
        own, known = self.spaces[hit.kind].vectors[[hit.row]], self.spaces[ENTITY].vectors[rows[anchors]]
        return among(own, known, self._xy[anchors])[0][0]

    def locate(self, hits: Sequence[Hit]) -> pd.DataFrame:
        """Return a place for each, drawn or not."""
        table = pd.DataFrame([self._place(hit) for hit in hits], columns=["x", "y"], dtype=float)
        return table.assign(kind=[hit.kind for hit in hits], name=[hit.name for hit in hits])

    def inside(self, outline: np.ndarray) -> np.ndarray:
        """Tell which points a polygon holds. A ray from one to the right crosses its edge an odd number of times."""
        near = np.flatnonzero(((self._xy >= outline.min(axis=0)) & (self._xy <= outline.max(axis=0))).all(axis=1))
        x, y = self._xy[near].T
        crosses = np.zeros(len(near), bool)
        for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
            if y0 != y1:
                crosses ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
        within = np.zeros(len(self.points), bool)
        within[near] = crosses
        return within

    def labels(self, level: str) -> pd.DataFrame:
        """Return the name and middle of each region or district, the largest first."""

        def middles() -> pd.DataFrame:
            groups = self.entities.groupby(level)
            order = groups.size().sort_values(ascending=False, kind="stable").index
            return groups[["x", "y"]].median().loc[order].reset_index(names="name")

        return self.memo.get(("labels", level), middles)


def has_map(run: StoredRun) -> bool:
    return (run.folder / FOLDER).exists()


def _read(run: StoredRun) -> Map:
    stored = Stored(run.folder / FOLDER)
    settings = MapSettings(**stored.manifest.get("settings", {}))
    return Map(run, pd.read_parquet(stored.path(POINTS)), stored.manifest["created"], settings)


def map_of(run: StoredRun) -> Map:
    if not has_map(run):
        raise CmfError(f"Run '{run.name}' has no map yet.")
    return run.memo.get(("map", read_manifest(run.folder / FOLDER)["created"]), lambda: _read(run))


def sketch_of(run: StoredRun) -> Map:
    """Return a first picture, which takes a moment to make and is not stored."""
    return run.memo.get(SKETCH, lambda: Map(run, sketch(run), f"{SKETCH} {run.manifest['created']}", MapSettings()))
