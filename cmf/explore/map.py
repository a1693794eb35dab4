"""A stored map, and where anything that it does not draw belongs on it."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from cmf.corpus.corpus import Corpus
from cmf.corpus.kinds import ENTITY
from cmf.errors import CmfError
from cmf.explore.run import Run
from cmf.explore.search import Hit
from cmf.memo import Memo
from cmf.models.vectors import Space
from cmf.storage.manifests import Stored

FOLDER = "map"  # inside the run's
ANCHORS = 5
MOST_ANCHORS = 25_000  # the best known


class Map:
    """`points` has kind, row, x, y and, for entities, region and district.

    The entities come first, and within each kind the best known.
    """

    def __init__(self, run_folder: Path, corpus: Corpus, spaces: dict[str, Space]) -> None:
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
        """One that is not drawn goes to the median of its nearest entities; a mean would fall between clusters."""
        rows = self.points.row.to_numpy()
        of_kind = self.places_of_kind.get(hit.kind, np.zeros(0, int))
        if len(drawn := of_kind[rows[of_kind] == hit.row]):
            return self._xy[drawn[0]]
        anchors = self.places_of_kind[ENTITY][:MOST_ANCHORS]
        cosines = self.spaces[ENTITY].vectors[rows[anchors]] @ self.spaces[hit.kind].vectors[hit.row]
        return np.median(self._xy[anchors[np.argsort(-cosines)[:ANCHORS]]], axis=0)

    def locate(self, hits: Sequence[Hit]) -> pd.DataFrame:
        """A place for each, drawn or not."""
        table = pd.DataFrame([self._place(hit) for hit in hits], columns=["x", "y"], dtype=float)
        return table.assign(kind=[hit.kind for hit in hits], name=[hit.name for hit in hits])

    def inside(self, outline: np.ndarray) -> np.ndarray:
        """Which points a polygon holds: those from which a ray to the right crosses its edge an odd number of times."""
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
        """The name and middle of each region or district, the largest first."""

        def middles() -> pd.DataFrame:
            groups = self.entities.groupby(level)
            order = groups.size().sort_values(ascending=False, kind="stable").index
            return groups[["x", "y"]].median().loc[order].reset_index(names="name")

        return self.memo.get(("labels", level), middles)


def has_map(run: Run) -> bool:
    return (run.folder / FOLDER).exists()
