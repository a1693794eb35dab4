"""A dense directed graph with a wiki's navigation boxes, made from Wikispeedia.

Each stretch of an article becomes an entity, which links to its article and to the titles that it uses. Boxes then
link groups of one category all with all. Their cliques take up the leading directions, as they do in a real wiki.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

import cmf

STRETCH = 420  # tokens


def _boxes(corpus: cmf.Corpus, article_of: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    for articles in corpus.relations["categories"].matrix.whole().T.tolil().rows:
        waiting = corpus.size + random.permutation(np.flatnonzero(np.isin(article_of, articles)))
        while len(waiting) > 10:
            size = int(np.clip(random.lognormal(3.5, 0.7), 10, 250))
            yield np.concatenate([waiting[:size], random.choice(articles, size // 10)])
            waiting = waiting[size:]


def dense_links(corpus: cmf.Corpus) -> pd.DataFrame:
    random, words = np.random.default_rng(0), corpus.relations["words"]
    tokens, offsets = words.tokens()
    article = np.repeat(np.arange(corpus.size), np.diff(offsets))
    starts = (np.arange(len(tokens)) - offsets[article]) % STRETCH == 0
    stretch, article_of = np.cumsum(starts) - 1, article[starts]
    is_word, titles = tokens >= 0, words.name_words.whole()
    cells = np.ones(is_word.sum(), np.float32), (stretch[is_word], tokens[is_word])
    shared = (sparse.csr_array(cells, shape=(len(article_of), words.columns)).sign() @ titles.T).tocoo()
    whole_title = shared.data == titles.sum(axis=1)[shared.col]
    own, stretches = corpus.relations["links"].matrix.whole().tocoo(), corpus.size + np.arange(len(article_of))
    returned = random.random(len(stretches)) < 0.5
    links = [
        (own.row, own.col),
        (stretches[shared.row[whole_title]], shared.col[whole_title]),
        (stretches, article_of),
        (article_of[returned], stretches[returned]),
        *((np.repeat(box, len(box)), np.tile(box, len(box))) for box in _boxes(corpus, article_of, random)),
    ]
    names = pd.Index([*corpus.names, *(f"stretch {number}" for number in range(len(stretches)))])
    sources, targets = (names[np.concatenate(ends)] for ends in zip(*links, strict=True))
    return pd.DataFrame({"source": sources, "target": targets})
