from itertools import product

import pandas as pd
import streamlit as st

from cmf.corpus.kinds import ENTITY
from cmf.query.filters import Wanted
from cmf.query.mentions import mentions
from cmf.query.neighbors import best_known, nearest
from cmf.query.resolving import locate
from cmf.query.text.search import caveat
from cmf.ui.exploring import card, explorer, recommending
from cmf.ui.kit import address, controls, exhibits, scope
from cmf.ui.kit.widgets import caption, heading, notice, panels, plain_errors, title_row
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
    chosen = address.get("name") or address.get("q")
    examples = list(dict.fromkeys(filter(None, [chosen, *(hit.name for hit in best_known(run, 3))])))[:3]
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
            heading(found.name, other.name if len(compared) > 1 else "")
            table = nearest(other, found, count=count).assign(run=other.name)
            title = f"Nearest entities to {found.name}"
            explorer.ranked(table, title, scope.about(other), f"side-{index}")
            columns[f"{found.name} ({other.name})"] = table.set_index("rank").name
            scores[f"Score for {found.name} ({other.name})"] = table.set_index("rank").score
    if len(columns) > 1:
        wide = pd.DataFrame(columns).reset_index(names="Rank")
        context = ". ".join(scope.about(runs[name]) for name in compared)
        reading = "All of these lists as one table, like the paper's Table 2:"
        whole = pd.DataFrame(columns | scores).reset_index(names="Rank")
        exhibits.actions(whole, "Nearest entities, side by side (Table 2)", context, "table-2", wide, reading)


def free_text() -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        text = controls.text("Describe something", "text", max_chars=2000, placeholder="A few words, or a sentence")
        wanted = Wanted(count=count, where=card.conditions(run))
    with right, plain_errors():
        if not text.strip():
            notice("Type a few words, and the entities that fit them best appear.")
            return
        found = explorer.described(run, text, wanted)
        if note := caveat(run):
            notice(note, "warning")
        with left:
            for key, what in {"used": "Used", "ignored": "Too common to count", "unknown": "Not known"}.items():
                if words := found.attrs.get(key):
                    caption(f"{what}: {', '.join(words)}")
            if len(named := mentions(run, text)):
                heading("Named in it", level=4)
                explorer.listed(named.drop_duplicates("id").assign(kind=ENTITY), "named")


views = {"Search": lambda: explorer.browse(run, count), "Side by side": side_by_side, "Free text": free_text}
if recommending.relations_of(run):
    views[recommending.VIEW] = lambda: recommending.view(run, count)
views[controls.tabs(list(views))]()
