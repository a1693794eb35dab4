"""The form that launches a run, and the panel that manages one."""

from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from cmf.corpus.stored import StoredCorpus
from cmf.models.estimate import check_fits
from cmf.models.registry import MODELS, TRAINABLE, TUNABLE, resolve
from cmf.models.settings import value_type
from cmf.progress import duration
from cmf.run import aligning, lineage
from cmf.run.deriving import MOVED
from cmf.run.export import FORMATS, as_archive
from cmf.run.fields import HOW_WEIGHED, fields_table
from cmf.run.stored import StoredRun
from cmf.storage.pool import usable_cores
from cmf.ui.kit import activity, address, charts, exhibits, filters, scope
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import caption, change_button, confirm, confirmed_delete, heading, notice, panels, plain_errors
from cmf.ui.kit.wording import label_of
from cmf.ui.managing import joining
from cmf.ui.security import access
from cmf.workspace import upkeep
from cmf.workspace.tasks import Refresh, Train

COMMON = ("dimensions", "epochs")
MOVERS_SHOWN = 15


def _setting(name: str, value: Any, key: str) -> Any:
    label, field, kind = label_of(name), TUNABLE[name], value_type(TUNABLE[name])
    with st.container(gap="xxsmall"):
        if kind is bool:
            value = st.toggle(label, value, key=key)
        elif kind is str:
            value = st.text_input(label, value or "", key=key, placeholder="Learned from the corpus").strip() or None
        else:
            low, high = kind(field.metadata[0].ge), kind(field.metadata[1].le)
            shape: dict[str, Any] = {"format": "%g", "step": (value or 0) / 10 or 0.001} if kind is float else {}
            value = st.number_input(label, low, high, value, key=key, placeholder="From the corpus", **shape)
        st.caption(field.description)
    return value


def _settings(names: list[str], values: dict[str, Any], key: str) -> dict[str, Any]:
    given = {}
    for name, panel in zip(names, panels(len(names), 2), strict=True):
        with panel:
            given[name] = _setting(name, values[name], f"{key}-{name}")
    return given


def form(corpus: StoredCorpus, template: StoredRun | None) -> None:
    """Draw the form that launches a run. A `template` run fills it in."""
    key = f"{corpus.name}-{template and template.name}"
    start = template.settings if template else None
    models = [name for name in TRAINABLE if not MODELS[name].lacks(corpus)]
    model = st.selectbox("Model", models, models.index(start.model) if start else 0, key=f"model-{key}")
    st.caption(f"{MODELS[model].about}.")
    values = (start if start and start.model == model else resolve(corpus, model)).model_dump()
    is_copy = template is not None and template.model == model
    values |= {"join": lineage.join(template)} if template and is_copy and values.get("join") else {}
    relations, key = None, f"{key}-{model}"
    if len(MODELS[model].reads) > 1:
        relations = st.multiselect(
            "Relations", MODELS[model].readable(corpus), values["relations"], key=f"relations-{key}", placeholder="All"
        )
    taken = [name for name in MODELS[model].settings.tunable() if name not in joining.SETTINGS]
    given = _settings([name for name in taken if name in COMMON], values, key)
    given |= joining.encoder_switch(model, values, key)
    aligned_to = lineage.alignment(template) if template and MODELS[model].has_vectors else None
    threads_at_first = 1 if template and template.manifest["threads"] == 1 else usable_cores()
    with st.expander("More settings", expanded=bool(aligned_to or values.get("join"))):
        given |= joining.options(corpus, model, values | given, key)
        given |= _settings([name for name in taken if name not in COMMON], values, key)
        threads = st.number_input("Threads", 1, max(usable_cores(), 1), threads_at_first, key=f"threads-{key}")
        earlier = [run.name for run in reversed(workspace().runs()[0]) if run.has_vectors]
        align = None
        if earlier and MODELS[model].has_vectors:
            chosen = earlier.index(aligned_to) if aligned_to in earlier else None
            align = st.selectbox("Align with", earlier, chosen, key=f"align-{key}", placeholder="No earlier run")
            st.caption("Its vectors get the same axes, and the run lists what moved.")
        on_cluster = access.is_owner() and MODELS[model].distributes
        scheduler = (
            st.text_input("Dask scheduler", placeholder="tcp://host:8786, to train on a cluster").strip()
            if on_cluster
            else ""
        )
    name = st.text_input("Name", placeholder="From the corpus and model").strip() or None
    settings = resolve(corpus, model, relations, **given)
    cost = check_fits(corpus, [settings], threads, workspace().root, local=not scheduler)
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        is_pressed = change_button("Train", type="primary", icon=":material/play_arrow:", key="train")
        caption(f"This takes {cost}.")
    options = {"threads": threads if threads != usable_cores() else None, "align": align, "scheduler": scheduler}
    st.code(settings.command(corpus.name, name=name, **options), None, wrap_lines=True)
    if is_pressed:
        if name:
            workspace().check_free("run", name)
        task = Train(
            corpus=corpus.name,
            model=model,
            relations=relations,
            settings=given,
            name=name,
            align=align,
            then_map=True,
            threads=threads,
            scheduler=scheduler,
        )
        activity.start(task)


