"""The state of every view, which is the URL and nothing else.

A page reads it with `get`. Only an action writes it, with one `go`, so each action is one entry in the browser's
history. static/history.js keeps it so where one action writes twice: a word as it is typed, or a job as it ends.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import streamlit as st

from cmf import bundle

Value = str | Sequence[str] | None
State = dict[str, list[str]]

MOST_OUTDATED = 8
_CARRIED = ("corpus", "run")  # These go from page to page, and the filters go with them.
_FILTERED = ("explore", "map", "use")
_FOR_ANY_CORPUS = ("view", "count", "method", "format")  # all else belongs to the corpus
_BELONGING_TO = {
    "by": ("weights",),
    "run": ("by", "weights", "lasso", "hide", "layers", "pair", "runs"),
    "benchmark": ("pair",),
    "colour": ("labels", "hide"),
    "labels": ("hide",),
    "q": ("name", "kind", "lasso", "fits", "text"),
    "sweep": ("values",),
    "a": ("first",),
    "b": ("second",),
    "relation": ("for", "basket"),
}


@dataclass
class _Visit:
    """The server keeps a visit for one browser tab, between one drawing of a page and the next."""

    page: str = ""
    assumed: dict[str, Value] = field(default_factory=dict)
    has_acted: bool = False  # since the page was last drawn
    follows_action: bool = False
    written: State = field(default_factory=dict)  # by the last action
    outdated: list[State] = field(default_factory=list)  # URLs that the browser may still hold, before it hears of that


def _visit() -> _Visit:
    return st.session_state.setdefault("visit", _Visit())


def begin(page: str) -> None:
    """Prepare the view's state. Call this before a page is drawn."""
    visit = _visit()
    visit.follows_action = visit.has_acted and visit.page == page
    visit.page = page
    visit.has_acted = False
    visit.assumed = {}
    if not visit.follows_action:
        visit.outdated = []


def begin_part() -> None:
    """Call this before drawing a part of a page that may be drawn again by itself."""
    if _visit().has_acted:
        begin(_visit().page)


def follows_action() -> bool:
    """Tell whether `go` led here, and not a link, Back or a reload."""
    return _visit().follows_action


def send_controls_again() -> None:
    """Call this after `begin`, if the server changed the URL. The browser may have missed the last drawing."""
    _visit().follows_action = False


def get(parameter: str, default: str = "") -> str:
    return st.query_params.get(parameter, default)


def get_all(parameter: str) -> list[str]:
    return [value for value in st.query_params.get_all(parameter) if value]


def assume(**values: Value) -> None:
    """Note what the page shows where the URL is silent or out of date. The next action writes it in."""
    _visit().assumed |= values


def _as_lists(values: dict[str, Value]) -> State:
    return {name: [value] if isinstance(value, str) else list(value or []) for name, value in values.items()}


def whole() -> State:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def _changed(state: State, changes: State) -> State:
    different = [name for name, value in changes.items() if value != state.get(name, [])]
    dropped = {belonging for name in different for belonging in _BELONGING_TO.get(name, ())}
    if "corpus" in different:
        dropped = state.keys() - _FOR_ANY_CORPUS
    kept = {name: value for name, value in state.items() if name not in dropped}
    return {name: value for name, value in (kept | changes).items() if value}


def go(**changes: Value) -> None:
    """Change the URL. None removes a parameter, and whatever belonged to an old value goes with it."""
    visit, sent = _visit(), whole()
    is_behind = sent in visit.outdated  # a second action came hard on the first
    state = visit.written if is_behind else sent
    visit.outdated = [*visit.outdated[-MOST_OUTDATED:], state]
    visit.written = _changed(state | _as_lists(visit.assumed), _as_lists(changes))
    visit.assumed = {}
    visit.has_acted = True
    st.query_params.from_dict(visit.written)


def page_file(page: str) -> str:
    return str(bundle.ROOT / "pages" / f"{page}.py")


def link(page: str, label: str, icon: str | None = "arrow_forward", **parameters: str) -> None:
    """Draw a link to another page, on the same corpus and run unless others are named."""
    shown = {name: get(name) for name in _CARRIED} | _visit().assumed
    carried = {} if "corpus" in parameters else {name: str(shown[name]) for name in _CARRIED if shown[name]}
    kept = {"where": get_all("where")} if "corpus" not in parameters and page in _FILTERED and get_all("where") else {}
    whole_query: dict[str, str | list[str]] = {**carried, **kept, **parameters}
    st.page_link(page_file(page), label=label, icon=icon and f":material/{icon}:", query_params=whole_query)
