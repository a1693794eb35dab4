import pandas as pd
import streamlit as st

from cmf.ui import access, exhibits
from cmf.ui.widgets import confirmed_delete, damaged, dead_end, heading, workspace
from cmf.workspace import notebook, upkeep

st.title("Notebook")
pins, problems = notebook.pins(workspace())
damaged(problems, "pin", lambda name: upkeep.delete(workspace(), "pin", name))
if not pins:
    dead_end("Nothing is pinned yet. Press Pin under any table or figure, and it is kept here.", "explore", "Explore")
st.download_button(
    "Export the report",
    lambda: notebook.report(pins),
    "report.html",
    "text/html",
    type="primary",
    icon=":material/download:",
    on_click="ignore",
)

for pin in pins:
    key = pin.folder.name
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            heading(pin.title, pin.context)
            if isinstance(pin.content, pd.DataFrame):
                exhibits.download_button(pin.content, pin.title, key)
            if confirmed_delete("this pin and its note", f"delete-{key}"):
                upkeep.delete(workspace(), "pin", key)
                st.rerun()
        if isinstance(pin.content, pd.DataFrame):
            exhibits.grid(pin.content)
        else:
            exhibits.chart(pin.content, key)

        def save(pin: notebook.Pin = pin, key: str = key) -> None:
            if access.may_change():
                pin.annotate(st.session_state[f"note-{key}"])

        st.session_state[f"note-{key}"] = pin.note  # another tab may have changed it
        st.text_area(
            "Note",
            key=f"note-{key}",
            on_change=save,
            disabled=not access.may_change(),
            height=80,
            placeholder="What does this show?",
        )
