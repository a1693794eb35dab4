"""Table 2: what lies nearest to an entity, a category, a word or some free text."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cmf.corpus.kinds import ENTITY
from cmf.corpus.tokens import words_of
from cmf.errors import CmfError
from cmf.explore.rows import sparse_row
from cmf.explore.run import Run
from cmf.explore.search import Hit
from cmf.models import placement


def locate(run: Run, name: str, kind: str | None = None) -> Hit:
    """What a name stands for: an entity if there is one, else a category or word of just that name."""
    names = run.corpus.lookup
    kind = run.space(kind).noun if kind not in (None, ENTITY) else kind
    if kind != ENTITY and (kind or not names.match(name)) and run.has_vectors:
        for other, space in run.spaces.items():
            for spelling in (name, name.lower()):
                if (
                    other != ENTITY
                    and kind in (None, other)
                    and spelling in space.rows
                    and (kind or not names.why_absent(name))
                ):
                    return Hit(spelling, other, space.rows[spelling])
    if kind not in (None, ENTITY):
        raise CmfError(f"Run '{run.name}' has no {kind} '{name}'.")
    entity = names.find(name)
    return Hit(run.corpus.names[entity], ENTITY, entity)


def _untrained(run: Run, hit: Hit) -> CmfError:
    used = ", ".join(run.settings.relations)
    return CmfError(f"Run '{run.name}' learned nothing about '{hit.name}': it shares no {used} with anything.")


def vector_of(run: Run, hit: Hit) -> np.ndarray:
    if not (vector := run.space(hit.kind).vectors[hit.row]).any():
        raise _untrained(run, hit)
    return vector


def best_rows(scores: np.ndarray, count: int) -> np.ndarray:
    """The highest first, NaN never, without sorting the rest."""
    rows = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    rows = rows[np.lexsort((rows, -scores[rows]))]
    return rows[~np.isnan(scores[rows])]


def _table(run: Run, query: Hit, scores: np.ndarray, kind: str, count: int) -> pd.DataFrame:
    rows = best_rows(scores, count)
    things = run.corpus if kind == ENTITY else run.space(kind)
    found = {
        "query": query.name,
        "rank": np.arange(1, len(rows) + 1),
        "name": [things.names[row] for row in rows],
        "kind": kind,
        "score": scores[rows],
        "id": [things.ids[row] for row in rows],
        "query_id": run.corpus.ids[query.row] if query.kind == ENTITY else query.name,
        "query_kind": query.kind,
    }
    return pd.DataFrame(found, index=rows)


def nearest(run: Run, hit: Hit, kind: str = ENTITY, count: int = 10) -> pd.DataFrame:
    """Indexed by row among the things of that kind."""
    if run.has_vectors or kind != ENTITY:
        space = run.space(kind)
        kind = space.noun
        scores = space.cosines(vector_of(run, hit))
        if kind != ENTITY and hit.kind != kind:
            scores *= space.confidence
    else:
        scores = run.scorer.against(hit.row)
        if np.isnan(scores).all():
            raise _untrained(run, hit)
        if run.spec.zero_is_unrelated:
            scores[scores == 0] = np.nan
    if kind == hit.kind:
        scores[hit.row] = np.nan
    return _table(run, hit, scores, kind, count)


def neighbors(run: Run, names: Sequence[str], kind: str = ENTITY, count: int = 10) -> pd.DataFrame:
    return pd.concat([nearest(run, locate(run, name), kind, count) for name in names], ignore_index=True)


def nearest_to_text(run: Run, text: str, count: int = 10) -> pd.DataFrame:
    """The entities nearest to where the run places the text."""
    words = run.space("word").relation
    assert words
    counts = Counter(words.column_of[word] for word in words_of(text, run.corpus.language) if word in words.column_of)
    vector = placement.transform(run.placers, {words.name: sparse_row(counts, words.columns)})[0]
    if not vector.any():
        raise CmfError("None of these words is in the run's vocabulary. Try other words.")
    return _table(run, Hit(text, "text", -1), run.space().cosines(vector), ENTITY, count)
