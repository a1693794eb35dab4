"""What commands share: tables on standard output; messages and progress on standard error."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len

from cmf.printable import printable, printable_line
from cmf.progress import Progress
from cmf.storage.spreadsheet import to_csv

if TYPE_CHECKING:
    import pandas as pd


class Format(StrEnum):
    table = "table"
    csv = "csv"


def say(message: str) -> None:
    print(printable_line(message), file=sys.stderr)


def emit(text: str) -> None:
    """Write to standard output. A file or a pipe gets the text as it is, and a terminal no control characters."""
    sys.stdout.write(printable(text) if sys.stdout.isatty() else text)


def _cell(value: Any, decimals: int) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float):
        return f"{value:.{decimals}f}"
    return printable_line(str(value))


def _cells(values: list[Any]) -> list[str]:
    """Return a column as texts. Its fractions all get the decimals that any of them needs, up to three."""
    fractions = (f"{value:.3f}".partition(".")[2] for value in values if isinstance(value, float))
    decimals = max((len(digits.rstrip("0")) for digits in fractions), default=0)
    return [_cell(value, decimals) for value in values]


def _print_folded(cells: dict[str, list[str]], numeric: set[str]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = Table(box=None, pad_edge=False, header_style="")
    for name in cells:
        shown.add_column(Text(name), justify="right" if name in numeric else "left", overflow="fold")
    for row in zip(*cells.values(), strict=True):
        shown.add_row(*map(Text, row))
    Console().print(shown)


def _aligned(cells: list[str], is_right: bool) -> list[str]:
    widths = list(map(cell_len, cells))
    widest = max(widths)
    gaps = [" " * (widest - width) for width in widths]
    return [gap + cell if is_right else cell + gap for cell, gap in zip(cells, gaps, strict=True)]


def print_columns(columns: dict[str, list[Any]]) -> None:
    """Print columns as a table. An empty one is left out, and one of numbers stands to the right.

    Only a table that is too wide for the terminal is laid out by rich, which takes longer than most answers do.
    """
    cells = {name: _cells(values) for name, values in columns.items()}
    cells = {printable_line(name): values for name, values in cells.items() if any(values) or not values}
    numeric = {printable_line(name) for name, values in columns.items() if {int, float} & set(map(type, values))}
    aligned = (_aligned([name, *values], name in numeric) for name, values in cells.items())
    lines = ["  ".join(row) for row in zip(*aligned, strict=True)]
    if lines and sys.stdout.isatty() and cell_len(lines[0]) > shutil.get_terminal_size().columns:
        _print_folded(cells, numeric)
    else:
        emit("".join(f"{line.rstrip()}\n" for line in lines))


def show(table: "pd.DataFrame", form: Format, columns: list[str] | None = None) -> None:
    """Print a table. CSV has every column, and a person sees only `columns`."""
    if form is Format.csv:
        emit(to_csv(table))
    else:
        print_columns(
            {name: table[name].astype(object).where(table[name].notna(), None).tolist() for name in columns or table}
        )


@contextmanager
def _bar(title: str) -> Iterator[Callable[[str, Progress], None]]:
    """Yield a function that shows a stage and its progress as a bar."""
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TaskProgressColumn()
    console = Console(stderr=True)
    bar = bars.Progress(*columns, bars.TimeRemainingColumn(), console=console, transient=True, redirect_stdout=False)
    line = bar.add_task(title, total=None)

    def show_stage(stage: str, progress: Progress) -> None:
        nonlocal line
        if stage != bar.tasks[0].description:
            bar.remove_task(line)
            line = bar.add_task(stage, total=progress.total)
        bar.update(line, completed=progress.done)

    with bar:
        yield show_stage


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """Yield a progress that shows on standard error: as a bar on a terminal, or else as a line for each stage."""
    told: set[str] = set()

    def on_change(progress: Progress) -> None:
        stage = printable_line(": ".join(filter(None, [progress.subject, progress.stage])))
        news = list(progress.notes)
        if show_stage:
            show_stage(stage, progress)
        else:
            news.append(stage)
        if progress.losses and not progress.subject:
            news.append(f"pass {len(progress.losses)}: loss {progress.losses[-1]:.6g}")
        for message in news:
            if message not in told:
                told.add(message)
                say(message)

    with _bar(title) if sys.stderr.isatty() else nullcontext() as show_stage:
        yield Progress(on_change)
