"""The commands that list corpora and runs."""

from pathlib import Path
from typing import Annotated

import typer

from cmf import deferred
from cmf.cli.options import AsFormat
from cmf.cli.place import workspace
from cmf.cli.terminal import Format, print_columns, say, show
from cmf.errors import CmfError
from cmf.workspace.inventory import Columns, as_frame, of_corpora, of_runs, offers


def _show(columns: Columns, form: Format) -> None:
    if form is Format.table:
        print_columns(columns)
    else:
        show(as_frame(columns), form)


def corpora(form: AsFormat = Format.table) -> None:
    """List the corpora."""

    _show(of_corpora(workspace()), form)
    for name, about in offers(workspace()).items():
        say(f"Also built in: --corpus {name}. {about}.")


def runs(
    add: Annotated[Path | None, typer.Option(help="Make a run of this file of vectors, from any tool.")] = None,
    corpus: Annotated[str | None, typer.Option(help="Whose entities the vectors are of.")] = None,
    name: Annotated[str | None, typer.Option(help="Of the new run; by default, the file's.")] = None,
    form: AsFormat = Format.table,
) -> None:
    """List the runs, or add one."""

    if add and corpus:
        deferred.load("cmf.cli.adding:add_run")(add, corpus, name)  # To list is quicker without the jobs.
    elif add or corpus or name:
        raise CmfError("To add a run, give both --add FILE and --corpus CORPUS.")
    _show(of_runs(workspace()), form)
