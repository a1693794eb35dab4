import pandas as pd
import streamlit as st

from cmf.corpus.kinds import Kind
from cmf.evaluation import matching
from cmf.evaluation.scores import differing_settings, relation_gains
from cmf.models.registry import TRAINABLE
from cmf.ui import activity, exhibits, figures, ratings
from cmf.ui.widgets import (
    caption,
    change_button,
    choose,
    choose_corpus,
    choose_several,
    notice,
    plain_errors,
    workspace,
)
from cmf.workspace import jobs
from cmf.workspace.comparison import Comparison
from cmf.workspace.tasks import Compare

st.title("Scores")
with st.container(horizontal=True, vertical_alignment="bottom"):
    corpus = choose_corpus()
    benchmarks, covering = ratings.available(corpus)
    chosen = [
        benchmarks[name]
        for name in choose_several(
            "Benchmarks", "benchmarks", list(benchmarks), covering[:3], placeholder="None covers this corpus"
        )
    ]
    with st.popover("Your own ratings", icon=":material/upload:"):
        ratings.upload_form()
with st.sidebar:
    models = choose_several("Models to fit", "models", TRAINABLE, placeholder="All but the encoder")
    distinct = st.toggle("Leave out repeated pairs, and pairs of one entity", key="distinct", bind="query-params")
    by_links = bool(corpus.main(Kind.GRAPH)) and st.toggle(
        "Score held-out links instead", not chosen, key=f"links-{corpus.name}-{bool(chosen)}"
    )
comparison = Comparison(workspace(), Compare(corpus=corpus.name, models=models, link_prediction=by_links))
context = f"Corpus {corpus.name}"

working = activity.watch(Compare, of=("corpus", corpus.name))
if (missing := comparison.missing()) and not any(job.is_live for job in working):
    with plain_errors(), st.container(horizontal=True, vertical_alignment="center"):
        cost = comparison.cost(missing)
        if change_button("Run the comparison", type="primary", icon=":material/play_arrow:"):
            jobs.submit(workspace(), comparison.task)
            st.rerun()
        caption(f"{len(missing)} runs to fit, the quick ones first: {cost}.")

if by_links:
    st.subheader("Held-out links")
    st.caption("Up to a tenth of the links are removed before training. Each is then ranked among all entities.")
    exhibits.table(comparison.table([]), "Link prediction", context, "link-table")
    st.stop()
runs = comparison.every_run()
if not chosen or not runs:
    notice(
        "Run the comparison; its rows appear as they finish."
        if chosen
        else "Upload ratings for this corpus's entities to score it."
    )
    st.stop()

table = comparison.table(chosen, distinct, runs)
st.subheader("Table 1")
exhibits.table(table, "Table 1: agreement with human ratings", context, "table-1", ratings.for_reading(corpus, table))
coverage = "; ".join(
    f"{row.benchmark}, {row.pairs:,} of {row.total:,}" for row in table.drop_duplicates("benchmark").itertuples()
)
caption(
    f"Spearman × 100 with bootstrap 95% intervals; a gap is to the best baseline, with a paired interval. "
    "X is links, Y categories, Z words, and + a further relation. "
    f"Pairs: {coverage}. {ratings.TUNED if table.tuned.eq(True).any() else ''}"
)

views = [
    "Chart",
    "Gain from each relation",
    "Rating against score",
    "Coverage",
    "Settings that differ",
    "cmf and the paper",
]
chart, gain, scatter, covered, settings, departures = st.tabs(views, key="view", bind="query-params", on_change="rerun")
if chart.open:
    with chart:
        exhibits.figure(figures.intervals(table), "Table 1 as a chart", context, "intervals")
with gain:
    if gain.open and len(gains := relation_gains(table[table.run.isin([run.name for run in comparison.finished()])])):
        exhibits.figure(figures.gains(gains), "Gain from each relation", context, "gains")
    else:
        notice("Run the comparison: it fits links alone, and links with each other relation.")
if scatter.open:
    with scatter:
        with st.container(horizontal=True):
            run = {run.name: run for run in runs}[choose("Run", "run", [run.name for run in runs], runs[-1].name)]
            benchmark = benchmarks[choose("Benchmark", "benchmark", [one.name for one in chosen])]
        pairs = matching.scored(run, benchmark, matching.shared_pairs(runs, benchmark, distinct))
        exhibits.figure(
            figures.pairs(pairs, "rating", "score"),
            f"Human rating against score, {benchmark.name}",
            f"Run {run.name}",
            "scatter",
        )
if covered.open:
    with covered:
        exhibits.table(
            table[["run", "benchmark", "pairs", "total", "unanswered", "flagged", "unflagged_spearman"]].dropna(
                subset="run"
            ),
            "Coverage",
            context,
            "coverage",
        )
        st.caption("How each term was matched, and which pairs were dropped or flagged:")
        exhibits.table(pd.concat([matching.report(corpus, one) for one in chosen]), "Matches", context, "matches")
if settings.open:
    with settings:
        exhibits.table(differing_settings(runs), "Settings that differ", context, "settings")
if departures.open:
    with departures:
        exhibits.table(ratings.DEPARTURES, "How cmf departs from the paper", "Method", "departures")
