"""Commands that ask a run about its entities."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cmf.cli.options import AsFormat, Count, Force, Shown, Where
from cmf.cli.running import workspace
from cmf.cli.terminal import Format, emit, progress_bar, say, show
from cmf.errors import CmfError
from cmf.maps.regions import regions as regions_of
from cmf.query import reasons
from cmf.query.bulk import all_neighbors, csv_pieces, write_tables
from cmf.query.filters import Wanted
from cmf.query.names import names_of
from cmf.query.neighbors import COLUMNS
from cmf.query.neighbors import neighbors as find
from cmf.query.resolving import locate
from cmf.query.text import search as text_search
from cmf.run.stored import StoredRun
from cmf.storage.outputs import outputs

if TYPE_CHECKING:
    from collections.abc import Iterable

    import pandas as pd


KINDS = "entity, category, word, or a further relation's name"
By = Annotated[list[str] | None, typer.Option(help="FIELD or FIELD=W: related in that respect; repeatable.")]
Output = Annotated[Path | None, typer.Option(help="Write to this .csv or .parquet file.")]


def _with_ids(table: "pd.DataFrame", columns: list[str]) -> list[str]:
    """A person sees ids only where they are not the names."""
    return [column for column in columns if column != "id" or (table.id != table.name).any()]


def _say_what_was_meant(run: StoredRun, names: list[str], kind: str | None) -> None:

    for name in names:
        hit = locate(run, name, kind)
        if hit.kind != "entity" and kind is None and not names_of(run).split_kind(name)[0]:
            say(f"'{name}' is taken as the {hit.kind} '{hit.name}', not as an entity.")
        elif hit.kind == "entity" and not run.corpus.lookup.match(name):
            say(f"'{name}' is taken as '{hit.name}'.")
        elif hit.kind == "entity" and (others := run.corpus.lookup.senses(name)[1:]):
            listed = "; ".join(run.corpus.names[other] for other in others)
            say(f"'{name}' is taken as its most prominent sense, '{hit.name}'. Its others: {listed}.")


def _write(tables: "Iterable[pd.DataFrame]", output: Path | None, force: bool) -> None:

    if output is None:
        for piece in csv_pieces(tables):
            emit(piece)
        return
    with outputs(force) as files:
        rows = write_tables(tables, files.open(output), output.suffix.lower())
    say(f"Wrote {rows:,} rows to {output}.")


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
            _write(all_neighbors(source, wanted, query_kind, progress), output, force)
        return
    table = find(source, names, wanted, query_kind)
    _say_what_was_meant(source, names, query_kind)
    if output:
        _write([table], output, force)
    else:
        show(
            table,
            form,
            _with_ids(table, ["query", "rank", "name", "id", "kind", "score", *table.columns.drop(COLUMNS)]),
        )


def search(
    run: str,
    text: list[str],
    count: Count = 10,
    where: Where = None,
    shown: Shown = None,
    form: AsFormat = Format.table,
) -> None:
    """The entities that fit some free text."""
    source = workspace().run(run)
    table = text_search.search(source, " ".join(text), count, where or (), shown or ())
    if note := text_search.caveat(source):
        say(note)
    for what, words in table.attrs.items():
        if words:
            say(f"Words {what}: {', '.join(words)}")
    show(table, form, _with_ids(table, ["rank", "name", "id", "score", *table.columns[6:]]))


def relate(run: str, first: str, second: str, by: By = None, form: AsFormat = Format.table) -> None:
    """One pair's score, and why: the share that each relation, link, label and word has in it."""
    source = workspace().run(run)
    table = reasons.table_for_names(source, first, second, by or ())
    _say_what_was_meant(source, [first, second], "entity")
    if form is Format.table:
        is_share = ~table.what.isin(["score", "percentile", "link path"])
        table["value"] = table.value.map("{:.3g}".format).mask(is_share, table.value.map("{:.1%}".format))
    show(table, form)


def regions(run: str, form: AsFormat = Format.table) -> None:
    """Every entity's region and district. Without --format csv, how many entities each has."""
    table = regions_of(workspace().run(run))
    if form is Format.table:
        table = table[table.region != ""].groupby(["region", "district"]).size().reset_index(name="entities")
    show(table, form)
