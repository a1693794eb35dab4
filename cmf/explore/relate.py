"""How related two entities are, and why."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from cmf.corpus.corpus import Corpus
from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.errors import CmfError
from cmf.explore.run import Run
from cmf.models.baselines.searches import UNREACHED, adjacency, distances

RANDOM_PAIRS = 1000
MOST_IN_GRID = 100


def _random_scores(run: Run) -> np.ndarray:
    random, size = np.random.default_rng(0), run.corpus.size
    left = random.integers(size, size=RANDOM_PAIRS)
    return run.scorer.pairs(left, (left + random.integers(1, max(size, 2), size=RANDOM_PAIRS)) % size)


def pair_scores(runs: Sequence[Run], first: int, second: int) -> pd.DataFrame:
    """Each run's score, and the percentage of random pairs that it scores lower (ties count half)."""
    rows = []
    for run in runs:
        score, others = (
            run.scorer.pairs(np.array([first]), np.array([second]))[0],
            run.memo.get("random scores", partial(_random_scores, run)),
        )
        percentile = np.nan if np.isnan(score) else 100 * (1 - (others > score).mean() - (others == score).mean() / 2)
        rows.append({"run": run.name, "model": run.model, "score": score, "percentile": percentile})
    return pd.DataFrame(rows)


def _row(corpus: Corpus, relation: Relation, entity: int) -> tuple[np.ndarray, np.ndarray]:
    if relation.kind is Kind.GRAPH:
        columns = corpus.both_ways(relation)[[entity]].indices
        return columns, np.ones(len(columns))
    columns, values = relation.matrix.row(entity)
    return columns, np.log1p(values) if relation.kind is Kind.TEXT else values


def shared(run: Run, first: int, second: int, count: int = 10) -> pd.DataFrame:
    """What two entities have in common. A weight is its part of the cosine of their tf-idf rows in that relation."""
    corpus, rows = run.corpus, []
    for relation in run.fitted.relations:
        if relation.kind is Kind.VECTORS:
            continue
        sizes = np.diff(corpus.both_ways(relation).indptr) if relation.kind is Kind.GRAPH else relation.sizes
        (left, x), (right, y) = _row(corpus, relation, first), _row(corpus, relation, second)
        x, y = x * np.log((corpus.size + 1) / sizes[left]), y * np.log((corpus.size + 1) / sizes[right])
        columns, here, there = np.intersect1d(left, right, assume_unique=True, return_indices=True)
        weights = x[here] * y[there] / (np.linalg.norm(x) * np.linalg.norm(y) or 1)
        labels = corpus.column_names(relation)
        rows += [(relation.name, labels[columns[i]], weights[i]) for i in np.argsort(-weights, kind="stable")[:count]]
    return pd.DataFrame(rows, columns=["relation", "name", "weight"])


def shortest_path(corpus: Corpus, first: int, second: int) -> list[str]:
    """Along links in either direction, through the least linked entities, which say most. Empty if there is none."""
    if not (links := corpus.main(Kind.GRAPH)):
        return []
    offsets, neighbours = graph = adjacency(corpus.both_ways(links))
    steps, path = distances(graph, second), [first]
    if steps[first] == UNREACHED:
        return []
    while (here := path[-1]) != second:
        around = neighbours[offsets[here] : offsets[here + 1]]
        closer = around[steps[around] == steps[here] - 1]
        path.append(int(closer[(offsets[closer + 1] - offsets[closer]).argmin()]))
    return [corpus.names[entity] for entity in path]


def explanation(run: Run, first: str, second: str) -> pd.DataFrame:
    """The score, the shared things and the path, as one table."""
    corpus, (a, b) = run.corpus, map(run.corpus.lookup.find, (first, second))
    own, pair = pair_scores([run], a, b).iloc[0], f"{corpus.names[a]} and {corpus.names[b]}"
    if np.isnan(own.score):
        raise CmfError(f"Run '{run.name}' has no answer for {pair}: nothing in its relations connects one of them.")
    rows = [("score", pair, own.score), ("percentile", "among random pairs", own.percentile)]
    rows += [(f"shared {relation}", name, weight) for relation, name, weight in shared(run, a, b, 5).to_numpy()]
    if path := shortest_path(corpus, a, b):
        rows.append(("link path", " - ".join(path), len(path) - 1))
    return pd.DataFrame(rows, columns=["what", "name", "value"])


def grid(run: Run, terms: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """Every entity in a list against every other, and the terms that name none."""
    if len(terms) > MOST_IN_GRID:
        raise CmfError(f"A heat map takes up to {MOST_IN_GRID} names. For more, upload the pairs.")
    found = run.corpus.lookup.find_all(terms)
    entities = pd.unique(found[found >= 0])
    scores = run.scorer.pairs(np.repeat(entities, len(entities)), np.tile(entities, len(entities)))
    names = [run.corpus.names[entity] for entity in entities]
    return pd.DataFrame(scores.reshape(len(names), len(names)), names, names), [
        t for t, e in zip(terms, found, strict=True) if e < 0
    ]
