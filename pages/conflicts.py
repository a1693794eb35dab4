import pandas as pd
import streamlit as st

from cmf.evaluation.conflicts import OVERRATED, UNDERRATED, conflicts, ranks, ranks_of_pair
from cmf.ui import exhibits, figures, ratings
from cmf.ui.widgets import choose, choose_run, dead_end, heading, page, remember, siblings

st.title("Conflicts")
run = choose_run()
benchmarks, covering = ratings.available(run.corpus)
if not covering:
    dead_end(
        "No benchmark covers this corpus, so there are no people to disagree with. Add your own ratings.",
        "scores",
        "Upload ratings",
    )
with st.container(horizontal=True, vertical_alignment="bottom"):
    benchmark = benchmarks[choose("Benchmark", "benchmark", covering, width=320)]
    st.caption("Rank 1 is the most related pair; tied pairs share a rank. Select a row or a point to look closer.")
every, worst, context = ranks(run, benchmark), conflicts(run, benchmark), f"Run {run.name}, {benchmark.name}"

for column, direction in zip(st.columns(2, gap="large"), (UNDERRATED, OVERRATED), strict=True):
    rows, key = (
        worst.loc[worst.direction == direction, ["entity_1", "entity_2", "model_rank", "human_rank"]],
        direction.split()[0],
    )

    def select(rows: pd.DataFrame = rows, key: str = key) -> None:
        remember(pair=next((str(rows.index[row]) for row, _ in st.session_state[key].selection.cells), None))

    with column:
        st.subheader(direction.capitalize())
        exhibits.table(rows, f"Table 3: {direction}", context, key, on_select=select, selection_mode="single-cell")


def select_point() -> None:
    remember(
        pair=next(
            (str(every.index[point["point_index"]]) for point in st.session_state["ranks"].selection.points), None
        )
    )


left, right = st.columns(2, gap="large")
with left:
    st.subheader("Rank against rank")
    exhibits.figure(
        figures.pairs(every, "human_rank", "model_rank", worst.index),
        "Rank against rank",
        context,
        "ranks",
        on_select=select_point,
        selection_mode="points",
    )
with right:
    pair = {str(place): place for place in every.index}.get(st.query_params.get("pair", ""), every.gap.abs().idxmax())
    first, second = every.entity_1[pair], every.entity_2[pair]
    heading(f"{first} and {second}", "do the other models miss it too?")
    exhibits.table(ranks_of_pair(siblings(run), benchmark, pair), f"Ranks of {first} and {second}", context, "others")
    target = {"run": run.name, "a": first, "b": second, "first": first, "second": second}
    st.page_link(
        page("relate"), label="Open this pair in Relate", icon=":material/compare_arrows:", query_params=target
    )
