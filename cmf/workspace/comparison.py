"""Table 1: every model on one corpus. It is planned, fitted and tabulated here, for all three faces."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

import pandas as pd

from cmf.corpus import holdout
from cmf.corpus.kinds import Kind
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.evaluation import links
from cmf.evaluation.benchmarks import Benchmark
from cmf.evaluation.matching import match
from cmf.evaluation.scores import as_table, but_for_seed, describe_seeds, obstacle, score, with_settings
from cmf.models.estimate import Estimate, check_fits, estimate
from cmf.models.registry import MODELS
from cmf.models.settings import Settings
from cmf.progress import Progress
from cmf.run import centring
from cmf.run.stored import StoredRun
from cmf.sources.tables.words import names_choosers
from cmf.storage.cache import Cache
from cmf.storage.folders import new_folder
from cmf.storage.manifests import write_json
from cmf.storage.pool import usable_cores
from cmf.workspace.joining import joins_what_is_there
from cmf.workspace.planning import MOST_RUNS, ORDER, chosen_models, is_shortened, rows_of
from cmf.workspace.store import Workspace
from cmf.workspace.tasks import Compare, HoldOut
from cmf.workspace.training import default_name, fit_in, letters

_LINK_COLUMNS = ["model", "relations", "mrr", "hits_at_10", "held_out", "seconds", "note"]
_LINK_COLUMNS += ["seed", "mrr_sd", "hits_at_10_sd"]
SHORT_BUDGET = "short budget"


def _link_key(settings: Settings) -> list[object]:
    return ["link prediction", settings.model_dump(), MODELS[settings.model].recipe.as_record(), holdout.ANCHOR_WORDS]


def _as_published(row: Settings) -> Settings | None:
    """Return the row that a centred one of the paper's model can be made from."""
    return row.model_copy(update={"centre": False}) if getattr(row, "centre", False) else None


def usual_relation(corpus: StoredCorpus) -> str | None:
    """Return the relation that a corpus is scored on by default: its links, or else its fullest relation of labels."""
    fullest = max(
        corpus.of_kind(Kind.LABELS),
        key=lambda labels: (names_choosers(labels.name), labels.name == "categories", labels.cells),
        default=None,
    )
    relation = corpus.main(Kind.GRAPH) or fullest
    return relation.name if relation else None


def holding_out(task: Compare, relation: str, test: str = "") -> HoldOut:
    settings: Any = {name: value for name, value in task.settings.items() if value is not None}
    return HoldOut(corpus=task.corpus, relation=relation, test=test, settings=settings, threads=task.threads)


