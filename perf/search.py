"""Free text: its weights, its quality and its speed. `python perf/search.py [PART...]`."""

import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache

import dumps
import numpy as np
import pandas as pd
import Stemmer
from catalogues import SOURCES, corpus_named
from harness import HERE, WORKSPACE, report, run_named, timed
from runs import large_run, run_of
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax

import cmf
from cmf import CmfError, Corpus, Run
from cmf.corpus import language
from cmf.corpus.tokens import words_of
from cmf.query.neighbors import best_rows
from cmf.query.text import search, terms
from cmf.query.text.indexing import fields_of
from cmf.workspace.searching import indexed

Ranker = Callable[[str], list[int]]  # It gives a query's first entities.
DEPTH = 100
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


def _examples(run: Run, queries: list[tuple[str, set[int]]]) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    """For each query that the weights decide, yield its candidates' evidence, and which of them fit."""
    index = search.index_of(indexed(WORKSPACE, run))
    for text, fitting in queries:
        evidence = search.evidence_for(run, index, text, terms.read(index, text, run.corpus.language))
        if "words" in evidence and run.corpus.lookup.whole(text) not in fitting:
            rows = np.unique([best_rows(values, 40) for name, values in evidence.items() if name != "prominence"])
            table = pd.DataFrame({name: values[rows] for name, values in evidence.items()})
            if (fits := np.isin(rows, list(fitting))).any():
                yield table.reindex(columns=list(search.WEIGHTS), fill_value=0), fits


def _judged(name: str, corpus: str) -> list[tuple[str, set[int]]]:
    known, queries = _runs(corpus)[0].corpus, _queries(name).query("corpus == @corpus")
    return [
        (text, set(_fitting(known, own)))
        for text, own in zip(queries["query"], queries["fitting entities"], strict=True)
    ]


def _by_labels(cells: pd.Series, most: int) -> list[tuple[str, set[int]]]:
    """A label is a query, and the entities that have it fit."""
    holders = cells.explode().dropna().pipe(lambda labels: labels.index.groupby(labels))
    chosen = np.random.default_rng(0).permutation([label for label, own in holders.items() if len(own) >= 3])[:most]
    return [(str(label), set(holders[label])) for label in chosen]


def _by_parts_of_names(names: pd.Series) -> list[tuple[str, set[int]]]:
    """The two longest words of a longer name are a query."""
    words = names.map(words_of)
    chosen = words[words.map(len) > 2].sample(300, random_state=0)
    return [(" ".join(sorted(own, key=len)[-2:]), {row}) for row, own in chosen.items()]


@cache
def _with_words_withheld(name: str) -> tuple[str, list[tuple[str, set[int]]]]:
    """Some texts lose twelve words from their middle, which are then the query."""
    table = cmf.rows(corpus_named(name), show="text").head(30_000)
    words = table.text.fillna("").str.split()
    chosen = words[words.map(len) > 40].sample(300, random_state=0)
    table.loc[chosen.index, "text"] = chosen.map(lambda own: " ".join(own[:20] + own[32:]))
    if not WORKSPACE.is_taken("corpus", f"{name}-less"):
        cmf.Corpus.from_frames(f"{name}-less", entities=table[["id", "name", "text"]])
    rows = {own: row for row, own in enumerate(WORKSPACE.corpus(f"{name}-less").ids)}
    return f"{name}-less", [(" ".join(own[20:32]), {rows[table.id[row]]}) for row, own in chosen.items()]


def _without_column(name: str, column: str) -> str:
    if not WORKSPACE.is_taken("corpus", f"{name}-less"):
        cmf.import_corpus(*SOURCES[name][0], name=f"{name}-less", roles={column: "ignore"})
    return f"{name}-less"


def _unjudged(names: list[str]) -> Iterator[tuple[str, str, list[tuple[str, set[int]]]]]:
    """These queries need no judge. Each set comes with what it is, and the corpus that it is asked of."""
    for name in names:
        if name in ("simplewiki", "cora"):
            yield f"{name}, twelve withheld words", *_with_words_withheld(name)
            continue
        if name == "wordnet-zh":
            labels = corpus_named(name).relations["categories"]
            held = labels.matrix.whole().tocoo()
            yield f"{name}, a label", name, _by_labels(pd.Series(np.array(labels.labels)[held.col], held.row), 200)
            continue
        table, withheld = cmf.rows(corpus_named(name)), {"netflix": "listed_in", "steam": "tags"}[name]
        yield f"{name}, a withheld label", _without_column(name, withheld), _by_labels(table[withheld], 200)
        yield f"{name}, part of a name", name, _by_parts_of_names(table.name)
        yield f"{name}, a label", name, _by_labels(table["cast" if name == "netflix" else "tags"], 200)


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
    """Print `search.WEIGHTS`, as fitted on wordnet, Wikispeedia and Netflix."""
    sets = [(corpus, _judged("tuning", corpus)) for corpus in ("wordnet", "wikispeedia")]
    sets += [(corpus, queries) for _, corpus, queries in _unjudged(["netflix"])]
    print(_fitted([one for corpus, queries in sets for run in _runs(corpus) for one in _examples(run, queries)]))


