import pandas as pd
import streamlit as st

from cmf.corpus.kinds import ENTITY, Kind
from cmf.errors import DamagedError
from cmf.explore.map import has_map
from cmf.explore.neighbors import nearest
from cmf.explore.search import Hit
from cmf.ui import access, activity, atlas, exhibits, explorer
from cmf.ui.widgets import caption, change_button, choose_run, notice, plain_errors, remember, workspace
from cmf.workspace import jobs
from cmf.workspace.tasks import DrawMap

st.title("Map")
run = choose_run(lambda run: run.has_vectors)
context = f"Run {run.name}"


def make_map() -> None:
    st.session_state.setdefault("maps-begun", set()).add(run.name)
    jobs.submit(workspace(), DrawMap(of_run=run.name))
    st.rerun()


drawing = activity.watch(DrawMap, of=("run", run.name))
if not has_map(run):
    if not access.may_change():
        notice("This run has no map yet. The server's owner can make one with: cmf map RUN")
    elif any(job.status != "done" for job in drawing):
        notice("A map is made once, and stored with the run. The other pages work meanwhile.")
    elif run.name not in st.session_state.setdefault("maps-begun", set()) or change_button("Make the map"):
        make_map()
    st.stop()
try:
    stored = run.map
except DamagedError as error:
    notice(str(error), "warning")
    if change_button("Make the map again"):
        make_map()
    st.stop()

picture, side = st.columns([5, 2], gap="medium")
lit = pd.DataFrame(columns=["kind", "name", "x", "y"])
with side:
    if hit := explorer.search(run, limit=3, suggest=False):
        explorer.introduce(run, hit)
        with plain_errors():
            near = nearest(run, hit)
            lit = stored.locate([hit, *(Hit(name, ENTITY, row) for row, name in near.name.items())])
            explorer.ranked(near, f"Nearest entities to {hit.name}", context, "near")
    else:
        notice(
            "Search to fly to a point, or click one. Scroll to zoom in for more names. "
            "The lasso, at the top right of the map, makes a table."
        )
with picture:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        colours = ["region", *(["category"] if run.corpus.main(Kind.LABELS) else [])]
        colour = st.selectbox("Colour by", colours, key="colour", bind="query-params", width=160)
        kinds = [kind for kind in stored.points.kind.unique() if kind != ENTITY]
        layers = (
            st.multiselect(
                "Also draw", kinds, key="layers", bind="query-params", placeholder="Categories, words", width=320
            )
            if kinds
            else []
        )
        st.space("stretch")
        exhibits.pin_button(lambda: atlas.as_figure(stored, colour, layers, lit), "Map", context, "map")
    atlas.draw(stored, colour, layers, lit)
    drawn, total = len(stored.entities), run.corpus.size
    sample = (
        f"All {total:,} entities."
        if drawn == total
        else f"The {drawn:,} best known of {total:,} entities; any other is drawn when you find it."
    )
    caption(f"{sample} Lit points are the true neighbours, by the full vectors; distances on a map are only a guide.")

if outline := st.query_params.get("lasso"):
    inside = atlas.lassoed(stored, outline, layers)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(f"{len(inside):,} in the lasso")
        st.button("Clear", on_click=lambda: remember(lasso=None))
    exhibits.table(inside, "Lassoed on the map", context, "lasso")
