"""How well each model finds the cells of a relation that were held out."""

import streamlit as st

from cmf.corpus.stored import StoredCorpus
from cmf.evaluation.measures import MEASURES
from cmf.sources.files import File
from cmf.suggesting.cells import askable_relations
from cmf.ui.kit import activity, controls, exhibits
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import caption, change_button, heading
from cmf.ui.security import access
from cmf.workspace.comparison import usual_relation
from cmf.workspace.suggesting import held_out_table
from cmf.workspace.tasks import HoldOut

VIEW = "Held-out cells"
READING = (
    "Some cells are hidden, a model is trained without them, and it ranks what might be missing. "
    "Each figure runs from 0 to 1, and higher is better."
)
_HEADINGS = {"model": "Model"} | MEASURES


def _own_split() -> str:
    """Ask for the path of the user's own split, and return it. Paths on the server are for its owner only."""
    if not access.is_owner():
        return ""
    label = "Your own split: the path of a file of the cells to hold out"
    typed = st.text_input(label, placeholder="By default, some are chosen at random", key="own-split", width=520)
    return str(File.at(path).path.absolute()) if (path := typed.strip().strip("\"'")) else ""


def held_out(corpus: StoredCorpus) -> None:
    relations = askable_relations(corpus)
    with st.container(horizontal=True, vertical_alignment="center"):
        heading("Finding cells that were held out")
        usual = usual_relation(corpus)
        relation = controls.one("Relation", "relation", relations, usual, label_visibility="collapsed", width=280)
    task = HoldOut(corpus=corpus.name, relation=relation, test=_own_split())
    if (table := held_out_table(workspace(), task)) is not None:
        shown = table[list(_HEADINGS)].rename(columns=_HEADINGS)
        exhibits.table(table, f"Finding held-out {relation}", f"Corpus {corpus.name}", "cells", shown, READING)
    elif not any(job.is_live for job in activity.watch(HoldOut, of=("corpus", corpus.name))):
        caption(READING)
        if change_button("Hold out and score", type="primary"):
            activity.start(task)
