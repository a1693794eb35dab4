"""The commands that list, verify and remove what a workspace holds."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cmf.cli.options import AsFormat
from cmf.cli.running import run_job, workspace
from cmf.cli.terminal import Format, say, show
from cmf.errors import CmfError
from cmf.models.estimate import size
from cmf.workspace import upkeep
from cmf.workspace.jobs import listing
from cmf.workspace.tasks import AddVectors
from cmf.workspace.upkeep import corpora_table, offers, runs_table

Deletable = StrEnum("Deletable", ["run", "corpus", "benchmark"])


def corpora(form: AsFormat = Format.table) -> None:
    """List the corpora."""

    show(corpora_table(workspace()), form)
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
        task = AddVectors(
            corpus=corpus, name=name or add.name.partition(".")[0], sources=[str(add.expanduser().absolute())]
        )
        say(f"Stored run '{run_job(task)}'.")
    elif add or corpus or name:
        raise CmfError("To add a run, give both --add FILE and --corpus CORPUS.")
    show(runs_table(workspace()), form)


def jobs(form: AsFormat = Format.table) -> None:
    """List recent imports, downloads, trainings and maps."""
    import pandas as pd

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
