"""The quality tables of docs/quality.md: `python perf/quality.py [PART...]`. Finished runs are reused."""

from typing import Any

import dumps
import numpy as np
import pandas as pd
from catalogues import TASKS, corpus_named
from harness import DATA, HOME, WORKSPACE, peer, run_named
from navboxes import dense_links
from scipy import sparse

import cmf
from cmf.corpus.kinds import Kind
from cmf.models.registry import resolve
from cmf.workspace.planning import PAPER_BUDGET, short_budget

MEN, *WIKISRS = (
    DATA / "benchmarks" / name
    for name in ("MEN_dataset_lemma_form.dev", "WikiSRS_relatedness.csv", "WikiSRS_similarity.csv")
)
KORE = DATA / "benchmarks" / "KORE-rankedrelatedentities.txt"
OF_WORDS = ["wordsim353", "simlex999", MEN]
BENCHMARKS = {"wordnet": OF_WORDS, "wikispeedia": ["wordsim353", MEN, *WIKISRS]}
UNSEEN = [DATA / "benchmarks" / "report-only" / name for name in ("EN-RG-65.txt", "EN-RW-STANFORD.txt")]
LABELS = {"blogcatalog": DATA / "graphs" / "blogcatalog-labels.txt", "cora": DATA / "graphs" / "cora-labels.csv"}
WHOLE_TABLE = [*TASKS, "simplewiki", "wikispeedia", "wordnet", "cora", "blogcatalog"]
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MOST_FOR_NETMF = 15_000  # entities; it factorizes a dense n x n matrix


def _run(corpus_name: str, model: str = "cmf", **settings: Any) -> cmf.Run:
    corpus = WORKSPACE.corpus(corpus_name)
    wanted = resolve(corpus, model, **settings)
    for run in WORKSPACE.runs_of(corpus):
        if run.settings == wanted and run.is_current:
            return run
    return cmf.train(corpus, model, name=f"{corpus_name}-{model}-{len(WORKSPACE.names('run'))}", **settings)


def _short_run(corpus_name: str, model: str) -> cmf.Run:
    return _run(corpus_name, model, **short_budget(WORKSPACE.corpus(corpus_name), model))


def _peer_run(corpus_name: str, method: str) -> cmf.Run:
    """A peer's vectors of the undirected links, added as any other tool's are."""
    name, corpus = f"{corpus_name}-{method}", WORKSPACE.corpus(corpus_name)
    if not WORKSPACE.is_taken("run", name):
        sparse.save_npz(HOME / "links.npz", corpus.both_ways(corpus.of_kind(Kind.GRAPH)[0]).sign())
        peer(method, HOME / "links.npz", HOME / "peer.npy")
        vectors = pd.DataFrame(np.nan_to_num(np.load(HOME / "peer.npy")))
        cmf.runs(vectors.assign(id=corpus.ids), corpus=corpus, name=name)
    return WORKSPACE.run(name)


def _peers(corpus: str) -> dict[str, cmf.Run]:
    methods = ["prone", "cleora", *(["netmf"] if WORKSPACE.corpus(corpus).size <= MOST_FOR_NETMF else [])]
    return {method: _peer_run(corpus, method) for method in methods}


def _print(corpus: str, runs: dict[str, cmf.Run], benchmarks: list[Any] | None = None) -> None:
    """Wikispeedia's means are of four benchmarks, then of those with SimLex-999."""
    rated = benchmarks or [*BENCHMARKS[corpus], *(["simlex999"] if corpus == "wikispeedia" else [])]
    for label, run in runs.items():
        table = cmf.score(run, rated)
        scores = 100 * table.spearman
        means = f"mean {scores[:4].mean():.1f}" + (f", {scores.mean():.1f}" if len(scores) > 4 else "")
        print(f"{corpus}, {label}: {scores.round(1).tolist()}, {means}; pairs {table.pairs.tolist()}", flush=True)


def ours() -> None:
    for corpus in BENCHMARKS:
        for relations in ("links", "links,categories", "links,words", "links,categories,words"):
            _print(corpus, {f"cmf {relations}": _run(corpus, relations=relations)})
        _print(corpus, {"cmf --encoder": _run(corpus, encoder=True), "encoder": _run(corpus, "encoder")})
    _print("wordnet-full", {"cmf": _run("wordnet-full")}, OF_WORDS)


def quick_baselines() -> None:
    for corpus in BENCHMARKS:
        _print(corpus, {model: _run(corpus, model) for model in ("ic", "sp", "id", "wlm", "lsa")})


def slow_baselines() -> None:
    for corpus in BENCHMARKS:
        _print(corpus, {model: _short_run(corpus, model) for model in ("sgm", "deepwalk")})


def full_budgets() -> None:
    for corpus in BENCHMARKS:
        _print(corpus, {model: _run(corpus, model) for model in ("sgm", "deepwalk", "cmf-paper")})


def graph_peers() -> None:
    for corpus in BENCHMARKS:
        _print(corpus, _peers(corpus))


def _paper_rows(corpus: str) -> dict[str, cmf.Run]:
    """The paper's model as a comparison shows it: four rows centred, and XYZ as published."""
    every = "links,categories,words"
    rows = [("links", True), ("links,categories", True), ("links,words", True), (every, True), (every, False)]
    return {
        f"cmf-paper {relations}{', centred' * centre}": _run(
            corpus, "cmf-paper", relations=relations, centre=centre, **PAPER_BUDGET
        )
        for relations, centre in rows
    }


