import streamlit as st

from cmf.query import pairs, reasons
from cmf.query.neighbors import best_known
from cmf.ui.evaluating import ratings
from cmf.ui.exploring import answer
from cmf.ui.kit import address, controls, exhibits, figures, scope
from cmf.ui.kit.widgets import heading, notice

run = scope.run_page("Relate")
context = scope.about(run)


def two_entities() -> None:
    pair = answer.ask(run)
    answer.offer_examples(run)
    if not pair:
        notice("Pick two things, to see how related they are, and why.")
        return
    first, second = pair
    names = f"{first.name} and {second.name}"
    with st.container(gap="xsmall"):
        if answer.draw(run, pair):
            table = reasons.as_table(run, first, second)
            exhibits.actions(table, f"Why {names} are related", context, "why", caption=answer.READING)
    if len(runs := scope.siblings(run)) == 1:
        address.link("scores", "Fit the other models, to see their answers here too")
        return
    heading("What the other runs say")
    scores = pairs.pair_scores(runs, first, second)
    shown = exhibits.titled(scores.round({"percentile": 1})).rename(columns={"Percentile": "Above % of random pairs"})
    reading = "Each model has a scale of its own, so compare the last column."
    exhibits.table(scores, f"Relatedness of {names}", f"Corpus {run.corpus.name}", "scores", shown, reading)


def heat_map() -> None:
    examples = [name for pair in answer.examples(run)[:4] for name in pair]
    examples = list(dict.fromkeys(examples)) or [hit.name for hit in best_known(run, 8)]
    left, right = st.columns([1, 3], gap="large")
    with left:
        names = controls.lines("Names, one on each line", "names", placeholder="\n".join(examples), height=220)
    table, unknown = pairs.grid(run, names or examples)
    with right:
        if unknown:
            notice(pairs.not_found(run, unknown), "warning")
        if len(table):
            numbers = table.reset_index(names=" ")
            exhibits.figure(figures.heat_map(table), "Relatedness of a list", context, "heat", numbers=numbers)


views = {"Two things": two_entities, "Heat map": heat_map, "Score a file": lambda: ratings.score_upload(run)}
views[controls.tabs(list(views))]()
