"""The scores of pairs of entities, labels and words: of one pair in several runs, and of several pairs in one."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from cmf.corpus.kinds import ENTITY
from cmf.errors import CmfError
from cmf.printable import shortened
from cmf.query.names import Hit, shown_name
from cmf.query.resolving import entity_hit, sought
from cmf.query.respects import scorer_of
from cmf.run.stored import StoredRun

MOST_OFFERED_FOR = 5  # terms
MOST_IN_GRID = 100
RANDOM_PAIRS = 1000

Kinds = tuple[str, str]


def scores_of_rows(
    run: StoredRun, kinds: Kinds, left: np.ndarray, right: np.ndarray, by: Sequence[str] = ()
) -> np.ndarray:
    """Score each pair of rows, which are of the two kinds. A pair with no answer gets NaN."""
    if kinds == (ENTITY, ENTITY):
        return scorer_of(run, by).pairs(left, right)
    if by:
        raise CmfError("Only two entities can be related in one respect.")
    first, second = run.space(kinds[0]), run.space(kinds[1])
    cosines = np.einsum("ij,ij->i", first.vectors[left], second.vectors[right]).clip(-1, 1)
    return np.where(first.trained[left] & second.trained[right], cosines, np.nan)


def scores_of(
    run: StoredRun, hits: Sequence[Hit | None], left: np.ndarray, right: np.ndarray, by: Sequence[str] = ()
) -> np.ndarray:
    """Score the pairs `hits[left[i]], hits[right[i]]`."""
    kinds = np.array([hit.kind if hit else "" for hit in hits])
    rows = np.array([hit.row if hit else -1 for hit in hits])
    scores, distinct = np.full(len(left), np.nan), set(kinds.tolist()) - {""}
    for first, second in ((first, second) for first in distinct for second in distinct):
        chosen = (kinds == first)[left] & (kinds == second)[right]
        scores[chosen] = scores_of_rows(run, (first, second), rows[left[chosen]], rows[right[chosen]], by)
    return scores


def score_of(run: StoredRun, first: Hit | None, second: Hit | None, by: Sequence[str] = ()) -> float:
    return float(scores_of(run, [first, second], np.array([0]), np.array([1]), by)[0])


def hit_or_none(run: StoredRun, term: str) -> Hit | None:
    if found := run.corpus.lookup.match(term):
        return entity_hit(run, found.entity)
    with suppress(CmfError):
        return sought(run, term, ENTITY)
    return None


def not_found(run: StoredRun, terms: Sequence[str]) -> str:
    """Say that some terms name nothing, and offer the likeliest names for the first few."""
    said = [
        f"'{shortened(term, 60)}' was not found.{run.corpus.lookup.did_you_mean(term[:60])}"
        for term in terms[:MOST_OFFERED_FOR]
    ]
    others = len(terms) - len(said)
    return " ".join(said) + (f" Further terms that were not: {others:,}." if others else "")


def random_scores(run: StoredRun, kinds: Kinds = (ENTITY, ENTITY), by: Sequence[str] = ()) -> np.ndarray:
    def draw() -> np.ndarray:
        sizes = [run.corpus.size if kind == ENTITY else len(run.space(kind).vectors) for kind in kinds]
        random = np.random.default_rng(0)
        left = random.integers(sizes[0], size=RANDOM_PAIRS)
        right = (left + random.integers(1, max(sizes[1], 2), size=RANDOM_PAIRS)) % sizes[1]
        return scores_of_rows(run, kinds, left, right, by)

    return run.memo.get(("random scores", kinds, *by), draw)


def percentile(run: StoredRun, score: float, kinds: Kinds = (ENTITY, ENTITY), by: Sequence[str] = ()) -> float:
    """Return the percentage of random pairs of these kinds that score lower. Ties count half."""
    if np.isnan(score):
        return np.nan
    others = random_scores(run, kinds, by)
    return float(100 * (1 - (others > score).mean() - (others == score).mean() / 2))


def pair_scores(runs: Sequence[StoredRun], first: Hit, second: Hit) -> pd.DataFrame:
    """Return each run's score, and the percentage of random pairs that it scores lower."""
    rows = []
    for run in runs:
        score = score_of(run, hit_or_none(run, first.query), hit_or_none(run, second.query))
        rank = percentile(run, score, (first.kind, second.kind))
        rows.append({"run": run.name, "model": run.model, "score": score, "percentile": rank})
    return pd.DataFrame(rows)


def grid(run: StoredRun, terms: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """Score everything in a list against everything else. Return that table, and the terms that name nothing."""
    if len(terms) > MOST_IN_GRID:
        raise CmfError(f"A heat map takes up to {MOST_IN_GRID} names. For more, upload the pairs.")
    found = {term: hit_or_none(run, term) for term in terms}
    hits = list(dict.fromkeys(filter(None, found.values())))
    left, right = np.indices((len(hits), len(hits))).reshape(2, -1)
    names = [shown_name(run.corpus, hit) for hit in hits]
    table = pd.DataFrame(scores_of(run, hits, left, right).reshape(len(hits), len(hits)), names, names)
    return table, [term for term, hit in found.items() if not hit]
