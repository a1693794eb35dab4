"""An entity's own columns, and the controls that choose among its neighbours."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape

import numpy as np
import streamlit as st

from cmf.corpus.kinds import ENTITY
from cmf.corpus.rows import briefs, cells_in_words
from cmf.query import reasons
from cmf.query.filters import Wanted
from cmf.query.names import Hit, openings
from cmf.query.respects import fields_of
from cmf.run.stored import StoredRun
from cmf.ui.kit import address, controls, filters
from cmf.ui.kit.widgets import caption

WEIGHTS = ["0.1", "0.25", "0.5", "1", "2", "4", "10"]
MOST_EXPLAINED = 20  # neighbours


def columns(run: StoredRun, hit: Hit) -> None:
    if hit.kind != ENTITY or not filters.has_columns(run):
        return
    summary = run.corpus.summary_column[hit.row].removesuffix("…")
    cells = cells_in_words(run.corpus, np.array([hit.row]))[0]
    shown = {name: cell for name, cell in cells.items() if not summary or cell[:40] != summary[:40]}
    pairs = "".join(f"<div><dt>{escape(name)}</dt><dd>{escape(cell)}</dd></div>" for name, cell in shown.items())
    st.html(f'<dl class="cmf-columns">{pairs}</dl>')


def _weighed(fields: list[str]) -> list[str]:
    """Draw a slider for each of several fields, and return them as FIELD=W."""
    if len(fields) < 2:
        return fields
    asked = dict(text.rpartition("=")[::2] for text in address.get_all("weights"))
    weights = {field: asked[field] if asked.get(field) in WEIGHTS else "1" for field in fields}
    for place, field in enumerate(fields, 1):

        def write(weight: str, field: str = field) -> None:
            address.go(weights=[f"{name}={own}" for name, own in (weights | {field: weight}).items()])

        with st.container(gap=None, width=130):
            caption(f"Weight of {field}")
            controls.slide(f"Weight of field {place}", f"weight-{place}", WEIGHTS, weights[field], write)
    return [f"{field}={weight}" for field, weight in weights.items()]


def wanted(run: StoredRun, count: int, where: Sequence[str]) -> Wanted:
    """Draw the choice of fields, and return the neighbours that are asked for."""
    chosen = Wanted(ENTITY, count, where=where)
    if len(fields := fields_of(run)) > 1:
        return replace(chosen, by=_weighed(controls.several("Related by", "by", fields, placeholder="Everything")))
    return chosen


def lines_under(run: StoredRun, entities: np.ndarray, why: list[str]) -> list[str]:
    """Return for each listed entity its opening if it has no name, a few of its columns, and its reason."""
    own = briefs(run.corpus, entities) if filters.has_columns(run) else [""] * len(entities)
    texts = [
        "" if text in " ".join(brief.split()) else text
        for text, brief in zip(openings(run.corpus, entities), own, strict=True)
    ]
    return ["\n".join(filter(None, lines)) for lines in zip(texts, own, why, strict=True)]


def main_reasons(run: StoredRun, hit: Hit, entities: np.ndarray, asked: Wanted) -> list[str]:
    explained = entities[:MOST_EXPLAINED].tolist() if run.overlap else []
    found = [reasons.main_shared(run, hit.row, other, asked.by) for other in explained]
    return found + [""] * (len(entities) - len(found))
