"""Scoring a user's file of pairs."""

from collections.abc import Sequence

import pandas as pd

from cmf.errors import CmfError
from cmf.evaluation.benchmarks import MOST_PAIRS, term_columns
from cmf.explore.run import Run
from cmf.sources.files import File
from cmf.sources.tables.headers import with_header
from cmf.sources.tables.sheets import read_grid


def score_file(runs: Sequence[Run], file: File) -> pd.DataFrame:
    """A column of scores for each run of one corpus, beside the pairs of a file."""
    corpus = runs[0].corpus
    frame = with_header(read_grid(file), file.name, in_doubt=False, entities=set(corpus.names))
    if len(frame) > MOST_PAIRS:
        raise CmfError(f"'{file.name}' has more than the limit of {MOST_PAIRS:,} pairs.")
    table = frame[term_columns(frame, file.name)].set_axis(["term_1", "term_2"], axis=1).reset_index(drop=True)
    left, right = (corpus.lookup.find_all(table[column]) for column in table)
    table["entity_1"], table["entity_2"] = ([corpus.names[e] if e >= 0 else "" for e in side] for side in (left, right))
    known = (left >= 0) & (right >= 0)
    for run in runs:
        table.loc[known, f"score ({run.name})"] = run.scorer.pairs(left[known], right[known])
    return table
