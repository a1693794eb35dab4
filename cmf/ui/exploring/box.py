"""The one search box. It takes a name, a label, a description or a pasted text."""

from contextlib import suppress
from dataclasses import replace
from html import escape

import pandas as pd
import streamlit as st

from cmf.corpus.kinds import ENTITY
from cmf.errors import CmfError
from cmf.query.filters import Wanted
from cmf.query.mentions import mentions
from cmf.query.names import LONGEST_QUERY, Hit, is_only_numbered, names_of, shown_names
from cmf.query.neighbors import best_known
from cmf.query.resolving import entity_hit, locate
from cmf.query.text import search as text_search
from cmf.run.stored import StoredRun
from cmf.ui.exploring import card, lists, preparing
from cmf.ui.exploring.lists import Choice
from cmf.ui.kit import address, controls, scope
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import caption, heading, notice, plain_errors
from cmf.ui.security import access
from cmf.workspace.searching import indexed

LONGEST_PASTE = 2000  # characters
FEWEST_MARKED = 6  # A text of this many words comes back with its entities marked.
DESCRIBED_HITS = 3
_DESCRIBED = "By description"
_WORD_FATES = {"used": "Used", "ignored": "Ignored", "unknown": "Not known", "corrected": "Corrected"}


def typed() -> str:
    """Return the query in the URL. An address of 0.2.0 has a description under `text`."""
    return address.get("q", address.get("text")).strip()


def _hit_rows(run: StoredRun, hits: list[Hit], selected: Hit | None, is_grouped: bool) -> list[Choice]:
    kinds = list(dict.fromkeys(hit.kind for hit in hits))
    rows = []
    for hit in sorted(hits, key=lambda hit: kinds.index(hit.kind)) if is_grouped else hits:
        detail = f"also {hit.alias}" if hit.alias else "" if is_grouped or hit.kind == ENTITY else hit.kind
        shown = shown_names(run.corpus, [hit.row])[0] if hit.kind == ENTITY else hit.name
        row = Choice(shown, {"name": hit.name, "kind": hit.kind}, detail)
        row.current = selected is not None and (hit.name, hit.kind) == (selected.name, selected.kind)
        row.group = lists.plural(hit.kind).capitalize() if is_grouped else ""
        rows.append(row)
    return rows


def _says_why_absent(run: StoredRun, query: str) -> bool:
    if is_absent := bool((reason := run.corpus.lookup.why_absent(query)) and not run.corpus.lookup.match(query)):
        notice(f"'{query}' was left out of the corpus: {reason}.")
    return is_absent


def name_box(run: StoredRun, label: str, parameter: str, selection: str, default: str) -> Hit | None:
    """Draw a box for one thing's name, and a few hits. Return the one that was clicked, or else the first."""
    look = {"placeholder": "A name, or word:… or category:…", "max_chars": LONGEST_QUERY}
    query = controls.text(label, parameter, default, **look).strip()
    hits = names_of(run).search(query, 3, ENTITY)
    if query and (value := names_of(run).label(query)):
        hits.insert(0 if run.corpus.lookup.whole(query) is None else len(hits), value)
    if query and not hits and is_only_numbered(run.corpus):
        hits = _described_hits(run, query, 3)
    selected = hits[0] if hits else None
    with st.container(gap="xsmall"):
        if name := address.get(selection):
            with plain_errors():
                selected = locate(run, name, ENTITY)
        if query and not _says_why_absent(run, query) and not hits:
            notice(f"Nothing matches '{query}'. Try fewer letters, or another spelling.")

        def pick(picked: dict[str, str]) -> None:
            address.go(**{selection: Hit(picked["name"], picked["kind"], 0).query})

        lists.choices(_hit_rows(run, hits, selected, False), f"hits-{parameter}", pick, inline=True)
    return selected


def _fitting(run: StoredRun, text: str, wanted: Wanted) -> pd.DataFrame:
    sees_columns = access.is_owner()
    with st.spinner("Reading every field, once"):
        indexed(workspace(), run, sees_columns)
    return text_search.search(run, text, wanted.count, wanted.where, (), sees_columns)


