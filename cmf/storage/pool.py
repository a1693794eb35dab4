"""Where block functions run: threads here, or a cluster's workers (see cluster.py)."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from cmf.errors import CmfError
from cmf.progress import Progress


class DenseMatrix(Protocol):
    """This is a float32 matrix. Each block is written by one task; tasks of later steps read any row."""

    def read(self) -> np.ndarray: ...
    def write(self, span: slice, values: np.ndarray) -> None: ...
    def room(self, span: slice) -> np.ndarray:
        """Return an array to compute a block in, which `write` then takes at the least cost."""


@dataclass
class InMemory:
    values: np.ndarray

    def read(self) -> np.ndarray:
        return self.values

    def write(self, span: slice, values: np.ndarray) -> None:
        self.values[span] = values  # NumPy skips the copy if they are already in place

    def room(self, span: slice) -> np.ndarray:
        return self.values[span]


def usable_cores() -> int:
    """Return the number of cores within this process's affinity and its container's quota."""
    from loky import cpu_count

    return cpu_count()


def _results(
    executor: Executor, function: Callable[..., Any], items: Iterable[Any], ahead: int, *shared: object
) -> Iterator[Any]:
    """Yield the results in order, while at most `ahead` further items are under way."""
    waiting: deque[Future[Any]] = deque()
    for item in items:
        waiting.append(executor.submit(function, item, *shared))
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def in_order(function: Callable[[Any], Any], items: Sequence[Any], each: int = 4) -> Iterator[Any]:
    """Map on this machine's threads, with `each` results waiting on each. The first item runs alone, to fill caches."""
    yield from map(function, items[:1])
    if len(items) < 2:
        return
    with ThreadPoolExecutor(usable_cores()) as threads, threadpool_limits(1):
        yield from _results(threads, function, items[1:], each * usable_cores())


def made_ahead(unmade: Iterable[Any]) -> Iterator[Any]:
    """Yield the items, while another thread makes the next one. An item that is empty or None ends them."""
    items = iter(unmade)
    with ThreadPoolExecutor(1) as maker:
        coming = maker.submit(next, items, None)
        while item := coming.result():
            coming = maker.submit(next, items, None)
            yield item


@dataclass
class Pool:
    executor: Executor
    threads: int
    scratch: Path
    progress: Progress

    def map(self, function: Callable[..., Any], items: Sequence[Any], *shared: object) -> Iterator[Any]:
        """Yield `function(item, *shared)` for every item. The results come in order, which makes sums repeatable."""
        return self.executor.map(lambda item: function(item, *shared), items)

    def run(self, function: Callable[..., Any], items: Sequence[Any], *shared: object, stage: str = "") -> list[Any]:
        """Return all of `map`'s results. With a `stage`, each one is a step of the progress bar."""
        if stage:
            self.progress.begin(stage, len(items))
        results = []
        for result in self.map(function, items, *shared):
            results.append(result)
            self.progress.advance(1 if stage else 0)
        return results

    def dense(self, rows: int, width: int) -> DenseMatrix:
        room = np.empty(rows * width + 16, np.float32)
        start = -room.ctypes.data % 64 // 4  # on a cache line, so that a row spans no more lines than it must
        return InMemory(room[start : start + rows * width].reshape(rows, width))

    def stream(self, function: Callable[..., Any], items: Iterable[Any], *shared: object) -> Iterator[Any]:
        """Map as `map` does, for work that holds the GIL and items that are too many to hold at once."""
        with self.processes() as executor:
            yield from _results(executor, function, items, 2 * self.threads, *shared)

    @contextmanager
    def processes(self) -> Iterator[Executor]:
        from loky import ProcessPoolExecutor  # starts afresh on every platform, and needs no __main__ guard

        executor = ProcessPoolExecutor(self.threads, initializer=_exit_with, initargs=(os.getpid(),))
        try:
            yield executor
        except BrokenExecutor as error:
            raise CmfError(
                "A parser was killed, most likely for memory. Close other programs, or lower --threads."
            ) from error
        finally:
            executor.shutdown(kill_workers=True)


def _exit_with(parent: int) -> None:
    import psutil

    def watch() -> None:
        while psutil.Process().ppid() == parent and psutil.pid_exists(parent):
            threading.Event().wait(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
