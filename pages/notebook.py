import pandas as pd
import streamlit as st

from cmf.ui.kit import charts, components, exhibits
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import caption, confirmed_delete, damaged, dead_end, heading, title_row
from cmf.ui.security import access
from cmf.workspace import notebook, upkeep

row = title_row("Notebook")
pins, problems = notebook.pins(workspace())
damaged(problems, "pin", lambda name: upkeep.delete(workspace(), "pin", name))
if not pins:
    dead_end("Nothing is pinned yet. Press Pin under any table or figure, and it is kept here.", "explore", "Explore")
with row, st.container(width=160):
    components.mount("note", "export", {})

for pin in pins:
    key = pin.folder.name
    with st.container(border=True, gap="xsmall", key=f"kept-{key}"):
        with st.container(horizontal=True, vertical_alignment="center"):
            heading(pin.title)
            if pin.numbers is not None:
                exhibits.download_button(pin.numbers, pin.title, key)
            if confirmed_delete("this pin and its note", f"delete-{key}"):
                upkeep.delete(workspace(), "pin", key)
                st.rerun()
        caption(pin.context)
        if isinstance(pin.content, pd.DataFrame):
            exhibits.grid(pin.content, f"table-{key}")
        else:
            charts.chart(pin.content, key)
        if pin.caption:
            caption(pin.caption)
        note = {"pin": key, "text": pin.note, "longest": notebook.LONGEST_NOTE, "disabled": not access.may_change()}
        components.mount("note", f"note-{key}", note | {"version": notebook.version_of(pin.note)})
