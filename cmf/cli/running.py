"""The workspace of a command, and the jobs that it runs there."""

from typing import TYPE_CHECKING

from cmf.cli.terminal import progress_bar
from cmf.workspace.store import Workspace

if TYPE_CHECKING:
    from cmf.workspace.tasks import Task


def workspace() -> Workspace:
    return Workspace.default()


def run_job(task: "Task") -> str:
    """Do a task here, with a progress bar. It is a job like any other, so the app shows it too."""
    from cmf.workspace import jobs, worker  # A command that only asks does without them.

    with progress_bar(task.title) as shown:
        return worker.carry_out(workspace(), jobs.create(workspace(), task), shown.on_change)
