"""The tasks that make a run, and its map."""

import re
from pathlib import Path
from typing import Any

from cmf.corpus.corpus import Corpus
from cmf.errors import CmfError
from cmf.models.estimate import check_fits
from cmf.models.registry import MODELS
from cmf.models.run import Fitting, fit
from cmf.models.settings import Settings, flag, resolve
from cmf.progress import Progress
from cmf.storage.folders import new_folder, publish
from cmf.storage.pool import open_pool
from cmf.workspace.store import LONGEST_NAME, Workspace

_LETTERS = {"links": "X", "categories": "Y", "words": "Z"}


def letters(relations: tuple[str, ...]) -> str:
    """XYZ, as in the paper. Further relations are a plus."""
    return "".join(dict.fromkeys(_LETTERS.get(name, "+") for name in relations))


def default_name(corpus: Corpus, settings: Settings) -> str:
    subset = not MODELS[settings.model].needs and len(settings.relations) < len(corpus.relations)
    tail = f"-{settings.model}" + (f"-{letters(settings.relations)}" if subset else "")
    return re.sub(r"\s", "-", corpus.name)[: LONGEST_NAME - len(tail)] + tail


def fit_in(
    work: Path,
    workspace: Workspace,
    progress: Progress,
    corpus: Corpus,
    settings: Settings,
    threads: int | None,
    scheduler: str = "",
) -> Path:
    """Fit a model into a new folder of the scratch folder `work`."""
    if scheduler and not MODELS[settings.model].distributes:
        raise CmfError(f"{settings.model} does not run on a cluster; only cmf does. Leave out --scheduler.")
    with open_pool(work, progress, threads, scheduler) as pool:
        check_fits(corpus, [settings], pool.threads, work, local=not scheduler)
        fit(Fitting(corpus, settings, draft := new_folder(work), workspace.cache(corpus, work), pool))
    return draft


def add_run(workspace: Workspace, corpus: Corpus, draft: Path, name: str) -> str:
    with workspace.locked():
        if workspace.corpus(corpus.name).hash != corpus.hash:
            raise CmfError(f"Corpus '{corpus.name}' was replaced during training. Train again.")
        return workspace.add("run", name, draft)


def train(
    workspace: Workspace,
    progress: Progress,
    corpus: str,
    name: str | None = None,
    threads: int | None = None,
    scheduler: str = "",
    **given: Any,
) -> str:
    """Returns the run's name."""
    if name is not None:
        workspace.check_free("run", name)
    progress.begin("Opening the corpus")
    source = workspace.corpus(corpus)
    settings = resolve(source, **given)
    if unused := [flag(key) for key, value in given.items() if value is not None and settings[key] is None]:
        progress.note(f"{settings.model} has no use for {', '.join(unused)}.")
    with workspace.scratch() as work:
        draft = fit_in(work, workspace, progress, source, settings, threads, scheduler)
        return add_run(workspace, source, draft, name or default_name(source, settings))


def draw_map(workspace: Workspace, progress: Progress, run: str) -> str:
    from cmf.explore.layout import make_map
    from cmf.explore.map import FOLDER

    source = workspace.run(run)
    with workspace.scratch() as work:
        make_map(source, draft := new_folder(work), progress)
        with workspace.locked():
            if workspace.run(run).manifest["created"] != source.manifest["created"]:
                raise CmfError(f"Run '{run}' was replaced while its map was being made.")
            workspace.discard(source.folder / FOLDER)
            publish(draft, source.folder / FOLDER)
    return run
