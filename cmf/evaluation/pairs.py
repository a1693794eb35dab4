"""Scoring the pairs in a user's file."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cmf.errors import CmfError
from cmf.evaluation.benchmarks import check_size
from cmf.evaluation.rating_columns import are_headings, chosen, term_columns
from cmf.runs.stored import StoredRun
from cmf.sources.files import File, NoTable
from cmf.sources.options import Layout
from cmf.sources.tables.loading import read_table
from cmf.sources.tables.report import left_out_of, summary_of_table


@dataclass
class ScoredFile:
    table: pd.DataFrame  # the file's own columns, the entities that were matched, and a score for each run
    unmatched: int  # rows with a term that names no entity
    reading: list[str]  # how the file was read, for the user to see


def _free_heading(heading: str, table: pd.DataFrame) -> str:
    """The file may be one that was scored before."""
    while heading in table.columns:
        heading += " (new)"
    return heading


def score_file(
    runs: Sequence[StoredRun], file: File, columns: str | None = None, layout: Layout | None = None
) -> ScoredFile:
    """The runs are of one corpus."""
    corpus, layout = runs[0].corpus, layout or Layout()

    def known(term: str) -> bool:
        return corpus.lookup.match(term) is not None

    source = read_table(file, layout, known)
    if layout.header is None and not source.headed:
        with suppress(NoTable):  # It has one row.
            headed = read_table(file, replace(layout, header=True), known)
            source = headed if are_headings(headed.columns) else source
    elif (
        layout.header is None and all(known(one.heading) for one in source.columns) and not are_headings(source.columns)
    ):
        source = read_table(file, replace(layout, header=False), known)
    if len(source.columns) < 2:
        raise CmfError(f"'{file.name}' has one column. Each row needs two terms.")
    check_size(source)
    terms = chosen(source, columns, 2) if columns else term_columns(source, known)
    for number, column in enumerate(terms, 1):
        column.heading = column.heading or f"term_{number}"
    for column in source.columns:
        column.heading = column.heading or f"column {column.position}"
    table = source.frame().reset_index(drop=True)
    left, right = (corpus.lookup.find_all(column.values.to_pylist())[column.codes] for column in terms)
    for number, entities in enumerate((left, right), 1):
        table[_free_heading(f"entity_{number}", table)] = [corpus.names[e] if e >= 0 else "" for e in entities]
    matched = (left >= 0) & (right >= 0)
    for run in runs:
        scores = np.full(len(table), np.nan)
        scores[matched] = run.scorer.pairs(left[matched], right[matched])
        table[_free_heading(f"score ({run.name})", table)] = scores
    unmatched = int((~matched).sum())
    counts = (
        f"Read {len(table):,} pairs from columns '{terms[0].label}' and '{terms[1].label}'; "
        f"{unmatched:,} have a term that names no entity, and so no score."
    )
    return ScoredFile(table, unmatched, [counts, summary_of_table(source), *left_out_of(source)])
