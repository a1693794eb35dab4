"""Table 2: what lies nearest to an entity, a category, a word or some free text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cmf.corpus.relation import ENTITY
from cmf.corpus.tokens import words_of
from cmf.errors import CmfError
from cmf.explore.search import Hit
from cmf.models.registry import MODELS
from cmf.models.run import Run
from cmf.models.vectors import space_of, spaces_of, unit


def locate(run: Run, name: str, kind: str | None = None) -> Hit:
    """What a name stands for: an entity if there is one, else a category or word of just that name."""
    names = run.corpus.lookup
    if kind != ENTITY and (kind or not names.match(name)) and run.has_vectors:
        for other, space in spaces_of(run).items():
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
    if not (vector := space_of(run, hit.kind).vectors[hit.row]).any():
        raise _untrained(run, hit)
    return vector


def best_rows(scores: np.ndarray, count: int) -> np.ndarray:
    """The highest first, NaN never, without sorting the rest."""
    rows = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    rows = rows[np.lexsort((rows, -scores[rows]))]
    return rows[~np.isnan(scores[rows])]


def _table(query: str, scores: np.ndarray, names: list[str], kind: str, count: int) -> pd.DataFrame:
    rows = best_rows(scores, count)
    found = {
        "rank": np.arange(1, len(rows) + 1),
        "name": [names[row] for row in rows],
        "kind": kind,
        "score": scores[rows],
    }
    return pd.DataFrame({"query": query, **found}, index=rows)


def nearest(run: Run, hit: Hit, kind: str = ENTITY, count: int = 10) -> pd.DataFrame:
    """Indexed by row among the things of that kind."""
    if run.has_vectors or kind != ENTITY:
        space = space_of(run, kind)
        scores, names = space.cosines(vector_of(run, hit)), space.names
        if kind != ENTITY and hit.kind != kind:
            scores *= space.confidence
    else:
        scores, names = run.scorer.against(hit.row), run.corpus.names
        if np.isnan(scores).all():
            raise _untrained(run, hit)
        if MODELS[run.model].zero_is_unrelated:
            scores[scores == 0] = np.nan
    if kind == hit.kind:
        scores[hit.row] = np.nan
    return _table(hit.name, scores, names, kind, count)


def neighbors(run: Run, names: Sequence[str], kind: str = ENTITY, count: int = 10) -> pd.DataFrame:
    return pd.concat([nearest(run, locate(run, name), kind, count) for name in names], ignore_index=True)


def nearest_to_text(run: Run, text: str, count: int = 10) -> pd.DataFrame:
    """The entities nearest to the idf-weighted sum of the text's word vectors."""
    words, entities = space_of(run, "word"), space_of(run, ENTITY)
    if not (rows := [words.rows[word] for word in words_of(text, run.corpus.language) if word in words.rows]):
        raise CmfError("None of these words is in the run's vocabulary. Try other words.")
    idf = np.log((run.corpus.size + 1) / np.maximum(words.popularity[rows], 1)).astype(np.float32)
    return _table(text, entities.cosines(unit(idf[None] @ words.vectors[rows])[0]), entities.names, ENTITY, count)
