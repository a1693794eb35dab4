"""Neighbours in bulk, new entities, reasons and many pairs: `python perf/everyday.py [PART...]`."""

import tempfile
import time
from pathlib import Path

import dumps
import numpy as np
import pandas as pd
from harness import cmf, forget, report, run_named
from runs import large_run, run_of

from cmf import Run
from cmf.models import placement
from cmf.query import reasons
from cmf.query.neighbors import best_rows


def bulk() -> None:
    run = large_run()
    with tempfile.TemporaryDirectory() as work:
        cost = cmf("neighbors", run.name, "--all", "--output", Path(work) / "near.csv")
        table = pd.read_csv(Path(work) / "near.csv", usecols=["query", "name"], keep_default_na=False)
    sample, keyed = run.names[:: run.corpus.size // 200], run.to_gensim()
    started = time.perf_counter()
    for name in sample:
        keyed.most_similar(name)
    peer = (time.perf_counter() - started) / len(sample) * run.corpus.size
    started = time.perf_counter()
    exact = set(map(tuple, run.neighbors(sample)[["query", "name"]].to_numpy()))
    print(f"One query, exactly: {1000 * (time.perf_counter() - started) / len(sample):.0f} ms")
    recall = len(exact & set(map(tuple, table[table["query"].isin(sample)].to_numpy()))) / len(exact)
    detail = f"{cost.peak:.2f} GiB; recall {recall:.3f}. The peer's time is scaled up from {len(sample)} queries."
    report(f"Ten neighbours of {run.corpus.size:,}, against gensim's most_similar", cost.seconds, peer, detail)


def extend() -> None:
    run = large_run()
    for kind in ("run", "corpus"):
        forget(kind, "larger")
    text, names = run.corpus.relations["words"], [f"New {number}" for number in range(1000)]
    texts = [" ".join(text.labels[column] for column in text.matrix.row(entity)[0]) for entity in range(1000)]
    with tempfile.TemporaryDirectory() as work:
        pd.DataFrame({"entity": names, "text": texts}).to_csv(Path(work) / "texts.csv", index=False)
        pd.DataFrame({"source": names, "target": run.names[:1000]}).to_csv(Path(work) / "links.csv", index=False)
        seconds = cmf("extend", run.name, work, "--name", "larger").seconds
    report("Adding 1,000 entities, against training again", seconds, run.manifest["seconds"])


def _score_without(run: Run, pair: np.ndarray, gone: set[tuple[str, int]]) -> float:
    rows = {}
    for name, placer in run.placers.items():
        rows[name] = own = placer.own_rows(pair)
        own.data[np.isin(own.indices, [column for relation, column in gone if relation == name])] = 0
        own.eliminate_zeros()
    first, second = placement.transform(run.placers, rows)
    return float(first @ second)


def deletion() -> None:
    """Neighbours, placed again without their ten top reasons, or without as many random links, labels and words."""
    dumps.wikispeedia_corpus()
    for name in ("wordnet", "wikispeedia"):
        run, random, scores = run_of(name, f"{name}-plain"), np.random.default_rng(0), []
        numbers = {
            one.name: {label: n for n, label in enumerate(run.corpus.column_names(one))} for one in run.fitted.relations
        }
        for first in random.choice(np.flatnonzero(run.space().trained), 200):
            pair = np.array([first, best_rows(run.scorer.against(first), 6)[5]])
            cells = sorted(
                {(one, int(column)) for one, placer in run.placers.items() for column in placer.own_rows(pair).indices}
            )
            ranked = [
                (one.relation, column)
                for one in reasons.explain(run, *pair).reasons.itertuples()
                for column in (pair.tolist() if one.name == reasons.LINKED else [numbers[one.relation].get(one.name)])
            ]
            top = set([cell for cell in ranked if cell in set(cells)][:10])
            others = {cells[place] for place in random.permutation(len(cells))[: len(top)]}
            scores.append([_score_without(run, pair, gone) for gone in (set(), top, others)])
        print(
            name,
            dict(
                zip(
                    ["whole", "without the top reasons", "without others"],
                    np.mean(scores, axis=0).round(3).tolist(),
                    strict=True,
                )
            ),
        )


def many_pairs() -> None:
    run, random = run_of("wordnet", "wordnet-plain"), np.random.default_rng(0)
    names = np.array(run.names)
    with tempfile.TemporaryDirectory() as work:
        for size in (100_000, 1_000_000):
            pairs = pd.DataFrame(
                {"word1": random.choice(names, size), "word2": random.choice(names, size), "score": random.random(size)}
            )
            pairs.to_csv(Path(work) / "pairs.csv", index=False)
            lines = np.where(np.arange(size) % 21, "\t", "") + pairs.word1
            (Path(work) / "ranked.txt").write_text("\n".join(lines), encoding="utf-8")
            for file in ("pairs.csv", "ranked.txt"):
                seconds = cmf("score", run.name, "--benchmark", Path(work) / file).seconds
                print(f"{size:,} lines of {file}: {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    run_named([bulk, extend, deletion, many_pairs])
