"""The form that launches a run, and the panel that manages one."""

from typing import Any

import streamlit as st

from cmf.corpus.corpus import Corpus
from cmf.explore.export import FORMATS, as_archive
from cmf.explore.run import Run
from cmf.models.estimate import check_fits
from cmf.models.registry import MODELS, TRAINABLE, TUNABLE, resolve
from cmf.models.settings import value_type
from cmf.storage.pool import usable_cores
from cmf.ui import access, exhibits, figures, joining
from cmf.ui.widgets import caption, change_button, confirmed_delete, notice, panels, plain_errors, remember, workspace
from cmf.workspace import jobs, upkeep
from cmf.workspace.tasks import Train

COMMON = ("dimensions", "epochs")


def _setting(name: str, value: Any, key: str) -> Any:
    label, field, kind = name.replace("_", " ").capitalize(), TUNABLE[name], value_type(TUNABLE[name])
    with st.container(gap="xxsmall"):
        if kind is bool:
            value = st.toggle(label, value, key=key)
        else:
            low, high = kind(field.metadata[0].ge), kind(field.metadata[1].le)
            shape: dict[str, Any] = {"format": "%g", "step": value / 10 or 0.001} if kind is float else {}
            value = st.number_input(label, low, high, value, key=key, placeholder="From the corpus's size", **shape)
        st.caption(field.description)
    return value


def _settings(names: list[str], values: dict[str, Any], key: str) -> dict[str, Any]:
    given = {}
    for name, panel in zip(names, panels(len(names), 2), strict=True):
        with panel:
            given[name] = _setting(name, values[name], f"{key}-{name}")
    return given


def form(corpus: Corpus, template: Run | None) -> None:
    """A `template` run fills the form in."""
    key, start = (
        f"{corpus.name}-{template and template.name}",
        template.settings if template and template.spec.trains else None,
    )
    model = st.selectbox(
        "Model", TRAINABLE, TRAINABLE.index(start.model) if start else 0, key=f"model-{key}", width=320
    )
    st.caption(f"{MODELS[model].about}.")
    values = (start if start and start.model == model else resolve(corpus, model)).model_dump()
    relations, key = None, f"{key}-{model}"
    if len(MODELS[model].reads) > 1:
        relations = st.multiselect(
            "Relations", MODELS[model].readable(corpus), values["relations"], key=f"relations-{key}", placeholder="All"
        )
    taken = [name for name in MODELS[model].settings.tunable() if name not in joining.SETTINGS]
    given = _settings([name for name in taken if name in COMMON], values, key)
    given |= joining.options(corpus, model, values, key)
    with st.expander("More settings"):
        given |= _settings([name for name in taken if name not in COMMON], values, key)
        threads = st.number_input("Threads", 1, max(usable_cores(), 1), usable_cores())
        on_cluster = access.is_owner() and MODELS[model].distributes
        scheduler = (
            st.text_input("Dask scheduler", placeholder="tcp://host:8786, to train on a cluster").strip()
            if on_cluster
            else ""
        )
    name = st.text_input("Name", placeholder="From the corpus and model", width=320).strip() or None
    settings = resolve(corpus, model, relations, **given)
    st.code(settings.command(corpus.name, name=name, scheduler=scheduler), "bash", wrap_lines=True)
    caption(f"This takes {check_fits(corpus, [settings], threads, workspace().root, local=not scheduler)}.")
    if change_button("Train", type="primary", icon=":material/play_arrow:"):
        if name:
            workspace().check_free("run", name)
        task = Train(
            corpus=corpus.name,
            model=model,
            relations=relations,
            settings=given,
            name=name,
            threads=threads,
            scheduler=scheduler,
        )
        jobs.submit(workspace(), task)
        st.rerun()


def export_button(run: Run) -> None:
    with st.popover("Export vectors", icon=":material/download:"):
        suffix = st.selectbox("Format", list(FORMATS), format_func=FORMATS.__getitem__)
        kinds = st.multiselect("Of", list(run.spaces), ["entity"]) or ["entity"]
        st.caption("A zip. If the format forces names to change, it also holds the mapping.")
        st.download_button(
            "Download", lambda: as_archive(run, suffix, kinds), f"{run.name}.zip", type="primary", on_click="ignore"
        )


def manage(run: Run) -> None:
    st.code(run.command(), "bash", wrap_lines=True)
    for note in run.manifest["notes"]:
        notice(note)
    with st.container(horizontal=True):
        if st.button("Start a new run from this", icon=":material/content_copy:"):
            remember(like=run.name, corpus=run.corpus.name)
            st.rerun()
        if run.has_vectors:
            export_button(run)
        with st.popover("Rename", icon=":material/edit:", key=f"ask-rename-{run.name}"), plain_errors():
            new = st.text_input("New name", run.name, key=f"rename-{run.name}").strip()
            if change_button("Save the name") and new != run.name:
                upkeep.rename_run(workspace(), run.name, new)
                remember(run=new)
                st.rerun()
        if confirmed_delete(f"run '{run.name}'", f"delete-{run.name}"):
            upkeep.delete(workspace(), "run", run.name)
            remember(run=None)
            st.rerun()
    if run.manifest["losses"]:
        exhibits.figure(figures.loss_curve(run.manifest["losses"]), "Loss by pass", f"Run {run.name}", "loss")
