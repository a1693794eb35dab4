"""`deepwalk` runs skip-gram on the walks of all the graphs together."""

from collections.abc import Iterator

import numpy as np

from cmf.matrices.recipes import Walking
from cmf.matrices.walks import END, walk_block
from cmf.models import vectors
from cmf.models.baselines import word2vec
from cmf.models.fitting import Fitting
from cmf.models.recipes import DeepWalkRecipe
from cmf.models.settings import DeepWalkSettings
from cmf.storage.arrays import offsets_of
from cmf.storage.blocks import spans


def fit(fitting: Fitting[DeepWalkSettings, DeepWalkRecipe]) -> None:
    settings, matrices, entities = fitting.settings, fitting.matrices, fitting.corpus.size
    graphs = [matrices.graph(one, settings.directed, settings.min_entities(one.kind)) for one in fitting.relations]
    # The tokens for each graph's columns start at these numbers.
    firsts = entities + offsets_of(np.array([graph.vertices - entities for graph in graphs]))

    def rounds() -> Iterator[word2vec.Sentences]:
        random = np.random.default_rng(settings.seed)
        for done in range(0, settings.walks, fitting.recipe.walks_per_round):
            count = min(fitting.recipe.walks_per_round, settings.walks - done)
            walking = Walking(count, settings.walk_length, int(random.integers(2**62)))
            parts = []
            for graph, first in zip(graphs, firsts.tolist(), strict=False):
                for walks in fitting.pool.map(walk_block, spans(graph.vertices), graph, walking):
                    parts.append(np.where(walks < entities, walks, walks + (first - entities)))
            walks = np.concatenate(parts)
            walks = walks.take(random.permutation(len(walks)), axis=0)
            yield walks[walks != END], offsets_of((walks != END).sum(axis=1))

    table = word2vec.train(fitting, rounds(), int(firsts[-1]), settings.epochs, settings.subsample)
    vectors.store(fitting, table[:entities])
    for relation, first, stop in zip(fitting.relations, firsts, firsts[1:], strict=False):
        if stop > first:
            columns = matrices.columns(relation.matrix, settings.min_entities(relation.kind))
            vectors.store(fitting, table[first:stop], relation, columns)
