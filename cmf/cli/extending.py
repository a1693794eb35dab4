"""The command that adds entities to a run."""

from pathlib import Path
from typing import Annotated

import typer

from cmf.cli.options import Decimal, Encoding, Header, Separator, Sheet, Undirected
from cmf.cli.running import run_job
from cmf.cli.terminal import say
from cmf.sources.options import ImportOptions, roles_from_flags
from cmf.workspace.tasks import Extend


def extend(
    run: str,
    sources: Annotated[list[Path], typer.Argument(help="The new entities' text, links or labels, as for import.")],
    name: Annotated[str, typer.Option(help="Of the new run, and of its corpus.")],
    role: Annotated[list[str] | None, typer.Option(help="[FILE:]COLUMN=ROLE, as for import.")] = None,
    header: Header = None,
    encoding: Encoding = None,
    separator: Separator = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    undirected: Undirected = False,
) -> None:
    """Make a run with further entities, placed without retraining. The old vectors stay as they are."""

    roles = roles_from_flags(role or [])
    options = ImportOptions(
        roles=roles,
        header=header,
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        sheet=sheet,
        undirected=undirected,
    )
    paths = [str(path.expanduser().absolute()) for path in sources]
    say(f"Stored run '{run_job(Extend(of_run=run, name=name, sources=paths, options=options))}'.")
