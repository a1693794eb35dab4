"""The commands that show what a corpus stores."""

from typing import Annotated

import pandas as pd
import typer

from cmf.cli.options import (
    AsFormat,
    Shown,
    Where,
)
from cmf.cli.place import corpus_named
from cmf.cli.terminal import Format, emit, say, show
from cmf.corpus.listing import cells_of, reading_table
from cmf.corpus.rows import rows as rows_of
from cmf.sources.tables.display import short
from cmf.sources.tables.schema import schema_of
from cmf.storage.spreadsheet import to_csv

_MOST_ROWS_SHOWN = 50
_MOST_SHOWN = 1000  # rows of a table for the eye


def table(
    corpus: str,
    relation: Annotated[str | None, typer.Argument(help="Without it: how each column of the files was read.")] = None,
    schema: Annotated[bool, typer.Option("--schema", help="Print how its files are read, as JSON.")] = False,
    form: AsFormat = Format.table,
) -> None:
    """Print what a corpus stores in one relation."""
    stored = corpus_named(corpus)
    if schema:
        emit(schema_of(stored).as_json() + "\n")
    elif relation is None:
        show(reading_table(stored.manifest["reading"]), form)
        say(f"Its relations are {', '.join(stored.relations)}.")
    elif form is Format.csv:
        for index, block in enumerate(cells_of(stored, relation)):
            emit(to_csv(block, header=index == 0, digits=7))  # all that a stored weight has
    else:
        blocks: list[pd.DataFrame] = []
        for block in cells_of(stored, relation):
            blocks.append(block)
            if sum(map(len, blocks)) > _MOST_SHOWN:
                say(f"These are the first {_MOST_SHOWN:,} rows. --format csv prints them all.")
                break
        show(pd.concat(blocks).head(_MOST_SHOWN).astype({"weight": float}), form)


def rows(corpus: str, where: Where = None, shown: Shown = None, form: AsFormat = Format.table) -> None:
    """List the entities with your own columns."""
    blocks = rows_of(corpus_named(corpus), where or (), shown or (), as_text=True)
    if form is Format.csv:
        for index, block in enumerate(blocks):
            emit(to_csv(block, header=index == 0, digits=15))
        return
    found = pd.concat(blocks)
    show(found.head(_MOST_ROWS_SHOWN).map(lambda cell: short(cell) if isinstance(cell, str) else cell), form)
    counted = "1 row." if len(found) == 1 else f"{len(found):,} rows."
    say(counted + " --format csv prints them all, whole." * (len(found) > _MOST_ROWS_SHOWN))
