"""Finding the data in a grid: below titles, comments and a header, and above totals and footnotes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress, islice, takewhile

import numpy as np

from cmf.sources.files import NoTable
from cmf.sources.options import Answer, Layout, Question
from cmf.sources.tables.cells import column_of
from cmf.sources.tables.column import Column
from cmf.sources.tables.numbers import is_missing, is_number
from cmf.sources.tables.read.delimited import OVERLONG, overflow
from cmf.sources.tables.read.top_rows import FIRST_COLUMNS, Top
from cmf.sources.tables.table import Table
from cmf.sources.tables.words import ID, KNOWN, ORDINALS, words_of

_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt|average|mean|合计|总计):?")
_RULE = re.compile(r"[-=:+]{3,}")  # a line drawn under the header
_TYPE = re.compile(
    r"(?i)(object|string|str|text|categorical|int|integer|float|double|numeric|number|bool|boolean|date)\d*"
)
_SECTION = "section"
_MOST_LEGEND_ROWS = 2
_ROWS_BELOW_LEGEND = 200


def _without_footer(table: Table, width: int) -> Table:
    """Return a table without a total at its foot, and without notes below an empty row."""
    end = len(table)
    tail = list(zip(*(column.cells(slice(-10, None), 40) for column in table.columns[:FIRST_COLUMNS]), strict=True))
    for back, row in enumerate(tail[:0:-1], 1):
        filled = sum(map(bool, row))
        is_total = filled < width and any(map(_TOTAL.fullmatch, row))
        if not is_total and (filled > 1 or width == 1):
            break
        if is_total or table.lines[-back] > table.lines[-back - 1] + 1:
            end = len(table) - back
    table.left_out["totals and notes below the data"] = len(table) - end
    return table.take(slice(end)) if end < len(table) else table


def _headings(grid: Table, start: int) -> list[str]:
    headings = [column.cells([start], 200)[0].strip() for column in grid.columns]
    headings[0] = headings[0].lstrip("#%").strip() or ("#" if headings[0] == "#" else "")  # A header may be a comment.
    first = grid.columns[0].cells(slice(start + 1, start + 4))
    # R leaves out the heading of its row names, so the header is a cell short, and stands one column too far left.
    is_short = grid.is_ragged or not words_of(headings[0]) & ID  # A spreadsheet fills the line up with a blank.
    has_row_names = first == headings[:3] or (is_short and first == ["1", "2", "3"])
    if has_row_names and headings[0] and not headings[-1] and grid.columns[-1].count == len(grid) - 1 - start:
        grid.notes.append("The header is one cell short, so the first column is taken to have no heading.")
        return ["", *headings[:-1]]
    return headings


def _with_sections(grid: Table, keep: np.ndarray, headers: np.ndarray) -> None:
    """Where a lone title stands above each of several headers, make it a column of the rows below it."""
    titles = headers - 1
    if len(headers) < 3 or titles[0] < 0:
        return
    first, *others = (column.filled()[titles] for column in grid.columns)
    if not first.all() or np.any(others):
        return
    section = column_of([_SECTION, *grid.columns[0].cells(titles)])
    places = np.searchsorted(titles, np.arange(len(grid)), "right")
    places[headers] = 0
    section.codes, section.position = section.codes[places], grid.columns[-1].position + 1
    grid.columns.append(section)
    grid.notes.append(f"The title above each of its {len(headers)} headers is read as the column '{_SECTION}'.")
    grid.left_out["titles and comments above the data"] -= 1
    keep[titles] = False


def _data_rows(grid: Table, start: int, has_header: bool) -> Table:
    keep = np.ones(len(grid), bool)
    if has_header:  # files that were joined repeat it
        for column in grid.columns:
            keep &= column.codes == column.codes[start]
        grid.left_out["repeats of the header"] = int(keep[start + 1 :].sum())
        headers, keep = np.flatnonzero(keep), ~keep
        if start + 1 < len(grid) and all(_RULE.fullmatch(column.cells([start + 1])[0]) for column in grid.columns):
            keep[start + 1] = False
        _with_sections(grid, keep, headers)
    keep[:start] = False
    return grid if keep.all() else grid.take(keep)


def _without_empty(grid: Table) -> Table:
    filled = np.zeros(len(grid), bool)
    for column in grid.columns:
        filled |= column.filled()
    if not filled.any():
        raise NoTable(grid.file, "is empty")
    grid.columns = [column for column in grid.columns if column.count]
    return grid if filled.all() else grid.take(filled)


def _commented_header(comment: Sequence[str], width: int) -> list[str]:
    """Return the headings in a comment such as '# FromNodeId ToNodeId', if it holds any."""
    cells = [cell.lstrip("#%").strip() for cell in comment if cell.strip("#% ")]
    plain = all(words_of(cell) & (KNOWN | ORDINALS) and len(words_of(cell)) < 4 for cell in cells)
    return cells if plain and len(cells) == width else []


def _without_overflow(table: Table, may_leave_out: bool) -> Table:
    """Refuse a table whose last column has no heading and is nearly empty, or leave out the rows that fill it.

    That column holds the rest of a cell with a separator in it.
    """

    def is_extra(column: Column) -> bool:
        is_spaced_name = table.how.get("separator") == "space" and column.position > 2 and not column.numeric
        return not column.heading and column.count < (1 if is_spaced_name else 0.5) * len(table)

    extra = list(takewhile(is_extra, table.columns[:0:-1])) if table.is_ragged else []
    if not extra:
        return table
    is_overlong = np.logical_or.reduce([column.filled() for column in extra])
    if not may_leave_out:
        raise overflow(table.file, table.lines[is_overlong.argmax()])
    table.left_out[OVERLONG] += int(is_overlong.sum())
    return replace(table, columns=table.columns[: -len(extra)]).take(~is_overlong)


def _is_typed(cell: str) -> bool:
    """Tell whether a cell is a number, a date, a measure or an address."""
    return is_number(cell) or cell[:1].isdigit() or cell.startswith(("http://", "https://"))


def _is_legend(row: list[str], are_typed: list[bool]) -> bool:
    """Tell whether a row gives the columns' types, their units, or an explanation of each.

    A row of data may say "unknown" or "Free" for a number, so mere words above typed columns are not enough.
    """
    above_typed = [cell for cell in compress(row, are_typed) if not is_missing(cell)]
    if len(above_typed) < 2 or any(map(_is_typed, above_typed)):
        return False
    others = [cell for cell, is_typed in zip(row, are_typed, strict=True) if not is_typed] or row[:1]
    are_units = all(is_missing(cell) or cell.casefold() in ("unit", "units") for cell in others)
    are_explanations = all(len(cell.split()) > 3 for cell in row if cell)
    return are_units or are_explanations or all(map(_TYPE.fullmatch, row))


def _without_legend(table: Table) -> Table:
    """Return a table without the rows under its header that describe the columns."""
    cells = [column.cells(slice(_ROWS_BELOW_LEGEND), 200) for column in table.columns[:FIRST_COLUMNS]]
    below = [[cell for cell in own[_MOST_LEGEND_ROWS:] if not is_missing(cell)] for own in cells]
    are_typed = [len(own) >= 10 and all(map(_is_typed, own)) for own in below]
    top = islice(map(list, zip(*cells, strict=True)), _MOST_LEGEND_ROWS)
    rows = len(list(takewhile(lambda row: _is_legend(row, are_typed), top)))
    table.left_out["rows under the header that describe the columns"] = rows
    return table.take(slice(rows, None)) if rows else table


def with_header(grid: Table, layout: Layout, known: Callable[[str], bool], comment: Sequence[str] = ()) -> Table:
    """Return the rows of data, under their headings. `layout` has the user's own word."""
    grid = _without_empty(grid)
    top = Top(grid, known)
    start = top.first_row(layout.header)
    grid.left_out["titles and comments above the data"] = start
    found = layout.header if layout.header is not None else top.is_header(start)
    if found is None and top.width > 1:
        grid.doubt = Question(
            f"'{grid.file}', line {grid.lines[start]}: cannot tell whether "
            f"'{', '.join(filter(None, top.rows[start]))}' is a header or data.",
            [Answer("It is a header", {"header": True}), Answer("It is data", {"header": False})],
        )
    table = _data_rows(grid, start, bool(found))
    if not len(table):
        raise NoTable(grid.file, "has a header but no rows")
    headings = _headings(grid, start) if found else []
    table = _without_footer(table, top.filled[start] if found else top.width)
    for column, heading in zip(table.columns, headings, strict=False):
        column.heading = heading
    table.columns = [column for column in table.columns if column.count or column.heading]
    table = _without_overflow(table, layout.allow_partial)
    table = _without_legend(table) if found else table
    table.how["header"] = f"line {grid.lines[start]}" if found else "none"
    comment = top.rows[start - 1] if start and top.is_comment(start - 1) else comment
    if not found and (headings := _commented_header(comment, len(table.columns))):
        table.how["header"] = "in a comment"
        table.left_out["titles and comments above the data" if start else "comment lines"] -= 1
        for column, heading in zip(table.columns, headings, strict=True):
            column.heading = heading
    return table
