"""Table 2: what lies nearest to an entity, a label, a word or a vector."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from cmf.corpus.kinds import ENTITY, Kind
from cmf.corpus.language import stop_words
from cmf.corpus.rows import with_columns
from cmf.errors import CmfError
from cmf.query.filters import Wanted, linked
from cmf.query.names import Hit
from cmf.query.resolving import Point, entity_hit, resolve_all, untrained, vector_of
from cmf.query.respects import scorer_of
from cmf.run.stored import StoredRun

COLUMNS = ["query", "rank", "name", "kind", "score", "id", "query_id", "query_kind"]


def best_rows(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the rows of the highest scores in order, without sorting the rest. NaN is never among them."""
    rows = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    rows = rows[np.lexsort((rows, -scores[rows]))]
    return rows[~np.isnan(scores[rows])]


def best_known(run: StoredRun, count: int) -> list[Hit]:
    rows = run.corpus.memo.get(("best known", count), lambda: best_rows(np.asarray(run.corpus.prominence), count))
    return [entity_hit(run, int(row)) for row in rows]


def noun_of(run: StoredRun, kind: str) -> str:
    return kind if kind == ENTITY else run.space(kind).noun


def discount(run: StoredRun, query_kind: str, wanted: Wanted) -> np.ndarray | None:
    """Return what each neighbour's cosine is multiplied by.

    What was seen once or twice says little, and a stop word says nothing.
    """
    kind = noun_of(run, wanted.kind)
    if kind in (ENTITY, query_kind):
        return None
    space = run.space(kind)
    if space.relation is None or space.relation.kind is not Kind.TEXT:
        return space.confidence

    def without_stop_words() -> np.ndarray:
        return space.confidence * ~pd.Index(space.names).isin(stop_words(run.corpus.language))

    return run.memo.get(("discount", kind), without_stop_words)


def _scores(run: StoredRun, query: Hit | Point, wanted: Wanted) -> np.ndarray:
    kind = wanted.kind
    if isinstance(query, Hit) and query.kind == kind == ENTITY:
        scores = scorer_of(run, wanted.by).against(query.row)
        if np.isnan(scores).all():
            raise untrained(run, query)
        return np.where(scores == 0, np.nan, scores) if run.spec.zero_is_unrelated or wanted.by else scores
    if wanted.by:
        raise CmfError("Only two entities can be related in one respect.")
    scores = run.space(kind).cosines(vector_of(run, query))
    factors = discount(run, query.kind if isinstance(query, Hit) else ENTITY, wanted)
    return scores if factors is None else scores * factors


def nearest_wanted(run: StoredRun, query: Hit | Point, wanted: Wanted) -> pd.DataFrame:
    """Return a query's neighbours, indexed by their rows among the things of the wanted kind."""
    kind = noun_of(run, wanted.kind)
    scores = _scores(run, query, wanted)
    if (allowed := wanted.allowed(run.corpus)) is not None:
        scores[~allowed] = np.nan
    if wanted.min_score is not None:
        scores[scores < wanted.min_score] = np.nan
    if isinstance(query, Hit) and query.kind == kind:
        scores[query.row] = np.nan
    if isinstance(query, Hit) and wanted.exclude_linked:
        scores[linked(run, query.kind, kind)[[query.row]].indices] = np.nan
    rows = best_rows(scores, wanted.count)
    names = run.corpus.name_column if kind == ENTITY else run.space(kind).name_column
    ids = run.corpus.id_column if kind == ENTITY else names
    query_kind = query.kind if isinstance(query, Hit) else "vector"
    query_id = run.corpus.id_column[query.row] if isinstance(query, Hit) and query_kind == ENTITY else query.name
    found = {
        "query": query.name,
        "rank": np.arange(1, len(rows) + 1),
        "name": [names[row] for row in rows],
        "kind": kind,
        "score": scores[rows],
        "id": [ids[row] for row in rows],
        "query_id": query_id,
        "query_kind": query_kind,
    }
    return with_columns(run.corpus, pd.DataFrame(found, index=rows), rows, wanted.show)


def nearest(run: StoredRun, hit: Hit, kind: str = ENTITY, count: int = 10) -> pd.DataFrame:
    return nearest_wanted(run, hit, Wanted(kind, count))


def neighbors(run: StoredRun, queries: Iterable[Any], wanted: Wanted, query_kind: str | None = None) -> pd.DataFrame:
    tables = [nearest_wanted(run, query, wanted) for query in resolve_all(run, queries, query_kind)]
    return pd.concat(tables, ignore_index=True)
