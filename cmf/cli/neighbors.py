"""The command that finds neighbours."""

from typing import Annotated

import typer

from cmf.cli.naming import say_what_was_meant
from cmf.cli.options import AsFormat, By, Count, Force, Output, Shown, Where
from cmf.cli.place import workspace
from cmf.cli.tables import say_if_none_fits, write, write_or_show
from cmf.cli.terminal import Format, progress_bar, say
from cmf.corpus.kinds import ENTITY
from cmf.errors import CmfError
from cmf.query.bulk import all_neighbors
from cmf.query.filters import Wanted
from cmf.query.neighbors import COLUMNS
from cmf.query.neighbors import neighbors as find

KINDS = "entity, category, word, or a further relation's name"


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
    """Print what lies nearest to each name (Table 2). With --all it streams CSV, or writes to --output."""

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
    if table.empty and not say_if_none_fits(source.corpus, where):
        say(f"It shares no {' or '.join(by)} with any entity that is asked for." if by else "Nothing was found.")
    columns = ["query", "rank", "name", "id", "kind", "score", *table.columns.drop(COLUMNS)]
    write_or_show(source.corpus, table, columns, "id" if kind == ENTITY else "", output, force, form)
