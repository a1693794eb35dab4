"""The words and people of which tests invent their tables."""

import numpy as np

WORDS = np.array("amber brass cedar dusky ember frost gild hollow ivory jade kelp lark moss north".split())  # noqa: SIM905


PEOPLE = [f"{first} {last}".title() for first in WORDS[:6] for last in WORDS[6:]]


def prose(seed, words):
    return " ".join(np.random.default_rng(seed).choice(WORDS, words))


def roles(corpus):
    return {column["column"]: column["role"] for column in corpus.manifest["reading"][0]["columns"]}


def meetings(rows=600):
    random = np.random.default_rng(0)
    first = random.integers(len(PEOPLE), size=rows)
    return first, (first + random.integers(1, len(PEOPLE), size=rows)) % len(PEOPLE), np.arange(rows)
