from dataclasses import replace

import streamlit as st

from cmf.corpus.kinds import ENTITY
from cmf.maps.regions import what_sets_apart
from cmf.query.filters import Wanted
from cmf.query.names import Hit
from cmf.ui.exploring import atlas, box, card, explorer, lists, mapmaker
from cmf.ui.kit import address, controls, exhibits, filters, scope
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import caption, heading, plain_errors, title_row
from cmf.ui.security import access

LISTED = 100  # of what is in the lasso
OFFERED_LABELS = 300
READING = "Lit points are the true neighbours, by the full vectors; distances on a map are only a guide."

if not any(run.has_vectors for run in workspace().runs()[0]):
    title_row("Map")
run, runs = scope.current_run(lambda run: run.has_vectors)
context = scope.about(run)

stored = mapmaker.shown_map(run)
with st.container(key="map-stage"):
    panel = st.container(key="map-panel", gap="xsmall")  # It comes first for the keyboard.
    picture = st.container(key="map-picture")
    look_bar = st.container(key="map-look", horizontal=True, vertical_alignment="center", gap="xsmall")

with look_bar:
    scope.run_selector(run, runs, 200)
    colour = controls.one(
        "Colour by", "colour", atlas.colour_choices(stored, access.is_owner()), **controls.bare("palette", 215)
    )
    look = atlas.Look(colour, sees_columns=access.is_owner())
    if colour in atlas.label_relations(stored):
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
            look = atlas.checked(stored, replace(look, labels=tuple(labels)))
    kinds = [kind for kind in stored.places_of_kind if kind != ENTITY]
    layers = (
        controls.several("Also draw", "layers", kinds, placeholder="Also draw", width=150, label_visibility="collapsed")
        if kinds
        else []
    )

with panel, st.container(gap="xsmall"):
    st.title("Map", anchor=False)
    mapmaker.status(run, stored)
    hit = box.search(run, limit=4, inline=True)
    with plain_errors():
        look = atlas.checked(stored, replace(look, where=tuple(filters.control(run, label_visibility="collapsed"))))
    scene = atlas.Scene(run, stored, look, layers, stored.locate([]))
    if atlas.outlines():
        inside = scene.lassoed()
        with st.container(horizontal=True, vertical_alignment="center"):
            heading(f"{len(inside):,} in the lasso")
            st.button("Clear", on_click=lambda: address.go(lasso=None))
        exhibits.actions(inside, "Lassoed on the map", context, "lasso")
        entities = scene.entities_of(inside)
        if len(entities) and len(more := what_sets_apart(run, entities)):
            shares = (f"{one.term} {one.share:.0%} ({one.usual:.0%} of all)" for one in more.itertuples())
            caption(f"They have more of: {', '.join(shares)}.")
        listed = entities[:LISTED]
        lists.listed(inside.head(LISTED), "lasso", card.lines_under(run, listed, [""] * len(listed)))
        if len(inside) > LISTED:
            caption(f"These are the {LISTED} best known. The CSV has all.")
    elif hit:
        explorer.introduce(run, hit, level=3)
        with plain_errors():
            near = explorer.nearest_entities(run, hit, card.wanted(run, 10, look.where), "near")
            scene.lit = stored.locate([hit, *(Hit(name, ENTITY, row) for row, name in near.name.items())])
            caption(READING)
    elif box.typed():
        with plain_errors():
            found = box.described(run, Wanted(where=look.where))
            scene.lit = stored.locate([Hit(name, ENTITY, row) for row, name in found.name.items()])
    else:
        drawn, total = len(stored.entities), run.corpus.size
        extent = f"All {total:,} entities." if drawn == total else f"{drawn:,} of {total:,} entities."
        caption(f"{extent} Search or click a point to see its neighbours. Scroll to zoom in for more names.")
with picture:
    scene.draw()
with look_bar:
    mapmaker.layout_form(run, stored)
    sample = f"At most the {atlas.MOST_PINNED:,} best-known entities, coloured by {colour}."
    exhibits.pin_button(scene.as_figure, "Map", context, "map", f"{sample} {READING}")
