"""The functions that score runs on ratings, labels and held-out links."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from cmf.api.corpus import Corpus
from cmf.api.notes import aloud, say
from cmf.api.run import Run
from cmf.api.workspace import Workspace, as_run, as_runs, kept
from cmf.corpus.kinds import ENTITY
from cmf.errors import CmfError
from cmf.evaluation import classification, latex, scores
from cmf.evaluation import conflicts as table_three
from cmf.evaluation import labels as label_files
from cmf.evaluation.benchmarks import BUILT_IN, Benchmark, from_frame
from cmf.sources.files import File
from cmf.sources.options import Layout
from cmf.workspace import ratings, suggesting
from cmf.workspace.comparison import Comparison, holding_out
from cmf.workspace.tasks import Compare, HoldOut

Ratings: TypeAlias = str | Path | pd.DataFrame


def _benchmarks(
    given: Sequence[Ratings | Sequence[Ratings]], columns: str | None, layout: Layout | None = None
) -> list[Benchmark]:
    def load(one: Any) -> Benchmark:
        if isinstance(one, pd.DataFrame):
            return from_frame(one, "frame", columns)
        return ratings.find(Workspace.default(), one, columns, layout)

    return [load(one) for group in given or BUILT_IN for one in (group if isinstance(group, list | tuple) else [group])]


def to_latex(table: pd.DataFrame) -> str:
    """Set a table from `compare` or `score` for the booktabs package."""
    return latex.to_latex(table, ["model", "relations", *scores.setting_columns(table)])


def score(
    runs: Run | str | Sequence[Run | str],
    *benchmarks: Ratings,
    columns: str | None = None,
    distinct: bool = False,
    kind: str = ENTITY,
    **layout: Any,
) -> pd.DataFrame:
    """Return Spearman's correlation, from -1 to 1, of each run on the pairs that all of them cover."""
    rated = [replace(benchmark, kind=kind) for benchmark in _benchmarks(benchmarks, columns, Layout(**layout))]
    return scores.score(as_runs(runs), rated, distinct)


def classify(
    runs: Run | str | Sequence[Run | str],
    labels: str | Path | pd.DataFrame | pd.Series,
    share: float = 0.1,
    columns: str | None = None,
    **layout: Any,
) -> pd.DataFrame:
    """Return micro and macro F1, from 0 to 1, of labels predicted from a `share` of them. `attrs` has `notes`."""
    chosen = as_runs(runs)
    if isinstance(labels, pd.DataFrame | pd.Series):
        given = label_files.from_frame(labels, columns)
    else:
        given = label_files.read_labels(File.at(labels), chosen[0].corpus, columns, Layout(**layout))
    table = classification.classify(chosen, given, share)
    say(table.attrs["notes"])
    return table


def conflicts(run: Run | str, benchmark: Ratings = "wordsim353", count: int = 10) -> pd.DataFrame:
    return table_three.conflicts(as_run(run), _benchmarks([benchmark], None)[0], count).reset_index(drop=True)


def compare(
    corpus: Corpus | str = "wordnet",
    *benchmarks: Ratings,
    models: Sequence[str] = (),
    link_prediction: bool = False,
    hold_out: str | None = None,
    test: str | Path | None = None,
    seeds: int = 1,
    full: bool = False,
    threads: int | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Return Table 1. The runs that it fits are kept and reused. A setting that is a list is swept."""
    workspace, rated = Workspace.default(), _benchmarks(benchmarks, None)
    source = workspace.corpus(corpus) if isinstance(corpus, str) else kept(workspace, corpus, corpus.name)
    task = Compare(
        corpus=source.name,
        models=list(models),
        link_prediction=link_prediction,
        settings=settings,
        seeds=seeds,
        full=full,
        threads=threads,
    )
    if test and not hold_out:
        raise CmfError("A test file goes with hold_out.")
    comparison = holding_out(task, hold_out, str(test or "")) if hold_out else Comparison(workspace, task)
    if isinstance(comparison, Comparison) and not benchmarks:
        comparison = comparison.without_ratings(rated, lambda note: say([note]))
    if isinstance(comparison, HoldOut):
        suggesting.hold_out(workspace, aloud(), comparison)
        return suggesting.held_out_table(workspace, comparison)
    comparison.fit(aloud())
    return comparison.table(rated)
