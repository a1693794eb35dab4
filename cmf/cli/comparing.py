"""The command behind Table 1."""

from typing import Annotated, Any

import typer

from cmf.cli.options import Benchmarks, Columns, Decimal, Encoding, Sheet, Threads
from cmf.cli.ratings import read_ratings
from cmf.cli.results import AsResultFormat, Distinct, ResultFormat, show_results
from cmf.cli.running import run_job, workspace
from cmf.cli.settings import with_settings
from cmf.cli.terminal import progress_bar, say
from cmf.errors import CmfError
from cmf.evaluation.benchmarks import BUILT_IN
from cmf.workspace.comparison import Comparison
from cmf.workspace.tasks import Compare


def compare(
    corpus: str = "wordnet",
    benchmark: Benchmarks = None,
    model: Annotated[list[str] | None, typer.Option(help="Only these models; repeat it for more.")] = None,
    link_prediction: Annotated[bool, typer.Option("--link-prediction", help="Score held-out links instead.")] = False,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Fit each model with this many seeds.")] = 1,
    full: Annotated[bool, typer.Option("--full", help="Give the slow models their full settings.")] = False,
    columns: Columns = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    distinct: Distinct = False,
    threads: Threads = None,
    form: AsResultFormat = ResultFormat.table,
    **settings: Any,
) -> None:
    """Fit what is missing, and print Table 1. A list, such as --dimensions 50,100,200, sweeps a setting."""

    task = Compare(
        corpus=corpus,
        models=model or [],
        link_prediction=link_prediction,
        settings=settings,
        seeds=seeds,
        full=full,
        threads=threads,
    )
    comparison = Comparison(workspace(), task)
    wanted = [] if link_prediction else benchmark or list(BUILT_IN)
    rated = read_ratings(wanted, columns, encoding=encoding, decimal=decimal, sheet=sheet)
    if not benchmark:
        comparison = comparison.by_default(rated, say)
    if not comparison.task.link_prediction and (obstacles := comparison.obstacles(rated)):
        raise CmfError(f"{obstacles} Give other ratings, or pass --link-prediction.")
    run_job(comparison.task)
    with progress_bar("Scoring") as progress:
        table = comparison.table(rated, distinct, progress=progress)
    show_results(table, form, ["model", "relations"])
    if comparison.is_shortened:
        say("The slow models had a short budget. --full gives them the paper's settings.")


with_settings(compare, as_lists=True)
