"""The commands that list jobs, and verify and remove what a workspace holds."""

from enum import StrEnum
from typing import Annotated

import pandas as pd
import typer

from cmf.cli.options import AsFormat
from cmf.cli.place import workspace
from cmf.cli.terminal import Format, say, show
from cmf.errors import CmfError
from cmf.printable import size
from cmf.workspace import upkeep
from cmf.workspace.jobs import listing

Deletable = StrEnum("Deletable", ["run", "corpus", "benchmark"])


def jobs(form: AsFormat = Format.table) -> None:
    """List recent imports, downloads, trainings and maps."""
    rows = [(job.title, job.status, job.state.stage, job.state.message) for job in listing(workspace())]
    show(pd.DataFrame(rows, columns=["job", "status", "stage", "message"]), form)


def check(
    name: Annotated[str | None, typer.Argument(help="By default, everything.")] = None, form: AsFormat = Format.table
) -> None:
    """Verify stored files against their checksums."""

    table = upkeep.check(workspace(), name)
    show(table, form)
    if len(damaged := table[table.status != "ok"]):
        raise CmfError(" ".join(damaged.note))


def delete(kind: Deletable, name: str, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False) -> None:
    """Delete a run, a corpus that no run needs, or a benchmark."""

    workspace().existing(kind, name)
    if not yes and not typer.confirm(f"Delete {kind} '{name}'?", err=True):
        raise CmfError("Nothing was deleted.")
    upkeep.delete(workspace(), kind, name)


def clean(downloads: Annotated[bool, typer.Option("--downloads", help="Downloaded files too.")] = False) -> None:
    """Remove cached matrices and checkpoints. Corpora, runs and benchmarks stay."""

    say(f"Freed {size(upkeep.clean(workspace(), downloads))}.")
