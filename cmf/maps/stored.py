"""A stored map, and where anything that it does not draw belongs on it."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from cmf.corpus.kinds import ENTITY
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.maps.placing import ANCHORS, among
from cmf.memo import Memo
from cmf.models.space import Space
from cmf.query.names import Hit
from cmf.query.neighbors import best_rows
from cmf.runs.stored import StoredRun
from cmf.storage.manifests import Stored, read_manifest

FOLDER = "map"  # inside the run's
MOST_ANCHORS = 25_000  # the best known


class StoredMap:
    """`points` has kind, row, x, y and, for entities, region and district.

    The entities come first, and within each kind the best known.
    """

    def __init__(self, run_folder: Path, corpus: StoredCorpus, spaces: dict[str, Space]) -> None:
        if not (run_folder / FOLDER).exists():
            raise CmfError(f"Run '{run_folder.name}' has no map yet.")
        stored = Stored(run_folder / FOLDER)
        self.created: str = stored.manifest["created"]
        self.corpus = corpus
        self.spaces = spaces
        self.memo = Memo()
        self.points = pd.read_parquet(stored.path("points.parquet"))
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
        """One that is not drawn is put among its nearest entities."""
        rows = self.points.row.to_numpy()
        of_kind = self.places_of_kind.get(hit.kind, np.zeros(0, int))
        if len(drawn := of_kind[rows[of_kind] == hit.row]):
            return self._xy[drawn[0]]
        anchors = self.places_of_kind[ENTITY][:MOST_ANCHORS]
        cosines = self.spaces[ENTITY].vectors[rows[anchors]] @ self.spaces[hit.kind].vectors[hit.row]
        nearest = best_rows(cosines, ANCHORS)
        return among(self._xy[anchors[nearest]][None], cosines[nearest][None])[0]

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


def map_of(run: StoredRun) -> StoredMap:
    made = read_manifest(run.folder / FOLDER)["created"] if has_map(run) else None
    return run.memo.get(("map", made), lambda: StoredMap(run.folder, run.corpus, run.spaces))
