import streamlit as st

from cmf.query.neighbors import best_known
from cmf.run.fields import fields_table, weights_in_a_sentence
from cmf.run.stored import StoredRun
from cmf.ui.evaluating import cells
from cmf.ui.exploring import answer, method
from cmf.ui.kit import activity, address, components, controls, scope
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import caption, heading, notice
from cmf.ui.server import welcome
from cmf.workspace.comparison import usual_relation
from cmf.workspace.tasks import Import, Train


def next_step(title: str, text: str, page: str, label: str, **parameters: str) -> None:
    with st.container(border=True, height="stretch", gap="xsmall", vertical_alignment="distribute"):
        with st.container(gap="xxsmall"):
            heading(title, level=4)
            caption(text)
        address.link(page, label, **parameters)


def what_matters(run: StoredRun) -> None:
    if len(fields := fields_table(run.manifest)) > 1:
        with st.container(gap="xxsmall"):
            heading("What the model found to matter", level=4)
            caption(weights_in_a_sentence(fields))
    if usual_relation(run.corpus) and (fold := controls.fold("How good is it, beside tf-idf?", "score")).open:
        with fold:
            cells.held_out(run.corpus)


def next_steps() -> None:
    own, encoder, comparison = st.columns(3)
    with own:
        text = "A spreadsheet, a catalogue, a graph, your notes or a whole wiki."
        next_step("Your own data", text, "corpora", "Add a corpus", add="true")
    with encoder:
        text = "Train with a small text encoder, which brings what the world knows of your words."
        next_step("The encoder", text, "train", "Train with the encoder", encoder="true")
    with comparison:
        text = "See how well each model agrees with people, here or on your own ratings."
        next_step("The comparison", text, "scores", "Compare the models")


if workspace().runs()[0]:
    run = scope.run_page(welcome.QUESTION)
    pair = answer.ask(run)
    answer.offer_examples(run)
    with st.container():
        if pair:
            answer.draw(run, pair, count=8)
        else:
            notice("Type a name in each box.")
    what_matters(run)
    if not any(job.is_live for job in activity.watch(Import, Train)):
        welcome.drop_zone()
    next_steps()
    if (fold := controls.fold("See the method on one entity", "method")).open:
        with fold:
            components.mount("matrices", "picture")
            method.walk_through(run.corpus, (pair or best_known(run, 1))[0].row)
else:
    welcome.draw()
