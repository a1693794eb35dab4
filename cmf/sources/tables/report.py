"""How each table was read, as a record for the manifest."""

from typing import Any

import numpy as np

from cmf.corpus.omissions import left_out_lines
from cmf.sources.schemas import Role
from cmf.sources.tables.build.directions import undirected_rows
from cmf.sources.tables.column import Column
from cmf.sources.tables.display import LONGEST_CELL, short, summary_of
from cmf.sources.tables.lists import items_of
from cmf.sources.tables.table import Table

_ROWS = 3


def _understood(table: Table, column: Column, rows: np.ndarray) -> list[str]:
    if column.role is Role.WEIGHT:
        if column.decimal is None:
            table.numbers(column, "weight")  # the whole column settles its decimal mark
        few = column.take(rows)
        return ["" if np.isnan(number) else f"{number:.10g}" for number in table.numbers(few, "weight")[few.codes]]
    if column.separator:
        items = items_of(column.take(rows))
        cells = np.array(items.column.cells(longest=LONGEST_CELL), object)
        return [short(" · ".join(cells[items.rows == row])) for row in range(len(rows))]
    return [short(cell) for cell in column.cells(rows, 2 * LONGEST_CELL)]


def _telling_rows(table: Table) -> np.ndarray:
    """Return the first rows, and one whose weight has a mark in it, which may have been read two ways."""
    rows = list(range(min(len(table), _ROWS)))
    for column in table.having(Role.WEIGHT):
        marked = [row for row, cell in enumerate(column.cells(slice(1000))) if "." in cell or "," in cell]
        rows[-1] = max(rows[-1], *marked[:1], 0)
    return np.array(rows)


def records_of(table: Table) -> list[dict[str, Any]]:
    """Return a record for each of its files."""
    rows, headings = _telling_rows(table), table.headings()
    columns: list[dict[str, Any]] = [
        {
            "column": column.label,
            "address": table.address(column, headings) if column.position else "",  # Our row numbers have none.
            "role": str(column.role),
            "relation": column.relation,
            "separator": column.separator or "",
            "refers_to": column.refers_to.label if column.refers_to else "",
            "cells": _understood(table, column, rows),
        }
        for column in table.columns
    ]
    is_undirected = bool(table.having(Role.LINK) and undirected_rows(table).all())
    records: list[dict[str, Any]] = []
    for part in table.parts or [table]:
        lines = len(part) if "lines" not in part.how else int(np.count_nonzero(np.diff(part.lines)) + 1)
        own = [one | {"address": one["address"].replace(table.file, part.file, 1)} for one in columns]
        own = [one for one in own if one["column"] not in part.lacks]
        notes = part.notes + table.notes * (not records) if table.parts else table.notes
        record = {"file": part.file, "rows": lines, "how": part.how, "columns": own, "notes": notes}
        records.append(record | {"undirected": is_undirected, "is_part": bool(records)})
    return records


def summary_of_table(table: Table) -> str:
    return f"{table.file}: {summary_of({'rows': len(table), 'how': table.how})}"


def left_out_of(table: Table) -> list[str]:
    return left_out_lines(table.left_out)
