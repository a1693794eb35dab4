"""An extended run keeps its map: old points stay where they are, and new ones join their nearest."""

from pathlib import Path

import numpy as np
import pandas as pd

from cmf.maps.placing import ANCHORS, among
from cmf.maps.settings import POINTS
from cmf.maps.stored import MOST_ANCHORS, Map
from cmf.query.closest import closest_at_once
from cmf.run.stored import StoredRun
from cmf.storage.manifests import write_manifest


def carry_map(earlier: Map, run: StoredRun, folder: Path) -> None:
    new = np.arange(earlier.corpus.size, run.corpus.size)
    new = new[run.vectors[new].any(axis=1)]
    parts = [earlier.entities, earlier.points.iloc[len(earlier.entities) :]]
    if len(new):
        anchors = earlier.entities.iloc[:MOST_ANCHORS]
        near = closest_at_once(run.vectors[new], run.vectors[anchors.row.to_numpy()], min(ANCHORS, len(anchors)))
        x, y = among(anchors[["x", "y"]].to_numpy()[near.rows], near.scores).astype(np.float32).T
        parts.insert(1, anchors.iloc[near.rows[:, 0]].assign(row=new, x=x, y=y))
    pd.concat(parts, ignore_index=True).to_parquet(folder / POINTS)
    write_manifest(folder, settings=earlier.settings.model_dump())
