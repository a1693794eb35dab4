"""Files of ratings, and the command that lists and saves them."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cmf.cli.options import AsFormat, Columns, Decimal, Encoding, Header, Separator, Sheet
from cmf.cli.place import workspace
from cmf.cli.terminal import Format, say, show
from cmf.evaluation.benchmarks import Benchmark
from cmf.sources.options import Layout
from cmf.workspace import ratings
from cmf.workspace.shelves import survey


def read_ratings(names: list[Any], columns: str | None, **layout: Any) -> list[Benchmark]:
    """Read the ratings of some names, and say how each file was read."""

    benchmarks = [ratings.find(workspace(), name, columns, Layout(**layout)) for name in names]
    for benchmark in benchmarks:
        for line in benchmark.reading:
            say(line)
    return benchmarks


def benchmarks(
    add: Annotated[Path | None, typer.Option(help="Save this file of ratings in the workspace.")] = None,
    name: Annotated[str | None, typer.Option(help="By default, the file's.")] = None,
    columns: Columns = None,
    header: Header = None,
    encoding: Encoding = None,
    separator: Separator = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    form: AsFormat = Format.table,
) -> None:
    """List the benchmarks, or save one."""
    import pandas as pd

    if add:
        layout = {"header": header, "encoding": encoding, "separator": separator, "decimal": decimal, "sheet": sheet}
        [benchmark] = read_ratings([add], columns, **layout)
        say(f"Saved benchmark '{ratings.save(workspace(), benchmark, name or benchmark.name)}'.")
    found, problems = survey(ratings.names(workspace()), lambda name: ratings.named(workspace(), name))
    show(pd.DataFrame([(b.name, len(b.pairs), b.tuned) for b in found], columns=["name", "pairs", "tuned"]), form)
    for problem in problems.values():
        say(problem)
