"""Searching for a thing, and seeing what lies near it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd
import streamlit as st

from cmf.corpus.kinds import ENTITY
from cmf.errors import CmfError
from cmf.query.filters import Wanted
from cmf.query.names import LONGEST_QUERY, Hit, are_ids, names_of
from cmf.query.neighbors import best_known, nearest, nearest_wanted
from cmf.query.resolving import locate
from cmf.query.text import search as text_search
from cmf.run.stored import StoredRun
from cmf.ui.exploring import card, preparing
from cmf.ui.kit import address, components, controls, exhibits, scope
from cmf.ui.kit.palette import BLUE, colour_of
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import caption, heading, notice, panels, plain_errors
from cmf.ui.security import access
from cmf.workspace.searching import indexed

MOST_SENSES = 40
KINDS_SHOWN = 2  # beside the entities. The other lists of neighbours are folded away.
FEW_LABELS = 15
_PLURALS = {"entity": "entities", "category": "categories", "word": "words"}


@dataclass
class Choice:
    name: str
    value: dict[str, str]  # what a click sends back
    detail: str = ""
    share: float = 0  # of the row that its bar fills
    colour: str = BLUE
    current: bool = False
    note: str = ""  # It stands under the name.


def plural(kind: str) -> str:
    return _PLURALS.get(kind, kind)


def go_to(picked: dict[str, str]) -> None:
    """Make a clicked result the query and the selection."""
    address.go(q=picked["name"][:LONGEST_QUERY], name=picked["name"], kind=picked["kind"], lasso=None, view=None)


def choices(rows: list[Choice], key: str, on_pick: Callable[[Any], None], inline: bool = False) -> None:
    """On a phone, names without bars are always in a line."""
    look = "inline" if inline else "ranked" if any(row.share for row in rows) else "plain"
    components.mount("choices", key, {"rows": list(map(asdict, rows)), "look": look}, pick=on_pick)


def listed(table: pd.DataFrame, key: str, notes: Sequence[str] = ()) -> None:
    pairs = zip(table.name, table.kind, strict=True)
    rows = [Choice(name, {"name": name, "kind": kind}, "" if kind == ENTITY else kind) for name, kind in pairs]
    for row, note in zip(rows, notes, strict=False):
        row.note = note
    choices(rows, key, go_to)


def ranked(
    table: pd.DataFrame,
    title: str,
    context: str,
    key: str,
    notes: Sequence[str] = (),
) -> None:
    """Draw neighbours as a list to click, with a bar for each score."""
    kinds = table.kind if "kind" in table else [ENTITY] * len(table)
    top = max(float(table.score.max()), 1)
    rows = [
        Choice(name, {"name": name, "kind": kind}, f"{score:.2f}", max(score / top, 0), colour_of(kind))
        for name, kind, score in zip(table.name, kinds, table.score.tolist(), strict=True)
    ]
    for row, note in zip(rows, notes, strict=False):
        row.note = note
    with st.container(gap=None):
        choices(rows, key, go_to)
        exhibits.actions(table, title, context, key, exhibits.titled(table[["rank", "name", "score"]]))


def is_description(query: str) -> bool:
    """Several words that name nothing are searched for in every field."""
    return len(query.split()) > 1


def _detail(hit: Hit) -> str:
    if hit.alias:
        return f"also {hit.alias}"
    return "" if hit.kind == ENTITY else hit.kind


def search(
    run: StoredRun,
    label: str = "Search",
    parameter: str = "q",
    selection: str = "name",
    kind: str | None = None,
    limit: int = 12,
    inline: bool = False,
    default: str = "",
) -> Hit | None:
    """Draw a search box and its hits. Return the hit that was clicked, or else the first."""
    hint = "A name, or word:… or category:…" if kind else "A name, a label or a description"
    look = {"placeholder": hint, "max_chars": LONGEST_QUERY, "label_visibility": "visible" if kind else "collapsed"}
    query = controls.text(label, parameter, default, **look).strip()
    if kind is None:
        opening = preparing.begin(run)
        if query:
            opening.join()
    hits = names_of(run).search(query, limit, kind) if query else []
    selected = hits[0] if hits else None
    with st.container(gap="xsmall"):
        if name := address.get(selection):
            with plain_errors():
                selected = locate(run, name, kind or address.get("kind") or None)
        if query and (reason := run.corpus.lookup.why_absent(query)) and not run.corpus.lookup.match(query):
            notice(f"'{query}' was left out of the corpus: {reason}.")
        elif query and not hits and not (kind is None and is_description(query)):
            notice(f"Nothing matches '{query}'. Try fewer letters, or another spelling.")
        if not query and not inline:
            caption("Or start from the best known:")
            hits = best_known(run, limit)
        rows = [Choice(hit.name, {"name": hit.name, "kind": hit.kind}, _detail(hit)) for hit in hits]
        for row in rows:
            row.current = selected is not None and row.value == {"name": selected.name, "kind": selected.kind}

        def pick(picked: dict[str, str]) -> None:
            name = Hit(picked["name"], picked["kind"], 0).query if kind else picked["name"]
            address.go(**{selection: name}, kind=None if kind else picked["kind"])

        choices(rows, f"hits-{parameter}", pick, inline)
    return selected


def introduce(run: StoredRun, hit: Hit, level: int = 2) -> None:
    with st.container(gap="xxsmall"):
        heading(hit.name, hit.kind, level)
        if hit.kind == ENTITY and (summary := run.corpus.summary_column[hit.row]):
            caption(summary)


def _other_senses(run: StoredRun, hit: Hit) -> None:
    """List a name's other senses. They stand below the neighbours, since a common noun has many."""
    corpus = run.corpus
    if hit.kind == ENTITY and (others := corpus.lookup.other_senses(hit.row, address.get("q").strip())[:MOST_SENSES]):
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
    readable = [kind for kind in kinds if not are_ids(run.space(kind).name_column)]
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
        folded = [kind for kind in kinds if kind not in shown]
        if folded and (fold := controls.fold(f"Nearest of {len(folded)} more", "more")).open:
            with fold:
                for kind, place in zip(folded, panels(len(folded), 3), strict=True):
                    with place:
                        _nearest_columns(run, hit, kind, wanted.count)
        _other_senses(run, hit)


