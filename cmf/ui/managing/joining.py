"""Further vectors in the app: an encoder or a run as a further matrix, and another tool's vectors as a run."""

from typing import Any

import streamlit as st

from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.models.encoder.usage import POOLINGS
from cmf.models.registry import MODELS
from cmf.models.settings import DEFAULT_ENCODER
from cmf.ui.kit import activity, address
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import change_button, contents, plain_errors
from cmf.ui.security import access
from cmf.workspace.tasks import AddVectors

SETTINGS = ("encoder", "encoder_model", "encoder_pooling", "encoder_prefix", "join")


def encoder_switch(model: str, values: dict[str, Any], key: str) -> dict[str, Any]:
    if "encoder" not in MODELS[model].settings.tunable():
        return {}
    asked = bool(values["encoder"] or values["encoder_model"] or address.get("encoder"))
    with st.container(gap="xxsmall"):
        is_on = st.toggle("Add a text encoder", asked, key=f"{key}-encoder")
        st.caption("It reads names and summaries, and knows much that the corpus does not. A 23 MB download, once.")
    return {"encoder": is_on}


def _usage(values: dict[str, Any], key: str) -> dict[str, Any]:
    poolings, declared = list(POOLINGS), "As the encoder declares"
    start = poolings.index(values["encoder_pooling"]) if values["encoder_pooling"] in poolings else None
    pooling = st.selectbox("Encoder pooling", poolings, start, key=f"{key}-pooling", placeholder=declared)
    prefix = st.text_input("Encoder prefix", values["encoder_prefix"], key=f"{key}-prefix", placeholder=declared)
    return {"encoder_pooling": pooling, "encoder_prefix": prefix}


def options(corpus: StoredCorpus, model: str, values: dict[str, Any], key: str) -> dict[str, Any]:
    """Draw the other `SETTINGS` that the model takes. Only the owner names an encoder, which may be a folder."""
    taken = MODELS[model].settings.tunable()
    given: dict[str, Any] = {}
    if "encoder_model" in taken and values.get("encoder", True) and access.is_owner():
        start = "" if values["encoder_model"] in (None, DEFAULT_ENCODER) else values["encoder_model"]
        label = "Encoder: a Hugging Face name, or a folder with an ONNX model"
        given["encoder_model"] = (
            st.text_input(label, start, key=f"{key}-hub", placeholder=DEFAULT_ENCODER).strip() or None
        )
        given |= _usage(values, key) if given["encoder_model"] else {}
    others = [run.name for run in workspace().runs_of(corpus) if run.has_vectors]
    others = list(dict.fromkeys(filter(None, [*others, values.get("join")])))
    if "join" in taken and others:
        chosen = others.index(values["join"]) if values["join"] in others else None
        given["join"] = st.selectbox("Join a run's vectors", others, chosen, key=f"{key}-join", placeholder="None")
    return given


def add_vectors(corpus: StoredCorpus) -> None:
    with st.expander("Add another tool's vectors as a run"), plain_errors():
        st.caption("word2vec text or .bin, CSV, Parquet, or a zip as this app exports. Rows are matched by id or name.")
        files = st.file_uploader(
            "Vectors", accept_multiple_files=True, key="vector-files", disabled=not access.may_change()
        )
        usual = files[0].name.partition(".")[0] if files else ""
        name = st.text_input("Name of the run", key="vector-name", placeholder=usual).strip() or usual
        if change_button("Add the vectors"):
            if not files:
                raise CmfError("Choose a file of vectors first.")
            workspace().check_free("run", name)
            activity.start(AddVectors(corpus=corpus.name, name=name), contents(files))
