"""The paper's method on one entity, worked out on the spot."""

import numpy as np
import pandas as pd

from cmf.corpus.corpus import Corpus
from cmf.models.paths import link_graphs

WALKS, LENGTH, WINDOW = 400, 10, 3


def link_walks(corpus: Corpus, entity: int) -> np.ndarray:
    """Uniform walks on the undirected links, as (walks, length); none if the entity has no link."""
    if "links" not in corpus.relations:
        return np.zeros((0, LENGTH), int)
    (offsets, neighbours), random = link_graphs(corpus, False)[0], np.random.default_rng(entity)
    steps = [np.full(WALKS if offsets[entity + 1] > offsets[entity] else 0, entity)]
    for _ in range(LENGTH - 1):
        steps.append(neighbours[random.integers(offsets[steps[-1]], offsets[steps[-1] + 1])])
    return np.stack(steps, axis=1)


def strongest_cells(corpus: Corpus, entity: int, count: int = 8) -> dict[str, pd.DataFrame]:
    """Each relation's cells by count x PMI. For links the counts come from the walks; for the rest, from one step."""
    cells = {}
    for name, relation in corpus.relations.items():
        if name == "links":
            columns, counts = np.unique(link_walks(corpus, entity)[:, 1 : WINDOW + 1], return_counts=True)
            sizes = np.diff(link_graphs(corpus, False)[0][0])  # a walk visits a vertex in proportion to its degree
        else:
            (columns, counts), sizes = relation.matrix.row(entity), relation.sizes
        pmi = np.log(counts / (counts.sum() or 1) * sizes.sum() / sizes[columns])
        labels = corpus.names if relation.kind == "graph" else relation.labels
        kept = (pmi > 0) & ((columns != entity) | (relation.kind != "graph"))
        best = [i for i in np.argsort(-np.log1p(counts) * pmi, kind="stable") if kept[i]][:count]
        cells[name] = pd.DataFrame({"name": [labels[columns[i]] for i in best], "PMI": pmi[best]})
    return cells
