"""Putting a run to work: neighbours in bulk, new entities, and regions."""

import shlex
from typing import Any

import streamlit as st

from cmf.corpus.kinds import ENTITY
from cmf.maps.regions import regions as regions_of
from cmf.query.bulk import FORMATS, sample
from cmf.run.stored import StoredRun
from cmf.sources.options import ImportOptions, as_flags
from cmf.ui.kit import activity, controls, exhibits, filters, scope
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import caption, change_button, contents, heading, notice, plain_errors, slug
from cmf.ui.managing import importer, reading
from cmf.ui.security import access
from cmf.workspace import neighbor_files
from cmf.workspace.tasks import Extend, FindNeighbors

PREVIEWED_NEIGHBORS = 4
ANY_SCORE = "Any"
LEAST_SCORES = [ANY_SCORE, *(f"{tenths / 10:.1f}" for tenths in range(1, 10))]


def _neighbor_form(run: StoredRun) -> FindNeighbors:
    kinds = list(run.spaces) if run.has_vectors else [ENTITY]
    with st.container(horizontal=True):
        query_kind = controls.one("For every", "of", kinds, ENTITY)
        kind = controls.one("The nearest", "nearest", kinds, ENTITY)
    with st.container(horizontal=True):
        count = controls.number("How many", "count", [1, 3, *range(5, 55, 5), 100], 10)
        least = controls.one("Least score", "least", LEAST_SCORES)
    categories, where = [], []
    if kind == ENTITY:
        look: dict[str, Any] = {"accept_new_options": True, "placeholder": "Type a category or other label"}
        categories = controls.several("Only under", "under", [], **look)
        where = filters.control(run)
    is_lacking = controls.switch("Only what it is not yet linked with", "unlinked")
    return FindNeighbors(
        of_run=run.name,
        query_kind=query_kind,
        neighbor_kind=kind,
        count=count,
        categories=categories,
        where=where,
        min_score=None if least == ANY_SCORE else float(least),
        exclude_linked=is_lacking,
        suffix=controls.one("Format", "format", FORMATS),
    )


def _preview(run: StoredRun, task: FindNeighbors) -> None:
    table = sample(run, neighbor_files.wanted_by(task), task.query_kind)
    shown = table.loc[table["rank"] <= PREVIEWED_NEIGHBORS, ["query", "rank", "name", "score"]]
    heading("A sample")
    reading = "Find them all for every row, with your ids." if len(table) else "Nothing here passes these filters."
    exhibits.table(table, "Neighbours", scope.about(run), "sample", exhibits.titled(shown), reading)


def bulk(run: StoredRun) -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        task = _neighbor_form(run)
        st.code(task.command(), None, wrap_lines=True)
    with right, plain_errors():
        _preview(run, task)
        activity.watch(FindNeighbors, of=("run", run.name))
        if file := neighbor_files.finished_file(workspace(), task):
            name = f"{slug(run.name)}-{file.name}"
            st.download_button("Download the file", file.read_bytes, name, type="primary", on_click="ignore")
        elif change_button("Find them all", type="primary"):
            activity.start(task)


def extend(run: StoredRun) -> None:
    activity.watch(Extend, of=("run", run.name))
    caption(
        "Give new entities whatever they have: text, links or labels, in files like those that you imported. "
        "They get vectors without retraining, in a new run. Old vectors stay as they are."
    )
    uploads = st.file_uploader("Files, or a zip of them", accept_multiple_files=True, disabled=not access.may_change())
    if not uploads or not access.may_change():
        return
    files = contents(uploads)
    choices = reading.Choices.about("extend", [run.corpus.hash, *(upload.file_id for upload in uploads)])
    with st.expander("Options"):
        importer.layout_controls(choices)
    if importer.read_with_choices([], files, choices, run.corpus).problem:
        return
    name = st.text_input("Name of the new run and its corpus", f"{run.name}-extended", width=320).strip()
    command = shlex.join(["cmf", "extend", run.name, *files, "--name", name])
    st.code(f"{command} {as_flags(choices.options)}".strip(), None, wrap_lines=True)
    if change_button("Add them", type="primary"):
        for kind in ("run", "corpus"):
            workspace().check_free(kind, name)
        activity.start(Extend(of_run=run.name, name=name, options=ImportOptions(**choices.options)), files)


def regions(run: StoredRun) -> None:
    with st.spinner("Finding the regions"):
        table = regions_of(run)
    placed = table[table.region != ""]
    if placed.empty:
        notice("No entity of this run has a vector.")
        return
    summary = placed.groupby("region").agg(
        entities=("name", "size"), districts=("district", lambda names: "; ".join(names.value_counts().index))
    )
    shown = exhibits.titled(summary.sort_values("entities", ascending=False).reset_index())
    reading = (
        "A region is named by a label that most of it has, or else by what sets it apart. The CSV has every entity."
    )
    exhibits.table(table, "Regions", scope.about(run), "regions", shown, reading)
