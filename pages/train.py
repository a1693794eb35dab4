import streamlit as st

from cmf.models.estimate import size
from cmf.ui import activity, exhibits, trainer
from cmf.ui.widgets import change_button, choose, choose_corpus, damaged, notice, plain_errors, workspace
from cmf.workspace import upkeep
from cmf.workspace.tasks import Compare, Train

st.title("Train")
left, right = st.columns([2, 3], gap="large")
every, problems = workspace().runs()
runs = {run.name: run for run in reversed(every)}

with left, plain_errors():
    st.subheader("New run")
    corpus, template = choose_corpus(), runs.get(st.query_params.get("like", ""))
    trainer.form(corpus, template if template and template.corpus is corpus else None)

with right:
    st.subheader("Runs")
    activity.watch(Train, Compare)
    damaged(problems, "run", lambda name: upkeep.delete(workspace(), "run", name))
    if runs:
        listing = upkeep.runs_table(workspace()).dropna(subset="model").drop(columns="note")
        exhibits.table(listing, "Runs", "Workspace", "runs", listing.drop(columns="created"))
        trainer.manage(runs[choose("Run", "run", list(runs), width=320)])
    else:
        notice("No runs yet. Press Train; the defaults are a good start.")

with st.sidebar, plain_errors():
    if change_button("Clear cached matrices", icon=":material/mop:", type="tertiary"):
        st.toast(f"Freed {size(upkeep.clean(workspace()))}.")
