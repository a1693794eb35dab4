"""Each constant of the default model is taken out in turn: `python perf/ablations.py [PART...]`.

A row has the table of quality.py, then three figures that only some constants bear on. Its last two columns choose
between the two values with each corpus left out, and count where that choice cost the corpus over 1%.
"""

from dataclasses import asdict, replace
from typing import Any
from unittest.mock import patch

import dumps
import numpy as np
from catalogues import corpus_named
from harness import DATA, run_named
from quality import WHOLE_TABLE, dense_corpus, figure_of

import cmf
from cmf.models import placement
from cmf.models.registry import MODELS

OF_CELLS = {"name_count": 0, "idf_power": 1, "hub_damping": 0, "parent_share": 0, "degree_power": 0, "few_mutual": 1e9}
OF_CELLS |= {"min_count": 1, "richness_power": 0, "many_bits": 1, "large_island": 1, "placement_ridge": 1e-6}
OF_CELLS |= {"rounds": 1, "pull": 1e-9, "few_cells": 10**6, "word_evening_power": 0}
OF_CELLS |= {"overlap": 0, "clear_agreement": 1e-9, "bond": 0, "few_entities": 0, "label_power": 1.75}
OF_ENCODER = {"encoder_weight": 0.5, "spelling_margin": 1e-9}
OF_ENCODER |= {"clear_agreement": 1e-9, "most_tokens": 32}
CORPORA = [*(corpus for corpus in WHOLE_TABLE if corpus != "simplewiki"), "dense"]
FURTHER = ["chinese", "words", "placing"]


def _constants(record: dict[str, Any]) -> set[str]:
    parts = (_constants(value) if isinstance(value, dict) else {name} for name, value in record.items())
    return set().union(*parts) - {"revision"}


def _with(recipe: Any, name: str, value: float) -> Any:
    part = next((part for part in ("weighting", "counting", "encoding") if hasattr(getattr(recipe, part), name)), None)
    return replace(recipe, **{part: replace(getattr(recipe, part), **{name: value})} if part else {name: value})


def _placing(run: cmf.Run) -> float:
    """Return the mean cosine of the entities' vectors with those that `transform` gives their words."""
    words = placement.load(run.fitted)["words"]
    placed = placement.transform({"words": words}, {"words": words.own_rows(np.arange(run.corpus.size))})
    return 100 * np.einsum("ij,ij->i", placed, run.vectors).mean()


def _figures(recipe: Any, **settings: Any) -> np.ndarray:
    with patch.dict(MODELS, cmf=replace(MODELS["cmf"], recipe=recipe)):
        runs = {corpus: cmf.train(corpus_named(corpus), **settings) for corpus in [*CORPORA, "wordnet-zh"]}
        chinese = cmf.score(runs.pop("wordnet-zh"), DATA / "benchmarks" / "words-240.txt").spearman[0]
        words = cmf.score(runs["wikispeedia"], "wordsim353", kind="word").spearman[0]
        table = [figure_of(corpus, run) for corpus, run in runs.items()]
        return np.array([*table, 100 * chinese, 100 * words, _placing(runs["wordnet"])])


def _print(changes: dict[str, float], **settings: Any) -> None:
    recipe = MODELS["cmf"].recipe
    assert _constants(asdict(recipe)) == {*OF_CELLS, *OF_ENCODER}
    usual = _figures(recipe, **settings)

    def row(label: str, figures: np.ndarray) -> None:
        gains = (figures / usual - 1)[: len(CORPORA)]
        is_chosen = gains.sum() - gains > 0
        is_wrong = np.where(is_chosen, gains, -gains) < -0.01
        print(f"{label:28}", *(f"{one:8.1f}" for one in figures), f"{is_chosen.sum():8}{is_wrong.sum():8}", flush=True)

    print(f"{'':28}", *(f"{name[-8:]:>8}" for name in [*CORPORA, *FURTHER]), "  chosen   wrong")
    row("seed 0", usual)
    for seed in (1, 2):
        row(f"seed {seed}", _figures(recipe, seed=seed, **settings))
    for name, value in changes.items():
        row(f"{name}={value}", _figures(_with(recipe, name, value), **settings))


def plain() -> None:
    _print(OF_CELLS)


def with_encoder() -> None:
    _print(OF_ENCODER, encoder=True)


if __name__ == "__main__":
    dumps.wikispeedia_corpus()
    dense_corpus()
    run_named([plain, with_encoder])
