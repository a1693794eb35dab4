"""The quality tables of docs/quality.md: `python perf/quality.py [PART...]`. Finished runs are reused."""

from dataclasses import replace
from unittest.mock import patch

import dumps
import numpy as np
import pandas as pd
from harness import DATA, HOME, WORKSPACE, peer, run_named
from scipy.stats import spearmanr

import cmf
from cmf.evaluation.matching import match
from cmf.models.registry import MODELS
from cmf.models.vectors import unit
from cmf.workspace import ratings

MEN, *WIKISRS = (
    DATA / "benchmarks" / name
    for name in ("MEN_dataset_lemma_form.dev", "WikiSRS_relatedness.csv", "WikiSRS_similarity.csv")
)
BENCHMARKS = {"wordnet": ["wordsim353", "simlex999", MEN], "wikispeedia": ["wordsim353", MEN, *WIKISRS]}
PAPER_PASSES = 20  # all 220 would take an hour for the eight rows; `patience` tries them on one
TRIES = [
    ("wordnet", "deepwalk", {"window": 9, "subsample": 1e-5}),
    ("wordnet", "deepwalk", {"epochs": 2}),
    ("wordnet", "sgm", {"window": 20}),
    ("wordnet", "sgm", {"subsample": 1e-4}),
    ("wordnet", "sgm", {"epochs": 15}),
    ("wikispeedia", "deepwalk", {"epochs": 2}),
    ("wikispeedia", "deepwalk", {"window": 2}),
    ("wikispeedia", "deepwalk", {"window": 9, "subsample": 1e-5}),
    ("wikispeedia", "deepwalk", {"epochs": 2, "subsample": 1e-5}),
    ("wikispeedia", "sgm", {"window": 5, "epochs": 10}),
]


def _mean(corpus: str | cmf.Corpus, rated: str, seeds: int, **settings: object) -> list[float]:
    runs = (cmf.train(corpus, seed=seed, **settings) for seed in range(seeds))
    return [round(100 * float(cmf.score(run, BENCHMARKS[rated]).spearman.mean()), 1) for run in runs]


def tables() -> None:
    for corpus, benchmarks in BENCHMARKS.items():
        others = cmf.compare(corpus, benchmarks, models=[name for name in MODELS if name != "cmf-paper"])
        table = pd.concat([others, cmf.compare(corpus, benchmarks, models=["cmf-paper"], epochs=PAPER_PASSES)])
        wide = 100 * table.pivot_table("spearman", ["model", "relations"], "benchmark", sort=False)
        print(corpus, table.groupby("benchmark").pairs.first().to_dict())
        print(wide.assign(mean=wide.mean(axis=1)).round(1).to_string(), flush=True)


def patience() -> None:
    for passes in (PAPER_PASSES, 220):
        if not WORKSPACE.is_taken("run", name := f"patience-{passes}"):
            cmf.train("wordnet", "cmf-paper", relations="links", epochs=passes, name=name)
        print(f"{passes} passes: {100 * cmf.score(name, BENCHMARKS['wordnet']).spearman.mean():.1f}")


def seeds() -> None:
    for corpus in BENCHMARKS:
        for relations in ("links", "links,categories", "links,words", None):
            print(corpus, relations or "all", _mean(corpus, corpus, 3, relations=relations), flush=True)


def rival_seeds() -> None:
    """The best baseline, where its gap to ours is close to what seeds make."""
    for seed in range(3):
        table = cmf.compare("wikispeedia", BENCHMARKS["wikispeedia"], models=["deepwalk"], seed=seed)
        print(f"deepwalk, seed {seed}: {100 * table.spearman.mean():.2f}", flush=True)


def other_settings() -> None:
    for corpus, model, settings in TRIES:
        table = cmf.compare(corpus, BENCHMARKS[corpus], models=[model], **settings)
        print(f"{corpus} {model} {settings}: {100 * table.spearman.mean():.1f}", flush=True)


def wikipedia2vec() -> None:
    """On the same pairs as our models. An entity that it has no vector for gets its lowest score."""
    if not (path := HOME / "wikipedia2vec.npz").exists():
        peer("wikipedia2vec", dumps.wikispeedia_dump(), path)
    stored, found = np.load(path), []
    vectors = pd.DataFrame(unit(stored["vectors"]), stored["names"])
    for name in BENCHMARKS["wikispeedia"]:
        pairs = match(WORKSPACE.corpus("wikispeedia"), ratings.find(WORKSPACE, name)).query("covered")
        cosines = (vectors.reindex(pairs.entity_1).to_numpy() * vectors.reindex(pairs.entity_2).to_numpy()).sum(axis=1)
        found.append(100 * spearmanr(np.nan_to_num(cosines, nan=np.nanmin(cosines)), pairs.rating)[0])
    print("Wikipedia2Vec", np.round(found, 1), f"mean {np.mean(found):.1f}")


def dense() -> None:
    """Links alone, and many: each Wikispeedia article is linked with those whose titles it uses, wholly or in part."""
    corpus = WORKSPACE.corpus("wikispeedia")
    used, titles = corpus.relations["words"].matrix.whole().sign(), corpus.relations["words"].name_words.whole()
    counts, names = (used @ titles.T).tocoo(), np.array(corpus.names)
    share = counts.data / titles.sum(axis=1)[counts.col]
    for kept in (share == 1, share > 0.5, share >= 0.5):
        links = pd.DataFrame({"source": names[counts.row[kept]], "target": names[counts.col[kept]]})
        graph = cmf.Corpus.from_frames(links=links)
        found = {model: _mean(graph, "wikispeedia", 1, model=model) for model in ("wlm", "cmf")}
        print(f"{graph.counts()['links'] / graph.size:.0f} links an entity:", found, flush=True)


def departures() -> None:
    """The default model with one of its steps taken out."""
    model = MODELS["cmf"]
    weighting, counting = model.recipe.weighting, model.recipe.counting
    without = {
        "nothing": {},
        "propagation": {"rounds": 0},
        "centring": {"centring": 0},
        "borrowing": {"weighting": replace(weighting, borrowing=0)},
        "title words": {"weighting": replace(weighting, name_count=0)},
        "parent categories": {"weighting": replace(weighting, parent_share=0)},
        "the pull of names": {"name_pull": 0},
        "obscurity in the centre": {"obscurity": 0},
        "longer rows for more visits": {"counting": replace(counting, length_power=0)},
        "the floor under idf": {"weighting": replace(weighting, idf_floor=0)},
        "hub damping": {"weighting": replace(weighting, hub_damping=0)},
        "squared idf": {"weighting": replace(weighting, idf_power=1)},
        "smoothed PPMI and direct links": {"counting": replace(counting, min_count=1, smoothing=1, link_bonus=0)},
    }
    for step, changes in without.items():
        with patch.dict(MODELS, cmf=replace(model, recipe=replace(model.recipe, **changes))):
            print(f"without {step}:", {corpus: _mean(corpus, corpus, 1) for corpus in BENCHMARKS}, flush=True)


if __name__ == "__main__":
    dumps.wikispeedia_corpus()
    run_named([tables, patience, seeds, rival_seeds, other_settings, wikipedia2vec, dense, departures])
