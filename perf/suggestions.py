"""The tables of suggestions in docs/quality.md: `python perf/suggestions.py [PART...]`."""

import lzma
import os
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import choices
import numpy as np
import pandas as pd
from catalogues import corpus_named
from harness import DATA, HERE, HOME, WORKSPACE, forget, measure, report, run_named
from harness import cmf as command
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

import cmf
from cmf.evaluation.held_out import MOST_HELD, SHARE, by_tf_idf, sums_for
from cmf.evaluation.measures import MEASURES, summary
from cmf.models.registry import resolve
from cmf.progress import Progress
from cmf.storage.workers import open_pool
from cmf.suggesting import cells
from cmf.suggesting.suggester import Rehearsal, retrained

USERS = {"movielens": "userId", "lastfm": "userID"}
IN_PYTHON = """
import sys, cmf
run = cmf.train(cmf.import_corpus(sys.argv[1], name="choices"), name="choices")
run.suggest("user_id", all=True, reverse=True, count=20).to_parquet(sys.argv[2])
"""
SPLITS = range(5)


def _print(label: str, corpus: str, relation: str, **more: object) -> None:
    started = time.perf_counter()
    table = cmf.compare(corpus, hold_out=relation, **more)[["model", *MEASURES]]
    print(f"{label}, {time.perf_counter() - started:.0f} s\n{table.round(3).to_string(index=False)}", flush=True)


def recommendations() -> None:
    """One split moves nDCG@20 by up to 0.01, so each figure is the mean of several."""
    for corpus, relation in USERS.items():
        tables = [cmf.compare(corpus_named(corpus), hold_out=relation, seed=seed) for seed in SPLITS]
        table = pd.concat(tables).groupby("model", sort=False).ndcg_at_20.agg(["mean", "min", "max"])
        print(f"{corpus}, nDCG@20\n{table.round(3).to_string()}", flush=True)


def _ease(known: sparse.csr_array, penalty: float) -> np.ndarray:
    """Steck's EASE, by way of the users' Gram matrix, since there are fewer users than items."""
    rows = known.toarray().astype(np.float64)
    solved = np.linalg.solve(rows @ rows.T + penalty * np.eye(len(rows)), rows)
    leverage = np.einsum("ui,ui->i", rows, solved)
    return (rows @ rows.T @ solved - rows * leverage) / (1 - leverage)


def _als(known: sparse.csr_array, setting: tuple[int, float, float]) -> np.ndarray:
    from implicit.als import AlternatingLeastSquares

    factors, regularization, alpha = setting
    model = AlternatingLeastSquares(factors, regularization, alpha, random_state=0)
    model.fit(sparse.csr_matrix(known), show_progress=False)
    return model.user_factors @ model.item_factors.T


def _ndcg_of(scores: np.ndarray, asked: cells.Asked, known: sparse.csr_array, held: sparse.csr_array) -> float:
    own = replace(asked)
    vars(own)["matrix"] = known
    return summary(sums_for(scores.__getitem__, own, held, np.flatnonzero(np.diff(held.indptr))))["ndcg_at_20"]


def peers() -> None:
    """EASE and implicit's ALS get the splits of `recommendations`, and are tuned on a part of what the first leaves."""
    of_als = [(rank, penalty, alpha) for rank in (32, 96) for penalty in (10, 40, 150) for alpha in (3, 10, 30)]
    for corpus, relation in USERS.items():
        asked = cells.asked_of(corpus_named(corpus), relation, reverse=True)
        splits = [asked.of(cells.some_cells(asked, SHARE, MOST_HELD, seed)) for seed in SPLITS]
        known = asked.matrix - splits[0]
        tuning = known.multiply(asked.of(cells.some_cells(asked, 0.15, MOST_HELD, 99))).tocsr()
        for model, grid in {_ease: [30, 100, 300, 1000], _als: of_als}.items():
            best = grid[
                np.argmax([_ndcg_of(model(known - tuning, one), asked, known - tuning, tuning) for one in grid])
            ]
            found = [_ndcg_of(model(asked.matrix - held, best), asked, asked.matrix - held, held) for held in splits]
            print(f"{corpus}, {model.__name__[1:]} at {best}: nDCG@20 {np.mean(found):.3f}", flush=True)


def knowledge_graphs() -> None:
    """These are the published splits, without any text.

    The published figures filter out the validation triples too. So those are held out and ranked beside the test's.
    """
    for name, parts in {"codex-s": ("train", "valid", "test"), "wn18rr": ("train", "dev", "test")}.items():
        train, *held = (next((DATA / "graphs" / name).glob(f"{part}.*")) for part in parts)
        if not WORKSPACE.is_taken("corpus", f"{name}-train"):
            cmf.import_corpus(train, name=f"{name}-train")
        (both := HOME / f"{name}-held.tsv").write_bytes(b"".join(lzma.decompress(file.read_bytes()) for file in held))
        _print(name, f"{name}-train", "links", test=both)


