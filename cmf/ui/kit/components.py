"""The app's own browser components. Their code is in static/, and names reach them only as data."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

STATIC = Path(__file__).parents[1] / "static"
ICON = (STATIC / "icon.svg").read_text(encoding="utf-8")


@cache
def _sources(name: str) -> dict[str, Any]:
    """Return a component's code by language. NAME.js and its parts, NAME.PART.js, are joined into one module."""
    sources: dict[str, str] = {}
    for path in sorted(STATIC.glob(f"{name}.*")):
        language = path.suffix[1:]
        sources[language] = sources.get(language, "") + path.read_text(encoding="utf-8")
    return sources


def mount(name: str, key: str, data: object = None, **handlers: Callable[[Any], None]) -> None:
    """Draw a component. Each handler is called with the value that the component sends under its name."""
    key = key.replace("__", "_-")  # Streamlit keeps the double underscore for itself

    def callback(event: str) -> Callable[[], None]:
        return lambda: None if (value := st.session_state[key][event]) is None else handlers[event](value)

    callbacks: dict[str, Any] = {f"on_{event}_change": callback(event) for event in handlers}
    st.components.v2.component(name, **_sources(name))(key=key, data=data, **callbacks)


def frame_page() -> None:
    """Add what every page has: the style sheet, and the rule for the browser's history."""
    st.html(f"<style>{_sources('app')['css']}{_sources('answer')['css']}</style>")
    mount("history", "history")
