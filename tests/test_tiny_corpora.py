"""A corpus of a few rows shows almost nothing about its fields, and must train all the same."""

import itertools

import numpy as np
import pandas as pd
import pytest

import cmf

WORDS = ["oak", "ash", "elm", "river", "stone", "green", "tall", "winter"]


def tiny_corpus(seed):
    rng = np.random.default_rng(seed)
    names = [word.title() for word in WORDS[: rng.integers(3, 7)]]

    def some_words():
        return " ".join(rng.choice(WORDS, rng.integers(1, 4), replace=False))

    frames = {"links": pd.DataFrame({"source": names, "target": np.roll(names, 1)})}
    if seed % 3 != 0:
        frames["texts"] = pd.DataFrame({"entity": names, "text": [some_words() for _ in names]})
    if seed % 3 != 1:
        labels = [(name, some_words()) for name in names for _ in range(rng.integers(1, 4))]
        frames["categories"] = pd.DataFrame(labels, columns=["entity", "category"])
    return cmf.Corpus.from_frames(**frames)


@pytest.mark.parametrize("seed", range(12))
def test_a_tiny_corpus_gives_every_pair_a_score(seed):
    run = cmf.train(tiny_corpus(seed))
    scores = [run.relatedness(*pair) for pair in itertools.combinations(run.names, 2)]
    assert len(scores) >= 3
    assert all(-1 <= score <= 1 for score in scores)
