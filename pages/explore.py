from itertools import product

import pandas as pd
import streamlit as st

from cmf.explore.neighbors import nearest
from cmf.explore.queries import locate
from cmf.ui import exhibits, explorer, trainer
from cmf.ui.widgets import choose_run, choose_several, heading, notice, panels, plain_errors, siblings

MOST_COLUMNS = 12


def open_in_search(picked: dict[str, str]) -> None:
    explorer.go_to(picked)
    st.session_state["view"] = "Search"


st.title("Explore")
run = choose_run()
with st.sidebar:
    count = st.slider("Neighbours", 5, 50, 10, 5, key="count", bind="query-params")
    if run.has_vectors:
        trainer.export_button(run)
search, side_by_side, free_text = st.tabs(
    ["Search", "Side by side", "Free text"], key="view", bind="query-params", on_change="rerun"
)

with search:
    hit = explorer.browse(run, count)

if side_by_side.open:
    with side_by_side:
        left, right = st.columns(2)
        examples = ([hit] if hit else []) + explorer.best_known(run, 3)
        typed = left.text_area(
            "Names, one on each line",
            key="names",
            bind="query-params",
            placeholder="\n".join(h.name for h in examples[:3]),
        )
        names = [line.strip() for line in typed.splitlines() if line.strip()] or [h.name for h in examples[:3]]
        runs = {other.name: other for other in siblings(run)}
        with right:
            chosen = choose_several("Runs", "runs", list(runs), [run.name])
        wanted, tables = list(product(dict.fromkeys(names), chosen)), []
        if len(wanted) > MOST_COLUMNS:
            notice(f"Showing the first {MOST_COLUMNS} of {len(wanted)} lists.")
        places = panels(min(len(wanted), MOST_COLUMNS), 4)
        for index, (name, run_name) in enumerate(wanted[:MOST_COLUMNS]):
            with places[index], plain_errors():
                found = locate(runs[run_name], name)
                heading(found.name, run_name if len(chosen) > 1 else "")
                tables.append(table := nearest(runs[run_name], found, count=count).assign(run=run_name))
                explorer.ranked(
                    table, f"Nearest entities to {found.name}", f"Run {run_name}", f"side-{index}", open_in_search
                )
        if len(tables) > 1:
            st.subheader("As one table")
            wide = pd.DataFrame(
                {f"{t['query'].iloc[0]} ({t.run.iloc[0]})": t.set_index("rank").name for t in tables if len(t)}
            )
            exhibits.table(wide.reset_index(), "Table 2: nearest entities", f"Corpus {run.corpus.name}", "table-2")

if free_text.open:
    with free_text, plain_errors():
        text = st.text_input(
            "Describe something",
            key="text",
            bind="query-params",
            live=True,
            max_chars=2000,
            placeholder="a keyboard instrument",
        )
        if text.strip():
            explorer.ranked(
                run.search(text, count),
                f"Nearest entities to “{text}”",
                f"Run {run.name}",
                "free",
                open_in_search,
            )
        else:
            notice("Type a few words, and the entities nearest to them appear.")
