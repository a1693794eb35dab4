"""Commands that read finished runs."""

from dataclasses import replace
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from cmf.cli.options import AsFormat, Benchmarks, Columns, Count, Decimal, Encoding, Sheet
from cmf.cli.place import workspace
from cmf.cli.ratings import read_ratings
from cmf.cli.terminal import Format, emit, progress_bar, say, show
from cmf.errors import CmfError
from cmf.evaluation import scores
from cmf.evaluation.benchmarks import Benchmark
from cmf.evaluation.conflicts import OTHER_SENSES, senses_in_words
from cmf.evaluation.conflicts import conflicts as find
from cmf.evaluation.latex import to_latex
from cmf.evaluation.matching import report
from cmf.evaluation.scores import setting_columns, times_100
from cmf.workspace import ratings

if TYPE_CHECKING:
    import pandas as pd


_SCALED = "spearman × 100"
Distinct = Annotated[bool, typer.Option("--distinct", help="Leave out repeated pairs, and pairs of one entity.")]
ResultFormat = StrEnum("ResultFormat", ["table", "csv", "latex"])
AsResultFormat = Annotated[ResultFormat, typer.Option("--format", case_sensitive=False)]


def _benchmarks(
    names: list[str] | None, columns: str | None, defaults: int = 2, **layout: str | None
) -> list["Benchmark"]:

    return read_ratings(names or ratings.names(workspace())[:defaults], columns, **layout)


def show_results(table: "pd.DataFrame", form: ResultFormat, lead: list[str]) -> None:
    """Print scores on ratings, or on held-out links."""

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


def score(
    runs: list[str],
    benchmark: Benchmarks = None,
    columns: Columns = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    distinct: Distinct = False,
    kind: Annotated[str, typer.Option(help="What the terms are matched to: entity, word or category.")] = "entity",
    form: AsResultFormat = ResultFormat.table,
) -> None:
    """Score runs on the same pairs; by default on wordsim353 and simlex999."""

    rated = _benchmarks(benchmark, columns, encoding=encoding, decimal=decimal, sheet=sheet)
    rated = [replace(benchmark, kind=kind) for benchmark in rated]
    with progress_bar("Scoring") as progress:
        table = scores.score([workspace().run(name) for name in runs], rated, distinct, progress=progress)
    show_results(table, form, ["run", "model"])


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

    rated = _benchmarks(benchmark, columns, encoding=encoding, decimal=decimal, sheet=sheet)
    show(pd.concat([report(workspace().run(run).corpus, one) for one in rated]), form)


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
    """Print Table 3: where a run and people disagree most, in each direction; by default on wordsim353."""
    import pandas as pd

    rated = _benchmarks(benchmark, columns, 1, encoding=encoding, decimal=decimal, sheet=sheet)
    table = pd.concat([find(workspace().run(run), one, count) for one in rated])
    if form is Format.table:
        table = pd.concat([table, senses_in_words(table)], axis=1)
        say(OTHER_SENSES)
    senses = ["matched to", "closer senses"]
    show(table, form, ["benchmark", "direction", "term_1", "term_2", *senses, "model_rank", "human_rank"])
