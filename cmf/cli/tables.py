"""Tables of answers go to the terminal or to a file."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from cmf.cli.terminal import Format, emit, say, show
from cmf.corpus.conditions import unmet
from cmf.corpus.stored import StoredCorpus
from cmf.query.bulk import csv_pieces, write_tables
from cmf.query.names import with_openings
from cmf.storage.outputs import outputs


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


def show_answer(corpus: StoredCorpus, table: pd.DataFrame, columns: list[str], form: Format, about: str = "id") -> None:
    """Print a table, of which a person sees `columns`. The column `about`, if any, has the ids of its entities."""
    if form is Format.table:
        shown = table[with_ids(table, columns)]
        table = with_openings(corpus, shown, table[about]) if about else shown
    show(table, form)


def write_or_show(
    corpus: StoredCorpus,
    table: pd.DataFrame,
    columns: list[str],
    about: str,
    output: Path | None,
    force: bool,
    form: Format,
) -> None:
    """Write a whole table to `output`, or else print it."""
    if output:
        write([table], output, force)
    else:
        show_answer(corpus, table, columns, form, about)


def say_if_none_fits(corpus: StoredCorpus, where: list[str] | None) -> bool:
    """Name each condition that no entity meets, and return whether there was one."""
    for sentence in (sentences := unmet(corpus, where or ())):
        say(sentence)
    return bool(sentences)
