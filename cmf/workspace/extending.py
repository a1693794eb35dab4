"""The task that adds entities to a run without training it again."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

from cmf.corpus import extending
from cmf.corpus.omissions import left_out_lines
from cmf.corpus.stored import StoredCorpus
from cmf.maps.extending import carry_map
from cmf.maps.settings import FOLDER
from cmf.maps.stored import has_map, map_of
from cmf.progress import Progress
from cmf.run import extending as run_extending
from cmf.run.stored import StoredRun
from cmf.sources.options import ImportOptions
from cmf.sources.readers import import_files
from cmf.sources.tables.display import as_text
from cmf.storage.folders import make_private, new_folder
from cmf.storage.workers import open_pool
from cmf.workspace.store import Workspace
from cmf.workspace.tasks import Extend


def _note_guesses(progress: Progress, corpus: StoredCorpus, added: StoredCorpus) -> None:
    for old_name, relation in extending.counterparts(corpus, added).items():
        if relation.name != old_name:
            progress.note(f"The files' '{relation.name}' are taken as the corpus's '{old_name}'.")
    if guesses := extending.guesses(corpus, added):
        examples = ", ".join(f"'{given}' as '{name}'" for given, name in islice(guesses.items(), 5))
        progress.note(f"{len(guesses):,} names are taken as old entities, such as {examples}.")


def extend_with(
    workspace: Workspace,
    progress: Progress,
    run: StoredRun,
    name: str,
    read: Callable[[Path], StoredCorpus],
    sources: list[str],
) -> str:
    """Make a run and its larger corpus, both of that name. `read` gives the additions, from a scratch folder."""
    run_extending.check_extendable(run)
    for kind in ("run", "corpus"):
        workspace.check_free(kind, name)
    with workspace.holding(f"the extension of '{run.name}'", run, run.corpus) as work:
        added = read(work)
        progress.begin("Adding to the corpus")
        _note_guesses(progress, run.corpus, added)
        corpus_draft = make_private(new_folder(work) / name)
        run_draft = new_folder(work)
        for line in left_out_lines(extending.extend(run.corpus, added, corpus_draft)):
            progress.note(line)
        progress.begin("Placing the new entities")
        corpus = StoredCorpus(corpus_draft)
        with open_pool(work, progress) as pool:
            run_extending.extend(run, corpus, run_draft, sources, pool)
        if has_map(run):
            carry_map(map_of(run), StoredRun(run_draft, corpus), make_private(run_draft / FOLDER))
        workspace.add_together({"corpus": corpus_draft, "run": run_draft}, name)
    return name


def read_files(
    sources: list[str], options: ImportOptions, earlier: StoredCorpus, work: Path, progress: Progress
) -> StoredCorpus:
    folder = new_folder(work)
    with open_pool(work, progress) as pool:
        import_files(sources, folder, options, pool, earlier)
    added = StoredCorpus(folder)
    for line in filter(None, as_text(added.manifest["reading"]).split("\n")):
        progress.note(line, passing=True)
    return added


def extend(workspace: Workspace, progress: Progress, task: Extend) -> str:
    run = workspace.run(task.of_run)
    read = partial(read_files, task.sources, task.options, run.corpus, progress=progress)
    file_names = [Path(source).name for source in task.sources]
    return extend_with(workspace, progress, run, task.name, read, file_names)
