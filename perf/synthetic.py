"""A seeded corpus of any size, with heavy-tailed degrees and planted topics.

    python perf/synthetic.py 0.1        stores it in the workspace as synthetic-0.1

Size 1 has the paper's shape. A share of each entity's links, categories and words comes from its own topic,
and the rest from anywhere.
"""

import sys
from collections.abc import Iterator

import numpy as np

from cmf.api.corpus import Corpus
from cmf.api.workspace import Workspace
from cmf.corpus.draft import Draft, Edges, Text, TextBatch
from cmf.corpus.tokens import Tokens
from cmf.corpus.writing import store
from cmf.progress import Progress
from cmf.storage.arrays import offsets_of
from cmf.storage.blocks import spans
from cmf.storage.folders import new_folder

ENTITIES, CATEGORIES, WORDS = 291_475, 156_601, 365_650
LINKS_EACH, CATEGORIES_EACH, TOKENS_EACH = 21.5, 3.1, 142  # drawn; repeats leave about 20, 3 and 120 distinct
TOPIC_SIZE = 300
OWN_TOPIC = {"links": 0.3, "categories": 0.5, "words": 0.12}
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def names(count: int, random: np.random.Generator) -> list[str]:
    """Distinct, pronounceable and in no order."""
    numbers = random.choice(len(SYLLABLES) ** 4, count, replace=False)
    digits = numbers[:, None] // len(SYLLABLES) ** np.arange(4) % len(SYLLABLES)
    return ["".join(parts) for parts in np.array(SYLLABLES)[digits].tolist()]


def topics_of(entities: int) -> np.ndarray:
    return np.arange(entities) % max(4, entities // TOPIC_SIZE)


def _zipf(count: int, size: int, random: np.random.Generator, power: float) -> np.ndarray:
    """Ranks below `count`, with probability falling as rank ** -power."""
    return np.minimum(count * random.random(size) ** (1 / (1 - power)), count - 1).astype(np.int64)


def _draw(
    topics: np.ndarray, count: int, items: int, own: float, random: np.random.Generator, power: float
) -> np.ndarray:
    """An item for each of `topics`. Item i belongs to topic i % count."""
    within = _zipf(items // count, len(topics), random, 0.5) * count + topics
    anywhere = _zipf(items, len(topics), random, power) * 1_000_003 % items  # a prime scatters the popular ones
    return np.where(random.random(len(topics)) < own, within, anywhere)


def _lengths(count: int, mean: float, random: np.random.Generator) -> np.ndarray:
    return 1 + random.poisson((mean - 1) * random.lognormal(-0.32, 0.8, count))


def draft(size: float, seed: int = 0, density: float = 1, extremes: bool = False) -> Draft:
    """`density` multiplies each entity's cells. `extremes` adds a hub with 100,000 links and a word in every text."""
    random = np.random.default_rng(seed)
    entities, categories, words = (round(size * count) for count in (ENTITIES, CATEGORIES, WORDS))
    topics = topics_of(entities)
    count = topics.max() + 1

    def edges(relation: str, mean: float, items: int, power: float) -> tuple[np.ndarray, np.ndarray]:
        rows = np.repeat(np.arange(entities), _lengths(entities, mean * density, random))
        return rows, _draw(topics[rows], count, items, OWN_TOPIC[relation], random, power)

    sources, targets = edges("links", LINKS_EACH, entities, 0.7)
    if extremes:
        spokes = random.permutation(entities)[:100_000]
        sources, targets = np.concatenate([sources, spokes * 0, spokes]), np.concatenate([targets, spokes, spokes * 0])
    labels, vocabulary = [name.title() + "s" for name in names(categories, random)], names(words, random)
    members, filed = edges("categories", CATEGORIES_EACH, categories, 0.5)
    unused = np.setdiff1d(np.arange(categories), filed)  # each joins one entity of its topic
    adopters = unused % count + count * random.integers(entities // count, size=len(unused))
    children = np.arange(count, categories)

    def text_of(span: slice) -> tuple[np.ndarray, np.ndarray]:
        own = np.random.default_rng([seed, span.start])
        lengths = _lengths(span.stop - span.start, TOKENS_EACH * density, own)
        ids = _draw(np.repeat(topics[span], lengths), count, words, OWN_TOPIC["words"], own, 0.85)
        return lengths, ids.astype(np.int32)

    def texts() -> Iterator[TextBatch]:
        blocks = spans(entities)
        for start in range(0, len(blocks), 20):  # each batch lists the whole vocabulary, so they are few
            lengths, ids = map(np.concatenate, zip(*map(text_of, blocks[start : start + 20]), strict=True))
            offsets = offsets_of(lengths)
            if extremes:
                ids[offsets[:-1]] = 0
            yield TextBatch(Tokens(vocabulary, ids, offsets), [""] * len(lengths))

    parents = Edges(children, children // count // 4 * count + children % count)
    titles = np.array(vocabulary)[random.choice(words, entities, replace=False)]  # so that titles add no words
    return Draft(
        f"Generated corpus of size {size:g}",
        [title.title() for title in titles.tolist()],
        {
            "links": Edges(sources, targets),
            "categories": Edges(
                np.concatenate([members, adopters]), np.concatenate([filed, unused]), labels, parents=parents
            ),
            "words": Text(texts),
        },
    )


def ensure(workspace: Workspace, size: float, density: float = 1, extremes: bool = False) -> Corpus:
    name = f"synthetic-{size:g}" + (f"-x{density:g}" if density != 1 else "") + ("-extremes" if extremes else "")
    if not workspace.is_taken("corpus", name):
        with workspace.scratch() as work:
            store(draft(size, density=density, extremes=extremes), folder := new_folder(work), Progress())
            workspace.add("corpus", name, folder)
    return workspace.corpus(name)


def topic_precision(vectors: np.ndarray) -> float:
    """The share of 1,000 entities' ten nearest neighbours that are of their own topic."""
    topics, hits = topics_of(len(vectors)), []
    for queries in np.array_split(np.random.default_rng(0).permutation(len(vectors))[:1000], 10):
        cosines = vectors[queries] @ vectors.T
        cosines[np.arange(len(queries)), queries] = -2
        hits.append(topics[np.argpartition(-cosines, 10)[:, :10]] == topics[queries, None])
    return float(np.concatenate(hits).mean())


if __name__ == "__main__":
    print(ensure(Workspace.default(), float(sys.argv[1])).counts())
