"""The app's own browser components. Their code is in static/, and names reach them only as data."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.responses import FileResponse
from starlette.routing import Route

STATIC = Path(__file__).parent / "static"
ICON = (STATIC / "icon.svg").read_text(encoding="utf-8")
ROUTES = [Route("/plotly.min.js", lambda _: FileResponse(str(files("plotly") / "package_data" / "plotly.min.js")))]


@cache
def _sources(name: str) -> dict[str, Any]:
    return {path.suffix[1:]: path.read_text(encoding="utf-8") for path in STATIC.glob(f"{name}.*")}


def mount(name: str, key: str, data: object = None, **handlers: Callable[[Any], None]) -> None:
    """Each handler is called with the value that the component sends under its name."""

    def callback(event: str) -> Callable[[], None]:
        return lambda: None if (value := st.session_state[key][event]) is None else handlers[event](value)

    component = st.components.v2.component(
        name, **_sources(name), isolate_styles=name != "map"
    )  # Plotly styles the page
    callbacks: dict[str, Any] = {f"on_{event}_change": callback(event) for event in handlers}
    component(key=key, data=data, **callbacks)
