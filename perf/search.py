"""Free text: its weights, its quality and its speed. `python perf/search.py [PART...]`."""

import statistics
import time
from collections.abc import Callable, Iterator

import dumps
import numpy as np
import pandas as pd
import Stemmer
from harness import HERE, report, run_named, timed
from runs import large_run, run_of
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax

from cmf import CmfError, Corpus, Run
from cmf.corpus.tokens import words_of
from cmf.models.encoder.entities import texts_of
from cmf.query.neighbors import best_rows
from cmf.query.text import search

Ranker = Callable[[str], list[int]]  # a query's first five entities
PENALTY = 0.03  # on the squares of the weights
HOPELESS = 0.002  # added to a query's chance, so that one that no evidence can answer does not bend the weights


def _queries(name: str) -> pd.DataFrame:
    """Both sets are model-labelled."""
    return pd.read_csv(HERE / "queries" / f"{name}.tsv", sep="\t", keep_default_na=False)


def _fitting(corpus: Corpus, terms: str) -> list[int]:
    return [entity for term in terms.split("|") for entity in corpus.lookup.senses(term)]


def _runs(corpus: str) -> tuple[Run, Run]:
    dumps.wikispeedia_corpus()
    return run_of(corpus, f"{corpus}-plain"), run_of(corpus, f"{corpus}-encoded", encoder=True)


def _examples(run: Run, queries: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    """For each query that the weights decide: its candidates' evidence, and which of them fit."""
    vocabulary = search.vocabulary_of(run)
    for text, answers in zip(queries["query"], queries["fitting entities"], strict=True):
        terms, fitting = vocabulary.read(text), _fitting(run.corpus, answers)
        named = search.named_by(run.corpus, text, terms, 5)
        rows, evidence = search.candidates(run, vocabulary, text, terms, named, 5)
        if terms.used and set(fitting).isdisjoint(named) and np.isin(rows, fitting).any():
            yield pd.DataFrame(evidence), np.isin(rows, fitting)


def _fitted(examples: list[tuple[pd.DataFrame, np.ndarray]]) -> dict[str, float]:
    """They maximise the sum of log(the softmax's mass on the fitting candidates)."""
    names, arrays = examples[0][0].columns, [(evidence.to_numpy(), fits) for evidence, fits in examples]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, gradient = PENALTY * weights @ weights, 2 * PENALTY * weights
        for evidence, fits in arrays:
            chances = softmax(evidence @ weights)
            mass = chances @ fits
            total -= np.log(mass + HOPELESS)
            gradient += chances * (mass - fits) @ evidence / (mass + HOPELESS)
        return total, gradient

    return dict(zip(names, minimize(loss, np.zeros(len(names)), jac=True).x.round(1).tolist(), strict=True))


def weights() -> None:
    """Prints `search.WEIGHTS`."""
    plain, encoded = [], []
    for corpus, queries in _queries("tuning").groupby("corpus"):
        for examples, run in zip((plain, encoded), _runs(corpus), strict=True):
            examples += _examples(run, queries)
    without, with_encoder = _fitted(plain), _fitted(encoded)
    for name, weight in with_encoder.items():
        print(f'"{name}": ({without.get(name, 0)}, {weight}),')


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


def rankers(corpus: str) -> dict[str, Ranker]:
    plain, encoded = _runs(corpus)
    return {
        "ours": _ours(plain),
        "ours with the encoder": _ours(encoded),
        "BM25": _bm25(plain.corpus),
        "the encoder alone": _encoder_alone(encoded),
    }


def quality() -> None:
    """The share of queries with a fitting entity among the first five."""
    test = _queries("test")
    both = pd.concat([_queries("tuning"), test])
    assert not both.assign(query=both["query"].str.lower()).duplicated(["corpus", "query"]).any()
    for corpus, queries in test.groupby("corpus"):
        known = _runs(corpus)[0].corpus
        fitting = [set(_fitting(known, terms)) for terms in queries["fitting entities"]]
        for ranker, rank in rankers(corpus).items():
            hits = [not own.isdisjoint(rank(query)) for query, own in zip(queries["query"], fitting, strict=True)]
            print(f"{corpus}, {len(hits)} queries, {ranker}: {np.mean(hits):.1%}", flush=True)


def speed() -> None:
    run, random = large_run(), np.random.default_rng(0)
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


if __name__ == "__main__":
    run_named([weights, quality, speed])
