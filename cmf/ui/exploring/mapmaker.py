"""Which map a page shows while the real one is being made, and the form that makes it again."""

import streamlit as st

from cmf.errors import DamagedError
from cmf.maps.settings import MapSettings
from cmf.maps.stored import SKETCH, Map, has_map, map_of, sketch_of
from cmf.run.stored import StoredRun
from cmf.ui.kit import activity, address
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import change_button, notice
from cmf.ui.security import access
from cmf.workspace import jobs
from cmf.workspace.tasks import DrawMap

FIRST_PICTURE = "This is a first picture, from principal components."
_LABELS = {"neighbors": "Neighbours", "min_distance": "Least distance", "seed": "Seed"}


def shown_map(run: StoredRun) -> Map:
    """Return the stored map, or else a first picture. A lasso belongs to the picture that it was drawn on."""
    try:
        shown = map_of(run) if has_map(run) else sketch_of(run)
    except DamagedError:
        shown = sketch_of(run)
    last = st.session_state.setdefault("maps-shown", {}).get(run.name, shown.created)
    st.session_state["maps-shown"][run.name] = shown.created
    if last != shown.created and address.get("lasso"):
        address.go(lasso=None)
    return shown


def _submit(task: DrawMap) -> None:
    st.session_state.setdefault("maps-begun", set()).add(task.of_run)
    jobs.submit(workspace(), task)
    st.rerun()


def status(run: StoredRun, shown: Map) -> None:
    """Say what the picture is, show the progress of the real map, and begin that if nothing has."""
    said = st.container()
    drawing = activity.watch(DrawMap, of=("run", run.name))
    if not shown.created.startswith(SKETCH):
        return
    with said:
        if has_map(run):
            notice(f"{FIRST_PICTURE} The stored map is damaged.", "warning")
        elif not access.may_change():
            notice(f"{FIRST_PICTURE} UMAP's map is made when the server's owner opens this page.")
        else:
            notice(f"{FIRST_PICTURE} UMAP's map takes its place when it is ready.")
        if any(job.status != "done" for job in drawing) or not access.may_change():
            return
        is_first_try = not has_map(run) and run.name not in st.session_state.get("maps-begun", ())
        if is_first_try or change_button("Make the map", type="primary"):
            _submit(DrawMap(of_run=run.name, is_unasked=True))


def layout_form(run: StoredRun, shown: Map) -> None:
    with st.popover("Layout", icon=":material/tune:", key=f"layout-{shown.created}"), st.form("layout", border=False):
        given = {}
        for name, field in MapSettings.model_fields.items():
            value = getattr(shown.settings, name)
            low, high = type(value)(field.metadata[0].ge), type(value)(field.metadata[1].le)
            step = 0.05 if isinstance(value, float) else 1
            given[name] = st.number_input(_LABELS[name], low, high, value, step, help=field.description)
        if (
            st.form_submit_button("Lay it out again", type="primary", disabled=not access.may_change())
            and access.may_change()
        ):
            _submit(DrawMap(of_run=run.name, settings=MapSettings(**given)))
