"""Searching for a thing, and seeing what lies near it."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from cmf.corpus.kinds import ENTITY, NAMES
from cmf.errors import CmfError
from cmf.query.filters import Wanted
from cmf.query.names import Hit
from cmf.query.neighbors import nearest, nearest_wanted
from cmf.run.stored import StoredRun
from cmf.sources.anonymous import are_ids
from cmf.ui.exploring import box, card, recommending
from cmf.ui.exploring.lists import Choice, choices, plural, ranked
from cmf.ui.kit import address, controls, filters, scope
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import caption, heading, notice, panels, plain_errors

MOST_SENSES = 40
KINDS_SHOWN = 2  # beside the entities. The other lists of neighbours are folded away.
FEW_LABELS = 15


def introduce(run: StoredRun, hit: Hit, level: int = 2) -> None:
    with st.container(gap="xxsmall"):
        heading(hit.name, hit.kind, level)
        if hit.kind == ENTITY and (summary := run.corpus.summary_column[hit.row]):
            caption(summary)


def _other_senses(run: StoredRun, hit: Hit) -> None:
    """List a name's other senses. They stand below the neighbours, since a common noun has many."""
    corpus = run.corpus
    if hit.kind == ENTITY and (others := corpus.lookup.other_senses(hit.row, box.typed())[:MOST_SENSES]):
        names, summaries = corpus.name_column, corpus.summary_column
        rows = [Choice(names[row], {"name": names[row], "kind": ENTITY}, summaries[row]) for row in others]
        with st.container(gap="xsmall"):
            heading("Other senses", level=4)
            choices(rows, "senses", lambda picked: address.go(name=picked["name"], kind=ENTITY))


def _onward(run: StoredRun, hit: Hit) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="onward"):
        address.link("relate", "Relate it to another", "compare_arrows", a=hit.query, first=hit.query)
        if run.has_vectors:
            address.link("map", "Show it on the map", "map", q=hit.name, name=hit.name, kind=hit.kind)
        if hit.kind == ENTITY and (url := run.corpus.url(hit.row)):
            st.link_button("Source article", url, icon=":material/open_in_new:", type="tertiary")


def nearest_entities(run: StoredRun, hit: Hit, wanted: Wanted, key: str) -> pd.DataFrame:
    """Draw the nearest entities, each with some of its columns and its main reason, and return them."""
    table = nearest_wanted(run, hit, wanted if hit.kind == ENTITY else replace(wanted, by=()))
    if table.empty:
        caption("None passes the filters." if wanted.where else "None in this run.")
        return table
    entities = table.index.to_numpy()
    why = card.main_reasons(run, hit, entities, wanted) if hit.kind == ENTITY else [""] * len(table)
    ranked(table, f"Nearest entities to {hit.name}", scope.about(run), key, notes=card.lines_under(run, entities, why))
    return table


def _nearest_columns(run: StoredRun, hit: Hit, kind: str, count: int) -> None:
    title, key = f"Nearest {plural(kind)}", f"near-{list(run.spaces).index(kind)}"
    with st.container(gap="xsmall"):
        heading(title, level=4)
        table = nearest(run, hit, kind, count)
        if table.empty:
            caption("None in this run.")
        else:
            ranked(table, f"{title} to {hit.name}", scope.about(run), key)


def _telling_kinds(run: StoredRun, kinds: list[str]) -> list[str]:
    """Choose the lists that stand beside the entities: those of the weightiest fields that have names worth reading."""
    readable = [kind for kind in kinds if kind != NAMES and not are_ids(run.space(kind).name_column)]
    if len(readable) <= KINDS_SHOWN:
        return readable
    learned = run.manifest.get("fields", {})

    def merit(kind: str) -> tuple[bool, float]:
        space = run.space(kind)
        return len(space.vectors) > FEW_LABELS, learned.get(space.relation and space.relation.name, {}).get("weight", 1)

    return sorted(readable, key=merit, reverse=True)[:KINDS_SHOWN]


def neighbourhood(run: StoredRun, hit: Hit, wanted: Wanted) -> None:
    introduce(run, hit)
    card.columns(run, hit)
    with plain_errors():
        kinds = list(run.spaces) if run.has_vectors else [ENTITY]
        shown = [ENTITY, *_telling_kinds(run, kinds[1:])]
        first, *others = st.columns([3, *[2] * (len(shown) - 1)])
        with first, st.container(gap="xsmall"):
            heading("Nearest entities", level=4)
            nearest_entities(run, hit, wanted, "near-0")
        for kind, place in zip(shown[1:], others, strict=True):
            with place:
                _nearest_columns(run, hit, kind, wanted.count)
        _onward(run, hit)
        if hit.kind == ENTITY:
            recommending.on_card(run, hit)
        folded = [kind for kind in kinds if kind not in shown]
        if folded and (fold := controls.fold("Nearest in the other fields", "more")).open:
            with fold:
                for kind, place in zip(folded, panels(len(folded), 3), strict=True):
                    with place:
                        _nearest_columns(run, hit, kind, wanted.count)
        _other_senses(run, hit)


def _search_and_neighbourhood(run: StoredRun, count: int) -> None:
    left, right = st.columns([1, 3], gap="large")
    with left:
        hit = box.search(run, limit=8)
    with right:
        with st.container(horizontal=True):
            where = filters.control(run)
            wanted = card.wanted(run, count, where) if hit else Wanted(count=count, where=where)
        if hit:
            neighbourhood(run, hit, wanted)
        elif box.typed():
            with plain_errors():
                box.described(run, wanted)
        else:
            notice("Type a name, describe something or paste a text. Click any result to go on from there.")


def _is_still_there(run: StoredRun) -> bool:
    try:
        return workspace().run(run.name) is run
    except CmfError:
        return False


@st.fragment
def browse(run: StoredRun, count: int, where: list[str]) -> None:
    """Draw the search and its neighbours.

    A keystroke or a click here draws only this again, unless the rest of the page has other filters.
    """
    address.begin_part()
    with plain_errors():
        if not _is_still_there(run) or filters.asked(run) != where:
            st.rerun()
        _search_and_neighbourhood(run, count)