def described(run: StoredRun, text: str, wanted: Wanted) -> pd.DataFrame:
    """Draw the entities that fit a description, and return them."""
    sees_columns = access.is_owner()
    found = text_search.search(
        indexed(workspace(), run, sees_columns), text, wanted.count, wanted.where, (), sees_columns
    )
    notes = card.lines_under(run, found.index.to_numpy(), found.reason.tolist())
    if found.empty:
        caption("None passes the filters.")
    else:
        ranked(found, f"Entities for “{text}”", scope.about(run), "free", notes=notes)
    return found


def _search_and_neighbourhood(run: StoredRun, count: int) -> None:
    left, right = st.columns([1, 3], gap="large")
    with left:
        hit = search(run, limit=8)
        wanted = card.wanted(run, count, card.conditions(run))
    with right:
        if hit:
            neighbourhood(run, hit, wanted)
        elif is_description(text := address.get("q").strip()):
            heading("Entities that fit this description", level=4)
            with plain_errors():
                described(run, text, wanted)
        else:
            notice("Type a name, or click one, to see what lies nearest to it. Click any result to go on from there.")


def _is_still_there(run: StoredRun) -> bool:
    try:
        return workspace().run(run.name) is run
    except CmfError:
        return False


@st.fragment
def browse(run: StoredRun, count: int) -> None:
    """A keystroke or a click here draws only this again."""
    address.begin_part()
    with plain_errors():
        if not _is_still_there(run):
            st.rerun()
        _search_and_neighbourhood(run, count)
