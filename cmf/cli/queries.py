"""The command that finds neighbours, and what it shares with others that take names."""

from typing import Annotated

import typer

from cmf.cli.options import AsFormat, Count, Force, Output, Shown, Where
from cmf.cli.running import workspace
from cmf.cli.tables import with_ids, write
from cmf.cli.terminal import Format, progress_bar, say, show
from cmf.errors import CmfError
from cmf.query.bulk import all_neighbors
from cmf.query.filters import Wanted
from cmf.query.names import names_of
from cmf.query.neighbors import COLUMNS
from cmf.query.neighbors import neighbors as find
from cmf.query.resolving import locate
from cmf.run.stored import StoredRun

KINDS = "entity, category, word, or a further relation's name"
By = Annotated[list[str] | None, typer.Option(help="FIELD or FIELD=W: related in that respect; repeatable.")]


def say_what_was_meant(run: StoredRun, names: list[str], kind: str | None) -> None:

    for name in names:
        hit = locate(run, name, kind)
        if hit.kind != "entity" and kind is None and not names_of(run).split_kind(name)[0]:
            say(f"'{name}' is taken as the {hit.kind} '{hit.name}', not as an entity.")
        elif hit.kind == "entity" and not run.corpus.lookup.match(name):
            say(f"'{name}' is taken as '{hit.name}'.")
        elif hit.kind == "entity" and (others := run.corpus.lookup.senses(name)[1:]):
            listed = "; ".join(run.corpus.names[other] for other in others)
            say(f"'{name}' is taken as its most prominent sense, '{hit.name}'. Its others: {listed}.")


def neighbors(
    run: str,
    names: Annotated[list[str] | None, typer.Argument(help="Names or ids; word:bank is the word.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Of every entity, or everything of --query-kind.")] = False,
    kind: Annotated[str, typer.Option(help=f"Of the neighbours: {KINDS}.")] = "entity",
    query_kind: Annotated[str | None, typer.Option(help=f"Of the queries: {KINDS}.")] = None,
    count: Count = 10,
    category: Annotated[
        list[str] | None, typer.Option(help="Only entities at or under this label; repeatable.")
    ] = None,
    min_score: Annotated[float | None, typer.Option(help="Only neighbours that score at least this.")] = None,
    exclude_linked: Annotated[bool, typer.Option("--exclude-linked", help="Only what the query lacks.")] = False,
    by: By = None,
    where: Where = None,
    shown: Shown = None,
    output: Output = None,
    force: Force = False,
    form: AsFormat = Format.table,
) -> None:
    """Table 2: what lies nearest to each name. With --all it streams CSV, or writes to --output."""

    if bool(names) == every:
        raise CmfError("Give one or more names, or else --all.")
    source = workspace().run(run)
    wanted = Wanted(kind, count, category or (), min_score, exclude_linked, by or (), where or (), shown or ())
    if not names:
        with progress_bar("Neighbours") as progress:
            write(all_neighbors(source, wanted, query_kind, progress), output, force)
        return
    table = find(source, names, wanted, query_kind)
    say_what_was_meant(source, names, query_kind)
    if output:
        write([table], output, force)
    else:
        show(
            table,
            form,
            with_ids(table, ["query", "rank", "name", "id", "kind", "score", *table.columns.drop(COLUMNS)]),
        )
