"""Scoring the pairs in a user's file."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cmf.corpus.kinds import ENTITY
from cmf.errors import CmfError
from cmf.evaluation.benchmarks import check_size
from cmf.evaluation.rating_columns import are_headings, chosen, term_columns
from cmf.query.pairs import hit_or_none, not_found, scores_of
from cmf.run.stored import StoredRun
from cmf.sources.files import File, NoTable
from cmf.sources.options import Layout
from cmf.sources.tables.read.loading import read_table
from cmf.sources.tables.report import left_out_of, summary_of_table


@dataclass
class ScoredFile:
    table: pd.DataFrame  # the file's own columns, the entities that were matched, and a score for each run
    unmatched: int  # rows with a term that names no entity
    reading: list[str]  # how the file was read, for the user to see


def _free_heading(heading: str, table: pd.DataFrame) -> str:
    """Return a heading that the table does not have yet, since the file may have been scored before."""
    while heading in table.columns:
        heading += " (new)"
    return heading


def score_file(
    runs: Sequence[StoredRun], file: File, columns: str | None = None, layout: Layout | None = None
) -> ScoredFile:
    """Score the pairs of a file in each run. The runs are of one corpus."""
    layout = layout or Layout()

    def known(term: str) -> bool:
        return hit_or_none(runs[0], term) is not None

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
    terms = chosen(source, columns, "two terms") if columns else term_columns(source, known)
    for number, column in enumerate(terms, 1):
        column.heading = column.heading or f"term_{number}"
    for column in source.columns:
        column.heading = column.heading or f"column {column.position}"
    table = source.frame().reset_index(drop=True)
    distinct = [term for column in terms for term in column.values.to_pylist()]
    left, right = terms[0].codes.astype(int), terms[1].codes.astype(int) + len(terms[0].values)
    hits = [hit_or_none(runs[0], term) for term in distinct]
    names = np.array([hit.query if hit else "" for hit in hits], object)
    for number, places in enumerate((left, right), 1):
        table[_free_heading(f"entity_{number}", table)] = names[places].tolist()
    matched = (names[left] != "") & (names[right] != "")
    for run in runs:
        own = [hit_or_none(run, hit.query) if hit and hit.kind != ENTITY else hit for hit in hits]
        table[_free_heading(f"score ({run.name})", table)] = scores_of(run, own, left, right)
    unmatched = int((~matched).sum())
    counts = (
        f"Read {len(table):,} pairs from columns '{terms[0].label}' and '{terms[1].label}'; "
        f"{unmatched:,} have a term that names no entity, and so no score."
    )
    if unknown := [term for term, hit in zip(distinct, hits, strict=True) if term and not hit]:
        counts += f" {not_found(runs[0], list(dict.fromkeys(unknown)))}"
    return ScoredFile(table, unmatched, [counts, summary_of_table(source), *left_out_of(source)])
