import pandas as pd
import streamlit as st

from cmf.evaluation.conflicts import (
    OTHER_SENSES,
    OVERRATED,
    UNDERRATED,
    conflicts,
    ranks,
    ranks_of_pair,
    senses_in_words,
)
from cmf.ui.evaluating import ratings
from cmf.ui.kit import address, charts, controls, exhibits, figures, scope
from cmf.ui.kit.widgets import caption, dead_end, heading, title_row

READING = "Rank 1 is the most related pair, and tied pairs share the mean of their ranks."

row = title_row("Conflicts")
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
context = f"{scope.about(run)}. Ratings: {benchmark.name}, {len(every):,} pairs. {READING}"
pair = {str(place): place for place in every.index}.get(address.get("pair"), every.gap.abs().idxmax())
caption(
    f"Where the run and people disagree most, of {len(every):,} pairs (the paper's Table 3). {READING} "
    f"{OTHER_SENSES} Click a row or a point to look closer."
)


def for_reading(rows: pd.DataFrame) -> pd.DataFrame:
    senses = senses_in_words(rows)
    columns = {
        "People rated": rows.term_1 + " – " + rows.term_2,
        "Matched to": senses["matched to"],
        **({"Closer senses": senses["closer senses"]} if senses["closer senses"].any() else {}),
        "People's rank": rows.human_rank,
        "Model's rank": rows.model_rank,
    }
    return pd.DataFrame(columns)


def largest_gaps(direction: str) -> None:
    rows, key = worst[worst.direction == direction], direction.split()[0]
    rows = rows[["term_1", "term_2", *rows.columns.drop(["term_1", "term_2"])]]
    shown = for_reading(rows)
    heading(direction.capitalize())
    exhibits.grid(shown, key, lambda picked: address.go(pair=picked), str(pair))
    exhibits.actions(rows, f"Pairs where {direction} (Table 3)", context, key, shown)


def open_in_relate(label: str, first: str, second: str) -> None:
    address.link("relate", label, "compare_arrows", a=first, first=first, b=second, second=second)


def chosen_pair() -> None:
    chosen = every.loc[pair]
    names = f"{chosen.term_1} and {chosen.term_2}"
    heading(names, "do the other models miss it too?")
    caption(f"People gave it {chosen.rating:g}, which ranks {chosen.human_rank:,.8g} of {len(every):,}.")
    others = ranks_of_pair(scope.siblings(run), benchmark, pair)
    shown = pd.DataFrame({"Run": others.run, "Its rank": others.model_rank, "People's rank": others.human_rank})
    if not others.answered.all():
        shown["Note"] = others.answered.map({True: "", False: "no answer"})
    exhibits.table(others, f"Ranks of {names}", context, "others", shown)
    if chosen.entity_1 != chosen.entity_2:
        open_in_relate("Open this pair in Relate", chosen.entity_1, chosen.entity_2)
    if chosen.shared_sense:
        caption(f"Both terms can also mean '{chosen.shared_sense}', which raises the score.")
    if chosen.closest_1:
        caption(f"Their closest two senses are '{chosen.closest_1}' and '{chosen.closest_2}', which count too.")
        open_in_relate("Open those senses in Relate", chosen.closest_1, chosen.closest_2)


def rank_against_rank() -> None:
    key = f"ranks-{run.name}-{benchmark.name}-{pair}"  # so that the chart keeps no selection of its own

    def select_point() -> None:
        for point in st.session_state[key].selection.points[:1]:
            address.go(pair=str(every.index[point["point_index"]]))

    drawn = figures.pairs(every, "human_rank", "model_rank", worst.index, pair).update_layout(height=330)
    charts.chart(drawn, key, on_select=select_point, selection_mode="points")
    exhibits.actions(every, "Rank against rank", context, "ranks", drawn)


left, right = st.columns([3, 2], gap="large")
with left, st.container(gap="xsmall"):
    largest_gaps(UNDERRATED)
    largest_gaps(OVERRATED)
with right, st.container(gap="xsmall", border=True, key="in-view"):
    chosen_pair()
    rank_against_rank()
