"""Long tasks as folders, so that any process can watch, cancel or resume them.

A job's process holds its lock for as long as it lives. A job that claims to run but holds no lock was killed.
"""

import json
import os
import re
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from cmf.errors import OUT_OF_MEMORY, CmfError
from cmf.processes import start_module
from cmf.storage.folders import is_held, make_private, sweep
from cmf.storage.manifests import write_json
from cmf.workspace.shelves import Shelves
from cmf.workspace.tasks import ANY_TASK, Import, Task

_JOB_NAME = re.compile(r"\d{19}-[0-9a-f]{6}")
START_SECONDS = 20  # for a new worker to take its lock
MOST_FINISHED = 50
KILLED = (
    f"Its process was killed: by a shutdown, by hand, or for lack of memory. Resume it. If it recurs: {OUT_OF_MEMORY}"
)


class State(BaseModel):
    """The state is what a job's process last reported."""

    status: Literal["starting", "queued", "running", "done", "failed", "cancelled", "interrupted"] = "starting"
    since: float = 0  # when it was told to start
    subject: str = ""
    stage: str = ""
    done: float = 0
    total: float | None = None
    seconds_left: float | None = None
    losses: list[float] = []
    notes: list[str] = []
    result: str = ""  # the name of what it made
    message: str = ""  # why it failed
    public_message: str = ""  # the same for anyone: without paths or addresses

    def write(self, folder: Path) -> None:
        write_json(folder / "state.json", self.model_dump())

    @classmethod
    def read(cls, folder: Path) -> "State":
        return cls(**json.loads((folder / "state.json").read_bytes()))


@dataclass
class Job:
    folder: Path
    task: Task
    state: State

    @classmethod
    def read(cls, folder: Path) -> "Job":
        job = cls(folder, ANY_TASK.validate_json((folder / "job.json").read_bytes()), State.read(folder))
        if job._seems_live() and not is_held(folder / "lock"):
            job.state = State.read(folder)  # it may have ended between the two looks
            if job._seems_live():
                job.state.status = "interrupted"
                job.state.message = job.state.public_message = KILLED
        return job

    def _seems_live(self) -> bool:
        """Tell whether the job claims to be live, and has had the time to take its lock."""
        return self.is_live and time.time() - self.state.since > START_SECONDS

    @property
    def title(self) -> str:
        return self.task.title

    @property
    def status(self) -> str:
        return self.state.status

    @property
    def is_live(self) -> bool:
        return self.status in ("starting", "queued", "running")

    def cancel(self) -> None:
        (self.folder / "cancel").touch()

    def dismiss(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self) -> None:
        """Start the job in a worker of its own, which outlives this process.

        Starting a stopped job again resumes it.
        """
        (self.folder / "cancel").unlink(missing_ok=True)
        State(since=time.time()).write(self.folder)
        with (self.folder / "log.txt").open("ab") as log:
            start_module("cmf.workspace.worker", str(self.folder), log=log)


def listing(workspace: Shelves) -> list[Job]:
    """Return the jobs, the oldest first. A job that was killed leaves scratch files, which go now."""
    found = []
    for folder in sorted((workspace.root / "jobs").glob("*/")):
        if _JOB_NAME.fullmatch(folder.name):
            with suppress(OSError, ValueError, TypeError):  # being made, being dismissed, or damaged
                found.append(Job.read(folder))
    if any(job.status == "interrupted" for job in found):
        with suppress(OSError):
            sweep(workspace.root / "scratch")
    return found


def save_uploads(folder: Path, uploads: Mapping[str, bytes]) -> list[str]:
    """Save uploaded files, and return their paths.

    A browser's file name is kept for messages and for its extension, but never as a path.
    """
    paths = [
        folder / "uploads" / str(number) / re.sub(r"[/\\:]|^\.+", "_", name) for number, name in enumerate(uploads)
    ]
    for path, content in zip(paths, uploads.values(), strict=True):
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
    return list(map(str, paths))


def _file_names(task: Import, uploads: Mapping[str, bytes] = {}) -> set[str]:
    return {Path(source).name for source in uploads or task.sources}


def _is_retried(old: Job, task: Task, uploads: Mapping[str, bytes]) -> bool:
    """Tell whether a new task is another try at what a stopped job was for. Training that can be resumed is kept."""
    if isinstance(old.task, Import) and isinstance(task, Import):
        has_same_files = _file_names(old.task) == _file_names(task, uploads)
        return old.task.name == task.name or (old.status == "failed" and has_same_files)
    return old.task == task or (old.status == "failed" and old.title == task.title)


def _is_under_way(job: Job, task: Task, uploads: Mapping[str, bytes]) -> bool:
    """Tell whether a job is already doing this task.

    Each job keeps its uploads in a place of its own, so they are compared by their content.
    """
    if not uploads or job.title != task.title:
        return job.task == task
    theirs, ours = (one.model_dump(exclude={"sources", "uploaded"}) for one in (job.task, task))
    with suppress(OSError):  # it has just ended, and its uploads are gone
        saved = {path.read_bytes() for path in (job.folder / "uploads").glob("*/*")}
        if theirs != ours or saved != set(uploads.values()):
            raise CmfError(f"Job '{job.title}' is under way with other files or options. Cancel it first.")
    return True


def create(workspace: Shelves, task: Task, uploads: Mapping[str, bytes] = {}) -> Job:
    """Return a job that is yet to start. It takes the place of the stopped ones that it tries again."""
    ended = [job for job in listing(workspace) if not job.is_live]
    for index, job in enumerate(ended):
        is_old = index < len(ended) - MOST_FINISHED and job.status != "interrupted"
        if is_old or _is_retried(job, task, uploads):
            job.dismiss()
    folder = make_private(make_private(workspace.root) / "jobs") / f"{time.time_ns()}-{os.urandom(3).hex()}"
    make_private(folder)
    if uploads:
        task = task.model_copy(update={"sources": save_uploads(folder, uploads), "uploaded": True})
    write_json(folder / "job.json", task.model_dump(mode="json"))
    return Job(folder, task, State())


def submit(workspace: Shelves, task: Task, uploads: Mapping[str, bytes] = {}) -> Job:
    """Queue a task, unless the same one is already under way."""
    with workspace.locked():
        for job in listing(workspace):
            if job.is_live and _is_under_way(job, task, uploads):
                return job
        job = create(workspace, task, uploads)
        job.start()
        return job