class Comparison:
    def __init__(self, workspace: Workspace, task: Compare) -> None:
        self.workspace = workspace
        self.task = task
        self.corpus = workspace.corpus(task.corpus)
        self.rows: list[Settings] = []  # in the order of the paper's table
        self.not_applicable: dict[str, str] = {}
        for name in chosen_models(task):
            if reason := MODELS[name].lacks(self.corpus):
                self.not_applicable[name] = f"not applicable: {reason}"
            else:
                self.rows += dict.fromkeys(islice(rows_of(self.corpus, name, task), MOST_RUNS + 1))
        if len(self.rows) > MOST_RUNS or task.seeds < 1:
            raise CmfError(f"A comparison takes at least one seed, and at most {MOST_RUNS:,} runs.")

    @property
    def is_shortened(self) -> bool:
        return any(is_shortened(self.corpus, dict(row), self.task) for row in self.rows)

    def obstacles(self, benchmarks: Sequence[Benchmark]) -> str:
        """Return why none of these ratings can score the corpus, or an empty text if one can."""
        reasons = [obstacle(one, match(self.corpus, one).covered.to_numpy()) for one in benchmarks]
        return " ".join(reasons) if all(reasons) else ""

    def without_ratings(self, built_in: Sequence[Benchmark], say: Callable[[str], None]) -> "Comparison | HoldOut":
        """Return the task for a user who named no ratings.

        It scores held-out cells, if the built-in ratings cannot score the corpus.
        Only the default model suggests, so one who named models or seeds gets the scores of those on held-out links.
        """
        task, graph = self.task, self.corpus.main(Kind.GRAPH)
        if task.link_prediction or not self.obstacles(built_in):
            return self
        is_swept = any(isinstance(value, list) or "," in str(value) for value in task.settings.values())
        if graph and (task.models or task.seeds > 1 or is_swept):
            say("The built-in ratings do not cover this corpus, so the models are scored on held-out links.")
            return Comparison(self.workspace, task.model_copy(update={"link_prediction": True}))
        if not (relation := usual_relation(self.corpus)):
            return self
        say(f"The built-in ratings do not cover this corpus, so it is scored on held-out cells of {relation}.")
        return holding_out(task, relation)

    def finished(self) -> list[StoredRun]:
        """Return the planned runs that are fitted.

        One made with another recipe, or with other joined vectors, does not count.
        """
        planned = (run for run in self.workspace.runs_of(self.corpus) if run.settings in self.rows and run.is_current)
        runs = {run.settings: run for run in reversed(list(planned)) if joins_what_is_there(self.workspace, run)}
        return [runs[row] for row in self.rows if row in runs]

    def every_run(self) -> list[StoredRun]:
        """Return every run of the corpus, planned or not, in the table's order."""

        def place(run: StoredRun) -> tuple[object, ...]:
            is_centred = getattr(run.settings, "centre", False)
            return ORDER.index(run.model), is_centred, len(run.settings.relations), run.settings.relations

        return sorted(self.workspace.runs_of(self.corpus), key=place)

    def _link_results(self, work: Path = Path()) -> Cache:
        """Return the cache of scores on links. It lies apart from the matrices, which `cmf clean` removes."""
        return Cache(self.workspace.root / "link-scores" / self.corpus.hash, work)

    def seeds_fitted(self) -> int:
        """Return the most seeds, counted from the first, with which any of the planned rows has been fitted."""
        stored = {run.settings for run in self.workspace.runs_of(self.corpus) if run.is_current}

        def is_fitted(row: Settings, seed: int) -> bool:
            row = row.model_copy(update={"seed": seed})
            return bool(self._link_results().find(_link_key(row))) if self.task.link_prediction else row in stored

        firsts = dict.fromkeys(map(but_for_seed, self.rows))
        return max([1, *(next(seed for seed in count() if not is_fitted(row, seed)) for row in firsts)])

    def missing(self) -> list[Settings]:
        """Return what is still to fit, the quickest first."""
        if self.task.link_prediction:
            done = [row for row in self.rows if self._link_results().find(_link_key(row))]
        else:
            done = [run.settings for run in self.finished()]
        rows = [row for row in self.rows if row not in done]
        return sorted(rows, key=lambda row: estimate(self.corpus, row, threads=1).seconds)

    def cost(self, rows: list[Settings]) -> Estimate:
        fitted = [row for row in rows if _as_published(row) not in self.rows]
        return check_fits(self.corpus, fitted, self.task.threads or usable_cores(), self.workspace.root)

    def fit(self, progress: Progress) -> None:
        workspace, corpus = self.workspace, self.corpus
        results = self._link_results().folder
        with workspace.holding(f"job '{self.task.title}'", corpus, results) as shared:
            if not (missing := self.missing()):
                return
            progress.note(f"Fitting {len(missing)} runs: {self.cost(missing)}.", passing=True)
            test = self._link_test(shared) if self.task.link_prediction else None
            published = {} if test else {run.settings: run for run in self.finished()}
            for number, row in enumerate(missing, 1):
                progress.restart(f"{number} of {len(missing)}, {row.model} {letters(corpus, row.relations)}")
                with workspace.scratch() as work:
                    run = self._fit_one(row, test.corpus if test else corpus, published, work, progress)
                    if test:
                        self._link_results(work).get(_link_key(row), partial(self._predict, test, run, progress))
                    else:
                        run = workspace.run(workspace.add("run", default_name(corpus, row), run.folder))
                    if row in map(_as_published, missing):
                        published[row] = (
                            StoredRun(run.folder.rename(new_folder(shared) / "run"), run.corpus) if test else run
                        )

    def _link_test(self, work: Path) -> links.LinkTest:
        graph = links.both_ways(self.corpus)
        held = links.choose(graph)
        return links.LinkTest(graph, held, holdout.without(self.corpus, held, work))

    def _fit_one(
        self, row: Settings, corpus: StoredCorpus, published: dict[Settings, StoredRun], work: Path, progress: Progress
    ) -> StoredRun:
        """Fit one row, and return its run.

        A centred run is made from the same fit as the published one, where there is such a run.
        """
        twin = _as_published(row)
        if twin and twin in published:
            centring.centre(published[twin], folder := new_folder(work))
        else:
            folder = fit_in(work, self.workspace, progress, corpus, row, self.task.threads)
        return StoredRun(folder, corpus)

    def _predict(self, test: links.LinkTest, run: StoredRun, progress: Progress, folder: Path) -> None:
        progress.begin("Ranking the held-out links")
        figures = links.rank_metrics(run.scorer, test.links, test.held)
        run.close()
        write_json(folder / "result.json", figures | {"seconds": run.manifest["seconds"]})

    def _absent(self) -> list[dict[str, str]]:
        return [
            {"model": model, "relations": MODELS[model].needs, "note": reason}
            for model, reason in self.not_applicable.items()
        ]

    def table(
        self,
        benchmarks: Sequence[Benchmark],
        distinct: bool = False,
        runs: Sequence[StoredRun] | None = None,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """Return the scores of the planned runs, or of other `runs`, then the models that the corpus cannot feed."""
        if self.task.link_prediction:
            return self._link_table()
        over_seeds = self.task.seeds > 1 or runs is not None
        scores = score(self.finished() if runs is None else runs, benchmarks, distinct, over_seeds, progress)
        rows = scores.to_dict("records")
        for row in rows:
            if not row["note"] and is_shortened(self.corpus, row, self.task):
                row["note"] = SHORT_BUDGET
        absent = [row | {"benchmark": benchmark.name} for benchmark in benchmarks for row in self._absent()]
        return as_table([*rows, *absent])

    def _link_table(self) -> pd.DataFrame:
        groups: dict[Settings, dict[Settings, dict[str, float]]] = {}
        for row in self.rows:
            if folder := self._link_results().find(_link_key(row)):
                groups.setdefault(but_for_seed(row), {})[row] = json.loads((folder / "result.json").read_bytes())
        rows = []
        for first, results in groups.items():
            figures = pd.DataFrame(results.values())
            spreads = figures[["mrr", "hits_at_10"]].std().add_suffix("_sd").to_dict()
            note = SHORT_BUDGET if is_shortened(self.corpus, dict(first), self.task) else ""
            rows.append(describe_seeds(list(results), self.rows) | figures.mean().to_dict() | spreads | {"note": note})
        return with_settings([*rows, *self._absent()], _LINK_COLUMNS).astype({"held_out": "Int64"})


def compare(workspace: Workspace, progress: Progress, task: Compare) -> str:
    Comparison(workspace, task).fit(progress)
    return task.corpus
