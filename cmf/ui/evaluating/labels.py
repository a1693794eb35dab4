"""Scoring runs on a user's labels."""

import pandas as pd
import streamlit as st

from cmf.corpus.stored import StoredCorpus
from cmf.evaluation.classification import SPLITS, classify
from cmf.evaluation.labels import read_labels
from cmf.ui.evaluating import ratings
from cmf.ui.kit import address, controls, exhibits, scope
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import caption, heading, notice, plain_errors

VIEW = "Labels"
SHARES = [1, 5, 10, 20, 50, 90]  # percent


def _for_reading(table: pd.DataFrame) -> pd.DataFrame:
    shown = {
        "Run": table.run,
        "Model": table.model,
        "Micro-F1 × 100": (100 * table.micro_f1).round(1),
        "Macro-F1 × 100": (100 * table.macro_f1).round(1),
        "Without a vector": table.unanswered,
    }
    return pd.DataFrame(shown | ({"Note": table.note} if table.note.ne("").any() else {}))


def classification(corpus: StoredCorpus) -> None:
    heading("Predicting labels from the vectors")
    runs = {run.name: run for run in reversed(workspace().runs_of(corpus)) if run.has_vectors}
    if not runs:
        notice("This corpus has no run with vectors yet.")
        address.link("train", "Train one", corpus=corpus.name)
        return
    with st.container(horizontal=True):
        names = controls.several("Runs", "runs", list(runs), list(runs)[:3], width=520)
        percent = controls.number(
            "Learn from", "share", SHARES, 10, format_func="{}% of the entities".format, width=220
        )
    with plain_errors():
        upload = ratings.uploader("A file with an entity and its label or labels on each row", "labels")
        if not upload or not names:
            caption("Labels that training never saw, such as subjects or genres, show how much the vectors know.")
            return
        hint = "If these are wrong: entity,label by heading or number"
        labels = ratings.read_upload(upload, "labels", hint, lambda file, *how: read_labels(file, corpus, *how))
        if not labels:
            return
        chosen = [runs[name] for name in names]
        key = (upload.file_id, labels.reading, percent, [(run.name, run.manifest["created"]) for run in chosen])
        if st.session_state.get("classified", [None])[0] != key:  # or every click on the page would fit them again
            with st.spinner("Fitting a classifier for each label"):
                st.session_state["classified"] = key, classify(chosen, labels, percent / 100)
        table = st.session_state["classified"][1]
        reading = (
            f"Logistic regression learns from {percent}% of {table.entities[0]:,} entities, and gives each other one "
            f"as many of the {table.labels[0]:,} labels as it has; mean of {SPLITS} splits. "
        ) + " ".join(table.attrs["notes"])
        context = ". ".join(map(scope.about, chosen))
        exhibits.table(table, f"Predicting {upload.name}", context, "label-table", _for_reading(table), reading)
