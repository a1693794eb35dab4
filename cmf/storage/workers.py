"""Opening a pool, on this machine's threads or on a cluster."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from threadpoolctl import threadpool_limits

from cmf.progress import Progress
from cmf.storage.cluster import connect
from cmf.storage.pool import Pool, usable_cores


@contextmanager
def open_pool(scratch: Path, progress: Progress, threads: int | None = None, scheduler: str = "") -> Iterator[Pool]:
    with threadpool_limits(1):  # the blocks are the parallelism; BLAS would oversubscribe the cores
        if scheduler:
            with connect(scheduler, scratch, progress) as pool:
                yield pool
            return
        threads = threads or usable_cores()
        executor = ThreadPoolExecutor(threads)
        try:
            yield Pool(executor, threads, scratch, progress)
        finally:
            executor.shutdown(cancel_futures=True)
