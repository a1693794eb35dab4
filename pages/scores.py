from functools import partial

import pandas as pd
import streamlit as st

from cmf.evaluation import matching
from cmf.evaluation.scores import differing_settings, relation_gains
from cmf.run.stored import StoredRun
from cmf.ui.evaluating import cells, labels, ratings, scoreboard
from cmf.ui.kit import address, controls, exhibits, figures, scope
from cmf.ui.kit.widgets import caption, heading, notice
from cmf.ui.security import access
from cmf.workspace.comparison import SHORT_BUDGET, Comparison, usual_relation

corpus = scope.corpus_page("Scores")
benchmarks, covering = ratings.available(corpus)
context = f"Corpus {corpus.name}"
distinct = address.get("distinct") == "true"


def chosen_names(choices: list[str]) -> list[str]:
    return controls.several("Benchmarks", "benchmarks", choices, covering[:3], label_visibility="collapsed", width=420)


def scatter(runs: list[StoredRun], names: list[str]) -> None:
    by_name = {run.name: run for run in runs}
    with st.container(horizontal=True):
        run = by_name[controls.one("Run", "run", list(by_name), runs[-1].name, width=280)]
        benchmark = benchmarks[controls.one("Benchmark", "benchmark", names, width=280)]
    pairs = matching.scored(run, benchmark, matching.shared_pairs(runs, benchmark, distinct))
    title = f"Rating against score, {benchmark.name}"
    numbers = pairs[["term_1", "term_2", "entity_1", "entity_2", "rating", "score"]]
    exhibits.figure(figures.pairs(pairs, "rating", "score"), title, scope.about(run), "scatter", numbers=numbers)


def coverage(table: pd.DataFrame) -> None:
    counts = table.dropna(subset="run")[["run", "benchmark", "pairs", "total", "unanswered", "flagged"]]
    counts["Spearman × 100 without the flagged"] = (100 * table.unflagged_spearman).round(1)
    reading = "An unanswered pair gets the run's lowest score. A flagged pair is repeated, or is one entity twice."
    exhibits.table(counts, "Coverage", context, "coverage", caption=reading)


def details(comparison: Comparison, runs: list[StoredRun], names: list[str], table: pd.DataFrame) -> None:
    planned = {run.name for run in comparison.finished()}
    of_plan = table[table.run.astype("str").str.split(",").str[0].isin(planned)]
    gains = relation_gains(of_plan) if len(of_plan) and not comparison.task.settings else pd.DataFrame()
    more = ["Rating against score", "Coverage", *(["Settings that differ"] if len(runs) > 1 else [])]
    tabs = ["Chart", *(["Gain from each relation"] if len(gains) else []), *more, "cmf and the paper"]
    match controls.tabs(tabs, "detail"):
        case "Chart":
            reading = scoreboard.ratings_caption(table, distinct)
            described = f"{reading} {scoreboard.context_of(runs)}"
            chart = figures.intervals(table.assign(run=scoreboard.row_names(table).where(table.run.notna())))
            exhibits.figure(chart, "Agreement with people", described, "intervals", numbers=table)
        case "Gain from each relation":
            reading = "Points of Spearman × 100 that a model gains over its first relation alone."
            exhibits.figure(figures.gains(gains), "Gain from each relation", context, "gains", reading, gains)
        case "Rating against score":
            scatter(runs, names)
        case "Coverage":
            coverage(table)
        case "Settings that differ":
            exhibits.table(scope.without_paths(differing_settings(runs)), "Settings that differ", context, "settings")
        case _:
            departures = scoreboard.DEPARTURES
            exhibits.table(departures, "How cmf departs from the paper", "Method", "departures", departures)


def by_ratings() -> None:
    if not covering:
        notice("No ratings cover this corpus: too few of their terms name its entities.")
        if access.may_change():
            address.link("scores", "Upload your own ratings", view=ratings.UPLOAD_VIEW)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        heading("Agreement with people", "the paper's Table 1")
        names = chosen_names(covering)
    comparison = scoreboard.launcher(corpus, by_links=False)
    runs = comparison.every_run()
    if not names or not runs:
        notice("Run the comparison; its rows appear as they finish." if names else "Choose a benchmark.")
        return
    table = scope.without_paths(comparison.table([benchmarks[name] for name in names], distinct, runs))
    title, reading = "Agreement with people (Table 1)", scoreboard.ratings_caption(table, distinct)
    shown, latex = scoreboard.ratings_table(table), partial(scoreboard.latex_button, table)
    exhibits.table(table, title, scoreboard.context_of(runs), "table-1", shown, reading, latex)
    details(comparison, runs, names, table)


def by_held_out_links() -> None:
    heading("Finding links that were held out")
    table = scoreboard.launcher(corpus, by_links=True).table([])
    if table.mrr.isna().all():
        caption(scoreboard.HELD_OUT)
        return
    reading = f"{scoreboard.HELD_OUT} {scoreboard.SHORTENED if table.note.eq(SHORT_BUDGET).any() else ''}"
    shown, latex = scoreboard.links_table(table), partial(scoreboard.latex_button, table)
    exhibits.table(table, "Finding held-out links", context, "link-table", shown, reading, latex)


def matches() -> None:
    asked = [name for name in address.get_all("benchmarks") if name in benchmarks]
    first = [*asked[-1:], *covering, *benchmarks][0]
    with st.container(horizontal=True, vertical_alignment="center"):
        heading("Which entity each term was matched to")
        name = controls.one("Benchmark", "benchmark", list(benchmarks), first, label_visibility="collapsed", width=280)
    report = matching.report(corpus, benchmarks[name])
    counted = f"{(report.flag != 'dropped').sum():,} of {len(report):,} pairs name two entities."
    shown = exhibits.titled(report.drop(columns="benchmark"))
    exhibits.table(report, f"Matches of {name}", context, "matches", shown, f"{counted} The others are dropped.")


def own_ratings() -> None:
    ratings.upload_form(corpus, [name for name in address.get_all("benchmarks") if name in covering] or covering[:3])


views = {"Ratings": by_ratings}
if scoreboard.can_hold_out_links(corpus):
    held_out = {"Held-out links": by_held_out_links}
    views = views | held_out if covering else held_out | views
if usual_relation(corpus):
    views[cells.VIEW] = partial(cells.held_out, corpus)
views |= {labels.VIEW: partial(labels.classification, corpus), "Matches": matches, ratings.UPLOAD_VIEW: own_ratings}
views[controls.tabs(list(views))]()
