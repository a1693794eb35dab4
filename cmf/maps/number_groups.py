"""Entities in a few groups by a column of numbers or dates, for colouring."""

import numpy as np
import pandas as pd

from cmf.corpus.rows import as_frame, cells_of
from cmf.corpus.stored import StoredCorpus


def ordered_columns(corpus: StoredCorpus) -> list[str]:
    return [name for name, kind in corpus.attributes.items() if kind in ("whole number", "number", "date")]


def _worded(value: object) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def by_quantile(corpus: StoredCorpus, column: str, entities: np.ndarray, most: int) -> tuple[list[str], np.ndarray]:
    """Return the groups' names, from the lowest values up, and each entity's group. Blanks come after them all."""
    values = as_frame(cells_of(corpus, [column], entities))[column]
    filled = values.dropna()
    groups = ((filled.rank(method="min") - 1) * most // len(filled)).rank(method="dense").astype(int) - 1
    ends = filled.groupby(groups).agg(["min", "max"]).astype(object).to_numpy()
    names = [" to ".join(dict.fromkeys(map(_worded, pair))) for pair in ends]
    return names, groups.reindex(values.index, fill_value=len(names)).to_numpy()
