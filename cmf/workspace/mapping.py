"""The task that makes a run's map."""

from cmf.maps.layout import make_map
from cmf.maps.settings import FOLDER, MapSettings
from cmf.progress import Progress
from cmf.storage.folders import new_folder, publish
from cmf.workspace.store import Workspace
from cmf.workspace.tasks import DrawMap


def draw_map(workspace: Workspace, progress: Progress, name: str, settings: MapSettings | None = None) -> str:
    run = workspace.run(name)
    with workspace.holding(f"the map of '{name}'", run) as work:
        draft = new_folder(work)
        make_map(run, settings or MapSettings(), draft, progress)
        with workspace.locked():
            workspace.discard(run.folder / FOLDER)
            publish(draft, run.folder / FOLDER)
    return name


def perform(workspace: Workspace, progress: Progress, task: DrawMap) -> str:
    return draw_map(workspace, progress, task.of_run, task.settings)
