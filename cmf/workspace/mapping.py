"""The task that makes a run's map."""

from cmf.explore.layout import make_map
from cmf.explore.map import FOLDER
from cmf.progress import Progress
from cmf.storage.folders import new_folder, publish
from cmf.workspace.store import Workspace


def draw_map(workspace: Workspace, progress: Progress, name: str) -> str:
    run = workspace.run(name)
    with workspace.holding(f"the map of '{name}'", run) as work:
        draft = new_folder(work)
        make_map(run, draft, progress)
        with workspace.locked():
            workspace.discard(run.folder / FOLDER)
            publish(draft, run.folder / FOLDER)
    return name