def export_button(run: StoredRun) -> None:
    with st.popover("Export", icon=":material/download:"):
        suffix = st.selectbox("Format", list(FORMATS), format_func=FORMATS.__getitem__)
        kinds = st.multiselect("Of", list(run.spaces), ["entity"], key=f"export-{run.name}") or ["entity"]
        st.caption("The vectors, in a zip. If the format forces names to change, it also holds the mapping.")
        archive = partial(as_archive, run, suffix, kinds, filters.asked(run))
        if filters.asked(run):
            caption("It holds the entities that pass the filters.")
        st.download_button("Download", archive, f"{run.name}.zip", type="primary", on_click="ignore")


def _movers(run: StoredRun) -> None:
    with st.expander("What moved since the run that it was aligned with"):
        moved = aligning.moved(run)
        reading = "The cosine of each entity with its earlier self, the least first. The CSV has all."
        shown = exhibits.titled(moved.head(MOVERS_SHOWN))
        exhibits.table(moved, "What moved", scope.about(run), "moved", shown, reading)


def _has_its_files(run: StoredRun) -> bool:
    sources = run.corpus.manifest["sources"]
    return bool(sources) and all(Path(source).exists() for source in sources)


def manage(run: StoredRun) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(run.name, f"{run.model}, trained in {duration(run.manifest['seconds'])}")
        address.link("explore", "Explore it", corpus=run.corpus.name, run=run.name)
    encoder = getattr(run.settings, "encoder_model", None)
    if access.is_owner() or scope.without_path(encoder) == encoder:
        st.code(lineage.command(run), None, wrap_lines=True)
    for note in run.manifest["notes"]:
        notice(note)
    with st.container(horizontal=True, gap="xsmall"):
        if run.spec.trains:
            st.button("Start a new run from this", on_click=lambda: address.go(like=run.name, run=run.name))
        if run.has_vectors:
            export_button(run)
        if run.spec.trains and access.is_owner() and _has_its_files(run) and change_button("Refresh from its files"):
            activity.start(Refresh(of_run=run.name))
        with st.popover("Rename", icon=":material/edit:", key=f"ask-rename-{run.name}"), plain_errors():
            new = st.text_input("New name", run.name, key=f"rename-{run.name}").strip()
            if change_button("Save the name") and new != run.name:
                upkeep.rename_run(workspace(), run.name, new)
                address.go(run=new)
                confirm(f"Renamed '{run.name}' to '{new}'.")
                st.rerun()
        deleting = confirmed_delete(f"run '{run.name}'", f"delete-{run.name}")
    if deleting:
        upkeep.delete(workspace(), "run", run.name)
        address.go(run=None)
        confirm(f"Deleted run '{run.name}'.")
        st.rerun()
    if len(fields := fields_table(run.manifest)) > 1:
        exhibits.table(fields, "What each field is worth", scope.about(run), "fields", caption=HOW_WEIGHED)
    if run.stored.has(MOVED):
        _movers(run)
    if run.losses:
        exhibits.figure(charts.loss_curve(run.losses), "Loss by pass", scope.about(run), "loss")
