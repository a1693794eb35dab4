"""The task behind Table 1: every model on one corpus."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cmf.corpus.corpus import Corpus
from cmf.errors import CmfError
from cmf.evaluation import holdout, links
from cmf.evaluation.benchmarks import Benchmark
from cmf.evaluation.scores import as_table, score
from cmf.models.estimate import check_fits, estimate
from cmf.models.registry import MODELS
from cmf.models.run import Run
from cmf.models.settings import Settings, resolve
from cmf.progress import Progress
from cmf.storage.cache import Cache
from cmf.storage.folders import new_folder
from cmf.storage.manifests import write_json
from cmf.storage.pool import usable_cores
from cmf.workspace.store import Workspace
from cmf.workspace.training import add_run, default_name, fit_in, letters

_ORDER = sorted(MODELS, key=lambda name: (not MODELS[name].baseline, name == "cmf"))  # of the paper's table


@dataclass
class Plan:
    corpus: Corpus
    rows: list[Settings]  # in the order of the paper's table
    not_applicable: dict[str, str]

    def finished(self, workspace: Workspace) -> dict[Settings, Run]:
        runs = {run.settings: run for run in workspace.runs()[0] if run.corpus.hash == self.corpus.hash}
        return {settings: runs[settings] for settings in self.rows if settings in runs}

    def missing(self, workspace: Workspace, link_prediction: bool) -> list[Settings]:
        if link_prediction:
            results = _link_results(workspace, self.corpus, Path())
            return [row for row in self.rows if not results.find(_link_key(row))]
        finished = self.finished(workspace)
        return [row for row in self.rows if row not in finished]

    def with_other_runs(self, workspace: Workspace) -> list[Run]:
        """Every run of the corpus, in the table's order."""
        runs = [run for run in workspace.runs()[0] if run.corpus.hash == self.corpus.hash]
        return sorted(
            runs, key=lambda run: (_ORDER.index(run.model), len(run.settings.relations), run.settings.relations)
        )


def _subsets(relations: list[str]) -> list[list[str]]:
    """X, then X with each other relation, then all: for a wiki, the paper's X, XY, XZ and XYZ."""
    first, *others = relations
    return [[first], *([first, other] for other in others), *([relations] if len(others) > 1 else [])]


def plan(corpus: Corpus, models: Sequence[str] = (), **given: Any) -> Plan:
    models = [name.strip().lower() for names in models for name in names.split(",")]
    if unknown := set(models) - set(MODELS):
        raise CmfError(f"There is no model '{min(unknown)}'. Choose from {', '.join(MODELS)}.")
    result = Plan(corpus, [], {})
    for name in _ORDER:
        if models and name not in models:
            continue
        if reason := MODELS[name].lacks(corpus):
            result.not_applicable[name] = f"not applicable: {reason}"
        else:
            subsets = [None] if MODELS[name].baseline else _subsets(list(corpus.relations))
            result.rows += [resolve(corpus, name, subset, **given) for subset in subsets]
    return result


def _link_key(settings: Settings) -> list[object]:
    return ["link prediction", settings.model_dump()]


def _predict(
    folder: Path,
    workspace: Workspace,
    progress: Progress,
    corpus: Corpus,
    settings: Settings,
    threads: int | None,
    work: Path,
) -> None:
    graph = links.both_ways(corpus)
    reduced = holdout.without(corpus, held := links.choose(graph), new_folder(work))
    run = Run(fit_in(work, workspace, progress, reduced, settings, threads), reduced)
    progress.begin("Ranking the held-out links")
    write_json(
        folder / "result.json", links.rank_metrics(run.scorer, graph, held) | {"seconds": run.manifest["seconds"]}
    )


def _link_results(workspace: Workspace, corpus: Corpus, work: Path) -> Cache:
    """Apart from the matrices, which `cmf clean` removes."""
    return Cache(workspace.root / "link-scores" / corpus.hash, work)


def compare(
    workspace: Workspace,
    progress: Progress,
    corpus: str,
    models: Sequence[str] = (),
    link_prediction: bool = False,
    threads: int | None = None,
    **given: Any,
) -> str:
    """Fit what is missing, the quick models first."""
    wanted, cores = plan(source := workspace.corpus(corpus), models, **given), threads or usable_cores()
    missing = sorted(wanted.missing(workspace, link_prediction), key=lambda row: estimate(source, row, cores).seconds)
    if missing:
        progress.note(f"Fitting {len(missing)} runs: {check_fits(source, missing, cores, workspace.root)}.")
    for number, row in enumerate(missing, 1):
        progress.restart(f"{number} of {len(missing)}, {row.model} {letters(row.relations)}")
        with workspace.scratch() as work:
            if link_prediction:
                build = partial(
                    _predict,
                    workspace=workspace,
                    progress=progress,
                    corpus=source,
                    settings=row,
                    threads=threads,
                    work=work,
                )
                _link_results(workspace, source, work).get(_link_key(row), build)
            else:
                add_run(
                    workspace,
                    source,
                    fit_in(work, workspace, progress, source, row, threads),
                    default_name(source, row),
                )
    return corpus


def table_one(
    wanted: Plan, runs: Sequence[Run], benchmarks: Sequence[Benchmark], distinct: bool = False
) -> pd.DataFrame:
    """The runs' scores, then the models that the corpus cannot feed."""
    table = score(runs, benchmarks, distinct)
    absent = [
        {"model": model, "relations": MODELS[model].needs, "benchmark": benchmark.name, "note": reason}
        for benchmark in benchmarks
        for model, reason in wanted.not_applicable.items()
    ]
    return as_table([*table.to_dict("records"), *absent])


def link_table(workspace: Workspace, wanted: Plan) -> pd.DataFrame:
    results, rows = _link_results(workspace, wanted.corpus, Path()), []
    for row in wanted.rows:
        if folder := results.find(_link_key(row)):
            figures = json.loads((folder / "result.json").read_bytes())
            rows.append({"model": row.model, "relations": ",".join(row.relations), **figures, "note": ""})
    rows += [
        {"model": model, "relations": MODELS[model].needs, "note": why} for model, why in wanted.not_applicable.items()
    ]
    columns = ["model", "relations", "mrr", "hits_at_10", "held_out", "seconds", "note"]
    return pd.DataFrame(rows, columns=columns).astype({"held_out": "Int64"})
