"""Table 1: runs against human ratings, all on the same pairs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cmf.evaluation.benchmarks import Benchmark
from cmf.evaluation.matching import scored, shared_pairs
from cmf.evaluation.statistics import bootstrap, interval, spearman
from cmf.models.joined import file_of
from cmf.models.registry import MODELS, TUNABLE
from cmf.models.settings import Settings
from cmf.progress import Progress
from cmf.run.stored import StoredRun
from cmf.storage.checksums import fingerprint

FEWEST_PAIRS = 10
COLUMNS = ["run", "model", "relations", "benchmark", "spearman", "low", "high", "pairs", "total", "unanswered"]
COLUMNS += ["flagged", "unflagged_spearman", "best_baseline", "gap", "gap_low", "gap_high", "seconds", "tuned", "note"]
COLUMNS += ["seed", "spearman_sd"]


def times_100(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with Spearman's correlation times 100, as a person reads it. Programs get it from -1 to 1."""
    correlations = [name for name in COLUMNS if "spearman" in name or name.startswith(("low", "high", "gap"))]
    return table.assign(**{name: (100 * table[name].astype(float)).round(1) for name in correlations})


def obstacle(benchmark: Benchmark, pairs: np.ndarray) -> str:
    """Return why these pairs give no score, or an empty text if they give one."""
    if pairs.sum() < FEWEST_PAIRS:
        return f"{benchmark.name} is covered for {pairs.sum()} of {len(pairs)} pairs; a score needs {FEWEST_PAIRS}."
    return (
        f"The covered ratings of {benchmark.name} are all equal." if benchmark.pairs.rating[pairs].nunique() < 2 else ""
    )