def _bm25(corpus: Corpus) -> Ranker:
    """This is Lucene's formula with its defaults, on the stems of every field as one text, less stop words."""
    stemmer, stop_words = Stemmer.Stemmer("en"), set(language.stop_words("en"))
    parts = [
        (field.words, field.cells if field.holders is None else field.holders.T.sign() @ field.cells)
        for field in fields_of(corpus, True)
    ]
    stem_of, stems = pd.factorize(pd.Series(stemmer.stemWords([word for words, _ in parts for word in words])))
    merging = sparse.csr_array((np.ones(len(stem_of)), (np.arange(len(stem_of)), stem_of)))
    counts = (sparse.hstack([cells for _, cells in parts]) @ merging).tocsc()
    lengths = counts.sum(axis=1)

    def rank(query: str) -> list[int]:
        columns = stems.get_indexer(stemmer.stemWords([word for word in words_of(query) if word not in stop_words]))
        uses = counts[:, columns[columns >= 0]].toarray()
        holders = (uses > 0).sum(axis=0)
        idf = np.log(1 + (corpus.size - holders + 0.5) / (holders + 0.5))
        scores = uses / (uses + 1.2 * (0.25 + 0.75 * lengths / lengths.mean())[:, None]) @ idf
        return best_rows(np.where(scores > 0, scores, np.nan), DEPTH).tolist()

    return rank


def _fused(*rankers: Ranker) -> Ranker:
    """This is reciprocal rank fusion, with the usual constant of 60."""

    def rank(query: str) -> list[int]:
        scores: Counter[int] = Counter()
        for ranker in rankers:
            scores.update({entity: 1 / (60 + place) for place, entity in enumerate(ranker(query), 1)})
        return [entity for entity, _ in scores.most_common()]

    return rank


def _encoder_alone(run: Run) -> Ranker:
    """As sentence-transformers would search: the cosine of the query with "name: summary"."""
    return lambda query: best_rows(run.encoder.cosines_with(query), DEPTH).tolist()


def _ours(run: Run) -> Ranker:
    def rank(query: str) -> list[int]:
        try:
            return [run.corpus.lookup.with_id(found) for found in run.search(query, 5).id]
        except CmfError:
            return []

    return rank


def _measure(label: str, corpus: str, queries: list[tuple[str, set[int]]]) -> None:
    plain, encoded = _runs(corpus)
    bm25 = _bm25(plain.corpus)
    rankers = {"ours": _ours(plain), "BM25": bm25, "ours with the encoder": _ours(encoded)}
    rankers["BM25 fused with the encoder"] = _fused(bm25, _encoder_alone(encoded))
    shares = {
        name: np.mean([not own.isdisjoint(rank(text)[:5]) for text, own in queries]) for name, rank in rankers.items()
    }
    print(
        f"{label}, {len(queries)} queries:",
        "; ".join(f"{name} {share:.1%}" for name, share in shares.items()),
        flush=True,
    )


def quality() -> None:
    """Print the share of queries with a fitting entity among the first five. The first two corpora were fitted to."""
    both = pd.concat([_queries("tuning"), _queries("test")])
    assert not both.assign(query=both["query"].str.lower()).duplicated(["corpus", "query"]).any()
    for corpus in ("wikispeedia", "wordnet"):
        _measure(corpus, corpus, _judged("test", corpus))


def unjudged() -> None:
    """Only Netflix was fitted to."""
    for found in _unjudged(["netflix", "steam", "cora", "wordnet-zh", "simplewiki"]):
        _measure(*found)


def _slip(name: str, random: np.random.Generator) -> str:
    place, letter = random.integers(1, len(name) - 1), random.choice(list("abcdefghijklmnopqrstuvwxyz"))
    head, tail = name[:place], name[place:]
    return random.choice(
        [head + tail[1:], head + tail[0] + tail, head + tail[1] + tail[0] + tail[2:], head + letter + tail[1:]]
    )


def misspellings() -> None:
    """Print how often the name that was meant is among the first three, for the 5,000 best-known names."""
    sounds = {
        "ph": "f",
        "ck": "k",
        "y": "i",
        "ee": "ea",
        "ll": "l",
        "ce": "se",
        "ou": "ow",
        "er": "ur",
        "tion": "shun",
        "qu": "kw",
    }
    random = np.random.default_rng(0)
    for corpus in ("wordnet", "simplewiki"):
        known = corpus_named(corpus)
        names = [known.names[row] for row in random.permutation(best_rows(known.popularity, 5000))]
        names = [name.lower() for name in names if len(name) > 4 and "(" not in name]
        by_sound = [
            (name, name.replace(old, new, 1)) for name in names[:400] for old, new in sounds.items() if old in name
        ]
        for what, pairs in {
            "slips": [(name, _slip(name, random)) for name in names[:300]],
            "by sound": by_sound,
        }.items():
            pairs = [(known.lookup.find(name), typed) for name, typed in pairs if not known.lookup.match(typed)]
            share = np.mean([meant in [near.entity for near in known.lookup.near(typed, 3)] for meant, typed in pairs])
            print(f"{corpus}, {len(pairs)} {what}: {share:.1%}", flush=True)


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
    run_named([weights, quality, unjudged, misspellings, speed])
