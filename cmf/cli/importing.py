"""The commands that read users' own files."""

from pathlib import Path
from typing import Annotated

import typer

from cmf.cli.options import (
    Decimal,
    Encoding,
    Header,
    MaxEntities,
    Scheduler,
    Separator,
    Sheet,
    Threads,
    Undirected,
)
from cmf.cli.place import workspace
from cmf.cli.running import run_job
from cmf.cli.terminal import emit, say
from cmf.corpus.omissions import left_out_lines
from cmf.errors import CmfError
from cmf.sources.options import ImportOptions, roles_from_flags
from cmf.sources.tables.display import as_text
from cmf.sources.tables.schema import read_schema
from cmf.workspace.importing import account_of, preview
from cmf.workspace.tasks import Import, Refresh

_ROLE_HELP = (
    "[FILE:]COLUMN=ROLE; repeat it for more. COLUMN is a heading, a position from 1, or * for the rest. ROLE is "
    "entity, link, type, weight, name, alias, text, summary, category, parent, feature, vector, attribute or ignore."
)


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
    allow_partial: Annotated[
        bool,
        typer.Option("--allow-partial", help="Take a dump that ends early, and leave out rows with too many cells."),
    ] = False,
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


def refresh(
    run: str, sources: Annotated[list[Path] | None, typer.Argument(help="The files, if they have moved.")] = None
) -> None:
    """Read a run's files again by their schema, retrain it and align it. It keeps its name."""
    run_job(Refresh(of_run=run, sources=[str(path.expanduser().absolute()) for path in sources or ()]))
