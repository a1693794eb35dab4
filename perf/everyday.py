"""Free text, neighbours in bulk, new entities, reasons and many pairs: `python perf/everyday.py [PART...]`."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import dumps
import numpy as np
import pandas as pd
import Stemmer
import synthetic
from harness import HERE, WORKSPACE, cmf, forget, report, run_named, timed
from scipy import sparse

from cmf import CmfError, Corpus, Run, load_run, train
from cmf.corpus.tokens import words_of
from cmf.explore import reasons
from cmf.explore.neighbors import best_rows
from cmf.models import placement
from cmf.models.encoder.entities import texts_of

Ranker = Callable[[str], list[int]]  # a query's first five entities


def _run(corpus: str, name: str, **settings: object) -> Run:
    if WORKSPACE.is_taken("run", name) and not load_run(name).is_current:
        forget("run", name)
    return load_run(name) if WORKSPACE.is_taken("run", name) else train(corpus, name=name, **settings)


def _large() -> Run:
    return _run(synthetic.ensure(WORKSPACE, 1.03).name, "large")


def _bm25(corpus: Corpus) -> Ranker:
    """Lucene's formula and defaults, on Snowball's stems of each entity's text, name and aliases, less stop words."""
    from gensim.parsing.preprocessing import STOPWORDS

    text, stemmer = corpus.relations["words"], Stemmer.Stemmer("en")
    stem_of, stems = pd.factorize(pd.Series(stemmer.stemWords(text.labels)))
    merging = sparse.csr_array((np.ones(len(stem_of)), (np.arange(len(stem_of)), stem_of)))
    counts = ((text.matrix.whole() + text.name_words.whole()) @ merging).tocsc()
    lengths = counts.sum(axis=1)

    def rank(query: str) -> list[int]:
        columns = stems.get_indexer(stemmer.stemWords([word for word in words_of(query) if word not in STOPWORDS]))
        uses = counts[:, columns[columns >= 0]].toarray()
        holders = (uses > 0).sum(axis=0)
        idf = np.log(1 + (corpus.size - holders + 0.5) / (holders + 0.5))
        return best_rows(uses / (uses + 1.2 * (0.25 + 0.75 * lengths / lengths.mean())[:, None]) @ idf, 5).tolist()

    return rank


def _encoder_alone(run: Run) -> Ranker:
    """As sentence-transformers would search: the cosine of the query with "name: summary"."""
    network = run.encoder.network
    documents = network.encode(texts_of(run.corpus, range(run.corpus.size))[1::2])
    return lambda query: best_rows(documents @ network.encode([query])[0], 5).tolist()


def _ours(run: Run) -> Ranker:
    def rank(query: str) -> list[int]:
        try:
            return [run.corpus.lookup.with_id(found) for found in run.search(query, 5).id]
        except CmfError:
            return []

    return rank


def free_text() -> None:
    """The share of queries with a fitting entity among the first five. Both sets are model-labelled."""
    dumps.wikispeedia_corpus()
    tuning, test = (pd.read_csv(HERE / "queries" / f"{name}.tsv", sep="\t") for name in ("tuning", "test"))
    seen = set(zip(tuning.corpus, tuning["query"].str.lower(), strict=True))
    test = test[[pair not in seen for pair in zip(test.corpus, test["query"].str.lower(), strict=True)]]
    for name, queries in test.groupby("corpus"):
        run = _run(name, f"{name}-plain")
        encoded = _run(name, f"{name}-encoded", encoder=True)
        rankers = {
            "ours": _ours(run),
            "BM25": _bm25(run.corpus),
            "the encoder alone": _encoder_alone(encoded),
            "ours with the encoder": _ours(encoded),
        }
        fitting = [
            {one for term in terms.split("|") for one in run.corpus.lookup.senses(term)}
            for terms in queries["fitting entities"]
        ]
        for ranker, rank in rankers.items():
            hits = [not own.isdisjoint(rank(query)) for query, own in zip(queries["query"], fitting, strict=True)]
            print(f"{name}, {len(hits)} queries, {ranker}: {np.mean(hits):.0%}", flush=True)


def free_text_speed() -> None:
    run, random = _large(), np.random.default_rng(0)
    tokens, words = run.corpus.relations["words"].tokens()[0], run.corpus.relations["words"].labels
    queries = [
        " ".join(words[token] for token in tokens[start : start + 3]) for start in random.integers(10**7, size=30)
    ]
    started = time.perf_counter()
    run.search(queries[0])
    print(f"The first query, which builds the indexes: {time.perf_counter() - started:.1f} s")
    medians = [
        statistics.median(timed(lambda q=query, r=rank: r(q), 1) for query in queries)
        for rank in (_ours(run), _bm25(run.corpus))
    ]
    report(f"Three words among {run.corpus.size:,} entities, against BM25 alone in SciPy", *medians)


def bulk() -> None:
    run = _large()
    with tempfile.TemporaryDirectory() as work:
        cost = cmf("neighbors", run.name, "--all", "--output", Path(work) / "near.csv")
        table = pd.read_csv(Path(work) / "near.csv", usecols=["query", "name"], keep_default_na=False)
    sample, keyed = run.names[:: run.corpus.size // 200], run.to_gensim()
    started = time.perf_counter()
    theirs = {(name, near) for name in sample for near, _ in keyed.most_similar(name)}
    peer = (time.perf_counter() - started) / len(sample) * run.corpus.size
    recall = len(theirs & set(map(tuple, table[table["query"].isin(sample)].to_numpy()))) / len(theirs)
    detail = f"{cost.peak:.2f} GiB; recall {recall:.3f}. The peer's time is scaled up from {len(sample)} queries."
    report(f"Ten neighbours of {run.corpus.size:,}, against gensim's most_similar", cost.seconds, peer, detail)


def extend() -> None:
    run = _large()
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
        run, random, scores = _run(name, f"{name}-plain"), np.random.default_rng(0), []
        numbers = {
            one.name: {label: n for n, label in enumerate(run.corpus.column_names(one))} for one in run.fitted.relations
        }
        for first in random.choice(np.flatnonzero(run.space().trained), 200):
            pair = np.array([first, best_rows(run.scorer.against(first), 6)[5]])
            cells = sorted(
                {(one, int(column)) for one, placer in run.placers.items() for column in placer.own_rows(pair).indices}
            )
            ranked = [
                (one.relation, numbers[one.relation][one.name])
                for one in reasons.explain(run, *pair).reasons.itertuples()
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
    run, random = _run("wordnet", "wordnet-plain"), np.random.default_rng(0)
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
    run_named([free_text, free_text_speed, bulk, extend, deletion, many_pairs])
