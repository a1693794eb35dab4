"""Commands that read finished runs."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cmf.cli.importing import Decimal, Encoding, Sheet, read_ratings
from cmf.cli.terminal import (
    AsFormat,
    Benchmarks,
    Columns,
    Count,
    Force,
    Format,
    emit,
    progress_bar,
    say,
    show,
    workspace,
)
from cmf.errors import CmfError

if TYPE_CHECKING:
    import pandas as pd

    from cmf.evaluation.benchmarks import Benchmark

app = typer.Typer()
_SCALED = "spearman × 100"
Distinct = Annotated[bool, typer.Option("--distinct", help="Leave out repeated pairs, and pairs of one entity.")]
ResultFormat = StrEnum("ResultFormat", ["table", "csv", "latex"])
AsResultFormat = Annotated[ResultFormat, typer.Option("--format", case_sensitive=False)]


def _benchmarks(
    names: list[str] | None, columns: str | None, defaults: int = 2, **layout: str | None
) -> list["Benchmark"]:
    from cmf.workspace import ratings

    return read_ratings(names or ratings.names(workspace())[:defaults], columns, **layout)


def show_results(table: "pd.DataFrame", form: ResultFormat, lead: list[str]) -> None:
    """Scores on ratings, or on held-out links."""
    from cmf.evaluation.latex import to_latex
    from cmf.evaluation.scores import setting_columns, times_100

    lead = [*lead, *setting_columns(table)]
    if form is ResultFormat.latex:
        emit(to_latex(table, lead))
    elif "mrr" in table:
        figures = ["mrr", "mrr_sd", "hits_at_10", "hits_at_10_sd", "held_out"]
        show(table, Format(form), [*lead, *figures, "seconds", "note"])
    else:
        figures = [_SCALED, "spearman_sd", "low", "high", "pairs", "total", "unanswered", "flagged"]
        columns = ["benchmark", *lead, *figures, "gap", "gap_low", "gap_high", "seconds", "note"]
        if form is ResultFormat.csv:
            show(table, Format.csv)
        else:
            show(times_100(table).rename(columns={"spearman": _SCALED}), Format.table, columns)
    if "mrr" not in table:
        _comment_on_ratings(table)


def _comment_on_ratings(table: "pd.DataFrame") -> None:
    reasons = table.note[table.spearman.isna() & table.run.notna()].unique()
    if table.spearman.isna().all():
        raise CmfError(" ".join(reasons) + " `cmf matches` shows how each term was looked up.")
    for reason in reasons:
        say(reason)
    if len(tuned := table.benchmark[table.tuned.eq(True)].unique()) and (table.model == "cmf").any():
        say(f"The defaults of cmf were tuned on {', '.join(tuned)}.")


@app.command()
def score(
    runs: list[str],
    benchmark: Benchmarks = None,
    columns: Columns = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    distinct: Distinct = False,
    form: AsResultFormat = ResultFormat.table,
) -> None:
    """Score runs on the same pairs; by default on wordsim353 and simlex999."""
    from cmf.evaluation import scores

    rated = _benchmarks(benchmark, columns, encoding=encoding, decimal=decimal, sheet=sheet)
    with progress_bar("Scoring") as progress:
        table = scores.score([workspace().run(name) for name in runs], rated, distinct, progress=progress)
    show_results(table, form, ["run", "model"])


@app.command()
def matches(
    run: str,
    benchmark: Benchmarks = None,
    columns: Columns = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    form: AsFormat = Format.table,
) -> None:
    """Show how each term of a benchmark was matched, and which pairs were dropped or flagged."""
    import pandas as pd

    from cmf.evaluation.matching import report

    rated = _benchmarks(benchmark, columns, encoding=encoding, decimal=decimal, sheet=sheet)
    show(pd.concat([report(workspace().run(run).corpus, one) for one in rated]), form)


@app.command()
def conflicts(
    run: str,
    benchmark: Benchmarks = None,
    columns: Columns = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    count: Count = 10,
    form: AsFormat = Format.table,
) -> None:
    """Table 3: where a run and people disagree most, in each direction; by default on wordsim353."""
    import pandas as pd

    from cmf.evaluation.conflicts import conflicts as find

    rated = _benchmarks(benchmark, columns, 1, encoding=encoding, decimal=decimal, sheet=sheet)
    table = pd.concat([find(workspace().run(run), one, count) for one in rated])
    show(table, form, ["benchmark", "direction", "term_1", "term_2", "model_rank", "human_rank"])


@app.command()
def export(
    run: str,
    file: Annotated[
        Path, typer.Argument(help=".txt or .bin (word2vec), .parquet, .csv, or .zip (Embedding Projector).")
    ],
    kind: Annotated[
        list[str] | None, typer.Option(help="entity (the default), category, word or all; repeatable.")
    ] = None,
    force: Force = False,
) -> None:
    """Write a run's vectors to a file."""
    from cmf.explore.export import save_vectors

    written = save_vectors(workspace().run(run), file, kind or ["entity"], force)
    say(f"Wrote {' and '.join(map(str, written))}.")
