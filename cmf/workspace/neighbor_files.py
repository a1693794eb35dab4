"""The task that writes everything's neighbours into the cache, for the app to hand out."""

from pathlib import Path

from cmf.progress import Progress
from cmf.query.bulk import all_neighbors, write_tables
from cmf.query.filters import Wanted
from cmf.run.stored import StoredRun
from cmf.storage.cache import Cache
from cmf.workspace.store import Workspace
from cmf.workspace.tasks import FindNeighbors


def wanted_by(task: FindNeighbors) -> Wanted:
    return Wanted(
        task.neighbor_kind, task.count, task.categories, task.min_score, task.exclude_linked, where=task.where
    )


def _key(run: StoredRun, task: FindNeighbors) -> list[object]:
    """Return the cache's key, which goes by the run's content, since another run may take its name."""
    return ["neighbours", run.manifest, task.model_dump(exclude={"of_run"})]


def finished_file(workspace: Workspace, task: FindNeighbors) -> Path | None:
    run = workspace.run(task.of_run)
    folder = Cache(workspace.cache_of(run.corpus), workspace.root).find(_key(run, task))
    return folder and folder / f"neighbours{task.suffix}"


def find_neighbors(workspace: Workspace, progress: Progress, task: FindNeighbors) -> str:
    run = workspace.run(task.of_run)

    def write(folder: Path) -> None:
        with (folder / f"neighbours{task.suffix}").open("wb") as file:
            write_tables(all_neighbors(run, wanted_by(task), task.query_kind, progress), file, task.suffix)

    with workspace.holding(f"the neighbours in '{run.name}'", run, run.corpus) as work:
        Cache(workspace.cache_of(run.corpus), work).get(_key(run, task), write)
    return run.name
