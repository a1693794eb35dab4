import pandas as pd
import streamlit as st

from cmf.corpus.kinds import ENTITY, Kind
from cmf.evaluation.pairs import score_file
from cmf.explore import reasons, relate
from cmf.ui import access, exhibits, explorer, figures, ratings
from cmf.ui.widgets import caption, choose_run, heading, notice, page, panels, plain_errors, siblings

st.title("Relate")
run = choose_run()
corpus, context = run.corpus, f"Run {run.name}"
pair, heat, upload = st.tabs(
    ["Two entities", "Heat map", "Score a file"], key="view", bind="query-params", on_change="rerun"
)

with pair:
    left, right = st.columns(2, gap="large")
    with left:
        first = explorer.search(run, "First entity", "a", "first", ENTITY, 3)
    with right:
        second = explorer.search(run, "Second entity", "b", "second", ENTITY, 3)
    if not (first and second):
        notice("Pick two entities, to see how related each model finds them, and why.")
    elif pair.open:
        title, own = f"{first.name} and {second.name}", relate.pair_scores([run], first.row, second.row).iloc[0]
        heading(
            title,
            "no answer from this run"
            if pd.isna(own.score)
            else f"{own.score:.2f}, above {min(own.percentile, 99.9):.1f}% of random pairs",
            2,
        )
        if corpus.main(Kind.GRAPH):
            path = reasons.link_path(run, first.row, second.row)
            caption("Shortest link path: " + " – ".join(path) if path else "No chain of links joins them.")
        every_run = st.container()  # filled last, since it opens each of them
        shared = reasons.explain(run, first.row, second.row).reasons
        places = panels(len(run.settings.relations), 3)
        for index, relation in enumerate(run.settings.relations):
            with places[index]:
                heading(f"Shared {relation}")
                if len(rows := shared.loc[shared.relation == relation, ["name", "share"]].head(10)):
                    exhibits.table(rows, f"Shared {relation} of {title}", f"Corpus {corpus.name}", f"shared-{index}")
                else:
                    caption("None.")
        with every_run:
            scores = relate.pair_scores(siblings(run), first.row, second.row)
            exhibits.table(scores, f"Relatedness of {title}", f"Corpus {corpus.name}", "scores")
            if len(scores) == 1:
                st.page_link(
                    page("scores"),
                    label="Fit the other models, to see their scores here too",
                    icon=":material/arrow_forward:",
                )

if heat.open:
    with heat, plain_errors():
        examples = "\n".join(hit.name for hit in explorer.best_known(run, 8))
        left, right = st.columns([1, 3], gap="large")
        typed = left.text_area(
            "Names, one on each line", key="names", bind="query-params", placeholder=examples, height=260
        )
        table, unknown = relate.grid(
            run, [line.strip() for line in (typed.strip() or examples).splitlines() if line.strip()]
        )
        with right:
            if unknown:
                notice(f"Not found: {', '.join(unknown)}", "warning")
            if len(table):
                exhibits.figure(figures.heat_map(table), "Relatedness", context, "heat")
                exhibits.table(table.reset_index(names=" "), "Relatedness of a list", context, "heat-table")

with upload, plain_errors():
    file = st.file_uploader("A file with two names on each row", disabled=not access.may_change(), max_upload_size=100)
    if file and upload.open and access.may_change():
        with ratings.uploaded(file) as pairs:
            scored = score_file(siblings(run), pairs)
        caption(" ".join(scored.reading))
        exhibits.table(scored.table, "Scores of uploaded pairs", context, "uploaded")
