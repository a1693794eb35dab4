"""Time and memory at the paper's size, and on a cluster: `python perf/scale.py [PART...]`. It needs Linux."""

import resource
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import dumps
import numpy as np
import psutil
import synthetic
from harness import WORKSPACE, Cost, cmf, fitting_of, forget, run_named, train_afresh

from cmf.models import paper
from cmf.models.encoder import files
from cmf.models.encoder.encoding import CACHED_TOGETHER
from cmf.models.encoder.entities import texts_of
from cmf.models.encoder.network import Network
from cmf.models.estimate import estimate
from cmf.models.recipes import EncoderRecipe
from cmf.models.settings import DEFAULT_ENCODER
from cmf.progress import Progress
from cmf.storage.pool import usable_cores


def _cache_gib() -> float:
    return sum(path.stat().st_size for path in (WORKSPACE.root / "cache").rglob("*.npy")) / 2**30


def _describe(name: str, cost: Cost) -> None:
    run = WORKSPACE.run(name)
    print(f"{name}: {cost.seconds:.1f} s, peak {cost.peak:.2f} GiB, matrices {_cache_gib():.2f} GiB on disk")
    print("  estimated:", estimate(run.corpus, run.settings, usable_cores()))
    print("  stages:", {stage: round(seconds, 1) for stage, seconds in run.manifest["stage_seconds"].items()})
    print(f"  topic precision: {synthetic.topic_precision(run.space('entity').vectors):.3f}", flush=True)


def growth() -> None:
    for size in (0.1, 1):
        corpus = synthetic.ensure(WORKSPACE, size)
        print(
            corpus.counts(),
            {name: round(relation.cells / corpus.size, 1) for name, relation in corpus.relations.items()},
        )
        _describe(f"size-{size}", train_afresh(corpus.name, f"size-{size}"))


def large() -> None:
    """300,000 entities: the run that everyday.py and interaction.py ask."""
    _describe("large", train_afresh(synthetic.ensure(WORKSPACE, 1.03).name, "large"))


def ten_times() -> None:
    """Near half of English Wikipedia. It needs 50 GiB of disk."""
    _describe("size-10", train_afresh(synthetic.ensure(WORKSPACE, 10).name, "size-10"))


def encoder() -> None:
    """The generated corpus has names and no summaries. Those are scaled up from Wikispeedia's, which are real."""
    corpus, real = synthetic.ensure(WORKSPACE, 1.03), dumps.wikispeedia_corpus()
    network = Network(files.find(DEFAULT_ENCODER, Progress()), EncoderRecipe().most_tokens, usable_cores())
    texts = texts_of(real, range(real.size))
    for what, own in {"names": texts[::2], "names and summaries": texts}.items():
        step = len(own) // real.size * CACHED_TOGETHER
        started = time.perf_counter()
        for start in range(0, len(own), step):
            network.encode(own[start : start + step])
        print(f"Wikispeedia's {what}, scaled up: {(time.perf_counter() - started) / real.size * corpus.size:.0f} s")
    cost = train_afresh(corpus.name, "encoded", "--model", "encoder")
    print(f"{corpus.size:,} generated names: {cost.seconds:.0f} s, peak {cost.peak:.2f} GiB", flush=True)
    forget("run", "encoded")


def extremes() -> None:
    """A hub with 100,000 links each way, and a word in every text."""
    _describe("extremes", train_afresh(synthetic.ensure(WORKSPACE, 1, extremes=True).name, "extremes"))


def paper_cells() -> None:
    """Window 2 and 52 walks, not 50, bring this corpus up to the paper's 229 million cells."""
    corpus, passes = synthetic.ensure(WORKSPACE, 1), 3
    flags = ["--model", "cmf-paper", "--window", 2, "--walks", 52, "--min-word-entities", 2, "--epochs", passes]
    _describe("paper", train_afresh(corpus.name, "paper", *flags))
    run = WORKSPACE.run("paper")
    with fitting_of(corpus, run.settings) as fitting:
        cells = sum(paper.cells_of(fitting, relation).cells for relation in fitting.relations)
    print(f"  {cells / 1e6:.0f} million cells, {run.manifest['stage_seconds']['Descending'] / passes:.1f} s a pass")


