"""What the measurements share. Run them when nothing else is running.

They keep corpora, runs and the peers' environment in CMF_PERF (by default, a folder in the system's temporary one).
"""

import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from cmf.api.corpus import Corpus
from cmf.api.workspace import Workspace
from cmf.models.fitting import Fitting
from cmf.models.registry import MODELS
from cmf.models.settings import Settings
from cmf.progress import Progress
from cmf.storage.cache import Cache
from cmf.storage.workers import open_pool

HERE = Path(__file__).resolve().parent
HOME = Path(os.environ.get("CMF_PERF", Path(tempfile.gettempdir()) / "cmf-perf"))
DATA = Path(os.environ.get("CMF_TEST_DATA", HERE.parents[1] / "shared" / "data"))
WORKSPACE = Workspace(HOME / "workspace")
WORKSPACE.root.mkdir(parents=True, exist_ok=True)
os.environ["CMF_HOME"] = str(WORKSPACE.root)
PEERS = ["wikipedia2vec==2.0.0", "libmf==0.9.2", "scikit-learn", "scipy", "gensim>=4.4", "setuptools"]
PEERS += ["nodevectors==0.1.23", "pycleora==3.2.1"]
ENVIRONMENTS = {"peers": PEERS, "pecanpy": ["pecanpy==2.0.9", "setuptools"]}  # PecanPy needs NumPy 1


@dataclass
class Cost:
    seconds: float
    peak: float  # GiB resident, children included
    output: str


def measure(*command: object, limit: float = math.inf, **options: Any) -> Cost:
    """A whole process, from start to exit. After `limit` seconds it is ended, with a TimeoutError."""
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as output,
        tempfile.TemporaryFile("w+", encoding="utf-8") as log,
    ):
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=log, **options)
        family, polls = [process], 0
        while process.poll() is None:
            if time.perf_counter() - started > limit:
                for member in [*process.children(recursive=True), process]:
                    member.kill()
                process.wait()
                raise TimeoutError
            try:
                family = [process, *process.children(recursive=True)] if (polls := polls + 1) % 20 == 0 else family
                peak = max(peak, sum(member.memory_info().rss for member in family))
            except psutil.Error:
                family = [process]
            with suppress(psutil.TimeoutExpired):
                process.wait(0.03)
        seconds = time.perf_counter() - started
        output.seek(0), log.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{log.read()[-3000:]}")
        return Cost(seconds, peak / 2**30, output.read())


def cmf(*arguments: object, **options: Any) -> Cost:
    return measure(sys.executable, "-m", "cmf", *arguments, **options)


def forget(kind: str, name: str) -> None:
    shutil.rmtree(WORKSPACE.place(kind, name), ignore_errors=True)


def train_afresh(corpus: str, name: str, *flags: object, **options: Any) -> Cost:
    """`cmf train` with no cached matrices."""
    forget("run", name)
    shutil.rmtree(WORKSPACE.root / "cache", ignore_errors=True)
    return cmf("train", "--corpus", corpus, "--name", name, *flags, **options)


@contextmanager
def fitting_of(corpus: Corpus, settings: Settings, threads: int | None = None) -> Iterator[Fitting]:
    """What a model's steps are given, to measure one of them alone."""
    with WORKSPACE.scratch() as work, open_pool(work, Progress(), threads) as pool:
        cache = Cache(WORKSPACE.cache_of(corpus), work)
        yield Fitting(corpus, settings, MODELS[settings.model].recipe, work, cache, pool)


def timed(action: Callable[[], object], times: int = 3) -> float:
    """The median, after one run that compiles and warms up."""
    seconds = []
    for _ in range(times + 1):
        started = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds[1:])


def peer(task: str, *arguments: object, limit: float = math.inf) -> dict[str, Any]:
    """A function of peers.py, in the peers' own environment. `whole` is its process's seconds."""
    folder = HOME / ("pecanpy" if task.startswith("pecanpy") else "peers")
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (stamp := folder / "installed").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *ENVIRONMENTS[folder.name]], check=True)
        stamp.touch()
    cost = measure(python, HERE / "peers.py", task, *arguments, limit=limit)
    return json.loads(cost.output.splitlines()[-1]) | {"whole": cost.seconds}


def report(work: str, ours: float, theirs: float, detail: str = "") -> None:
    print(f"{work}: ours {ours:.4g} s, peer {theirs:.4g} s, {theirs / ours:.1f} times as fast. {detail}", flush=True)


def run_named(parts: list[Callable[[], None]]) -> None:
    """Those named on the command line, or all."""
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
