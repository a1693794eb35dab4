import pandas as pd
import streamlit as st

from cmf.corpus.kinds import Kind
from cmf.ui import activity, exhibits, figures, importer
from cmf.ui.explorer import plural
from cmf.ui.widgets import (
    caption,
    choose_corpus,
    confirmed_delete,
    damaged,
    heading,
    notice,
    page,
    panels,
    plain_errors,
    workspace,
)
from cmf.workspace import upkeep
from cmf.workspace.built_in import BUILT_IN
from cmf.workspace.tasks import Download, Import

st.title("Corpora")
listing = upkeep.corpora_table(workspace())
exhibits.table(listing, "Corpora", "Workspace", "corpora")
damaged(workspace().corpora()[1], "corpus", lambda name: upkeep.delete(workspace(), "corpus", name))
activity.watch(Import, Download)

with st.expander(
    "Add a corpus",
    expanded=st.session_state.setdefault("no-corpus-yet", len(listing) == 1),
    icon=":material/add:",
    key="add",
):
    for tab, form in zip(
        st.tabs(["Upload", "By path", "Download"]),
        [importer.by_upload, importer.by_path, importer.by_download],
        strict=True,
    ):
        with tab:
            form()

with st.container(horizontal=True, vertical_alignment="bottom"):
    corpus = choose_corpus()
    st.page_link(
        page("train"), label="Train on it", icon=":material/arrow_forward:", query_params={"corpus": corpus.name}
    )
    deleting = corpus.name != BUILT_IN and confirmed_delete(f"corpus '{corpus.name}'", f"delete-{corpus.name}")
if deleting:
    with plain_errors():
        upkeep.delete(workspace(), "corpus", corpus.name)
        st.rerun()
caption(f"{corpus.manifest['source']}.")
if corpus.manifest["partial"]:
    notice("This corpus is partial: its dump ended early.", "warning")
with st.container(horizontal=True):
    for what, count in (corpus.counts() | {"aliases": corpus.manifest["aliases"]}).items():
        st.metric(what.capitalize(), f"{count:,}", border=True)

places = panels(len(corpus.relations), 3)
for index, relation in enumerate(corpus.relations.values()):
    with places[index]:
        heading(relation.name, f"{relation.cells:,} cells")
        names = (
            ("out", "in")
            if relation.kind is Kind.GRAPH
            else (f"{plural(relation.noun)} of an entity", f"entities of a {relation.noun}")
        )
        degrees = dict(zip(names, [relation.lengths, relation.sizes], strict=True))
        exhibits.figure(
            figures.degrees(degrees), f"Degrees of {relation.name}", f"Corpus {corpus.name}", f"degrees-{index}"
        )

st.subheader("What the import left out")
if left_out := corpus.manifest["left_out"]:
    exhibits.table(
        pd.DataFrame(left_out.items(), columns=["left out", "count"]),
        "Left out by the import",
        f"Corpus {corpus.name}",
        "left-out",
    )
else:
    st.caption("Nothing.")
if isolated := corpus.manifest["isolated"]:
    notice(f"{isolated:,} entities have no relations at all, and get no vector.")
