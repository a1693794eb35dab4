"""An extended run keeps its map: old points stay where they are, and new ones join their nearest."""

from pathlib import Path

import numpy as np
import pandas as pd

from cmf.maps.placing import MOST_ENTITIES, among
from cmf.maps.settings import POINTS
from cmf.maps.stored import Map
from cmf.run.stored import StoredRun
from cmf.storage.manifests import write_manifest


def carry_map(earlier: Map, run: StoredRun, folder: Path) -> None:
    new = np.arange(earlier.corpus.size, run.corpus.size)
    new = new[run.vectors[new].any(axis=1)]
    parts = [earlier.entities, earlier.points.iloc[len(earlier.entities) :]]
    if len(new):
        anchors = earlier.entities.iloc[:MOST_ENTITIES]
        places, nearest = among(run.vectors[new], run.vectors[anchors.row.to_numpy()], anchors[["x", "y"]].to_numpy())
        x, y = places.astype(np.float32).T
        parts.insert(1, anchors.iloc[nearest].assign(row=new, x=x, y=y))
    pd.concat(parts, ignore_index=True).to_parquet(folder / POINTS)
    write_manifest(folder, settings=earlier.settings.model_dump())
