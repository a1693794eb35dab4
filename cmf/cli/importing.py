"""The commands that read users' own files, and show how they were read."""

from pathlib import Path
from typing import Annotated

import typer

from cmf.cli.options import (
    AsFormat,
    Decimal,
    Encoding,
    Header,
    MaxEntities,
    Scheduler,
    Separator,
    Sheet,
    Shown,
    Threads,
    Undirected,
    Where,
)
from cmf.cli.running import run_job, workspace
from cmf.cli.terminal import Format, emit, say, show
from cmf.corpus.listing import cells_of, reading_table
from cmf.corpus.omissions import left_out_lines
from cmf.corpus.rows import rows as rows_of
from cmf.errors import CmfError
from cmf.sources.options import ImportOptions, roles_from_flags
from cmf.sources.tables.display import as_text, short
from cmf.sources.tables.schema import read_schema, schema_of
from cmf.storage.spreadsheet import to_csv
from cmf.workspace.importing import account_of, preview
from cmf.workspace.tasks import Import, Refresh

_ROLE_HELP = (
    "[FILE:]COLUMN=ROLE; repeat it for more. COLUMN is a heading, a position from 1, or * for the rest. ROLE is "
    "entity, link, type, weight, name, alias, text, summary, category, parent, feature, vector, attribute or ignore."
)
_MOST_ROWS_SHOWN = 50
_MOST_SHOWN = 1000  # rows of a table for the eye


def report(name: str) -> None:

    for line in account_of(workspace().corpus(name)):
        say(line)


def _dry_run(paths: list[str], options: "ImportOptions") -> None:

    seen = preview(workspace(), paths, options)
    left_out = left_out_lines(seen.left_out)
    emit("\n".join(filter(None, [seen.source, as_text(seen.records), *left_out])) + "\n")
    if seen.problem:
        raise seen.problem


def import_corpus(
    sources: Annotated[list[Path], typer.Argument(help="Tables, graphs, RDF, notes, dumps, or folders of them.")],
    name: Annotated[str | None, typer.Option(help="Of the new corpus.")] = None,
    role: Annotated[list[str] | None, typer.Option(help=_ROLE_HELP)] = None,
    schema: Annotated[Path | None, typer.Option(help="Read the files by this, from `cmf table --schema`.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show how the files would be read, and stop.")] = False,
    header: Header = None,
    encoding: Encoding = None,
    separator: Separator = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    undirected: Undirected = False,
    max_entities: MaxEntities = None,
    allow_partial: Annotated[bool, typer.Option("--allow-partial", help="Take a dump that ends early.")] = False,
    keep_disambiguation: Annotated[bool, typer.Option("--keep-disambiguation", help="Keep such pages.")] = False,
    keep_maintenance: Annotated[bool, typer.Option("--keep-maintenance", help="Keep such categories.")] = False,
    threads: Threads = None,
    scheduler: Scheduler = "",
) -> None:
    """Make a corpus from files."""

    options = ImportOptions(
        roles=roles_from_flags(role or []),
        schema=read_schema(schema) if schema else None,
        header=header,
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        sheet=sheet,
        undirected=undirected,
        max_entities=max_entities,
        allow_partial=allow_partial,
        keep_disambiguation=keep_disambiguation,
        keep_maintenance=keep_maintenance,
    )
    paths = [str(path.expanduser().absolute()) for path in sources]
    if dry_run:
        _dry_run(paths, options)
    elif name is None:
        raise CmfError("Give the corpus a name with --name, or pass --dry-run.")
    else:
        report(run_job(Import(name=name, sources=paths, options=options, threads=threads, scheduler=scheduler)))


def table(
    corpus: str,
    relation: Annotated[str | None, typer.Argument(help="Without it: how each column of the files was read.")] = None,
    schema: Annotated[bool, typer.Option("--schema", help="Print how its files are read, as JSON.")] = False,
    form: AsFormat = Format.table,
) -> None:
    """Print what a corpus stores in one relation."""
    import pandas as pd

    stored = workspace().corpus(corpus)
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
    import pandas as pd

    blocks = rows_of(workspace().corpus(corpus), where or (), shown or (), as_text=True)
    if form is Format.csv:
        for index, block in enumerate(blocks):
            emit(to_csv(block, header=index == 0, digits=15))
        return
    found = pd.concat(blocks)
    show(found.head(_MOST_ROWS_SHOWN).map(lambda cell: short(cell) if isinstance(cell, str) else cell), form)
    say(f"{len(found):,} rows." + " --format csv prints them all, whole." * (len(found) > _MOST_ROWS_SHOWN))


def refresh(
    run: str, sources: Annotated[list[Path] | None, typer.Argument(help="The files, if they have moved.")] = None
) -> None:
    """Read a run's files again by their schema, retrain it and align it. It keeps its name."""
    run_job(Refresh(of_run=run, sources=[str(path.expanduser().absolute()) for path in sources or ()]))
