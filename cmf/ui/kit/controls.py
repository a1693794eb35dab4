"""Streamlit's controls, each showing one parameter of the URL and changing it by `address.go`."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from cmf.ui.kit import address


def _bound(parameter: str, value: object, write: Callable[[Any], None] | None = None) -> dict[str, Any]:
    """Return the arguments that tie a control to the URL."""
    key = f"url-{parameter}"
    # After an action, setting the same value again would undo what has been typed since.
    if not address.follows_action() or st.session_state.get(key) != value:
        st.session_state[key] = value

    def on_change() -> None:
        if write:
            write(st.session_state[key])
        else:
            address.go(**{parameter: st.session_state[key] or None})

    return {"key": key, "on_change": on_change}


def bare(icon: str, width: int) -> dict[str, Any]:
    """Return the options of a select box that has an icon in place of its label."""
    return {"label_visibility": "collapsed", "icon": f":material/{icon}:", "width": width}


def text(label: str, parameter: str, default: str = "", **options: Any) -> str:
    """Draw a text box that answers as the user types."""

    def write(typed: str) -> None:
        address.go(**{parameter: typed})

    bound = _bound(parameter, address.get(parameter, default), write)
    # After a pause, Streamlit commits from a timer, which races with the next key and loses letters in a busy browser.
    return st.text_input(label, type="search", live="0ms", **bound, **options) or ""


def lines(label: str, parameter: str, **options: Any) -> list[str]:
    typed = st.text_area(label, **_bound(parameter, address.get(parameter)), **options) or ""
    return [line.strip() for line in typed.splitlines() if line.strip()]


def one(
    label: str,
    parameter: str,
    choices: Sequence[str],
    default: str | None = None,
    write: Callable[[str], None] | None = None,
    **options: Any,
) -> str:
    asked = address.get(parameter)
    value = asked if asked in choices else default or choices[0]
    address.assume(**{parameter: value})
    return st.selectbox(label, choices, **_bound(parameter, value, write), **options)


def several(
    label: str, parameter: str, choices: Sequence[str], default: Sequence[str] = (), **options: Any
) -> list[str]:
    asked = list(dict.fromkeys(address.get_all(parameter)))
    if options.get("accept_new_options"):
        choices = list(dict.fromkeys([*choices, *asked]))
    values = [value for value in asked if value in choices]
    is_emptied = address.get(parameter, "absent") == ""

    def write(chosen: list[str]) -> None:
        address.go(**{parameter: chosen or ("" if default else None)})

    bound = _bound(parameter, values if values or is_emptied else list(default), write)
    return st.multiselect(label, choices, **bound, **options)


def slide(label: str, key: str, steps: Sequence[str], value: str, write: Callable[[str], None]) -> None:
    st.select_slider(label, steps, label_visibility="collapsed", **_bound(key, value, write))


def _write_switch(parameter: str) -> Callable[[bool], None]:
    return lambda is_on: address.go(**{parameter: "true" if is_on else None})


def switch(label: str, parameter: str, **options: Any) -> bool:
    return st.toggle(label, **_bound(parameter, address.get(parameter) == "true", _write_switch(parameter)), **options)


def fold(label: str, parameter: str, **options: Any) -> Any:
    """Return an expander. Draw in it only while it is `.open`."""
    is_open = address.get(parameter) == "true"
    return st.expander(label, **_bound(parameter, is_open, _write_switch(parameter)), **options)


def number(label: str, parameter: str, choices: Sequence[int], default: int, **options: Any) -> int:
    asked = {str(choice): choice for choice in choices}.get(address.get(parameter), default)
    bound = _bound(parameter, asked, lambda chosen: address.go(**{parameter: str(chosen)}))
    return st.selectbox(label, choices, **bound, **options)


def tabs(labels: Sequence[str], parameter: str = "view") -> str:
    """Draw tabs, and return the open one, which the page then draws below."""
    asked = address.get(parameter)
    shown = asked if asked in labels else labels[0]
    with st.container(key=f"tabs-{parameter}"):
        st.tabs(labels, **_bound(parameter, shown))
    return shown
