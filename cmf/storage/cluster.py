"""The pool on a Dask cluster. Tasks carry paths; blocks and tables stay on the shared disk."""

import mmap
import uuid
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from cmf.errors import OUT_OF_MEMORY, CmfError
from cmf.progress import Progress
from cmf.storage.pool import DenseMatrix, Pool
from cmf.version import __version__

CONNECT_SECONDS = 5
TASKS_PER_THREAD = 2  # a task takes several blocks, since scheduling one costs more than a small block does

# Evaluated on each worker as plain text, so that it also answers where this package is absent or different.
PROBE = "(__import__('cmf').__version__ if __import__('importlib').util.find_spec('cmf') else 'none', \
__import__('os').access({folder!r}, __import__('os').W_OK))"


@dataclass
class OnDisk:
    path: Path
    shape: tuple[int, int]

    def read(self) -> np.ndarray:
        if 0 in self.shape:
            return np.zeros(self.shape, np.float32)
        with self.path.open("rb") as file:
            return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.float32).reshape(self.shape)

    def room(self, span: slice) -> np.ndarray:
        return np.empty((span.stop - span.start, self.shape[1]), np.float32)

    def write(self, span: slice, values: np.ndarray) -> None:
        with self.path.open("r+b") as file:
            file.seek(span.start * self.shape[1] * 4)
            file.write(np.ascontiguousarray(values, np.float32).data)


@cache
def _one_blas_thread() -> None:
    ThreadpoolController().limit(limits=1)


def _run_blocks(items: Sequence[Any], function: Callable[..., Any], shared: tuple[object, ...]) -> list[Any]:
    _one_blas_thread()
    return [function(item, *shared) for item in items]


def _remove(path: Path) -> None:
    with suppress(OSError):  # Windows keeps a mapped file; it goes with the scratch folder
        path.unlink()


@dataclass
class ClusterPool(Pool):
    # One for each worker thread. A block goes to the same worker on every pass, whose machine has it cached,
    # unless that worker is gone or another is idle.
    homes: list[Executor]

    def map(self, function: Callable[..., Any], items: Sequence[Any], *shared: object) -> Iterator[Any]:
        size = max(1, -(-len(items) // (TASKS_PER_THREAD * self.threads)))
        groups = zip(cycle(self.homes), (items[start : start + size] for start in range(0, len(items), size)))
        for future in [home.submit(_run_blocks, group, function, shared) for home, group in groups]:
            yield from future.result()

    def dense(self, rows: int, width: int) -> DenseMatrix:
        table = OnDisk(self.scratch / uuid.uuid4().hex, (rows, width))
        with table.path.open("wb") as file:
            file.truncate(rows * width * 4)
        weakref.finalize(table, _remove, table.path)
        return table

    @contextmanager
    def processes(self) -> Iterator[Executor]:
        yield self.executor


@contextmanager
def connect(address: str, scratch: Path, progress: Progress) -> Iterator[Pool]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise CmfError('A scheduler needs the cluster extra: pip install ".[cluster]"') from error
    progress.begin("Connecting to the cluster")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CmfError(f"No Dask scheduler answers at {address}. Check the address and that it is running.") from error
    with client:  # closing it cancels whatever is still queued
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise CmfError(f"The scheduler at {address} has no workers. Start one: dask worker {address}") from error
        for worker, (version, sees) in client.run(eval, PROBE.format(folder=str(scratch)), {}).items():
            if version != __version__:
                raise CmfError(f"Worker {worker} has CMF Explorer version {version}; install {__version__} there.")
            if not sees:
                raise CmfError(
                    f"Worker {worker} cannot see or write {scratch.parent.parent}. "
                    "Put the workspace (CMF_HOME) on storage that every worker mounts at the same path."
                )
        threads = client.nthreads()
        own = {
            worker: client.get_executor(pure=False, workers=[worker], allow_other_workers=True) for worker in threads
        }
        homes = [own[worker] for slot in range(max(threads.values())) for worker in threads if slot < threads[worker]]
        try:
            yield ClusterPool(client.get_executor(pure=False), len(homes), scratch, progress, homes)
        except KilledWorker as error:
            raise CmfError(f"Workers keep dying on one task, most likely for memory. {OUT_OF_MEMORY}") from error
