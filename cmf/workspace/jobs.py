"""Long tasks as folders, so that any process can watch, cancel or resume them.

A job's process holds its lock for as long as it lives. A job that claims to run but holds no lock was killed.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cmf.errors import OUT_OF_MEMORY
from cmf.storage.folders import is_held, sweep
from cmf.storage.manifests import write_json
from cmf.workspace.store import Workspace

# Each task's module and function, and its queue. Maps have their own, so that they never hold up training.
TASKS = {
    "import": ("importing", "import_corpus", "main"),
    "download": ("importing", "download", "network"),
    "train": ("training", "train", "main"),
    "compare": ("comparison", "compare", "main"),
    "map": ("training", "draw_map", "map"),
}
START_SECONDS = 20  # for a new worker to take its lock
MOST_FINISHED = 50
KILLED = (
    f"Its process was killed: by a shutdown, by hand, or for lack of memory. Resume it. If it recurs: {OUT_OF_MEMORY}"
)


@dataclass
class Job:
    folder: Path
    task: str
    title: str
    arguments: dict[str, Any]
    state: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> "Job":
        def load(name: str) -> dict[str, Any]:
            return json.loads((folder / name).read_bytes())

        job = cls(folder, **load("job.json"), state=load("state.json"))
        starting = job.status == "starting" and time.time() - job.state["since"] < START_SECONDS
        if job.is_live and not starting and not is_held(folder / "lock"):
            job.state = load("state.json")  # it may have ended between the two looks
            if job.is_live and job.state.get("since", 0) < time.time() - START_SECONDS:
                job.state |= {"status": "interrupted", "message": KILLED}
        return job

    @property
    def status(self) -> str:
        """starting, queued or running; then done, failed, cancelled or interrupted."""
        return self.state["status"]

    @property
    def is_live(self) -> bool:
        return self.status in ("starting", "queued", "running")

    def cancel(self) -> None:
        (self.folder / "cancel").touch()

    def dismiss(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self) -> None:
        """In a worker of its own, which outlives this process. Starting a stopped job again resumes it."""
        (self.folder / "cancel").unlink(missing_ok=True)
        write_json(self.folder / "state.json", {"status": "starting", "since": time.time()})
        search_path = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
        with (self.folder / "log.txt").open("ab") as log:
            subprocess.Popen(
                [sys.executable, "-P", "-m", "cmf.workspace.worker", str(self.folder)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(search_path)},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )


def listing(workspace: Workspace) -> list[Job]:
    """Oldest first. A job that was killed leaves scratch files, which go now."""
    found = []
    for folder in sorted((workspace.root / "jobs").glob("*/")):
        with suppress(OSError, ValueError, KeyError, TypeError):  # being made, being dismissed, or damaged
            found.append(Job.read(folder))
    if any(job.status == "interrupted" for job in found):
        with suppress(OSError):
            sweep(workspace.root / "scratch")
    return found


def save_uploads(folder: Path, uploads: Mapping[str, bytes]) -> list[str]:
    """A browser's file name is kept for messages and for its extension, but never as a path."""
    paths = [
        folder / "uploads" / str(number) / re.sub(r"[/\\:]|^\.+", "_", name) for number, name in enumerate(uploads)
    ]
    for path, content in zip(paths, uploads.values(), strict=True):
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
    return list(map(str, paths))


def create(
    workspace: Workspace, task: str, title: str, arguments: dict[str, Any], uploads: Mapping[str, bytes] = {}
) -> Job:
    """A job that is yet to start. It takes the place of a stopped one with the same arguments."""
    arguments = json.loads(json.dumps(arguments, default=str))
    ended = [job for job in listing(workspace) if not job.is_live]
    for index, job in enumerate(ended):
        if (job.task, job.arguments) == (task, arguments) or (
            index < len(ended) - MOST_FINISHED and job.status != "interrupted"
        ):
            job.dismiss()
    folder = workspace.root / "jobs" / f"{time.time_ns()}-{os.urandom(3).hex()}"
    folder.mkdir(parents=True)
    if uploads:
        arguments["sources"] = save_uploads(folder, uploads)
    write_json(folder / "job.json", {"task": task, "title": title, "arguments": arguments})
    return Job(folder, task, title, arguments, {"status": "starting"})


def submit(
    workspace: Workspace, task: str, title: str, arguments: dict[str, Any], uploads: Mapping[str, bytes] = {}
) -> Job:
    """Queue a task, unless the same one is already under way."""
    with workspace.locked():
        for job in listing(workspace):
            if job.is_live and (job.task, job.arguments) == (task, arguments):
                return job
        (job := create(workspace, task, title, arguments, uploads)).start()
        return job
