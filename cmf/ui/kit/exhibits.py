"""Tables and figures, each of which can be downloaded or pinned to the notebook."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from cmf.storage.spreadsheet import for_spreadsheet
from cmf.ui.kit import components, widgets
from cmf.ui.kit.charts import chart
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import change_button, plain_errors, slug
from cmf.ui.security import access
from cmf.workspace import notebook
from cmf.workspace.display import as_text, decimals_of, is_numeric

if TYPE_CHECKING:
    import plotly.graph_objects as go

MOST_ROWS_WHOLE = 40  # a longer table scrolls, and can be sorted
SHORT_CELL = 22  # characters that never wrap


def titled(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn our own column names into headings. Do not use it on a table whose headings are the user's."""
    return frame.rename(columns=lambda name: name[:1].upper() + name[1:].replace("_", " "))


def pin_button(
    make: Callable[[], "pd.DataFrame | go.Figure"],
    title: str,
    context: str,
    key: str,
    caption: str = "",
    numbers: pd.DataFrame | None = None,
) -> None:
    home, outcome = workspace(), f"pinned-{key}"

    def keep() -> None:
        """Pin the exhibit. As a callback it runs before the page does, so leaving the page cannot cut it short."""

        if access.may_change():
            with plain_errors():
                st.session_state[outcome] = notebook.pin(home, title, context, make(), caption, numbers)

    is_pressed = change_button("Pin", icon=":material/push_pin:", type="tertiary", key=f"pin-{key}", on_click=keep)
    if (is_new := st.session_state.pop(outcome, None)) is not None and is_pressed:
        st.toast("Pinned to the notebook." if is_new else "This is in the notebook already.")


def download_button(frame: pd.DataFrame, title: str, key: str) -> None:
    st.download_button(
        "CSV",
        lambda: for_spreadsheet(frame),
        f"{slug(title)}.csv",
        "text/csv",
        icon=":material/download:",
        type="tertiary",
        on_click="ignore",
        key=f"csv-{key}",
    )


def actions(
    frame: pd.DataFrame | None,
    title: str,
    context: str,
    key: str,
    shown: "pd.DataFrame | go.Figure | None" = None,
    caption: str = "",
    more: Callable[[], None] = lambda: None,
) -> None:
    """Draw the row under an exhibit: its caption, a download of all the numbers, and a pin of what is `shown`."""
    with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center", key=f"actions-{key}"):
        if caption:
            widgets.caption(caption)
        with st.container(horizontal=True, wrap=False, width="content"):
            more()
            if frame is not None:
                download_button(frame, title, key)
            content = titled(frame) if shown is None and frame is not None else shown
            pin_button(lambda: content, title, context, key, caption, frame)


def _style(column: pd.Series, cells: pd.Series) -> str:
    if is_numeric(column):
        return "number"
    return "short" if max(map(len, cells), default=0) <= SHORT_CELL else "long"


def grid(frame: pd.DataFrame, key: str, on_pick: Callable[[str], None] | None = None, current: str = "") -> None:
    """Draw a table with its headings as they are. A row that is picked is known by its index, as text."""
    if len(frame) > MOST_ROWS_WHOLE and not on_pick:
        formats: dict[Any, Any] = {
            name: st.column_config.NumberColumn(format=f"%.{decimals_of(column)}f")
            for name, column in frame.items()
            if column.dtype.kind == "f"
        }
        st.dataframe(frame, hide_index=True, placeholder="", height=420, column_config=formats, key=key)
        return
    text = as_text(frame)
    data = {
        "headings": list(text.columns),
        "rows": text.to_numpy().tolist(),
        "styles": [_style(frame.iloc[:, place], text.iloc[:, place]) for place in range(frame.shape[1])],
        "keys": list(map(str, frame.index)) if on_pick else None,
        "current": current,
    }
    components.mount("table", key, data, **({"pick": on_pick} if on_pick else {}))


def table(
    frame: pd.DataFrame,
    title: str,
    context: str,
    key: str,
    shown: pd.DataFrame | None = None,
    caption: str = "",
    more: Callable[[], None] = lambda: None,
    **picking: Any,
) -> None:
    """Draw a table and its actions.

    `shown` is the form for the eye, with its final headings; the download has everything.
    """
    shown = titled(frame) if shown is None else shown
    with st.container(gap="xsmall"):
        grid(shown, key, **picking)
        actions(frame, title, context, key, shown, caption, more)


def figure(
    drawn: "go.Figure",
    title: str,
    context: str,
    key: str,
    caption: str = "",
    numbers: pd.DataFrame | None = None,
    **options: Any,
) -> None:
    with st.container(gap=None):
        chart(drawn, key, **options)
        actions(numbers, title, context, key, drawn, caption)
