"""Recommendations for a user or a basket, and the links and labels that an entity probably lacks."""

import streamlit as st

from cmf.evaluation.held_out import is_of_choosers
from cmf.query.names import Hit, shown_names, with_openings
from cmf.query.neighbors import best_known
from cmf.run.stored import StoredRun
from cmf.suggesting.answers import Answers
from cmf.suggesting.cells import Asked, askable_relations, asked_of
from cmf.suggesting.stored import can_suggest
from cmf.ui.kit import activity, address, controls, exhibits, filters, scope
from cmf.ui.kit.widgets import caption, change_button, heading, notice, plain_errors
from cmf.workspace import suggesting
from cmf.workspace.comparison import usual_relation
from cmf.workspace.tasks import FitSuggestions

VIEW = "Recommend"
ON_CARD = 5  # suggestions


def relations_of(run: StoredRun) -> list[str]:
    return askable_relations(run.corpus) if can_suggest(run) else []


def _offer_to_fit(run: StoredRun, asked: Asked) -> None:
    if any(job.is_live for job in activity.watch(FitSuggestions, of=("run", run.name))):
        return
    notice(f"The run first learns how far to trust each kind of evidence for {asked.name}. That is done once.")
    if change_button("Learn to recommend", type="primary"):
        activity.start(FitSuggestions(of_run=run.name, relation=asked.name, reverse=asked.reverse))


def on_card(run: StoredRun, hit: Hit) -> None:
    """Offer the links and labels that an entity probably lacks."""
    relations = [name for name in relations_of(run) if not is_of_choosers(asked_of(run.corpus, name))]
    if not relations or not (fold := controls.fold("Suggested links and labels", "suggested")).open:
        return
    with fold, plain_errors():
        usual = usual_relation(run.corpus)
        relation = controls.one("Of", "relation", relations, usual if usual in relations else None, width=280)
        if not suggesting.is_fitted(run, asked := asked_of(run.corpus, relation)):
            _offer_to_fit(run, asked)
        elif (table := Answers(suggesting.suggester_of(run, asked), ON_CARD).of_names([hit.name])).empty:
            caption("It has them all.")
        else:
            shown = exhibits.titled(table[["name", "score", "reason"]])
            exhibits.table(table, f"Suggested {relation} for {hit.name}", scope.about(run), "suggested", shown)


def _example(run: StoredRun, asked: Asked) -> str:
    if asked.queries_are_entities:
        return address.get("name") or best_known(run, 1)[0].name
    return asked.relation.labels[0]


def view(run: StoredRun, count: int) -> None:
    left, right = st.columns([1, 3], gap="large")
    with left:
        relation = controls.one("From", "relation", relations_of(run), usual_relation(run.corpus))
        asked = asked_of(run.corpus, relation, is_of_choosers(asked_of(run.corpus, relation)))
        noun = "entity" if asked.queries_are_entities else asked.relation.noun
        example = _example(run, asked)
        who = controls.text(f"For which {noun}?", "for", placeholder=example).strip() or example
        basket = controls.lines("Or for a new basket, a name on each line", "basket") if asked.reverse else []
        where = filters.control(run) if asked.answers_are_entities else []
    with right, plain_errors():
        if not suggesting.is_fitted(run, asked):
            _offer_to_fit(run, asked)
            return
        answers = Answers(suggesting.suggester_of(run, asked), count, where)
        table = answers.of_basket(basket) if basket else answers.of_names([who])
        if table.empty:
            notice("Nothing is left to recommend.")
            return
        whom = "this basket" if basket else table["query"].iloc[0]
        if asked.queries_are_entities and not basket:
            whom = shown_names(run.corpus, [run.corpus.lookup.find(whom)])[0]
        title = f"Recommended for {noun} {whom}" if asked.reverse and not basket else f"Recommended for {whom}"
        heading(title)
        caption("Each is missing from the data. The score is its share of the evidence.")
        shown = table[["rank", "name", "score", "reason"]]
        shown = exhibits.titled(with_openings(run.corpus, shown, table.id) if asked.answers_are_entities else shown)
        exhibits.table(table, title, scope.about(run), "recommended", shown)
