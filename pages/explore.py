from itertools import product

import pandas as pd
import streamlit as st

from cmf.corpus.kinds import ENTITY
from cmf.query.names import Hit, names_of, openings
from cmf.query.neighbors import best_known, nearest
from cmf.query.resolving import locate
from cmf.ui.exploring import box, explorer, lists, recommending
from cmf.ui.kit import address, controls, exhibits, filters, scope
from cmf.ui.kit.widgets import heading, notice, panels, plain_errors, title_row
from cmf.ui.managing import trainer

MOST_COLUMNS = 12

row = title_row("Explore")
run, every_run = scope.current_run()
with row:
    look = {"label_visibility": "collapsed", "width": 150, "format_func": "{} nearest".format}
    count = controls.number("Neighbours", "count", range(5, 55, 5), 10, **look)
    if run.has_vectors:
        trainer.export_button(run)
    scope.run_selector(run, every_run)


def side_by_side() -> None:
    left, right = st.columns(2)
    name = address.get("name")
    hits = [Hit(name, address.get("kind") or ENTITY, 0)] if name else names_of(run).search(box.typed(), 1)
    examples = list(dict.fromkeys(hit.query for hit in [*hits, *best_known(run, 3)]))[:3]
    runs = {other.name: other for other in scope.siblings(run)}
    with left:
        names = controls.lines("Names, one on each line", "names", placeholder="\n".join(examples)) or examples
    with right:
        compared = controls.several("Runs", "runs", list(runs), [run.name]) or [run.name]
    wanted = list(product(dict.fromkeys(names), compared))
    if len(wanted) > MOST_COLUMNS:
        notice(f"Showing the first {MOST_COLUMNS} of {len(wanted)} lists.")
    columns, scores = {}, {}
    for index, place in enumerate(panels(min(len(wanted), MOST_COLUMNS), 4)):
        name, other = wanted[index][0], runs[wanted[index][1]]
        with place, st.container(gap="xsmall"), plain_errors():
            found = locate(other, name)
            notes = [found.kind if found.kind != ENTITY else "", other.name if len(compared) > 1 else ""]
            heading(found.name, ", ".join(filter(None, notes)))
            table = nearest(other, found, count=count).assign(run=other.name)
            title = f"Nearest entities to {found.name}"
            lists.ranked(table, title, scope.about(other), f"side-{index}", openings(other.corpus, table.index))
            columns[f"{found.query} ({other.name})"] = table.set_index("rank").name
            scores[f"Score for {found.query} ({other.name})"] = table.set_index("rank").score
    if len(columns) > 1:
        wide = pd.DataFrame(columns).reset_index(names="Rank")
        context = ". ".join(scope.about(runs[name]) for name in compared)
        reading = "All of these lists as one table, like the paper's Table 2:"
        whole = pd.DataFrame(columns | scores).reset_index(names="Rank")
        exhibits.actions(whole, "Nearest entities, side by side (Table 2)", context, "table-2", wide, reading)


views = {"Search": lambda: explorer.browse(run, count, filters.asked(run)), "Side by side": side_by_side}
if recommending.relations_of(run):
    views[recommending.VIEW] = lambda: recommending.view(run, count)
views[controls.tabs(list(views))]()
