"""Finding the data in a grid: below titles, comments and a header, and above totals and footnotes."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from cmf.errors import CmfError
from cmf.sources.options import Answer, Question
from cmf.sources.tables.delimited import overflow
from cmf.sources.tables.dialects import COMMENT
from cmf.sources.tables.numbers import is_missing, is_number
from cmf.sources.tables.table import Table
from cmf.sources.tables.words import FIRST, KNOWN, ORDINALS, SECOND, are_twins, words_of

_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt|average|mean|合计|总计):?")
_RULE = re.compile(r"[-=:+]{3,}")  # a line drawn under the header
_TOP_ROWS = 30
_ROWS_BELOW = 200
_FIRST_COLUMNS = 40  # enough to tell a header by
_LONGEST_HEADING = 60


def _stem(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _shape(cell: str) -> str:
    """What a cell looks like, whatever it says."""
    return "code" if re.search(r"\d|://", cell) else "lower" if cell[:1].islower() else "other"


class Top:
    """The first rows of a grid. `known` tells names that something else has shown to be data."""

    def __init__(self, grid: Table, known: Callable[[str], bool]) -> None:
        self.grid, self.known = grid, known
        self.columns = grid.columns[:_FIRST_COLUMNS]
        cells = [column.cells(slice(_TOP_ROWS + _ROWS_BELOW), 200) for column in self.columns]
        self.rows = [list(row) for row in zip(*cells, strict=True)]
        self.filled = [sum(map(bool, row)) for row in self.rows]
        self.width = Counter(self.filled[::-1]).most_common(1)[0][0]

    def recurs(self, cell: str) -> bool:
        """In another row, unless that only repeats this one, as the headers of joined files do."""
        if self.known(cell):
            return True
        places = [np.flatnonzero(column.holds(cell)) for column in self.columns if column.code_of(cell) >= 0]
        rows = np.unique(np.concatenate([np.zeros(0, int), *(found[:20] for found in places)]))
        return len(set(zip(*(column.cells(rows, 200) for column in self.columns), strict=True))) > 1

    def is_data(self, index: int) -> bool:
        return any(self.recurs(cell) for cell in self.rows[index] if cell and not is_number(cell))

    def is_comment(self, index: int) -> bool:
        """'% of GDP' and '# 1 Hits' are names, in a full row that has something in common with the data."""
        row = self.rows[index]
        if not COMMENT.match(row[0]):
            return False
        return not (row[0].strip("#%") and self.filled[index] == self.width > 1 and self.is_data(index))

    def is_header(self, index: int) -> bool | None:
        """None where nothing in the file settles it."""
        row, below = self.rows[index], self.rows[index + 1 :]
        cells = [cell for cell in row if cell]
        lower = {cell.casefold() for cell in cells}
        if any(pair <= lower for pair in ({"source", "target"}, {"from", "to"}, {"src", "dst"})):
            return True
        if not below and len(cells) > 2:
            return all(words_of(cell) and words_of(cell) <= KNOWN for cell in cells)
        if not below or any(len(cell) > _LONGEST_HEADING for cell in cells):
            return False
        columns = [[cell for cell in column if not is_missing(cell)] for column in zip(*below, strict=True)]
        numeric = [sum(map(is_number, column)) > 0.6 * len(column) for column in columns]
        if cells == [str(number) for number in range(len(cells))] and len(cells) > 1:  # pandas' own headings
            return not row[0] or not any(numeric[:2]) or any("." in cell for cell in below[0])
        return self._is_worded_header(row, columns, numeric)

    def _is_worded_header(self, row: list[str], columns: list[list[str]], numeric: list[bool]) -> bool | None:
        own = self.grid.words | {re.sub("ies$", "y", word).removesuffix("s") for word in self.grid.words}
        words = [words_of(cell) for cell in row if cell]
        familiar = [bool(found & (KNOWN | own)) and len(found) < 4 for found in words]
        # "item7" among "item8" and "item9" is one of them, even if it appears only once.
        stems = {_stem(cell) for column in columns for cell in column if re.search(r"\d", cell)}
        names = [cell for cell, number in zip(row, numeric, strict=True) if cell and not number]
        recurs = [_stem(cell) in stems or self.recurs(cell) for cell in names]
        over_numbers = [cell for cell, number in zip(row, numeric, strict=True) if number and not is_missing(cell)]
        if over_numbers:
            worded = [cell for cell in over_numbers if not is_number(cell) and _stem(cell) not in stems]
            mostly_worded = len(worded) > 1 and len(worded) == len(over_numbers)
            return bool(worded) and (any(familiar) or mostly_worded or not any(recurs))
        # "Source code, Text editor" is not a header, nor is "Apple, Company" surely one.
        plain = [bool(found) and found <= KNOWN | own | ORDINALS for found in words]
        if all(plain) and any(familiar) and not all(recurs):
            return True
        if any(recurs) or any(map(is_number, row)):
            return False
        cells = [cell for cell in row if cell]
        twins = any(are_twins(first, second) for first, second in pairwise(cells))
        ends = any(found & FIRST for found in words) and any(found & SECOND for found in words)
        unlike = any(
            cell and len(column) > 2 and _shape(cell) not in set(map(_shape, column))
            for cell, column in zip(row, columns, strict=True)
        )
        if twins or ends or unlike or (plain[0] and familiar[0]) or 2 * sum(familiar) > len(cells):
            return True
        return True if not row[0] or (any(familiar) and any(map(self.known, columns[0][:5]))) else None

    def is_size_line(self, index: int) -> bool:
        """The counts of nodes and links, above just that many links."""
        numbers = [int(cell) for cell in self.rows[index] if re.fullmatch("[0-9]{1,18}", cell)]
        if len(numbers) != self.filled[index] or len(numbers) not in (2, 3):
            return False
        if numbers == [len(self.grid) - index - 1, len(self.grid.columns) - 1]:  # word2vec's rows and dimensions
            return numbers[1] > 1
        if not numbers[-1] == len(self.grid) - index - 1 > 4:
            return False
        ids = [int(cell) for row in self.rows[index + 1 :] for cell in row[:2] if re.fullmatch("[0-9]{1,18}", cell)]
        square = len(numbers) == 3 and numbers[0] == numbers[1]
        return max(ids, default=0) <= max(numbers[:-1]) and (square or numbers[-1] > numbers[0] >= max(ids, default=0))

    def is_title(self, index: int) -> bool:
        """Export details or group names: narrower than the table, or set off from it by an empty row."""
        if self.filled[index] < 2 <= max(self.filled[index:]):
            return not (
                self.is_data(index) and self.width > 1 and index + 1 < len(self.rows) and self._like_next(index)
            )
        if index + 2 >= len(self.rows):
            return False
        last = index
        while last + 2 < len(self.rows) and last < _TOP_ROWS:
            set_off = self.grid.lines[last + 1] > self.grid.lines[last] + 1
            wider = self.filled[last + 1] > max(self.filled[index : last + 1])
            headings = [words_of(cell) for cell in self.rows[last + 1] if cell]
            plain = (
                last == index
                and all(found and found <= KNOWN | FIRST for found in headings)
                and not self.is_header(index)
            )
            if (set_off or wider or plain) and self.filled[last + 1] > 1 and self.is_header(last + 1):
                return (wider or not self.is_data(index)) and not self._is_only_units(index, last + 1)
            if set_off and wider and not self.is_data(index) and not self.is_header(index):
                return True
            if self.filled[last + 1] >= self.width and self.is_data(last + 1):
                return False
            last += 1
        return False

    def _like_next(self, index: int) -> bool:
        """A lone name is data if no header follows it."""
        return self.filled[index + 1] > 1 and self.is_header(index + 1) is False

    def _is_only_units(self, index: int, later: int) -> bool:
        return self.filled[index] >= self.filled[later] and bool(self.is_header(index)) and self._plain(index)

    def _plain(self, index: int) -> bool:
        return all(words_of(cell) <= KNOWN for cell in self.rows[index])


def _without_footer(table: Table, width: int) -> Table:
    """A total, or notes below an empty row."""
    end = len(table)
    tail = list(zip(*(column.cells(slice(-10, None), 40) for column in table.columns[:_FIRST_COLUMNS]), strict=True))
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
    headings = [column.cells([start], 200)[0].lstrip("#%").strip() for column in grid.columns]
    first = grid.columns[0].cells(slice(start + 1, start + 4))
    # R leaves out the heading of its row names, so the others stand one column too far left.
    if not headings[-1] and headings[0] and len(first) > 1 and first in (["1", "2", "3"], headings[:3]):
        full = grid.columns[-1].count == len(grid) - 1 - start
        return ["", *headings[:-1]] if full else headings
    return headings


def _data_rows(grid: Table, start: int, has_header: bool) -> Table:
    keep = np.ones(len(grid), bool)
    if has_header:  # files that were joined repeat it
        for column in grid.columns:
            keep &= column.codes == column.codes[start]
        grid.left_out["repeats of the header"] = int(keep[start + 1 :].sum())
        keep = ~keep
        if start + 1 < len(grid) and all(_RULE.fullmatch(column.cells([start + 1])[0]) for column in grid.columns):
            keep[start + 1] = False
    keep[:start] = False
    return grid if keep.all() else grid.take(keep)


def _without_empty(grid: Table) -> Table:
    filled = np.zeros(len(grid), bool)
    for column in grid.columns:
        filled |= column.filled()
    if not filled.any():
        raise CmfError(f"'{grid.file}' is empty.")
    grid.columns = [column for column in grid.columns if column.count]
    return grid if filled.all() else grid.take(filled)


def _commented_header(comment: Sequence[str], width: int) -> list[str]:
    """'# FromNodeId ToNodeId'"""
    cells = [cell.lstrip("#%").strip() for cell in comment if cell.strip("#% ")]
    plain = all(words_of(cell) & (KNOWN | ORDINALS) and len(words_of(cell)) < 4 for cell in cells)
    return cells if plain and len(cells) == width else []


def _first_row(top: Top, header: bool | None) -> int:
    """The header, or else the first row of data."""
    for start in range(min(len(top.rows) - 1, _TOP_ROWS)):
        is_title = top.is_title(start) and (header is not False or top.filled[start] < 2)
        if not (top.is_comment(start) or top.is_size_line(start) or is_title):
            return start
    return min(len(top.rows) - 1, _TOP_ROWS)


def _refuse_overflow(table: Table) -> None:
    """A column that has no heading and is nearly empty holds the rest of a cell with a separator in it."""
    for column in table.columns[1:] if "lines" not in table.how else ():
        is_spaced_name = table.how.get("separator") == "space" and column.position > 2 and not column.numeric
        if not column.heading and column.count < (1 if is_spaced_name else 0.5) * len(table):
            raise overflow(table.file, table.lines[column.filled().argmax()])


def with_header(grid: Table, header: bool | None, known: Callable[[str], bool], comment: Sequence[str] = ()) -> Table:
    """The rows of data, under their headings. `header` is the user's own word."""
    grid = _without_empty(grid)
    top = Top(grid, known)
    start = _first_row(top, header)
    grid.left_out["titles and comments above the data"] = start
    found = header if header is not None else top.is_header(start)
    if found is None and top.width > 1:
        grid.doubt = Question(
            f"'{grid.file}', line {grid.lines[start]}: cannot tell whether "
            f"'{', '.join(filter(None, top.rows[start]))}' is a header or data.",
            [Answer("It is a header", {"header": True}), Answer("It is data", {"header": False})],
        )
    table = _data_rows(grid, start, bool(found))
    if not len(table):
        raise CmfError(f"'{grid.file}' has a header but no rows.")
    headings = _headings(grid, start) if found else []
    table = _without_footer(table, top.filled[start] if found else top.width)
    for column, heading in zip(table.columns, headings, strict=False):
        column.heading = heading
    table.columns = [column for column in table.columns if column.count or column.heading]
    _refuse_overflow(table)
    table.how["header"] = f"line {grid.lines[start]}" if found else "none"
    comment = top.rows[start - 1] if start and top.is_comment(start - 1) else comment
    if not found and (headings := _commented_header(comment, len(table.columns))):
        table.how["header"] = "in a comment"
        table.left_out["titles and comments above the data" if start else "comment lines"] -= 1
        for column, heading in zip(table.columns, headings, strict=True):
            column.heading = heading
    return table
