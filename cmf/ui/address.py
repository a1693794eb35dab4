"""The state of every view, which is the URL and nothing else.

A page reads it with `get`. Only an action writes it, with one `go`, so each action is one entry in the browser's
history. static/history.js keeps it so where one action writes twice: a word as it is typed, or a job as it ends.
"""

from collections.abc import Sequence

import streamlit as st

from cmf import bundle

Value = str | Sequence[str] | None

_CARRIED = ("corpus", "run")  # from page to page
_FOR_ANY_CORPUS = ("view", "count", "method")  # all else belongs to the corpus
_BELONGING_TO = {
    "run": ("lasso", "hide", "layers", "pair", "runs"),
    "benchmark": ("pair",),
    "colour": ("labels", "hide"),
    "labels": ("hide",),
    "q": ("name", "kind", "lasso"),
    "sweep": ("values",),
    "a": ("first",),
    "b": ("second",),
}


def begin() -> None:
    """Before a page is drawn."""
    st.session_state["assumed"] = {}


def get(parameter: str, default: str = "") -> str:
    return st.query_params.get(parameter, default)


def get_all(parameter: str) -> list[str]:
    return [value for value in st.query_params.get_all(parameter) if value]


def assume(**values: Value) -> None:
    """What the page shows where the URL is silent or out of date. The next action writes it in."""
    st.session_state["assumed"] |= values


def _as_lists(values: dict[str, Value]) -> dict[str, list[str]]:
    return {name: [value] if isinstance(value, str) else list(value or []) for name, value in values.items()}


def whole() -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def go(**changes: Value) -> None:
    """None removes a parameter. Whatever belonged to an old value goes with it."""
    state = whole() | _as_lists(st.session_state.get("assumed", {}))
    new = _as_lists(changes)
    changed = [name for name, value in new.items() if value != state.get(name, [])]
    if "corpus" in changed:
        state = {name: value for name, value in state.items() if name in _FOR_ANY_CORPUS}
    for name in changed:
        for belonging in _BELONGING_TO.get(name, ()):
            state.pop(belonging, None)
    st.session_state["assumed"] = {}
    st.query_params.from_dict({name: value for name, value in (state | new).items() if value})


def page_file(page: str) -> str:
    return str(bundle.ROOT / "pages" / f"{page}.py")


def link(page: str, label: str, icon: str | None = "arrow_forward", **parameters: str) -> None:
    """To another page, on the same corpus and run unless others are named."""
    shown = {name: get(name) for name in _CARRIED} | st.session_state["assumed"]
    carried = {} if "corpus" in parameters else {name: shown[name] for name in _CARRIED if shown[name]}
    st.page_link(page_file(page), label=label, icon=icon and f":material/{icon}:", query_params=carried | parameters)
