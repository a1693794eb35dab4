"""The command that makes a run's map."""

from cmf.cli.running import run_job, workspace
from cmf.cli.terminal import say
from cmf.workspace.tasks import DrawMap


def draw_map(run: str) -> None:
    """Make a run's map ahead of opening it in the app."""

    workspace().run(run)
    say(f"Stored the map of '{run_job(DrawMap(of_run=run))}'.")
