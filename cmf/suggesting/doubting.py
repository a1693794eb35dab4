"""This finds the cells that the rest of the corpus least supports. They are often wrong."""

import numpy as np
import pandas as pd

from cmf.storage.pool import Pool
from cmf.suggesting import blend
from cmf.suggesting.suggester import Suggester, witnesses_without

FOLDS = 4


def doubts(suggester: Suggester, pool: Pool) -> pd.DataFrame:
    """Hold each cell out once, and score its chance against the likeliest answer's. The lowest scores come first."""
    run, asked = suggester.witnesses.run, suggester.witnesses.asked
    every = asked.cells()
    every = every[every[:, 1] == asked.type]
    ends = np.sort(every[:, [0, 2]], axis=1) if asked.type in asked.two_way_types else every[:, [0, 2]]
    folds = pd.util.hash_pandas_object(pd.DataFrame(ends), index=False).to_numpy() % FOLDS
    found = []
    for fold in np.unique(folds).tolist():
        pool.progress.restart(f"part {fold + 1} of {FOLDS}")
        witnesses = witnesses_without(run, asked, every[folds == fold], pool)(asked)
        held, judge = asked.of(every[folds == fold]), Suggester(witnesses, suggester.weights)
        for queries in witnesses.asked.batches(np.flatnonzero(np.diff(held.indptr))):
            listed, weights = judge.listed(witnesses.matrix[queries], queries)
            chances = blend.chances(listed, weights).clip(0)
            support = np.zeros(listed.rough.shape)
            np.put_along_axis(support, listed.answers, chances, 1)
            places, answers = held[queries].nonzero()
            likeliest = support.argmax(axis=1)[places]
            scores = support[places, answers] / np.maximum(support[places, likeliest], 1e-30)
            found.append((queries[places], answers, likeliest, scores, listed.rough[places, answers]))
    queries, answers, likeliest, scores, rough = map(np.concatenate, zip(*found, strict=True))
    (query_ids, query_names), (ids, names) = map(asked.called, (asked.queries_are_entities, asked.answers_are_entities))
    order = np.lexsort((rough, scores))
    table = {
        "query_id": query_ids.take(queries[order]).texts,
        "query": query_names.take(queries[order]).texts,
        "rank": np.arange(1, len(order) + 1),
        "id": ids.take(answers[order]).texts,
        "name": names.take(answers[order]).texts,
        "score": scores[order],
        "reason": [f"the rest points to {name}" for name in names.take(likeliest[order]).texts],
    }
    return pd.DataFrame(table)
