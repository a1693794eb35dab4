"""The task that reads a run's files again, retrains it and aligns it. The run keeps its name."""

from itertools import count
from pathlib import Path

from cmf.corpus.differences import differences
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError, PrivateError
from cmf.models.registry import MODELS, resolve
from cmf.models.settings import Settings
from cmf.progress import Progress
from cmf.run import lineage
from cmf.run.stored import StoredRun
from cmf.sources.options import ImportOptions
from cmf.sources.readers import import_files
from cmf.sources.tables.schema import new_columns, schema_of
from cmf.storage.folders import make_private, new_folder, publish
from cmf.storage.workers import open_pool
from cmf.workspace.aligning import aligning
from cmf.workspace.shelves import version_of, with_ending
from cmf.workspace.store import Workspace
from cmf.workspace.tasks import Refresh
from cmf.workspace.training import fit_in


def _free_name(workspace: Workspace, kind: str, name: str, first: int) -> str:
    names = (with_ending(name, f"-v{number}") for number in count(first))
    return next(name for name in names if not workspace.is_taken(kind, name))


def _sources(run: StoredRun, given: list[str]) -> list[str]:
    if not (sources := given or run.corpus.manifest["sources"]):
        raise CmfError(f"Corpus '{run.corpus.name}' does not record its files. Name them: cmf refresh RUN FILE...")
    for source in sources:
        if not Path(source).exists():
            raise PrivateError(f"'{source}' is no longer there. Name the files: cmf refresh RUN FILE...")
    return sources


def _settings(run: StoredRun, corpus: StoredCorpus) -> Settings:
    """Return a run's settings for the new corpus. A run that read all of its corpus reads all of the new one."""
    old = run.settings
    relations = [name for name in old.relations if name in corpus.relations]
    read_all = old.relations == resolve(run.corpus, run.model).relations
    given = {name: getattr(old, name) for name in old.tunable()} | (
        {"join": other} if (other := lineage.join(run)) else {}
    )
    return resolve(corpus, run.model, None if read_all else relations, **given)


def _publish(workspace: Workspace, run: StoredRun, corpus: StoredCorpus, draft: Path) -> str:
    """Return the name under which the version before is kept. A crash between the steps loses nothing."""
    with workspace.locked():
        workspace.check_free("corpus", corpus.name)
        before = _free_name(workspace, "run", run.name, 1)
        publish(corpus.folder, workspace.place("corpus", corpus.name))
        workspace.close(run.folder)
        run.folder.rename(workspace.place("run", before))
        publish(draft, workspace.place("run", run.name))
    return before


def refresh(workspace: Workspace, progress: Progress, task: Refresh) -> str:
    run = workspace.run(task.of_run)
    old, sources = run.corpus, _sources(run, task.sources)
    if not MODELS[run.model].trains:
        raise CmfError(f"Run '{run.name}' holds another tool's vectors, which cannot be trained again here.")
    with workspace.holding(f"job '{task.title}'", run, old) as work:
        name = _free_name(workspace, "corpus", version_of(old.name)[0], 2)
        folder = make_private(new_folder(work) / name)
        with open_pool(work, progress) as pool:
            import_files(sources, folder, ImportOptions(schema=schema_of(old), reads_new_columns=True), pool)
        corpus = StoredCorpus(folder)
        for column in new_columns(old, corpus):
            progress.note(f"The column '{column.column}' is new, and has the role {column.role}.")
        if corpus.hash == old.hash and run.is_current:
            progress.note(f"Nothing has changed, so '{run.name}' stays as it is.")
            return run.name
        for line in differences(old, corpus).in_words():
            progress.note(line)
        if not corpus.has_ids:
            progress.note("The rows have no ids, so they were matched by their content, and are numbered afresh.")
        settings = _settings(run, corpus)
        with aligning(workspace, progress, corpus, settings, run if run.has_vectors else None) as turn:
            draft = turn(fit_in(work, workspace, progress, corpus, settings, None))
        before = _publish(workspace, run, corpus, draft)
    progress.note(f"Its corpus is now '{name}'. The version before is kept as '{before}', until you delete it.")
    return run.name