def _arrays(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return table.score.to_numpy(), table.rating.to_numpy(), table.group.factorize()[0]


@dataclass(frozen=True)
class _Measured:
    figures: dict[str, float]
    samples: np.ndarray  # of the bootstrap


def _measure(run: StoredRun, benchmark: Benchmark, pairs: np.ndarray) -> _Measured:
    table = scored(run, benchmark, pairs)
    plain = table[table.flag == ""]
    figures = {
        "spearman": spearman(*_arrays(table)),
        "unanswered": int((~table.answered).sum()),
        "flagged": len(table) - len(plain),
        "unflagged_spearman": spearman(*_arrays(plain)) if len(plain) >= FEWEST_PAIRS else np.nan,
    }
    return _Measured(figures, bootstrap(*_arrays(table)))


def _over_seeds(runs: list[StoredRun], benchmark: Benchmark, pairs: np.ndarray, progress: Progress) -> _Measured:
    each = []
    for run in runs:
        each.append(run.memo.get(("figures", benchmark, pairs.tobytes()), partial(_measure, run, benchmark, pairs)))
        progress.advance()
    figures = pd.DataFrame([one.figures for one in each])
    counts = figures[["unanswered", "flagged"]].max().to_dict()
    means = figures.mean().to_dict() | counts | {"spearman_sd": figures.spearman.std()}
    return _Measured(means, np.mean([one.samples for one in each], axis=0))


def describe_seeds(rows: Sequence[Settings], among: Sequence[Settings]) -> dict[str, Any]:
    """Describe rows that differ only in their seeds.

    Give the seeds, and each setting that any of `among` has changed.
    """
    changed = {
        name for row in among for name, field in row.tunable().items() if getattr(row, name) != field.default
    } - {"seed"}
    first = rows[0]
    settings = {name: getattr(first, name) for name in first.tunable() if name in changed}
    seeds = ",".join(str(row.seed) for row in rows) if len(rows) > 1 else first.seed
    return {"model": first.model, "relations": ",".join(first.relations), "seed": seeds, **settings}


def setting_columns(table: pd.DataFrame) -> list[str]:
    return [column for column in table if column in TUNABLE and column != "seed"]


def _rows(
    groups: list[list[StoredRun]], benchmark: Benchmark, distinct: bool, progress: Progress
) -> list[dict[str, Any]]:
    runs = [run for group in groups for run in group]
    progress.begin(f"Matching the terms of {benchmark.name}")
    pairs = shared_pairs(runs, benchmark, distinct)
    common = {"benchmark": benchmark.name, "pairs": int(pairs.sum()), "total": len(pairs), "tuned": benchmark.tuned}
    common["note"] = obstacle(benchmark, pairs)
    rows = [
        {"run": ",".join(run.name for run in group), "seconds": np.mean([run.manifest["seconds"] for run in group])}
        | describe_seeds([run.settings for run in group], [run.settings for run in runs])
        | common
        for group in groups
    ]
    if common["note"]:
        return rows
    progress.begin(f"Scoring {pairs.sum():,} pairs of {benchmark.name}", len(runs))
    measured = [_over_seeds(group, benchmark, pairs, progress) for group in groups]
    baselines = [index for index, group in enumerate(groups) if group[0].spec.baseline]
    best = max(baselines, key=lambda index: measured[index].figures["spearman"], default=None)
    for row, own in zip(rows, measured, strict=True):
        row |= own.figures
        row["low"], row["high"] = interval(own.samples)
        if best is not None:
            row["best_baseline"] = groups[best][0].model
            row["gap"] = own.figures["spearman"] - measured[best].figures["spearman"]
            row["gap_low"], row["gap_high"] = interval(own.samples - measured[best].samples)
    return rows


def but_for_seed(settings: Settings) -> Settings:
    return settings.model_copy(update={"seed": 0})


def _by_seeds(runs: Sequence[StoredRun]) -> list[list[StoredRun]]:
    """Group the runs that differ in nothing but their seeds. A second run of one seed is no further seed."""
    groups: dict[object, list[StoredRun]] = {}
    repeats: Counter[object] = Counter()
    for place, run in enumerate(runs):
        joined = [run.manifest["checksums"][file_of(name)] for name in run.settings.joined]
        origin = fingerprint(run.manifest.get("recipe"), run.manifest.get("extends"), joined)
        repeats[run.settings, origin] += 1
        alike = but_for_seed(run.settings), origin, repeats[run.settings, origin]
        has_seeds = run.spec.trains and run.has_vectors  # Added vectors share their settings, and nothing else.
        groups.setdefault(alike if has_seeds else place, []).append(run)
    return list(groups.values())


def score(
    runs: Sequence[StoredRun],
    benchmarks: Sequence[Benchmark],
    distinct: bool = False,
    over_seeds: bool = False,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Return a row of scores for each benchmark and run.

    With `over_seeds`, a row is the mean of the runs that differ only in their seeds.
    With `distinct`, flagged pairs are left out.
    """
    groups = _by_seeds(runs) if over_seeds else [[run] for run in runs]
    tables = (_rows(groups, one, distinct, progress or Progress()) for one in benchmarks if runs)
    return as_table([row for table in tables for row in table])


def with_settings(rows: list[dict[str, Any]], columns: list[str]) -> pd.DataFrame:
    """Return a table of the given columns, and then of the settings that differ, as they were typed."""
    settings = [name for name in TUNABLE if name not in columns and any(name in row for row in rows)]
    table = pd.DataFrame(rows, columns=columns)
    for name in ["seed", *settings]:
        table[name] = pd.Series([row.get(name) for row in rows], dtype=object)
    return table


def as_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    counts = dict.fromkeys(["pairs", "total", "unanswered", "flagged"], "Int64")
    return with_settings(rows, COLUMNS).astype(counts | {"best_baseline": "str", "spearman_sd": float})


def relation_gains(table: pd.DataFrame) -> pd.DataFrame:
    """Return what each set of relations gains over the first alone, for both CMF models.

    The runs must differ in nothing else.
    """
    ours = table[table.model.map(lambda model: not MODELS[model].baseline)].dropna(subset="spearman")
    if "centre" in ours and ours.centre.eq(True).any():
        ours = ours[~ours.centre.eq(False)]  # The published model has no row of one relation to be measured against.
    single = ~ours.relations.str.contains(",")
    alone = ours[single].drop_duplicates(["model", "benchmark"])[["model", "benchmark", "spearman"]]
    both = ours[~single].merge(alone, on=["model", "benchmark"], suffixes=("", "_links"))
    return both.assign(gain=both.spearman - both.spearman_links)[["model", "relations", "benchmark", "gain"]]


def differing_settings(runs: Sequence[StoredRun]) -> pd.DataFrame:
    """Return only the settings on which the runs that take them disagree."""
    settings = [run.settings.model_dump() | {"relations": ",".join(run.settings.relations)} for run in runs]
    table = pd.DataFrame(settings, dtype=object)
    return (
        table.loc[:, table.nunique() > 1]
        .fillna("")
        .astype("str")
        .set_axis(pd.Index([run.name for run in runs], name="run"))
        .reset_index()
    )
