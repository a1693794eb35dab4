import pandas as pd
import streamlit as st

from cmf.evaluation.conflicts import OVERRATED, UNDERRATED, conflicts, ranks, ranks_of_pair
from cmf.ui import address, controls, exhibits, figures, ratings, scope
from cmf.ui.widgets import caption, dead_end, heading

READING = "Rank 1 is the most related pair, and tied pairs share the mean of their ranks."

row = scope.title_row("Conflicts")
run, runs = scope.current_run()
benchmarks, covering = ratings.available(run.corpus)
with row:
    if covering:
        benchmark = benchmarks[controls.one("Benchmark", "benchmark", covering, **controls.bare("groups", 220))]
    scope.run_selector(run, runs)
if not covering:
    message = "No ratings cover this corpus, so there are no people to disagree with. Add your own."
    dead_end(message, "scores", "Upload ratings", view=ratings.UPLOAD_VIEW)

every, worst = ranks(run, benchmark), conflicts(run, benchmark)
context = f"{scope.about(run)}. Ratings: {benchmark.name}, {len(every):,} pairs"
pair = {str(place): place for place in every.index}.get(address.get("pair"), every.gap.abs().idxmax())
caption(
    f"Where the run and people disagree most, of {len(every):,} pairs (the paper's Table 3). {READING} "
    "Click a row or a point to look closer."
)


def for_reading(rows: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "People rated": rows.term_1 + " – " + rows.term_2,
        "Matched to": rows.entity_1 + " – " + rows.entity_2,
        "People's rank": rows.human_rank,
        "Model's rank": rows.model_rank,
    }
    return pd.DataFrame(columns)


for column, direction in zip(st.columns(2, gap="large"), (UNDERRATED, OVERRATED), strict=True):
    rows, key = worst[worst.direction == direction], direction.split()[0]
    with column, st.container(gap="xsmall"):
        heading(direction.capitalize())
        shown = for_reading(rows)
        exhibits.grid(shown, key, lambda picked: address.go(pair=picked), str(pair))
        title = f"Pairs where {direction} (Table 3)"
        exhibits.actions(rows, title, f"{context}. {READING}", key, shown)

left, right = st.columns(2, gap="large")
with left:
    chosen = every.loc[pair]
    names = f"{chosen.entity_1} and {chosen.entity_2}"
    heading(names, "do the other models miss it too?")
    caption(f"People rated “{chosen.term_1}” and “{chosen.term_2}” at {chosen.rating:g}.")
    others = ranks_of_pair(scope.siblings(run), benchmark, pair)
    shown = exhibits.titled(others).rename(columns={"Model rank": "Model's rank", "Human rank": "People's rank"})
    exhibits.table(others, f"Ranks of {names}", f"{context}. {READING}", "others", shown)
    target = {"a": chosen.entity_1, "first": chosen.entity_1, "b": chosen.entity_2, "second": chosen.entity_2}
    address.link("relate", "Open this pair in Relate", "compare_arrows", **target)
with right:
    heading("Rank against rank")
    key = f"ranks-{run.name}-{benchmark.name}-{pair}"  # so that the chart keeps no selection of its own

    def select_point() -> None:
        for point in st.session_state[key].selection.points[:1]:
            address.go(pair=str(every.index[point["point_index"]]))

    drawn = figures.pairs(every, "human_rank", "model_rank", worst.index, pair)
    exhibits.chart(drawn, key, on_select=select_point, selection_mode="points")
    exhibits.actions(every, "Rank against rank", f"{context}. {READING}", "ranks", drawn)
