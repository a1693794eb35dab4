"""The tasks that fit a run's suggestions, find its doubtful cells, and score suggestions on held-out cells."""

from pathlib import Path

import pandas as pd

from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.evaluation.held_out import score_suggestions
from cmf.models.registry import MODELS, resolve
from cmf.models.settings import CmfSettings
from cmf.progress import Progress
from cmf.run.stored import StoredRun
from cmf.sources.files import File
from cmf.storage.cache import Cache
from cmf.storage.checksums import digest
from cmf.storage.folders import new_folder, publish
from cmf.storage.manifests import Stored, write_manifest
from cmf.storage.workers import open_pool
from cmf.suggesting import doubting, stored
from cmf.suggesting.cells import Asked, asked_of
from cmf.suggesting.suggester import Suggester
from cmf.workspace.store import Workspace
from cmf.workspace.tasks import FitSuggestions, HoldOut

_TABLE = "table.parquet"


def _place(run: StoredRun, asked: Asked, doubt: bool) -> Path:
    place = stored.place_of(run, asked)
    return place.with_name(f"{place.name}-doubts") if doubt else place


def is_fitted(run: StoredRun, asked: Asked, doubt: bool = False) -> bool:
    stored.check_can_suggest(run)
    return _place(run, asked, doubt).exists()


def fit(workspace: Workspace, progress: Progress, run: StoredRun, asked: Asked, doubt: bool = False) -> None:
    """Fit whatever is missing."""
    for finds_doubts in dict.fromkeys([False, doubt]):
        if is_fitted(run, asked, finds_doubts):
            continue
        with workspace.holding(f"the suggestions of '{run.name}'", run) as work, open_pool(work, progress) as pool:
            draft = new_folder(work)
            if finds_doubts:
                doubting.doubts(stored.load(run, asked), pool).to_parquet(draft / _TABLE)
                write_manifest(draft, relation=asked.name)
            else:
                stored.fit(run, asked, draft, pool)
            publish(draft, _place(run, asked, finds_doubts))


def suggester_of(run: StoredRun, asked: Asked) -> Suggester:
    return stored.load(run, asked)


def doubts_of(run: StoredRun, asked: Asked, count: int) -> pd.DataFrame:
    return pd.read_parquet(Stored(_place(run, asked, True)).path(_TABLE)).head(count)


def perform(workspace: Workspace, progress: Progress, task: FitSuggestions) -> str:
    run = workspace.run(task.of_run)
    fit(workspace, progress, run, asked_of(run.corpus, task.relation, task.reverse), task.doubt)
    return run.name


def _settings(corpus: StoredCorpus, task: HoldOut) -> CmfSettings:
    settings = resolve(corpus, "cmf", None, **task.settings)
    assert isinstance(settings, CmfSettings)
    if settings.joined:
        raise CmfError("Held-out cells are scored without --encoder and --join.")
    return settings


def _key(corpus: StoredCorpus, task: HoldOut) -> list[object]:
    test = task.test and digest(File.at(task.test).path)
    recipe = MODELS["cmf"].recipe.as_record()
    return ["held out", stored.REVISION, task.relation, test, _settings(corpus, task).model_dump(), recipe]


def _results(workspace: Workspace, corpus: StoredCorpus, work: Path = Path()) -> Cache:
    return Cache(workspace.root / "link-scores" / corpus.hash, work)


def held_out_table(workspace: Workspace, task: HoldOut) -> pd.DataFrame | None:
    """Return the scores, if the task has been done."""
    corpus = workspace.corpus(task.corpus)
    folder = _results(workspace, corpus).find(_key(corpus, task))
    return pd.read_parquet(folder / _TABLE) if folder else None


def hold_out(workspace: Workspace, progress: Progress, task: HoldOut) -> str:
    corpus = workspace.corpus(task.corpus)
    with (
        workspace.holding(f"job '{task.title}'", corpus, _results(workspace, corpus).folder) as work,
        open_pool(work, progress, task.threads) as pool,
    ):

        def score(folder: Path) -> None:
            test = File.at(task.test) if task.test else None
            score_suggestions(corpus, task.relation, _settings(corpus, task), pool, test).to_parquet(folder / _TABLE)

        _results(workspace, corpus, work).get(_key(corpus, task), score)
    return task.corpus