def blanked_genres() -> None:
    """A fifth of Netflix's rows lose their genres. The peer is scikit-learn's ridge on tf-idf of the other columns."""
    titles = pd.read_csv(DATA / "tables" / "netflix_titles.csv.xz", dtype=str).fillna("")
    genres, is_blank = titles.listed_in.str.get_dummies(", "), np.random.default_rng(0).random(len(titles)) < 0.2
    corpus = cmf.Corpus.from_frames(titles=titles.assign(listed_in=titles.listed_in.mask(is_blank, "")))
    first = cmf.train(corpus).suggest("listed_in", *titles.show_id[is_blank], count=1).name
    words = TfidfVectorizer(sublinear_tf=True).fit_transform(
        titles.drop(columns=["show_id", "listed_in"]).agg(" ".join, axis=1)
    )
    ridge = Ridge().fit(words[~is_blank], genres[~is_blank]).predict(words[is_blank]).argmax(axis=1)
    for label, guesses in {"cmf": genres.columns.get_indexer(first), "ridge": ridge}.items():
        print(f"{label}: precision at 1 is {genres[is_blank].to_numpy()[np.arange(len(guesses)), guesses].mean():.3f}")


def links() -> None:
    for corpus in ("cora", "wikispeedia"):
        _print(corpus, corpus_named(corpus).name, "links")


def new_items() -> None:
    """A tenth of the items lose all their users. Each user's are then ranked among those items alone."""
    for corpus, relation in USERS.items():
        asked = cells.asked_of(corpus_named(corpus), relation, reverse=True)
        is_new = np.random.default_rng(0).random(asked.corpus.size) < 0.1
        held = asked.cells()[is_new[asked.cells()[:, 0]]]
        with WORKSPACE.scratch() as work, open_pool(work, Progress()) as pool:
            run = retrained(cells.without(asked, held, work), resolve(asked.corpus, "cmf"), pool)
            known = asked.on(run.corpus)
            suggester = Rehearsal(run, known, pool).suggester(known)
            tf_idf, wanted = by_tf_idf(known), asked.of(held)
            models = {
                "cmf": partial(suggester.scores, allowed=is_new),
                "tf-idf": lambda queries, scores=tf_idf, among=is_new: np.where(among, scores(queries), -1),
            }
            for model, scores in models.items():
                sums = sums_for(scores, known, wanted, np.flatnonzero(np.diff(wanted.indptr)))
                print(f"{corpus}, new items, {model}: nDCG@20 {summary(sums)['ndcg_at_20']:.4f}", flush=True)


def _ndcg(suggested: Path, test: Path) -> float:
    table, right = pd.read_parquet(suggested, columns=["query_id", "id"]).astype(int), pd.read_csv(test)
    table["gain"] = 1 / np.log2(table.groupby("query_id").cumcount() + 2)
    gains = (
        table.merge(right, left_on=["query_id", "id"], right_on=["user_id", "item_id"]).groupby("user_id").gain.sum()
    )
    ideal = right.user_id.value_counts().map(lambda count: (1 / np.log2(np.arange(min(count, 20)) + 2)).sum())
    return (gains / ideal).fillna(0).mean()


def _from_file_to_all(count: int, penalty: float, confidence: float) -> None:
    """Both have every core. ALS has the penalty and confidence that served it best of those tried."""
    known, test = choices.write(HOME, count)
    output = HOME / "suggested.parquet"
    peer = measure(
        sys.executable,
        HERE / "als.py",
        known,
        output,
        penalty,
        confidence,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    print(f"implicit: {peer.seconds:.0f} s, {peer.peak:.1f} GiB, nDCG@20 {_ndcg(output, test):.4f}", flush=True)
    forget("run", "choices"), forget("corpus", "choices")
    command("clean")
    steps = [
        command("import", known, "--name", "choices"),
        command("train", "--corpus", "choices", "--name", "choices"),
        command("suggest", "choices", "user_id", "--reverse", "--all", "--count", 20, "--output", output, "--force"),
    ]
    detail = f"Steps: {[round(step.seconds) for step in steps]}; {max(step.peak for step in steps):.1f} GiB"
    seconds = sum(step.seconds for step in steps)
    report(f"{count:,} interactions", seconds, peer.seconds, f"{detail}; nDCG@20 {_ndcg(output, test):.4f}")
    forget("run", "choices"), forget("corpus", "choices")
    command("clean")
    ours = measure(sys.executable, "-c", IN_PYTHON, known, output)
    report("The same as one script, like the peer", ours.seconds, peer.seconds, f"nDCG@20 {_ndcg(output, test):.4f}")


def one_million() -> None:
    _from_file_to_all(10**6, 30, 1)


def ten_million() -> None:
    _from_file_to_all(10**7, 100, 3)


if __name__ == "__main__":
    run_named([recommendations, peers, knowledge_graphs, blanked_genres, links, new_items, one_million, ten_million])
