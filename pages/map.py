import streamlit as st

from cmf.corpus.kinds import ENTITY
from cmf.errors import DamagedError
from cmf.maps.stored import has_map, map_of
from cmf.query.names import Hit
from cmf.query.neighbors import nearest
from cmf.ui.exploring import atlas, explorer
from cmf.ui.kit import activity, address, controls, exhibits, scope
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import caption, change_button, heading, notice, plain_errors, title_row
from cmf.ui.security import access
from cmf.workspace import jobs
from cmf.workspace.tasks import DrawMap

LISTED = 100  # of what is in the lasso
OFFERED_LABELS = 300
READING = "Lit points are the true neighbours, by the full vectors; distances on a map are only a guide."

if not any(run.has_vectors for run in workspace().runs()[0]):
    title_row("Map")
run, runs = scope.current_run(lambda run: run.has_vectors)
context = scope.about(run)


def make_map() -> None:
    st.session_state.setdefault("maps-begun", set()).add(run.name)
    jobs.submit(workspace(), DrawMap(of_run=run.name))
    st.rerun()


def opens() -> bool:
    try:
        return has_map(run) and bool(map_of(run))
    except DamagedError as error:
        notice(str(error), "warning")
        return False


if not opens():
    with title_row("Map"):
        scope.run_selector(run, runs)
    drawing = activity.watch(DrawMap, of=("run", run.name))
    is_first_try = not has_map(run) and run.name not in st.session_state.get("maps-begun", ())
    if not access.may_change():
        notice("This run has no map yet. It is made when the server's owner opens this page.")
    elif any(job.status != "done" for job in drawing):
        notice("A map is made once, and stored with the run. The other pages work meanwhile.")
    elif is_first_try or change_button("Make the map", type="primary"):
        make_map()
    st.stop()

stored = map_of(run)
with st.container(key="map-stage"):
    picture = st.container()
    panel = st.container(key="map-panel", gap="xsmall")
    look_bar = st.container(key="map-look", horizontal=True, vertical_alignment="center", gap="xsmall")

with look_bar:
    scope.run_selector(run, runs, 200)
    colour = controls.one("Colour by", "colour", atlas.colour_choices(stored), **controls.bare("palette", 215))
    look = atlas.Look(colour)
    if colour != atlas.BY_REGION:
        largest = atlas.label_groups(stored, colour).largest(OFFERED_LABELS)
        labels = controls.several(
            "Labels",
            "labels",
            largest,
            placeholder="Or choose labels",
            accept_new_options=True,
            width=200,
            label_visibility="collapsed",
        )
        with panel, plain_errors():
            atlas.colouring(stored, atlas.Look(colour, tuple(labels)))  # refuses a label that does not exist
            look = atlas.Look(colour, tuple(labels))
    kinds = [kind for kind in stored.places_of_kind if kind != ENTITY]
    layers = (
        controls.several("Also draw", "layers", kinds, placeholder="Also draw", width=150, label_visibility="collapsed")
        if kinds
        else []
    )

scene = atlas.Scene(run, look, layers, stored.locate([]))
with panel, st.container(gap="xsmall"):
    st.title("Map", anchor=False)
    hit = explorer.search(run, limit=4, inline=True)
    if atlas.outlines():
        inside = scene.lassoed()
        with st.container(horizontal=True, vertical_alignment="center"):
            heading(f"{len(inside):,} in the lasso")
            st.button("Clear", on_click=lambda: address.go(lasso=None))
        exhibits.actions(inside, "Lassoed on the map", context, "lasso")
        explorer.listed(inside.head(LISTED), "lasso")
        if len(inside) > LISTED:
            caption(f"These are the {LISTED} best known. The CSV has all.")
    elif hit:
        explorer.introduce(run, hit, level=3)
        with plain_errors():
            near = nearest(run, hit)
            scene.lit = stored.locate([hit, *(Hit(name, ENTITY, row) for row, name in near.name.items())])
            explorer.ranked(near, f"Nearest entities to {hit.name}", context, "near")
            caption(READING)
    else:
        drawn, total = len(stored.entities), run.corpus.size
        extent = f"All {total:,} entities." if drawn == total else f"{drawn:,} of {total:,} entities."
        caption(f"{extent} Search or click a point to see its neighbours. Scroll to zoom in for more names.")
with picture:
    scene.draw()
with look_bar:
    sample = f"At most the {atlas.MOST_PINNED:,} best-known entities, coloured by {colour}."
    exhibits.pin_button(scene.as_figure, "Map", context, "map", f"{sample} {READING}")
