"""The jobs that commands run."""

from cmf.cli.place import workspace
from cmf.cli.terminal import progress_bar
from cmf.workspace import jobs, worker
from cmf.workspace.tasks import Task


def run_job(task: Task) -> str:
    """Do a task here, with a progress bar. It is a job like any other, so the app shows it too."""
    with progress_bar(task.title) as shown:
        return worker.carry_out(workspace(), jobs.create(workspace(), task), shown.on_change)
