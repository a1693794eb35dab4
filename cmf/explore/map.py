"""A stored map, and where anything that it does not draw belongs on it."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from cmf.corpus.corpus import Corpus
from cmf.corpus.kinds import ENTITY, Kind
from cmf.explore.run import Run
from cmf.explore.search import Hit
from cmf.memo import Memo
from cmf.models.vectors import Space
from cmf.storage.blocks import spans
from cmf.storage.manifests import Stored

FOLDER = "map"  # inside the run's
ANCHORS = 5
OTHER = "other"


def place(vectors: np.ndarray, drawn: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The median place of each vector's nearest drawn entities; a mean would fall between clusters."""
    count, found = min(ANCHORS, len(drawn)), []
    for span in spans(len(vectors)):
        nearest = np.argpartition(-(vectors[span] @ drawn.T), count - 1, axis=1)[:, :count]
        found.append(np.median(places[nearest], axis=1))
    return np.concatenate(found)


class Map:
    """`points` has kind, row, name, x, y and, for entities, region and district. The best known come first."""

    def __init__(self, run_folder: Path, corpus: Corpus, spaces: dict[str, Space]) -> None:
        stored = Stored(run_folder / FOLDER)
        self.created: str = stored.manifest["created"]
        self.corpus = corpus
        self.spaces = spaces
        self.memo = Memo()
        points = pd.read_parquet(stored.path("points.parquet"))
        names = {kind: spaces[kind].names for kind in points.kind.unique()}
        self.points = points.assign(name=[names[kind][row] for kind, row in zip(points.kind, points.row, strict=True)])
        self.entities = self.points[self.points.kind == ENTITY]
        self._places = self.points.set_index(["kind", "row"])[["x", "y"]]

    @cached_property
    def _drawn(self) -> np.ndarray:
        return self.spaces[ENTITY].vectors[self.entities.row]

    def locate(self, hits: Sequence[Hit]) -> pd.DataFrame:
        """A place for each, drawn or not."""
        table = self._places.reindex(
            pd.MultiIndex.from_tuples([(hit.kind, hit.row) for hit in hits], names=["kind", "row"])
        )
        if (missing := table.x.isna().to_numpy()).any():
            vectors = np.stack(
                [self.spaces[hit.kind].vectors[hit.row] for hit, gone in zip(hits, missing, strict=True) if gone]
            )
            table.loc[missing, :] = place(vectors, self._drawn, self.entities[["x", "y"]].to_numpy())
        return table.reset_index().assign(name=[hit.name for hit in hits])

    def inside(self, outline: np.ndarray) -> pd.DataFrame:
        """The points within a polygon: those from which a ray to the right crosses its edge an odd number of times."""
        x, y, within = self.points.x.to_numpy(), self.points.y.to_numpy(), np.zeros(len(self.points), bool)
        for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
            if y0 != y1:
                within ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
        return self.points[within]

    def labels(self, level: str) -> pd.DataFrame:
        return self.entities.groupby(level, sort=False)[["x", "y"]].median().reset_index(names="name")

    @cached_property
    def categories(self) -> pd.Series:
        """For each drawn entity, the first that it has of the nine largest categories."""
        relation = self.corpus.of_kind(Kind.LABELS)[0]
        chosen = np.full(len(self.entities), OTHER, object)
        members = relation.matrix.whole()[self.entities.row.to_numpy()].sign().tocsc()
        for column in np.argsort(-members.sum(axis=0), kind="stable")[:9][::-1]:
            chosen[members.indices[members.indptr[column] : members.indptr[column + 1]]] = relation.labels[column]
        return pd.Series(chosen, self.entities.index)


def has_map(run: Run) -> bool:
    return (run.folder / FOLDER).exists()
