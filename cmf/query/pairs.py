"""The scores of one pair in several runs, and of several pairs in one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cmf.errors import CmfError
from cmf.query.reasons import percentile
from cmf.runs.stored import StoredRun

MOST_IN_GRID = 100


def pair_scores(runs: Sequence[StoredRun], first: int, second: int) -> pd.DataFrame:
    """Return each run's score, and the percentage of random pairs that it scores lower."""
    rows = []
    for run in runs:
        score = run.scorer.pairs(np.array([first]), np.array([second]))[0]
        rows.append({"run": run.name, "model": run.model, "score": score, "percentile": percentile(run, score)})
    return pd.DataFrame(rows)


def grid(run: StoredRun, terms: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """Score every entity in a list against every other. Return that table, and the terms that name no entity."""
    if len(terms) > MOST_IN_GRID:
        raise CmfError(f"A heat map takes up to {MOST_IN_GRID} names. For more, upload the pairs.")
    found = run.corpus.lookup.find_all(terms)
    entities = pd.unique(found[found >= 0])
    scores = run.scorer.pairs(np.repeat(entities, len(entities)), np.tile(entities, len(entities)))
    names = [run.corpus.names[entity] for entity in entities]
    unknown = [term for term, entity in zip(terms, found, strict=True) if entity < 0]
    return pd.DataFrame(scores.reshape(len(names), len(names)), names, names), unknown
