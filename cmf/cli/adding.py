"""`cmf runs --add`, which makes a run of another tool's vectors."""

from pathlib import Path

from cmf.cli.running import run_job
from cmf.cli.terminal import say
from cmf.workspace.tasks import AddVectors


def add_run(file: Path, corpus: str, name: str | None) -> None:
    source = str(file.expanduser().absolute())
    made = run_job(AddVectors(corpus=corpus, name=name or file.name.partition(".")[0], sources=[source]))
    say(f"Stored run '{made}'.")
