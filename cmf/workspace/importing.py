"""The task that makes a corpus from files."""

from collections.abc import Callable

from cmf.corpus.corpus import Corpus
from cmf.progress import Progress
from cmf.sources.readers import import_files
from cmf.storage.folders import new_folder
from cmf.storage.pool import open_pool
from cmf.workspace.store import Workspace
from cmf.workspace.tasks import Import


def import_corpus(
    workspace: Workspace, progress: Progress, task: Import, check: Callable[[Corpus], None] = lambda corpus: None
) -> str:
    """Returns the corpus's name. `check` may refuse the corpus before it is kept."""
    workspace.check_free("corpus", task.name)
    with workspace.scratch() as work, open_pool(work, progress, task.threads, task.scheduler) as pool:
        draft = new_folder(work)
        import_files(task.sources, draft, task.options, pool)
        check(Corpus(draft))
        return workspace.add("corpus", task.name, draft)
