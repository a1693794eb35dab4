"""Carrying a job out: in a worker process (`python -m cmf.workspace.worker FOLDER`), or in the command's own."""

import _thread
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from cmf import deferred
from cmf.errors import ONLY_FOR_THE_OWNER, describe
from cmf.progress import Progress
from cmf.workspace import tasks
from cmf.workspace.jobs import Job, State, listing
from cmf.workspace.store import Workspace

POLL_SECONDS = 0.25
PATIENCE_SECONDS = 5  # for a cancelled task to wind up, before its process is ended


_PERFORMERS = {
    tasks.Import: "cmf.workspace.importing:import_corpus",
    tasks.Download: "cmf.workspace.downloading:download",
    tasks.Train: "cmf.workspace.training:train",
    tasks.Compare: "cmf.workspace.comparison:compare",
    tasks.Extend: "cmf.workspace.extending:extend",
    tasks.Refresh: "cmf.workspace.refreshing:refresh",
    tasks.AddVectors: "cmf.workspace.adding:add",
    tasks.FindNeighbors: "cmf.workspace.neighbor_files:find_neighbors",
    tasks.FitSuggestions: "cmf.workspace.suggesting:perform",
    tasks.HoldOut: "cmf.workspace.suggesting:hold_out",
    tasks.DrawMap: "cmf.workspace.mapping:perform",
}


def perform(workspace: Workspace, progress: Progress, task: tasks.Task) -> str:
    """Do a task, and return the name of what it made."""
    return deferred.load(_PERFORMERS[type(task)])(workspace, progress, task)


def _waits(workspace: Workspace, job: Job) -> bool:
    """Tell whether a job must wait: behind whatever runs in its queue, and behind older jobs that wait there."""
    rivals = (one for one in listing(workspace) if one.folder != job.folder and one.task.queue == job.task.queue)
    return any(other.status == "running" or (other.is_live and other.folder < job.folder) for other in rivals)


def carry_out(
    workspace: Workspace, job: Job, on_change: Callable[[Progress], None] | None = None, queue: bool = False
) -> str:
    """Carry a job out, and return the name of what it made.

    Call it from the main thread, which cancelling interrupts.
    """
    progress = Progress(on_change) if on_change else Progress()
    ended = threading.Event()
    status = "queued" if queue else "running"

    def report(status: str, **more: str) -> None:
        shown = {name: getattr(progress, name) for name in ("subject", "stage", "done", "total", "losses", "notes")}
        if status == "done":
            shown["notes"] = progress.lasting_notes()
        state = State.model_validate({"status": status, "seconds_left": progress.seconds_left(), **shown, **more})
        state.write(job.folder)

    def watch() -> None:
        while not ended.wait(POLL_SECONDS):
            with suppress(OSError):  # a full disk is for the task to report
                report(status)
            if (job.folder / "cancel").exists():
                _thread.interrupt_main()
                if not ended.wait(PATIENCE_SECONDS):
                    report("cancelled")
                    os._exit(1)

    with FileLock(job.folder / "lock", timeout=PATIENCE_SECONDS):
        report(status)
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        outcome: dict[str, str] = {"status": "cancelled"}
        try:
            while queue and _waits(workspace, job):
                time.sleep(POLL_SECONDS)
            status = "running"
            progress.restart("")
            result = perform(workspace, progress, job.task)
            outcome = {"status": "done", "result": result}
            shutil.rmtree(job.folder / "uploads", ignore_errors=True)
            return result
        except Exception as error:
            public = ONLY_FOR_THE_OWNER if job.task.is_private else describe(error, private=False)
            outcome = {"status": "failed", "message": describe(error), "public_message": public}
            raise
        finally:
            ended.set()
            watcher.join()
            with suppress(OSError):
                report(**outcome)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a server in the background passes on "ignore"
    folder = Path(sys.argv[1])
    with suppress(KeyboardInterrupt):
        carry_out(Workspace(folder.parents[1]), Job.read(folder), queue=True)
