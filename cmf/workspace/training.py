"""The task that makes a run."""

import re
from pathlib import Path

from cmf.corpus.kinds import Kind
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.models.estimate import check_fits
from cmf.models.registry import MODELS, resolve
from cmf.models.settings import CmfSettings, Settings
from cmf.models.training import fit
from cmf.progress import Progress
from cmf.run.stored import StoredRun
from cmf.storage.cache import Cache
from cmf.storage.folders import new_folder
from cmf.storage.workers import open_pool
from cmf.workspace import caches, jobs
from cmf.workspace.aligning import aligning
from cmf.workspace.joining import Joined, copy_vectors
from cmf.workspace.shelves import with_ending
from cmf.workspace.store import Workspace
from cmf.workspace.tasks import DrawMap, Train

_LETTERS = {Kind.GRAPH: "X", Kind.LABELS: "Y", Kind.TEXT: "Z"}


def letters(corpus: StoredCorpus, relations: tuple[str, ...]) -> str:
    """Return the relations as letters.

    XYZ, as in the paper, are the main graph, labels and text. Further relations are a plus.
    """
    mains = {main.name: letter for kind, letter in _LETTERS.items() if (main := corpus.main(kind))}
    return "".join(dict.fromkeys(mains.get(name, "+") for name in relations))


def default_name(corpus: StoredCorpus, settings: Settings) -> str:
    uses_all = settings.relations == resolve(corpus, settings.model).relations
    ending = f"-{settings.model}" + ("" if uses_all else f"-{letters(corpus, settings.relations)}")
    if getattr(settings, "centre", False):
        ending += "-centred"
    if isinstance(settings, CmfSettings):
        ending += "".join(f"-{name.split()[0]}" for name in settings.joined)
    return with_ending(re.sub(r"\s", "-", corpus.name), ending)


def fit_in(
    work: Path,
    workspace: Workspace,
    progress: Progress,
    corpus: StoredCorpus,
    settings: Settings,
    threads: int | None,
    scheduler: str = "",
    other: StoredRun | None = None,
) -> Path:
    """Fit a model into a new folder of the scratch folder `work`, which must hold the corpus.

    `other` is the run that the settings join, if it is not in the workspace.
    """

    if scheduler and not MODELS[settings.model].distributes:
        raise CmfError(f"{settings.model} does not run on a cluster; only cmf does. Leave out --scheduler.")
    draft, cache = new_folder(work), workspace.cache_of(corpus)
    with (
        workspace.holding(f"the training of {settings.model} on '{corpus.name}'", cache) as temporary,
        open_pool(temporary, progress, threads, scheduler) as pool,
    ):
        check_fits(corpus, [settings], pool.threads, work, local=not scheduler)
        earlier_notes, facts = len(progress.notes), {}
        if isinstance(settings, CmfSettings) and settings.join:
            source = Joined(other) if other else Joined.named(workspace, settings.join)
            copy_vectors(workspace, progress, source, corpus, draft)
            facts["join_created"] = source.run.manifest["created"]
        fit(corpus, settings, draft, Cache(cache, temporary), pool, earlier_notes, **facts)
    caches.trim(workspace, cache.parent)
    return draft


def train(workspace: Workspace, progress: Progress, task: Train) -> str:
    if task.name is not None:
        workspace.check_free("run", task.name)
    progress.begin("Opening the corpus")
    corpus = workspace.corpus(task.corpus)
    settings = resolve(corpus, task.model, task.relations, **task.settings)
    with (
        workspace.holding(f"job '{task.title}'", corpus) as work,
        aligning(workspace, progress, corpus, settings, task.align) as turn,
    ):
        draft = turn(fit_in(work, workspace, progress, corpus, settings, task.threads, task.scheduler))
        name = workspace.add("run", task.name or default_name(corpus, settings), draft)
    if task.then_map and MODELS[settings.model].has_vectors:
        jobs.submit(workspace, DrawMap(of_run=name, is_unasked=True))
    return name
