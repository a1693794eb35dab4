"""The paper's method on one entity, worked out on the spot."""

import numpy as np
import pandas as pd

from cmf.corpus.kinds import Kind
from cmf.corpus.stored import StoredCorpus

WALKS, LENGTH, WINDOW = 400, 10, 3


def link_walks(corpus: StoredCorpus, entity: int) -> np.ndarray:
    """Return uniform walks on the undirected links, as (walks, length); none if the entity has no link."""
    if not (graph := corpus.main(Kind.GRAPH)):
        return np.zeros((0, LENGTH), int)
    links = corpus.both_ways(graph)
    offsets, neighbours = links.indptr, links.indices
    random = np.random.default_rng(entity)
    steps = [np.full(WALKS if offsets[entity + 1] > offsets[entity] else 0, entity)]
    for _ in range(LENGTH - 1):
        steps.append(neighbours[random.integers(offsets[steps[-1]], offsets[steps[-1] + 1])])
    return np.stack(steps, axis=1)


def strongest_cells(corpus: StoredCorpus, entity: int, count: int = 8) -> dict[str, pd.DataFrame]:
    """Return each relation's cells by count x PMI. Links are counted on walks, and the rest directly."""
    cells = {}
    for name, relation in corpus.relations.items():
        if relation.kind is Kind.VECTORS:
            continue
        if relation is corpus.main(Kind.GRAPH):
            columns, counts = np.unique(link_walks(corpus, entity)[:, 1 : WINDOW + 1], return_counts=True)
            sizes = np.diff(corpus.both_ways(relation).indptr)  # a walk visits a vertex in proportion to its degree
        else:
            (columns, counts), sizes = relation.matrix.row(entity), relation.sizes
        pmi = np.log(counts / (counts.sum() or 1) * sizes.sum() / sizes[columns])
        labels = corpus.column_names(relation)
        kept = (pmi > 0) & ((columns != entity) | (relation.kind is not Kind.GRAPH))
        best = [i for i in np.argsort(-np.log1p(counts) * pmi, kind="stable") if kept[i]][:count]
        cells[name] = pd.DataFrame({"name": [labels[columns[i]] for i in best], "PMI": pmi[best]})
    return cells
