"""The functions that make runs."""

import weakref
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from cmf.api.corpus import Corpus
from cmf.api.importing import options_of, paths_of
from cmf.api.notes import aloud, say
from cmf.api.run import Run
from cmf.api.workspace import Workspace, as_run, kept, load_corpus
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.models.registry import resolve
from cmf.run.fields import fields_in_words
from cmf.storage.manifests import read_manifest
from cmf.workspace import adding, extending, inventory, training
from cmf.workspace.aligning import aligning
from cmf.workspace.tasks import Refresh
from cmf.workspace.worker import perform


def train(
    corpus: Corpus | str = "wordnet",
    model: str = "cmf",
    *,
    name: str | None = None,
    threads: int | None = None,
    scheduler: str = "",
    align: Run | str | None = None,
    join: Run | str | None = None,
    **settings: Any,
) -> Run:
    """Fit a model. The settings are those of `cmf train`, such as relations, dimensions, seed and epochs."""
    workspace = Workspace.default()
    source = load_corpus(corpus) if isinstance(corpus, str) else corpus
    other = join if isinstance(join, Run) else None
    if isinstance(settings.get("encoder"), str | Path):
        settings |= {"encoder": True, "encoder_model": settings["encoder"]}
    settings = {key: str(value) if isinstance(value, Path) else value for key, value in settings.items()}
    resolved = resolve(source, model, join=other.name if other else join, **settings)
    if name is not None:
        workspace.check_free("run", name)
        source = kept(workspace, source, name)
    progress = aloud()
    with ExitStack() as stack:
        work = stack.enter_context(workspace.holding("a run in a Python process", source))
        with aligning(workspace, progress, source, resolved, align) as turn:
            folder = turn(training.fit_in(work, workspace, progress, source, resolved, threads, scheduler, other))
        say(fields_in_words(read_manifest(folder)))
        if name is not None:
            return workspace.run(workspace.add("run", name, folder))
        run = Run(folder, source, training.default_name(source, resolved))
        weakref.finalize(run.stored, stack.pop_all().close)  # its scorer may outlive the run, and needs the files
        return run


def extend(run: Run | str, *sources: str | Path | Corpus, name: str, **options: Any) -> Run:
    """Make a run with further entities, from files or from one corpus. The old vectors stay as they are."""
    workspace = Workspace.default()

    base = as_run(run)
    given = sources[0] if len(sources) == 1 and isinstance(sources[0], Corpus) else None
    files = [given.name] if given else [Path(path).name for path in paths_of(sources)]

    def read(work: Path) -> StoredCorpus:
        return given or extending.read_files(paths_of(sources), options_of(options), base.corpus, work, aloud())

    return workspace.run(extending.extend_with(workspace, aloud(), base, name, read, files))


def refresh(run: Run | str, *sources: str | Path) -> Run:
    """Read a run's files again, retrain it and align it. It keeps its name, and the version before is kept too."""
    task = Refresh(of_run=as_run(run).name, sources=paths_of(sources) if sources else [])
    return as_run(perform(Workspace.default(), aloud(), task))


def runs(add: Any = None, *, corpus: Corpus | str | None = None, name: str | None = None) -> Any:
    """Return the table of runs.

    With `add`, make a new run of those vectors: a file, a frame, or gensim's KeyedVectors.
    """
    workspace = Workspace.default()
    if add is None:
        return inventory.as_frame(inventory.of_runs(workspace))
    if corpus is None or name is None:
        raise CmfError("To add a run, give its corpus and its name too.")
    workspace.check_free("run", name)
    source = load_corpus(corpus) if isinstance(corpus, str) else kept(workspace, corpus, name)
    return workspace.run(adding.add_given(workspace, aloud(), source, name, add))
