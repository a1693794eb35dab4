"""Training onto an earlier run's axes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.models.registry import MODELS
from cmf.models.settings import Settings
from cmf.progress import Progress
from cmf.run.aligning import align, shared_rows
from cmf.run.stored import StoredRun
from cmf.storage.folders import new_folder
from cmf.workspace.store import Workspace


@contextmanager
def aligning(
    workspace: Workspace, progress: Progress, corpus: StoredCorpus, settings: Settings, earlier: StoredRun | str | None
) -> Iterator[Callable[[Path], Path]]:
    """Wrap a training, and refuse what cannot work before it starts. Yield a function that turns the fitted folder."""
    if earlier is None:
        yield lambda draft: draft
        return

    if not MODELS[settings.model].has_vectors:
        raise CmfError(f"{settings.model} has no vectors to align.")
    target = workspace.run(earlier) if isinstance(earlier, str) else earlier
    shared_rows(corpus, target)

    def turn(draft: Path) -> Path:
        folder = new_folder(draft.parent)
        align(StoredRun(draft, corpus), target, folder, progress)
        return folder

    with workspace.holding(f"a training that is aligned with '{target.name}'", target):
        yield turn
