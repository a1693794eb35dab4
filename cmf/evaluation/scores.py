"""Table 1: runs against human ratings, all on the same pairs."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cmf.evaluation.benchmarks import Benchmark
from cmf.evaluation.matching import scored, shared_pairs
from cmf.evaluation.statistics import bootstrap, interval, spearman
from cmf.explore.run import Run
from cmf.models.registry import MODELS

FEWEST_PAIRS = 10
COLUMNS = ["run", "model", "relations", "benchmark", "spearman", "low", "high", "pairs", "total", "unanswered"]
COLUMNS += ["flagged", "unflagged_spearman", "best_baseline", "gap", "gap_low", "gap_high", "seconds", "tuned", "note"]


def obstacle(benchmark: Benchmark, pairs: np.ndarray) -> str:
    """Why these pairs give no number, if they do not."""
    if pairs.sum() < FEWEST_PAIRS:
        return f"{benchmark.name} is covered for {pairs.sum()} of {len(pairs)} pairs; a score needs {FEWEST_PAIRS}."
    return (
        f"The covered ratings of {benchmark.name} are all equal." if benchmark.pairs.rating[pairs].nunique() < 2 else ""
    )


def _arrays(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return table.score.to_numpy(), table.rating.to_numpy(), table.group.factorize()[0]


def _measure(run: Run, benchmark: Benchmark, pairs: np.ndarray) -> tuple[dict[str, Any], np.ndarray]:
    table = scored(run, benchmark, pairs)
    samples, plain = bootstrap(*_arrays(table)), table[table.flag == ""]
    row = dict(zip(("low", "high"), interval(samples), strict=True)) | {
        "spearman": spearman(*_arrays(table)),
        "unanswered": int((~table.answered).sum()),
        "flagged": len(table) - len(plain),
        "unflagged_spearman": spearman(*_arrays(plain)) if len(plain) >= FEWEST_PAIRS else np.nan,
    }
    return row, samples


def _rows(runs: Sequence[Run], benchmark: Benchmark, distinct: bool) -> list[dict[str, Any]]:
    pairs = shared_pairs(runs, benchmark, distinct)
    common = {"benchmark": benchmark.name, "pairs": int(pairs.sum()), "total": len(pairs), "tuned": benchmark.tuned}
    common["note"] = obstacle(benchmark, pairs)
    rows = [
        {
            "run": run.name,
            "model": run.model,
            "relations": ",".join(run.settings.relations),
            "seconds": run.manifest["seconds"],
        }
        | common
        for run in runs
    ]
    if common["note"]:
        return rows
    measured = [
        run.memo.get(("figures", benchmark, pairs.tobytes()), partial(_measure, run, benchmark, pairs)) for run in runs
    ]
    baselines = [index for index, run in enumerate(runs) if MODELS[run.model].baseline]
    best = max(baselines, key=lambda index: measured[index][0]["spearman"], default=None)
    for row, (figures, samples) in zip(rows, measured, strict=True):
        row |= figures
        if best is not None:
            row["best_baseline"], row["gap"] = runs[best].model, figures["spearman"] - measured[best][0]["spearman"]
            row["gap_low"], row["gap_high"] = interval(samples - measured[best][1])
    return rows


def score(runs: Sequence[Run], benchmarks: Sequence[Benchmark], distinct: bool = False) -> pd.DataFrame:
    """A row for each benchmark and run. With `distinct`, flagged pairs are left out."""
    return as_table([row for benchmark in benchmarks for row in (_rows(runs, benchmark, distinct) if runs else [])])


def as_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    counts = dict.fromkeys(["pairs", "total", "unanswered", "flagged"], "Int64")
    return pd.DataFrame(rows, columns=COLUMNS).astype(counts | {"best_baseline": "str"})


def relation_gains(table: pd.DataFrame) -> pd.DataFrame:
    """For both CMF models, each set of relations against the first alone. The runs must differ in nothing else."""
    ours = table[table.model.map(lambda model: not MODELS[model].baseline)].dropna(subset="spearman")
    single = ~ours.relations.str.contains(",")
    alone = ours[single].drop_duplicates(["model", "benchmark"])[["model", "benchmark", "spearman"]]
    both = ours[~single].merge(alone, on=["model", "benchmark"], suffixes=("", "_links"))
    return both.assign(gain=both.spearman - both.spearman_links)[["model", "relations", "benchmark", "gain"]]


def differing_settings(runs: Sequence[Run]) -> pd.DataFrame:
    """Only the settings on which the runs that take them disagree."""
    settings = [run.settings.model_dump() | {"relations": ",".join(run.settings.relations)} for run in runs]
    table = pd.DataFrame(settings, dtype=object)
    return (
        table.loc[:, table.nunique() > 1]
        .fillna("")
        .astype("str")
        .set_axis(pd.Index([run.name for run in runs], name="run"))
        .reset_index()
    )