def paper() -> None:
    for corpus in reversed(BENCHMARKS):
        _print(corpus, _paper_rows(corpus))


def chinese() -> None:
    """This is Table 1 on the paper's own benchmark."""
    table = cmf.compare("wordnet-zh", DATA / "benchmarks" / "words-240.txt")
    print(table[["model", "relations", "centre", "spearman", "pairs", "note"]].to_string(index=False))


def multilingual() -> None:
    """This needs the extra `encoders`."""
    runs = {model: _run("wordnet-zh", model, encoder_model=MULTILINGUAL) for model in ("cmf", "encoder")}
    _print("wordnet-zh", runs, [DATA / "benchmarks" / "words-240.txt"])


def words() -> None:
    for corpus in BENCHMARKS:
        table = cmf.score(_run(corpus), "wordsim353", kind="word")
        print(f"{corpus}, words: {100 * table.spearman[0]:.1f} on {table.pairs[0]} pairs", flush=True)


def simplewiki() -> None:
    corpus_named("simplewiki")
    runs = {model: _run("simplewiki", model) for model in ("cmf", "lsa", "tfidf")}
    runs |= {"cmf --encoder": _run("simplewiki", encoder=True), "encoder": _run("simplewiki", "encoder")}
    _print("simplewiki", runs, [*BENCHMARKS["wikispeedia"], "simlex999"])
    _print("simplewiki", runs, [KORE])


def labels() -> None:
    for corpus, file in LABELS.items():
        corpus_named(corpus)
        for label, run in ({"cmf": _run(corpus)} | _peers(corpus)).items():
            row = cmf.classify(run, file).iloc[0]
            print(f"{corpus}, {label}: micro {100 * row.micro_f1:.1f}, macro {100 * row.macro_f1:.1f}", flush=True)


def unseen() -> None:
    """For the docs only. Nothing may be chosen by these."""
    runs = {"cmf --encoder": _run("wordnet", encoder=True), "cmf": _run("wordnet")} | _peers("wordnet")
    runs |= {
        model: _short_run("wordnet", model) for model in ("encoder", "lsa", "sp", "id", "wlm", "ic", "sgm", "deepwalk")
    }
    _print("wordnet", runs | _paper_rows("wordnet"), UNSEEN)


def seeds() -> None:
    for corpus in BENCHMARKS:
        _print(corpus, {f"seed {seed}": _run(corpus, seed=seed) for seed in range(5)})


def wikipedia2vec() -> None:
    if not WORKSPACE.is_taken("run", "wikipedia2vec"):
        peer("wikipedia2vec", dumps.wikispeedia_dump(), HOME / "wikipedia2vec.npz")
        stored = np.load(HOME / "wikipedia2vec.npz")
        cmf.runs(pd.DataFrame(stored["vectors"], stored["names"]), corpus="wikispeedia", name="wikipedia2vec")
    _print("wikispeedia", {"Wikipedia2Vec": WORKSPACE.run("wikipedia2vec")})


def dense_corpus() -> cmf.Corpus:
    if not WORKSPACE.is_taken("corpus", "dense"):
        cmf.Corpus.from_frames("dense", links=dense_links(WORKSPACE.corpus("wikispeedia")))
    return WORKSPACE.corpus("dense")


def dense() -> None:
    print(dense_corpus().counts())
    runs = {model: _run("dense", model) for model in ("wlm", "cmf", "encoder")}
    _print("dense", runs | {"cmf --encoder": _run("dense", encoder=True)}, BENCHMARKS["wikispeedia"])


def figure_of(corpus: str, run: cmf.Run) -> float:
    if corpus in TASKS:
        return TASKS[corpus]().score(run)
    if corpus in LABELS:
        return 100 * cmf.classify(run, LABELS[corpus]).micro_f1[0] if run.has_vectors else np.nan
    return 100 * cmf.score(run, BENCHMARKS.get(corpus, BENCHMARKS["wikispeedia"])).spearman.mean()


def table() -> None:
    """Every change to the default model is judged on this table."""
    rows = {}
    for corpus in WHOLE_TABLE:
        has_text = corpus_named(corpus).main(Kind.TEXT) is not None
        runs = {"cmf": _run(corpus)} | {model: _run(corpus, model) for model in ("tfidf", "lsa") if has_text}
        if has_text and corpus != "simplewiki":  # Encoding that would take longer than all the rest.
            runs |= {"cmf --encoder": _run(corpus, encoder=True), "encoder": _run(corpus, "encoder")}
        rows[corpus] = {label: figure_of(corpus, run) for label, run in runs.items()}
        print(corpus, {label: round(float(figure), 1) for label, figure in rows[corpus].items()}, flush=True)
    print(pd.DataFrame(rows).T.round(1).to_string(na_rep=""))


if __name__ == "__main__":
    dumps.wikispeedia_corpus()
    comparisons = [
        table,
        ours,
        quick_baselines,
        slow_baselines,
        graph_peers,
        wikipedia2vec,
        paper,
        labels,
        dense,
        unseen,
    ]
    run_named([*comparisons, chinese, multilingual, words, simplewiki, full_budgets, seeds])
