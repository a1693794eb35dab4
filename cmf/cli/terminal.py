"""What commands share: tables on standard output; messages and progress on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from cmf.errors import CmfError
from cmf.printable import printable, printable_line
from cmf.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

    from cmf.workspace.store import Workspace
    from cmf.workspace.tasks import Task


class Format(StrEnum):
    table = "table"
    csv = "csv"


AsFormat = Annotated[Format, typer.Option("--format", case_sensitive=False)]
Threads = Annotated[int | None, typer.Option(min=1, max=1024, help="By default, every core.")]
Scheduler = Annotated[str, typer.Option(help="The address of a Dask scheduler to do the work on.")]
Benchmarks = Annotated[list[str] | None, typer.Option("--benchmark", help="A name or a file; repeat it for more.")]
Columns = Annotated[str | None, typer.Option(help="TERM,TERM,RATING by heading or number, if a file leaves doubt.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]
Count = Annotated[int, typer.Option(min=1)]


class Command(TyperCommand):
    """Refuses an option that takes one value and is given twice. Typer would silently keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            if given.count(option) > 1 and not option.multiple:
                raise CmfError(f"{option.opts[0]} is given more than once, and takes one value.")
        return super().parse_args(ctx, args)


def workspace() -> "Workspace":
    from cmf.workspace.store import Workspace

    return Workspace.default()


def say(message: str) -> None:
    print(printable_line(message), file=sys.stderr)


def emit(text: str) -> None:
    """Write to standard output. A file or a pipe gets the text as it is, and a terminal no control characters."""
    sys.stdout.write(printable(text) if sys.stdout.isatty() else text)


def _cell(value: Any) -> str:
    import pandas as pd

    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.3f}".rstrip("0").rstrip(".")
    return printable_line(str(value))


def show(table: "pd.DataFrame", form: Format, columns: list[str] | None = None) -> None:
    """CSV has every column. A person sees `columns`, less those that are empty."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    if form is Format.csv:
        from cmf.explore.spreadsheet import to_csv

        emit(to_csv(table))
        return

    cells = {name: list(map(_cell, table[name].tolist())) for name in columns or table}
    cells = {name: values for name, values in cells.items() if any(values) or table.empty}
    shown = Table(box=None, pad_edge=False, header_style="bold")
    for name in cells:
        shown.add_column(Text(name), justify="right" if table[name].dtype.kind in "iuf" else "left", overflow="fold")
    for row in zip(*cells.values(), strict=True):
        shown.add_row(*map(Text, row))
    Console(width=None if sys.stdout.isatty() else 1000).print(shown)


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """On standard error: a bar on a terminal, else a line for each stage."""
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TaskProgressColumn()
    bar = bars.Progress(
        *columns,
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )
    line = bar.add_task(title, total=None)
    told: set[str] = set()

    def on_change(progress: Progress) -> None:
        nonlocal line
        stage = printable_line(": ".join(filter(None, [progress.subject, progress.stage])))
        if stage != bar.tasks[0].description:
            bar.remove_task(line)
            line = bar.add_task(stage, total=progress.total)
        bar.update(line, completed=progress.done)
        news = list(progress.notes)
        if bar.disable:
            news.append(stage)
        if progress.losses and not progress.subject:
            news.append(f"pass {len(progress.losses)}: loss {progress.losses[-1]:.6g}")
        for message in news:
            if message not in told:
                told.add(message)
                say(message)

    with bar:
        yield Progress(on_change)


def run_job(task: "Task") -> str:
    """Do a task here, with a progress bar. It is a job like any other, so the app shows it too."""
    from cmf.workspace import jobs, worker

    with progress_bar(task.title) as shown:
        return worker.carry_out(workspace(), jobs.create(workspace(), task), shown.on_change)
