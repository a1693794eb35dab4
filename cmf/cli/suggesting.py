"""The command that completes a relation."""

from typing import Annotated

import typer

from cmf.cli.options import AsFormat, Count, Force, Output, Shown, Where
from cmf.cli.place import workspace
from cmf.cli.running import run_job
from cmf.cli.tables import write, write_or_show
from cmf.cli.terminal import Format, progress_bar
from cmf.errors import CmfError
from cmf.suggesting.answers import Answers
from cmf.suggesting.cells import asked_of
from cmf.workspace import suggesting
from cmf.workspace.tasks import FitSuggestions

_REVERSE = "Suggest entities to a user, a basket or a link's target."


def suggest(
    run: str,
    relation: Annotated[str, typer.Argument(help="A relation of labels or links, or a type of link.")],
    names: Annotated[list[str] | None, typer.Argument(help="Entities or, with --reverse, users.")] = None,
    every: Annotated[bool, typer.Option("--all", help="For every one of them.")] = False,
    reverse: Annotated[bool, typer.Option("--reverse", help=_REVERSE)] = False,
    having: Annotated[list[str] | None, typer.Option(help="For a new one that has these names.")] = None,
    doubt: Annotated[bool, typer.Option("--doubt", help="List the cells that the rest least supports.")] = False,
    count: Count = 10,
    where: Where = None,
    shown: Shown = None,
    output: Output = None,
    force: Force = False,
    form: AsFormat = Format.table,
) -> None:
    """Suggest what is missing: recommendations, links or labels. The first question fits the blend."""
    basket, names = ([*having, *(names or ())], None) if having else ([], names)
    if sum(map(bool, (names, every, basket, doubt))) != 1:
        raise CmfError("Give one of these: some names, --all, --having or --doubt.")
    if doubt and (where or shown):
        raise CmfError("--where and --show do not go with --doubt.")
    source = workspace().run(run)
    asked = asked_of(source.corpus, relation, reverse)
    if not suggesting.is_fitted(source, asked, doubt):
        run_job(FitSuggestions(of_run=run, relation=relation, reverse=reverse, doubt=doubt))
    answers = Answers(suggesting.suggester_of(source, asked), count, where or (), shown or ())
    if every:
        with progress_bar("Suggestions") as progress:
            write(answers.of_all(progress), output, force)
        return
    if doubt:
        table = suggesting.doubts_of(source, asked, count)
    else:
        table = answers.of_names(names) if names else answers.of_basket(basket)
    about = "id" if asked.answers_are_entities else "query_id"
    write_or_show(source.corpus, table, list(table.columns.drop("query_id")), about, output, force, form)
