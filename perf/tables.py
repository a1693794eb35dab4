"""Time and peak memory of `cmf import` on tables, beside release 0.2.0 and beside pandas with SciPy.

Each runs on one thread. 0.2.0 is taken from this repository's history. `largest` takes a few minutes.
"""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA, HERE, HOME, Cost, forget, measure, run_named

RELEASE = "17e1051"
PANDAS = """
import sys, numpy, pandas, scipy.sparse
table = pandas.read_csv(sys.argv[1], dtype={"source": str, "target": str})
codes, names = pandas.factorize(pandas.concat([table.source, table.target]), sort=True)
weights = table.weight if "weight" in table else numpy.ones(len(table), "f")
matrix = scipy.sparse.csr_array((weights, codes.reshape(2, -1)), (len(names), len(names)))
scipy.sparse.save_npz(sys.argv[2], matrix, compressed=False)
"""


def _released() -> Path:
    if not (folder := HOME / RELEASE).exists():
        archive = subprocess.run(["git", "archive", RELEASE], cwd=HERE.parent, capture_output=True, check=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(folder, filter="data")
    return folder


def _links(count: int, weighted: bool = False) -> Path:
    """Twenty links for each entity, to targets of very unequal fame."""
    if not (path := HOME / f"links-{count}{'-weighted' * weighted}.csv").exists():
        random, entities = np.random.default_rng(0), count // 20
        names = pd.Series(np.arange(entities)).astype("str").radd("n").array
        with path.with_suffix(".draft").open("w", encoding="utf-8") as file:
            for start in range(0, count, 10**6):
                targets = (entities * random.random(10**6) ** 3).astype(int)
                part = pd.DataFrame({"source": names[random.integers(entities, size=10**6)], "target": names[targets]})
                if weighted:
                    part["weight"] = random.random(10**6).round(6)
                part.to_csv(file, header=not start, index=False, lineterminator="\n")
        path.with_suffix(".draft").rename(path)
    return path


def _import(path: Path, code: Path) -> Cost:
    """`python -m` takes the package from the folder that it starts in."""
    forget("corpus", "tables")
    cost = measure(sys.executable, "-m", "cmf", "import", path, "--name", "tables", "--threads", 1, cwd=code)
    forget("corpus", "tables")
    return cost


def _compare(work: str, path: Path, release: bool = True, pandas: bool = True) -> None:
    costs = {"ours": _import(path, HERE.parent)}
    if release:
        costs["0.2.0"] = _import(path, _released())
    if pandas:
        costs["pandas and SciPy"] = measure(sys.executable, "-c", PANDAS, path, HOME / "links.npz")
    print(f"{work}:", "; ".join(f"{who} {c.seconds:.1f} s, {c.peak:.2f} GiB" for who, c in costs.items()), flush=True)


def links() -> None:
    _compare("4 million links", _links(4_000_000))
    _compare("4 million weighted links", _links(4_000_000, weighted=True))


def text() -> None:
    random = np.random.default_rng(0)
    words = np.array([f"word{number}" for number in range(50_000)])[random.integers(50_000, size=5_100_000)].tolist()
    texts = [" ".join(words[start : start + 100]) for start in range(0, len(words), 100)]
    for work, cells in {
        "50 MB of text in one cell": [" ".join(words), "short"],
        "50 MB in 51,000 cells": texts,
    }.items():
        pd.DataFrame({"entity": range(len(cells)), "text": cells}).to_csv(path := HOME / "texts.csv", index=False)
        _compare(work, path, pandas=False)


def files() -> None:
    """These are real files. Most are small, so each figure is the median of seven runs, which take turns."""
    tables = ["jewelery.csv", "netflix_titles.csv.xz", "books.csv.xz", "steam.csv.xz", "lastfm"]
    paths = [DATA / "tables" / name for name in tables]
    paths += [DATA / "graphs" / name for name in ("movielens", "blogcatalog", "wn18rr")]
    for path in paths:
        turns = [[_import(path, code).seconds for code in (HERE.parent, _released())] for _ in range(7)]
        ours, released = np.median(turns, axis=0)
        print(f"{path.name}: ours {ours:.2f} s, 0.2.0 {released:.2f} s, ratio {ours / released:.2f}", flush=True)


def largest() -> None:
    _compare("50 million links", _links(50_000_000), release=False, pandas=False)


if __name__ == "__main__":
    run_named([files, links, text, largest])