def _described_hits(run: StoredRun, query: str, count: int) -> list[Hit]:
    with suppress(CmfError):
        return [entity_hit(run, entity) for entity in _fitting(run, query, Wanted(count=count)).index]
    return []


def _described_rows(run: StoredRun, query: str, hits: list[Hit], count: int) -> list[Choice]:
    """Return the entities that fit the words. They stand beside the names, since a description may have been meant."""
    listed = {(hit.kind, hit.row) for hit in hits}
    found = _described_hits(run, query, count + len(hits)) if count else []
    rows = _hit_rows(run, [hit for hit in found if (hit.kind, hit.row) not in listed][:count], None, False)
    rows.append(Choice("All that fits these words…", {}, current=_wants_all()))
    return [replace(row, group=_DESCRIBED if count else "") for row in rows]


def _wants_all() -> bool:
    return bool(address.get("fits") or address.get("text")) and not address.get("name")


def search(run: StoredRun, limit: int, inline: bool = False) -> Hit | None:
    """Draw the box and its hits. Return the thing that is meant, or None if the query is a description."""
    look = {"placeholder": "A name, a label or a description", "label_visibility": "collapsed"}
    query = controls.text("Search", "q", address.get("text"), max_chars=LONGEST_PASTE, **look).strip()
    opening = preparing.begin(run)
    if query:
        opening.join()
    hits = names_of(run).search(query, limit) if len(query) <= LONGEST_QUERY else []
    selected = hits[0] if hits and not _wants_all() else None
    with st.container(gap="xsmall"):
        if name := address.get("name"):
            with plain_errors():
                selected = locate(run, name, address.get("kind") or None)
        if query:
            _says_why_absent(run, query)
        elif not inline:
            caption("Or start from the best known:")
            hits = best_known(run, limit)
        rows = _hit_rows(run, hits, selected, bool(query) and not inline)
        if query and hits:
            rows += _described_rows(run, query, hits, DESCRIBED_HITS if " " in query and not inline else 0)

        def pick(picked: dict[str, str]) -> None:
            address.go(name=picked.get("name"), kind=picked.get("kind"), fits=None if picked else "true")

        lists.choices(rows, "hits-q", pick, inline)
    return selected


def _marked(text: str, named: pd.DataFrame) -> str:
    pieces, position = [], 0
    for one in named.itertuples():
        pieces += [escape(text[position : one.start]), f'<mark title="{escape(one.name)}">{escape(one.text)}</mark>']
        position = one.end
    return f'<p class="cmf-marked">{"".join(pieces)}{escape(text[position:])}</p>'


def _entities_in(run: StoredRun, text: str) -> None:
    if len(text.split()) >= FEWEST_MARKED and len(named := mentions(run, text)):
        with st.container(gap="xsmall"):
            heading("Entities that it names", level=4)
            st.html(_marked(text, named))
            rows = [Choice(name, {"name": name, "kind": ENTITY}) for name in named.name.unique()]
            lists.choices(rows, "named", lists.go_to, inline=True)


def described(run: StoredRun, wanted: Wanted) -> pd.DataFrame:
    """Draw the entities that the typed text names, and those that fit it. Return the latter."""
    _entities_in(run, text := typed())
    found = _fitting(run, text, wanted)
    with st.container(gap="xsmall"):
        heading("Entities that fit these words", level=4)
        fates = [f"{fate}: {', '.join(found.attrs[key])}." for key, fate in _WORD_FATES.items() if found.attrs[key]]
        caption(" ".join(fates))
        if note := text_search.caveat(run):
            notice(note, "warning")
        if found.empty:
            caption("None passes the filters.")
        else:
            notes = card.lines_under(run, found.index.to_numpy(), found.reason.tolist())
            lists.ranked(found, f"Entities for “{text[:80]}”", scope.about(run), "free", notes=notes)
    return found
