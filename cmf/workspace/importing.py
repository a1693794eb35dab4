"""The task that makes a corpus from files, and a look at what it would make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cmf.corpus.omissions import omissions
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.progress import Progress
from cmf.sources.options import ImportOptions
from cmf.sources.readers import files_in, import_files, options_for, reader_for
from cmf.sources.tables import reader as tables
from cmf.sources.tables.display import as_text
from cmf.storage.folders import new_folder
from cmf.storage.workers import open_pool
from cmf.workspace import jobs
from cmf.workspace.store import Workspace
from cmf.workspace.tasks import Import, Train


def import_corpus(
    workspace: Workspace, progress: Progress, task: Import, check: Callable[[StoredCorpus], None] = lambda corpus: None
) -> str:
    """Make a corpus from files, and return its name. `check` may refuse the corpus before it is kept."""
    workspace.check_free("corpus", task.name)
    with workspace.scratch() as work, open_pool(work, progress, task.threads, task.scheduler) as pool:
        draft = new_folder(work)
        import_files(task.sources, draft, task.options, pool)
        check(StoredCorpus(draft))
        name = workspace.add("corpus", task.name, draft)
    if task.then_train:
        jobs.submit(workspace, Train(corpus=name, then_map=True))
    return name


def account_of(corpus: StoredCorpus) -> list[str]:
    """Return lines that say how a corpus's files were read, what it holds, and what was left out."""
    reading = corpus.manifest["reading"]
    lines = as_text(reading).splitlines()
    counts = ", ".join(f"{count:,} {what}" for what, count in corpus.counts_to_show().items())
    lines.append(f"Corpus '{corpus.name}': {counts}.")
    if reading:
        sizes = (f"{relation.name} ({relation.cells:,} cells)" for relation in corpus.relations.values())
        lines.append(f"Relations: {', '.join(sizes)}.")
    if corpus.attributes:
        kept = ", ".join(f"{name} ({kind})" for name, kind in corpus.attributes.items())
        lines.append(f"Columns kept, for `cmf rows`, --where and --show: {kept}.")
    if corpus.attention:
        lines.append(f"Entities with more '{corpus.attention[0]}' count as better known, and are offered first.")
    return lines + omissions(corpus.manifest)


@dataclass
class Preview:
    source: str = ""  # what the files are, if they are not tables
    records: list[dict[str, Any]] = field(default_factory=list)  # how each table would be read
    left_out: dict[str, int] = field(default_factory=dict)
    entities: int | None = None
    problem: CmfError | None = None  # a question or a fault that would stop the import


def preview(
    workspace: Workspace, paths: Sequence[str | Path], options: ImportOptions, earlier: StoredCorpus | None = None
) -> Preview:
    """Return what an import would make, and store nothing.

    What was understood before a problem arose is kept beside it.
    """

    seen = Preview()
    with workspace.scratch() as work:
        files = files_in(paths, work)
        options = options_for(files, options, earlier)
        if reader_for(files, options) is not tables:
            return Preview("These files will be read as a wiki: articles, their links, categories and text.")
        try:
            reading = tables.understand(files, options, earlier)
            seen.records = reading.records()
            draft = tables.draft_of(reading, "")
            seen.records, seen.left_out, seen.entities = draft.reading, dict(draft.left_out), len(draft.names)
        except CmfError as problem:
            seen.problem = problem
    return seen
