"""Every feature as a command, in Python and in the app, on two real inputs: `python perf/features.py [PART...]`."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from harness import DATA, HOME, WORKSPACE, Cost, cmf, forget, measure, run_named, timed
from interaction import one_visit

from cmf import load_run

NAME = "features"
NETFLIX, SIMPLEWIKI = DATA / "tables" / "netflix_titles.csv.xz", DATA / "texts" / "simplewiki.jsonl.xz"
REPEATS = 7  # of what is compared with the peer
GENSIM = "import sys, gensim; gensim.models.KeyedVectors.load(sys.argv[1], mmap='r').most_similar(sys.argv[2])"


def median_of(run: Callable[[], Cost]) -> Cost:
    return sorted((run() for _ in range(REPEATS)), key=lambda cost: cost.seconds)[REPEATS // 2]


def _timed(label: str, *arguments: object, peer: Cost | None = None) -> None:
    before = os.times()
    cost = median_of(lambda: cmf(*arguments)) if peer else cmf(*arguments)
    cpu = (sum(os.times()[2:4]) - sum(before[2:4])) / (REPEATS if peer else 1)
    ratio = f"; {cost.seconds / peer.seconds:.2f} of gensim's {peer.seconds:.2f} s" if peer else ""
    print(f"  {label}: {cost.seconds:.2f} s, {cpu:.1f} s of CPU, {cost.peak:.2f} GiB{ratio}", flush=True)


def _gensim(name: str, work: Path) -> Cost:
    """Time gensim's ten neighbours, from memory-mapped vectors, as a whole process."""
    load_run(NAME).to_gensim().save(str(work / "keyed"), sep_limit=0)
    return median_of(lambda: measure(sys.executable, "-c", GENSIM, work / "keyed", name))


def _in_python(first: str, second: str, text: str, relation: str) -> None:
    """Each call is timed on a run that has answered once."""
    run = load_run(NAME)
    calls = {
        "ten neighbours": lambda: run.neighbors(first),
        "a search": lambda: run.search(text),
        "relate": lambda: run.explain(first, second),
        "mentions": lambda: run.mentions(f"{first} and {second}"),
        "a suggestion": lambda: run.suggest(relation, first),
    }
    for label, call in calls.items():
        print(f"  in Python, {label}: {1000 * timed(call):.0f} ms", flush=True)


def _every_feature(source: Path, first: str, second: str, text: str, relation: str) -> None:
    print(source.name)
    forget("run", NAME)
    forget("corpus", NAME)
    _timed("import", "import", source, "--name", NAME)
    cmf("clean")
    _timed("train", "train", "--corpus", NAME, "--name", NAME)
    with tempfile.TemporaryDirectory(dir=WORKSPACE.root) as folder:
        peer = _gensim(first, Path(folder))
        _timed("ten neighbours", "neighbors", NAME, first, peer=peer)
        _timed("the first search", "search", NAME, text)
        _timed("a search", "search", NAME, text, peer=peer)
        _timed("relate", "relate", NAME, first, second)
        _timed("mentions", "mentions", NAME, f"{first} and {second}")
        _timed("all neighbours", "neighbors", NAME, "--all", "--output", Path(folder) / "all.parquet")
        _timed("the first suggestion", "suggest", NAME, relation, first)
        _timed("a suggestion", "suggest", NAME, relation, first)
        _timed("regions", "regions", NAME, "--format", "csv")
        _timed("export", "export", NAME, Path(folder) / "vectors.parquet")
    _timed("listing the runs", "runs")
    _in_python(first, second, text, relation)
    one_visit(load_run(NAME))


def small(source: Path = NETFLIX) -> None:
    _every_feature(source, "Ozark", "Narcos", "a heist in Spain", "listed_in")


def large(source: Path = SIMPLEWIKI) -> None:
    _every_feature(source, "Violin", "Piano", "a bird that cannot fly", "mentions")


def _ten_times(table: pd.DataFrame, key: str, text: str) -> Path:
    """Write a table and nine variants of it. Each has other ids and titles, and its texts lack one word in ten."""
    with (path := HOME / "ten-times.csv").open("w", encoding="utf-8", newline="") as file:
        table.to_csv(file, index=False)
        for copy in range(1, 10):
            words = table[text].fillna("").str.split()
            less = [" ".join(word for place, word in enumerate(own) if place % 10 != copy) for own in words]
            changed = {key: table[key].astype(str) + f"-{copy}", "title": table.title + f" ({copy})", text: less}
            table.assign(**changed).to_csv(file, index=False, header=False)
    return path


def small_ten_times() -> None:
    small(_ten_times(pd.read_csv(NETFLIX, dtype=str), "show_id", "description"))


def large_ten_times() -> None:
    large(_ten_times(pd.read_json(SIMPLEWIKI, lines=True, dtype=str), "id", "text"))


if __name__ == "__main__":
    run_named([small, large, small_ten_times, large_ten_times])
