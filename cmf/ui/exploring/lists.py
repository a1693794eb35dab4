"""Lists of names to click."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd
import streamlit as st

from cmf.corpus.kinds import ENTITY
from cmf.query.names import LONGEST_QUERY
from cmf.ui.kit import address, components, exhibits
from cmf.ui.kit.palette import BLUE, colour_of

_PLURALS = {"entity": "entities", "category": "categories", "word": "words"}


@dataclass
class Choice:
    name: str
    value: dict[str, str]  # what a click sends back
    detail: str = ""
    share: float = 0  # of the row that its bar fills
    colour: str = BLUE
    current: bool = False
    note: str = ""  # It stands under the name.
    group: str = ""  # This heading stands above the first row that has it.


def plural(kind: str) -> str:
    return _PLURALS.get(kind, kind)


def go_to(picked: dict[str, str]) -> None:
    """Make a clicked result the query and the selection."""
    address.go(
        q=picked["name"][:LONGEST_QUERY], name=picked["name"], kind=picked["kind"], lasso=None, view=None, fits=None
    )


def choices(rows: list[Choice], key: str, on_pick: Callable[[Any], None], inline: bool = False) -> None:
    """Draw a list of names to click. On a phone, names without bars are always in a line."""
    look = "inline" if inline else "ranked" if any(row.share for row in rows) else "plain"
    components.mount("choices", key, {"rows": list(map(asdict, rows)), "look": look}, pick=on_pick)


def listed(table: pd.DataFrame, key: str, notes: Sequence[str] = ()) -> None:
    pairs = zip(table.name, table.kind, strict=True)
    rows = [Choice(name, {"name": name, "kind": kind}, "" if kind == ENTITY else kind) for name, kind in pairs]
    for row, note in zip(rows, notes, strict=False):
        row.note = note
    choices(rows, key, go_to)


def ranked(
    table: pd.DataFrame,
    title: str,
    context: str,
    key: str,
    notes: Sequence[str] = (),
) -> None:
    """Draw neighbours as a list to click, with a bar for each score."""
    kinds = table.kind if "kind" in table else [ENTITY] * len(table)
    top = max(float(table.score.max()), 1)
    rows = [
        Choice(name, {"name": name, "kind": kind}, f"{score:z.2f}", max(score / top, 0), colour_of(kind))
        for name, kind, score in zip(table.name, kinds, table.score.tolist(), strict=True)
    ]
    for row, note in zip(rows, notes, strict=False):
        row.note = note
    with st.container(gap=None):
        choices(rows, key, go_to)
        exhibits.actions(table, title, context, key, exhibits.titled(table[["rank", "name", "score"]]))
