import pandas as pd
import streamlit as st

from cmf.corpus.kinds import Kind
from cmf.sources.tables.schema import schema_of
from cmf.ui.exploring.explorer import plural
from cmf.ui.kit import activity, address, controls, exhibits, figures, scope
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import (
    caption,
    confirm,
    confirmed_delete,
    damaged,
    figures_row,
    heading,
    notice,
    panels,
    plain_errors,
)
from cmf.ui.kit.wording import for_the_page
from cmf.ui.managing import editions, importer
from cmf.ui.security import access
from cmf.workspace import inventory, upkeep
from cmf.workspace.editions import BUILT_IN
from cmf.workspace.tasks import Download, Import

corpus = scope.corpus_page("Corpora")
context = f"Corpus {corpus.name}"

if (fold := controls.fold("Add a corpus", "add", icon=":material/add:")).open:
    with fold:
        forms = {"Upload": importer.by_upload, "By path": importer.by_path, "Download": importer.by_download}
        forms["Built in"] = editions.choose
        forms[controls.tabs(list(forms), "from")]()
editions.offer_newer()
activity.watch(Import, Download)

with st.container(horizontal=True, vertical_alignment="center"):
    heading(corpus.name, corpus.manifest["source"], 2)
    address.link("train", "Train on it", corpus=corpus.name)
    if corpus.manifest["reading"] and access.is_owner():
        st.download_button("Its schema", schema_of(corpus).as_json(), "schema.json", on_click="ignore")
    deleting = corpus.name != BUILT_IN and confirmed_delete(f"corpus '{corpus.name}'", f"delete-{corpus.name}")
with st.container(), plain_errors():
    if deleting:
        upkeep.delete(workspace(), "corpus", corpus.name)
        address.go(corpus=None)
        confirm(f"Deleted corpus '{corpus.name}'.")
        st.rerun()
    if corpus.manifest["partial"]:
        notice("This corpus is partial: its dump ended early.", "warning")
    counts = corpus.counts_to_show() | {"aliases": corpus.manifest["aliases"]}
    figures_row({what[0].upper() + what[1:]: f"{count:,}" for what, count in counts.items()})

relations = [relation for relation in corpus.relations.values() if relation.kind is not Kind.VECTORS]
for index, place in enumerate(panels(len(relations), 3)):
    relation = relations[index]
    with place, st.container(gap="xxsmall"):
        heading(relation.name, f"{relation.cells:,} cells", 4)
        sides = ["links out of an entity", "links into it"]
        if relation.kind is not Kind.GRAPH:
            sides = [f"{plural(relation.noun)} of an entity", "entities of each"]
        degrees = dict(zip(sides, [relation.lengths, relation.sizes], strict=True))
        exhibits.figure(figures.degrees(degrees), f"Degrees of {relation.name}", context, f"degrees-{index}")

left, right = st.columns([2, 3], gap="large")
with left:
    heading("What the import left out")
    if left_out := corpus.manifest["left_out"]:
        rows = [(for_the_page(reason), count) for reason, count in left_out.items()]
        exhibits.table(pd.DataFrame(rows, columns=["what", "count"]), "Left out by the import", context, "left-out")
    else:
        caption("Nothing.")
    if isolated := corpus.manifest["isolated"]:
        notice(f"{isolated:,} entities have no relations at all, and get no vector.")
with right:
    heading("All corpora")
    listing = inventory.as_frame(inventory.of_corpora(workspace())).dropna(subset="entities")
    shown = exhibits.titled(listing.set_index("name", drop=False).drop(columns=["relations", "source", "note"]))
    exhibits.table(
        listing,
        "Corpora",
        "Workspace",
        "corpora",
        shown,
        on_pick=lambda name: address.go(corpus=name),
        current=corpus.name,
    )
    damaged(workspace().corpora()[1], "corpus", lambda name: upkeep.delete(workspace(), "corpus", name))
