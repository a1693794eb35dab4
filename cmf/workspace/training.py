"""The task that makes a run."""

import re
from pathlib import Path

import numpy as np

from cmf.corpus.corpus import Corpus
from cmf.corpus.kinds import Kind
from cmf.errors import CmfError
from cmf.explore.run import Run
from cmf.models import joined
from cmf.models.estimate import check_fits
from cmf.models.registry import MODELS, resolve
from cmf.models.settings import CmfSettings, Settings
from cmf.progress import Progress
from cmf.storage.arrays import array_writer, load_array
from cmf.storage.blocks import spans
from cmf.storage.cache import Cache
from cmf.storage.folders import new_folder
from cmf.storage.pool import open_pool
from cmf.workspace import caches
from cmf.workspace.aligning import aligning
from cmf.workspace.store import Workspace, with_ending
from cmf.workspace.tasks import Train

_LETTERS = {Kind.GRAPH: "X", Kind.LABELS: "Y", Kind.TEXT: "Z"}


def letters(corpus: Corpus, relations: tuple[str, ...]) -> str:
    """XYZ, as in the paper, for the main graph, labels and text. Further relations are a plus."""
    mains = {main.name: letter for kind, letter in _LETTERS.items() if (main := corpus.main(kind))}
    return "".join(dict.fromkeys(mains.get(name, "+") for name in relations))


def default_name(corpus: Corpus, settings: Settings) -> str:
    uses_all = settings.relations == resolve(corpus, settings.model).relations
    ending = f"-{settings.model}" + ("" if uses_all else f"-{letters(corpus, settings.relations)}")
    if isinstance(settings, CmfSettings):
        ending += "".join(f"-{name.split()[0]}" for name in settings.joined)
    return with_ending(re.sub(r"\s", "-", corpus.name), ending)


def _rows_in(other: Run, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """For each entity, the other run's row of the same id, and whether that has a vector."""
    row_of = {own_id: row for row, own_id in enumerate(other.ids)}
    rows = np.array([row_of.get(own_id, -1) for own_id in corpus.ids])
    return rows, (rows >= 0) & other.space().trained[rows]


def joins_what_is_there(workspace: Workspace, run: Run) -> bool:
    """False if the run that it joined has since been replaced by another of that name."""
    name = getattr(run.settings, "join", None)
    if not name or not workspace.is_taken("run", name):
        return True
    other, copied = workspace.run(name), load_array(run.stored.path(joined.file_of(joined.OTHER_RUN)))
    rows, found = _rows_in(other, run.corpus)
    return np.array_equal(copied[found], other.vectors[rows[found]].astype(np.float16))


def _copy_vectors(workspace: Workspace, progress: Progress, other: Run, corpus: Corpus, draft: Path) -> None:
    """The new run keeps its own copy of the joined run's vectors, by id."""
    with workspace.holding(f"a training that joins '{other.name}'", other):
        rows, found = _rows_in(other, corpus)
        if not found.any():
            raise CmfError(f"Run '{other.name}' has a vector for no id of corpus '{corpus.name}', so it cannot join.")
        if not found.all():
            progress.note(f"Run '{other.name}' has no vector for {np.count_nonzero(~found):,} of the entities.")
        with array_writer(draft / joined.file_of(joined.OTHER_RUN), np.float16, other.vectors.shape[1:]) as append:
            for span in spans(corpus.size):
                append((other.vectors[rows[span]] * found[span, None]).astype(np.float16))


def fit_in(
    work: Path,
    workspace: Workspace,
    progress: Progress,
    corpus: Corpus,
    settings: Settings,
    threads: int | None,
    scheduler: str = "",
    other: Run | None = None,
) -> Path:
    """Fit a model into a new folder of the scratch folder `work`, which must hold the corpus.

    `other` is the run that the settings join, if it is not in the workspace.
    """
    from cmf.models.fitting import fit  # it loads Numba, which a look at a comparison does without

    if scheduler and not MODELS[settings.model].distributes:
        raise CmfError(f"{settings.model} does not run on a cluster; only cmf does. Leave out --scheduler.")
    draft, cache = new_folder(work), workspace.cache_of(corpus)
    with (
        workspace.holding(f"the training of {settings.model} on '{corpus.name}'", cache) as temporary,
        open_pool(temporary, progress, threads, scheduler) as pool,
    ):
        check_fits(corpus, [settings], pool.threads, work, local=not scheduler)
        earlier_notes = len(progress.notes)
        if isinstance(settings, CmfSettings) and settings.join:
            _copy_vectors(workspace, progress, other or workspace.run(settings.join), corpus, draft)
        fit(corpus, settings, draft, Cache(cache, temporary), pool, earlier_notes)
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
        aligning(workspace, corpus, settings, task.align) as turn,
    ):
        draft = turn(fit_in(work, workspace, progress, corpus, settings, task.threads, task.scheduler))
        return workspace.add("run", task.name or default_name(corpus, settings), draft)
