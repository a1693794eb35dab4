"""The command behind Table 1."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cmf.cli.options import Benchmarks, Columns, Decimal, Encoding, Sheet, Threads
from cmf.cli.place import workspace
from cmf.cli.ratings import read_ratings
from cmf.cli.results import AsResultFormat, Distinct, ResultFormat, show_results
from cmf.cli.running import run_job
from cmf.cli.settings import with_settings
from cmf.cli.terminal import Format, emit, progress_bar, say, show
from cmf.errors import CmfError
from cmf.evaluation.benchmarks import BUILT_IN
from cmf.evaluation.latex import to_latex
from cmf.evaluation.measures import MEASURES
from cmf.workspace.comparison import Comparison, holding_out
from cmf.workspace.suggesting import held_out_table
from cmf.workspace.tasks import Compare, HoldOut


def _score_suggestions(task: HoldOut, form: ResultFormat) -> None:
    run_job(task)
    table = held_out_table(workspace(), task)
    assert table is not None
    if form is ResultFormat.latex:
        emit(to_latex(table, ["model", "relation"]))
    else:
        show(
            table, Format(form.value), ["model", "relation", *MEASURES, "ndcg_at_20_low", "ndcg_at_20_high", "held_out"]
        )


def compare(
    corpus: str = "wordnet",
    benchmark: Benchmarks = None,
    model: Annotated[list[str] | None, typer.Option(help="Only these models; repeat it for more.")] = None,
    link_prediction: Annotated[bool, typer.Option("--link-prediction", help="Score held-out links instead.")] = False,
    hold_out: Annotated[str | None, typer.Option(help="Score suggestions on held-out cells of this relation.")] = None,
    test: Annotated[Path | None, typer.Option(help="With --hold-out: your own file of held-out cells.")] = None,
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
    if hold_out:
        _score_suggestions(holding_out(task, hold_out, str(test.expanduser().absolute()) if test else ""), form)
        return
    if test:
        raise CmfError("--test goes with --hold-out RELATION.")
    comparison = Comparison(workspace(), task)
    wanted = [] if link_prediction else benchmark or list(BUILT_IN)
    rated = read_ratings(wanted, columns, encoding=encoding, decimal=decimal, sheet=sheet)
    if not benchmark:
        usual = comparison.without_ratings(rated, say)
        if isinstance(usual, HoldOut):
            _score_suggestions(usual, form)
            return
        comparison = usual
    if not comparison.task.link_prediction and (obstacles := comparison.obstacles(rated)):
        raise CmfError(f"{obstacles} Give other ratings, or pass --link-prediction.")
    run_job(comparison.task)
    with progress_bar("Scoring") as progress:
        table = comparison.table(rated, distinct, progress=progress)
    show_results(table, form, ["model", "relations"])
    if comparison.is_shortened:
        say("The slow models had a short budget. --full gives them the paper's settings.")


with_settings(compare, as_lists=True)
