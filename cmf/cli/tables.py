"""Tables of answers go to the terminal or to a file."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from cmf.cli.terminal import Format, emit, say, show
from cmf.corpus.stored import StoredCorpus
from cmf.query.bulk import csv_pieces, write_tables
from cmf.query.names import are_ids, openings
from cmf.storage.outputs import outputs

OPENING = "its text begins"


def with_ids(table: pd.DataFrame, columns: list[str]) -> list[str]:
    """Return the columns to show. A person sees ids only where they are not the names."""
    return [column for column in columns if column != "id" or (table.id != table.name).any()]


def write(tables: Iterable[pd.DataFrame], output: Path | None, force: bool) -> None:
    if output is None:
        for piece in csv_pieces(tables):
            emit(piece)
        return
    with outputs(force) as files:
        rows = write_tables(tables, files.open(output), output.suffix.lower())
    say(f"Wrote {rows:,} rows to {output}.")


def show_answer(corpus: StoredCorpus | None, table: pd.DataFrame, columns: list[str], form: Format) -> None:
    """Print an answer, of which a person sees `columns`.

    Where the rows are entities of `corpus` that have no names, their openings follow.
    """
    if corpus and form is Format.table and are_ids(corpus.name_column):
        table = table.assign(**{OPENING: openings(corpus, map(corpus.lookup.with_id, table.id))})
        columns = [*columns, OPENING]
    show(table, form, with_ids(table, columns))


def write_or_show(
    corpus: StoredCorpus | None, table: pd.DataFrame, columns: list[str], output: Path | None, force: bool, form: Format
) -> None:
    """Write a whole table to `output`, or else print it."""
    if output:
        write([table], output, force)
    else:
        show_answer(corpus, table, columns, form)