def comparison() -> None:
    """Every row, rated by the planted topics. The slow models' walks and epochs are cut short."""
    corpus, random = synthetic.ensure(WORKSPACE, 1), np.random.default_rng(0)
    topics, left = synthetic.topics_of(corpus.size), random.integers(corpus.size // 2, size=500)
    right = left + np.where(np.arange(500) % 2, topics.max() + 1, 1)
    with WORKSPACE.scratch() as work:
        rows = (
            f"{corpus.names[a]},{corpus.names[b]},{int(topics[a] == topics[b])}\n"
            for a, b in zip(left, right, strict=True)
        )
        (work / "topics.csv").write_text("".join(rows))
        if not WORKSPACE.is_taken("benchmark", "topics"):
            cmf("benchmarks", "--add", work / "topics.csv")
    short = ["--epochs", 1, "--walks", 1, "--window", 2, "--negative", 1]
    for models, flags in (("ic,sp,id,wlm,cmf", []), ("sgm,deepwalk,cmf-paper", short)):
        cost = cmf("compare", "--corpus", corpus.name, "--benchmark", "topics", "--model", models, *flags)
        print(f"{cost.output}{cost.seconds:.0f} s, peak {cost.peak:.2f} GiB", flush=True)


def streaming() -> None:
    """Matrices several times larger than a cap on the memory that the process may allocate."""
    cap, corpus = 2**30, synthetic.ensure(WORKSPACE, 0.3, density=4)
    limit = lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))  # noqa: E731
    _describe("capped-at-1-GiB", train_afresh(corpus.name, "capped-at-1-GiB", "--dimensions", 32, preexec_fn=limit))


def dump_memory() -> None:
    """The same titles and links, with ten times the text."""
    for lengthen in (1, 10):
        forget("corpus", "dump")
        cost = cmf("import", path := dumps.repeated_dump(50, ".xml", lengthen), "--name", "dump")
        print(f"{path.stat().st_size / 1e6:.0f} MB: {cost.seconds:.0f} s, peak {cost.peak:.2f} GiB", flush=True)


@contextmanager
def _two_workers() -> Iterator[tuple[str, list[float]]]:
    """A scheduler's address, and a list that holds the largest worker's peak: resident, and less mapped files."""
    from distributed import Client

    address, local = (
        "tcp://127.0.0.1:18786",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    roles = [["scheduler", "--port", "18786"], *[["worker", address, "--nthreads", "1", "--no-nanny"]] * 2]
    processes = [
        psutil.Popen([sys.executable, "-m", "dask", *role, *local], stderr=subprocess.DEVNULL) for role in roles
    ]
    peaks, done = [0.0, 0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.05):
            for memory in (worker.memory_info() for worker in processes[1:]):
                peaks[:] = max(peaks[0], memory.rss / 2**30), max(peaks[1], (memory.rss - memory.shared) / 2**30)

    (watcher := threading.Thread(target=watch)).start()
    try:
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2)
        train_afresh("wordnet", "warm", "--scheduler", address)  # the workers import and load their kernels
        yield address, peaks
    finally:
        done.set()
        watcher.join()
        for process in processes:
            process.kill()
            process.wait()


def cluster() -> None:
    name = synthetic.ensure(WORKSPACE, 0.3).name
    with _two_workers() as (address, peaks):
        cost = train_afresh(name, "far", "--scheduler", address)
    print(f"A worker's peak is {peaks[0]:.2f} GiB, or {peaks[1]:.2f} less mapped files")
    _describe("far", cost)
    _describe("near", local := train_afresh(name, "near", "--threads", 2))
    gap = np.abs(np.subtract(*(WORKSPACE.run(run).vectors for run in ("far", "near")))).max()
    print(f"Two workers take {cost.seconds / local.seconds:.2f} times as long; vectors differ by {gap:g}")


if __name__ == "__main__":
    run_named([growth, large, ten_times, encoder, extremes, paper_cells, comparison, streaming, dump_memory, cluster])
