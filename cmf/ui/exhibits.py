"""Tables and figures, each of which can be downloaded or pinned to the notebook."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from cmf.explore.spreadsheet import for_spreadsheet
from cmf.ui.widgets import change_button, slug, workspace
from cmf.workspace import notebook


def pin_button(make: Callable[[], pd.DataFrame | go.Figure], title: str, context: str, key: str) -> None:
    if change_button("Pin", icon=":material/push_pin:", type="tertiary", key=f"pin-{key}"):
        notebook.pin(workspace(), title, context, make())
        st.toast("Pinned to the notebook.")


def download_button(frame: pd.DataFrame, title: str, key: str) -> None:
    options: dict[str, Any] = {
        "icon": ":material/download:",
        "type": "tertiary",
        "on_click": "ignore",
        "key": f"csv-{key}",
    }
    st.download_button("CSV", lambda: for_spreadsheet(frame), f"{slug(title)}.csv", "text/csv", **options)


def actions(frame: pd.DataFrame, title: str, context: str, key: str) -> None:
    with st.container(horizontal=True, horizontal_alignment="right", gap="medium"):
        download_button(frame, title, key)
        pin_button(lambda: frame, title, context, key)


def grid(frame: pd.DataFrame, **options: Any) -> Any:
    formats: dict[Any, Any] = {name: name.replace("_", " ") for name in frame}
    formats |= {
        name: st.column_config.NumberColumn(formats[name], format="%.4g") for name in frame.select_dtypes("float")
    }
    height: Any = "content" if len(frame) <= 16 else 420
    return st.dataframe(frame, hide_index=True, placeholder="", height=height, column_config=formats, **options)


def table(
    frame: pd.DataFrame, title: str, context: str, key: str, shown: pd.DataFrame | None = None, **options: Any
) -> Any:
    """`shown` is a shorter form for the eye; the download has everything."""
    with st.container(gap=None):
        state = grid(frame if shown is None else shown, key=key, **options)
        with st.container(horizontal=True, horizontal_alignment="right", gap="medium"):
            download_button(frame, title, key)
            pin_button(lambda: frame if shown is None else shown, title, context, key)
    return state


def chart(drawn: go.Figure, key: str, **options: Any) -> Any:
    return st.plotly_chart(drawn, key=key, config={"displayModeBar": False}, **options)


def figure(drawn: go.Figure, title: str, context: str, key: str, **options: Any) -> Any:
    with st.container(gap=None, horizontal_alignment="right"):
        state = chart(drawn, key, **options)
        pin_button(lambda: drawn, title, context, key)
    return state
