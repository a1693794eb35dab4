import streamlit as st

from cmf.printable import size
from cmf.ui.kit import activity, address, exhibits, scope
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import change_button, damaged, heading, notice, plain_errors
from cmf.ui.managing import joining, trainer
from cmf.workspace import inventory, upkeep
from cmf.workspace.tasks import AddVectors, Compare, Extend, Refresh, Train

corpus = scope.corpus_page("Train")
left, right = st.columns([2, 3], gap="large")
every, problems = workspace().runs()
runs = {run.name: run for run in reversed(every) if run.corpus is corpus}

with left, plain_errors():
    heading("New run")
    template = runs.get(address.get("like"))
    trainer.form(corpus, template if template and template.spec.trains else None)

with right:
    activity.watch(
        Train, Refresh, Compare, AddVectors, Extend, about=[("corpus", corpus.name), *(("run", name) for name in runs)]
    )
    if runs:
        run = runs.get(address.get("run")) or next(iter(runs.values()))
        with st.container(border=True, key="managed"), plain_errors():
            trainer.manage(run)
        heading(f"Runs of {corpus.name}")
        listing = (
            inventory.as_frame(inventory.of_runs(workspace()))
            .set_index("name", drop=False)
            .loc[list(runs)]
            .drop(columns="note")
        )
        shown = listing.assign(relations=listing.relations.str.replace(",", ", ")).drop(columns=["corpus", "created"])
        exhibits.table(
            listing,
            "Runs",
            f"Corpus {corpus.name}",
            "runs",
            exhibits.titled(shown),
            on_pick=lambda name: address.go(run=name),
            current=run.name,
        )
    else:
        notice("No runs of this corpus yet. Press Train; the defaults are a good start.")
    joining.add_vectors(corpus)
    damaged(problems, "run", lambda name: upkeep.delete(workspace(), "run", name))
    with plain_errors():
        if change_button("Clear cached matrices", icon=":material/mop:", type="tertiary"):
            st.toast(f"Freed {size(upkeep.clean(workspace()))}.")
