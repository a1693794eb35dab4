"""`deepwalk`: skip-gram on the walks of all the graphs together."""

from collections.abc import Iterator

import numpy as np

from cmf.matrices.library import Library
from cmf.matrices.walks import END, Walking, walk_block
from cmf.models import vectors, word2vec
from cmf.models.run import Fitting
from cmf.storage.arrays import offsets_of
from cmf.storage.blocks import spans

load = vectors.Vectors

WALKS_PER_ROUND = 2  # from each vertex, before the next round over all of them in a new order


def fit(fitting: Fitting) -> None:
    corpus, settings = fitting.corpus, fitting.settings
    library, entities = Library(corpus, fitting.cache, fitting.pool), corpus.size
    graphs = [library.graph(name, settings["directed"], settings.least(name)) for name in settings.relations]
    firsts = entities + offsets_of(np.array([graph.vertices - entities for graph in graphs]))  # of each graph's tokens

    def rounds() -> Iterator[word2vec.Sentences]:
        random = np.random.default_rng(settings.seed)
        for done in range(0, settings["walks"], WALKS_PER_ROUND):
            count, seed = min(WALKS_PER_ROUND, settings["walks"] - done), int(random.integers(2**62))
            walking, parts = Walking(count, settings["walk_length"], seed), []
            for graph, first in zip(graphs, firsts.tolist(), strict=False):
                for walks in fitting.pool.map(walk_block, spans(graph.vertices), graph, walking):
                    parts.append(np.where(walks < entities, walks, walks + (first - entities)))
            walks = np.concatenate(parts)
            walks = walks.take(random.permutation(len(walks)), axis=0)
            yield walks[walks != END], offsets_of((walks != END).sum(axis=1))

    table = word2vec.train(fitting, rounds(), int(firsts[-1]), settings["epochs"], settings["subsample"])
    vectors.store(fitting, table[:entities])
    for name, first, stop in zip(settings.relations, firsts, firsts[1:], strict=False):
        if stop > first:
            columns = library.columns(corpus.relations[name].matrix, settings.least(name))
            vectors.store(fitting, table[first:stop], name, columns)
