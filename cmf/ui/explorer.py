"""Searching for a thing, and seeing what lies near it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cmf.corpus.kinds import ENTITY
from cmf.explore.neighbors import nearest
from cmf.explore.queries import locate
from cmf.explore.run import Run
from cmf.explore.search import LONGEST_QUERY, Hit
from cmf.ui import components, exhibits
from cmf.ui.figures import colour_of
from cmf.ui.widgets import caption, heading, notice, panels, plain_errors, remember

_PLURALS = {"entity": "entities", "category": "categories", "word": "words"}


def plural(kind: str) -> str:
    return _PLURALS.get(kind, kind)


def go_to(picked: dict[str, Any]) -> None:
    """Make a clicked result the query and the selection."""
    st.session_state["q"] = picked["name"][:LONGEST_QUERY]
    remember(name=picked["name"], kind=picked["kind"], lasso=None)


def _choices(rows: Sequence[tuple[str, str, str, float, bool]], key: str, on_pick: Callable[[Any], None]) -> None:
    fields = ("name", "kind", "detail", "share", "current")
    data = [dict(zip(fields, row, strict=True), colour=colour_of(row[1])) for row in rows]
    components.mount("choices", key, data, pick=on_pick)


def ranked(table: pd.DataFrame, title: str, context: str, key: str, on_pick: Callable[[Any], None] = go_to) -> None:
    """Neighbours as a list to click, with a bar for each score."""
    shares = (table.score / max(table.score.max(), 1)).clip(0)
    with st.container(gap=None):
        rows = zip(
            table.name, table.kind, table.score.map("{:.2f}".format), shares.tolist(), [False] * len(table), strict=True
        )
        _choices(list(rows), key, on_pick)
        exhibits.actions(table, title, context, key)


def best_known(run: Run, count: int) -> list[Hit]:
    return [Hit(run.corpus.names[row], ENTITY, int(row)) for row in np.argsort(-run.corpus.popularity)[:count]]


def search(
    run: Run,
    label: str = "Search",
    key: str = "q",
    selection: str = "name",
    kind: str | None = None,
    limit: int = 12,
    suggest: bool = True,
) -> Hit | None:
    """A search box and its hits. Returns what is selected: the hit that was clicked, else the first."""
    hint = "An entity or alias" if kind else "An entity, category or word"
    query = st.text_input(
        label,
        key=key,
        bind="query-params",
        live="120ms",
        type="search",
        placeholder=hint,
        max_chars=LONGEST_QUERY,
        on_change=lambda: remember(**{selection: None, "kind": None}),
    )
    hits = run.index.search(query, limit, kind) if query.strip() else best_known(run, limit) if suggest else []
    selected = hits[0] if hits and query.strip() else None
    if name := st.query_params.get(selection):
        with plain_errors():
            selected = locate(run, name, kind or st.query_params.get("kind"))
    if query.strip() and (reason := run.corpus.lookup.why_absent(query)) and not run.corpus.lookup.match(query):
        notice(f"'{query}' was left out of the corpus: {reason}.")
    elif query.strip() and not hits:
        notice(f"Nothing matches '{query}'. Try fewer letters, or another spelling.")
    if hits:
        if not query.strip():
            caption("Or start from the best known:")
        rows = [
            (h.name, h.kind, f"also {h.alias}" if h.alias else h.kind, 0.0, bool(selected and h[:3] == selected[:3]))
            for h in hits
        ]
        _choices(
            rows, f"hits-{key}", lambda hit: remember(**{selection: hit["name"]}, kind=None if kind else hit["kind"])
        )
    return selected


def introduce(run: Run, hit: Hit) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(hit.name, hit.kind, 2)
        if hit.kind == ENTITY and (url := run.corpus.url(hit.row)):
            st.link_button("Source article", url, icon=":material/open_in_new:", type="tertiary")
    if hit.kind == ENTITY and (summary := run.corpus.summaries[hit.row]):
        caption(summary)


def neighbourhood(run: Run, hit: Hit, count: int = 10) -> None:
    introduce(run, hit)
    with plain_errors():
        tables = {kind: nearest(run, hit, kind, count) for kind in (run.spaces if run.has_vectors else [ENTITY])}
        places = panels(len(tables), 3)
        for index, (kind, table) in enumerate(tables.items()):
            with places[index]:
                heading(title := f"Nearest {plural(kind)}")
                if table.empty:
                    caption("None in this run.")
                else:
                    ranked(table, f"{title} to {hit.name}", f"Run {run.name}", f"near-{index}")


def browse(run: Run, count: int = 10) -> Hit | None:
    left, right = st.columns([1, 3], gap="large")
    with left:
        hit = search(run, limit=count)
    with right:
        if hit:
            neighbourhood(run, hit, count)
        else:
            st.space("small")
            notice("Type a name, or click one, to see what lies nearest to it. Click any result to go on from there.")
    return hit
