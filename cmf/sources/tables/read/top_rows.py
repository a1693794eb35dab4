"""What each of a grid's first rows is: a comment, a title, a count, the header or data."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from cmf.sources.tables.column import mean_words
from cmf.sources.tables.numbers import is_missing, is_number
from cmf.sources.tables.read.dialects import COMMENT
from cmf.sources.tables.table import Table
from cmf.sources.tables.words import FIRST, KNOWN, ORDINALS, SECOND, are_twins, with_singulars, words_of

_TOP_ROWS = 30
_ROWS_BELOW = 200
FIRST_COLUMNS = 40  # enough to tell a header by
_UNLIKELY = 0.003
_LONGEST_HEADING = 60
_DIGITS = re.compile(r"\d+")


def _stem(cell: str) -> str:
    return _DIGITS.sub("0", cell)


def _shape(cell: str) -> str:
    """Return what a cell looks like, whatever it says."""
    return "code" if re.search(r"\d|://|^[\[{<]", cell) else "lower" if cell[:1].islower() else "other"


def _is_word_above_texts(cell: str, below: list[str]) -> bool:
    if not words_of(cell) or cell in below or mean_words(below) < 10:
        return False
    has_no_like = len(below) >= 20 and mean_words([cell]) < 2 < min(mean_words([text]) for text in below)
    return words_of(cell) <= KNOWN or has_no_like


def _is_hash_above_hashes(cell: str, below: list[str]) -> bool:
    """Tell whether a cell is a long code, and as long as all those below it."""
    return len(cell) > 15 and _shape(cell) == "code" and " " not in cell and set(map(len, below)) == {len(cell)}


class Top:
    """This holds the first rows of a grid. `known` tells names that something else has shown to be data."""

    def __init__(self, grid: Table, known: Callable[[str], bool]) -> None:
        self.grid, self.known = grid, known
        self.columns = grid.columns[:FIRST_COLUMNS]
        cells = [column.cells(slice(_TOP_ROWS + _ROWS_BELOW), 200) for column in self.columns]
        self.rows = [list(row) for row in zip(*cells, strict=True)]
        self.filled = [sum(map(bool, row)) for row in self.rows]
        self.width = Counter(self.filled[::-1]).most_common(1)[0][0]
        self._recurring: dict[str, bool] = {}
        self._headers: dict[int, bool | None] = {}

    def recurs(self, cell: str) -> bool:
        if cell not in self._recurring:
            self._recurring[cell] = self._recurs(cell)
        return self._recurring[cell]

    def is_header(self, index: int) -> bool | None:
        if index not in self._headers:
            self._headers[index] = self._is_header(index)
        return self._headers[index]

    def _recurs(self, cell: str) -> bool:
        """Tell whether a cell stands in another row.

        A row that only repeats this one, as the headers of joined files do, does not count.
        """
        if self.known(cell):
            return True
        places = [np.flatnonzero(column.holds(cell)) for column in self.columns if column.code_of(cell) >= 0]
        rows = np.unique(np.concatenate([np.zeros(0, int), *(found[:20] for found in places)]))
        return len(rows) > 1 and any(len(set(column.cells(rows, 200))) > 1 for column in self.columns)

    def is_data(self, index: int) -> bool:
        return any(self.recurs(cell) for cell in self.rows[index] if cell and not is_number(cell))

    def is_comment(self, index: int) -> bool:
        """Tell whether a row is a comment.

        '% of GDP' and '# 1 Hits' are names, in a full row that has something in common with the data.
        """
        row = self.rows[index]
        if not COMMENT.match(row[0]):
            return False
        if row[0] == "#" and self.grid.how.get("separator") != "space" and self.filled[index] >= self.width > 2:
            return False  # It heads a column of numbers.
        return not (row[0].strip("#%") and self.filled[index] == self.width > 1 and self.is_data(index))

    def _is_header(self, index: int) -> bool | None:
        """Tell whether a row is the header. Return None where nothing in the file settles it."""
        row = self.rows[index]
        below = [other for other in self.rows[index + 1 :] if other != row]  # Joined files repeat their header.
        cells = [cell for cell in row if cell]
        lower = {cell.casefold() for cell in cells}
        if any(pair <= lower for pair in ({"source", "target"}, {"from", "to"}, {"src", "dst"})):
            return True
        if not below and len(cells) > 2:
            return sum(bool(words_of(cell)) and words_of(cell) <= KNOWN for cell in cells) > 0.7 * len(cells)
        if not below:
            return False
        columns = [[cell for cell in column if not is_missing(cell)] for column in zip(*below, strict=True)]
        numeric = [sum(map(is_number, column)) > 0.6 * len(column) for column in columns]
        if any(len(cell) > _LONGEST_HEADING and not number for cell, number in zip(row, numeric, strict=True)):
            # A long cell is mostly a text, but a form's questions are long too.
            over_numbers = [cell for cell, number in zip(row, numeric, strict=True) if number]
            is_worded = bool(over_numbers) and not any(is_number(cell) or is_missing(cell) for cell in over_numbers)
            if not is_worded and self._chance_as_data(row) >= _UNLIKELY:
                return False
        if cells == [str(number) for number in range(len(cells))] and len(cells) > 1:  # pandas' own headings
            return not row[0] or not any(numeric[:2]) or any("." in cell for cell in below[0])
        if row[1:] == [str(number) for number in range(1, len(row))] and len(row) > 3 and not any(numeric[1:]):
            return True  # The places in a list are numbered.
        return self._is_worded_header(row, columns, numeric)

    def _chance_as_data(self, row: list[str]) -> float:
        """Return the chance that a row of data stands alone in as many columns: a label usually comes again."""
        chances = [
            (column.times == 1).sum() / column.count
            for cell, column in zip(row, self.columns, strict=True)
            if cell and column.times_of(cell) == 1
        ]
        return float(np.prod(chances)) if len(chances) > max(0.7 * len(row), 1) else 1

    def _is_worded_header(self, row: list[str], columns: list[list[str]], numeric: list[bool]) -> bool | None:
        own = with_singulars(self.grid.words)
        words = [words_of(cell) for cell in row if cell]
        familiar = [bool(found & (KNOWN | own)) and len(found) < 4 for found in words]
        # "item7" among "item8" and "item9" is one of them, even if it appears only once.
        stems = {_stem(cell) for cell in set().union(*columns) if _DIGITS.search(cell)}
        names = [cell for cell, number in zip(row, numeric, strict=True) if cell and not number]
        recurs = [_stem(cell) in stems or self.recurs(cell) for cell in names]
        over_numbers = {index: cell for index, cell in enumerate(row) if numeric[index] and not is_missing(cell)}
        if over_numbers:
            unusual = [cell for index, cell in over_numbers.items() if _stem(cell) not in map(_stem, columns[index])]
            worded = [cell for cell in unusual if not is_number(cell)]
            mostly_worded = len(worded) > 1 and len(worded) == len(over_numbers)
            return bool(worded) and (any(familiar) or mostly_worded or not any(recurs))
        # "Source code, Text editor" is not a header, nor is "Apple, Company" surely one.
        plain = [bool(found) and found <= KNOWN | own | ORDINALS for found in words]
        if all(plain) and any(familiar) and not all(recurs):
            return True
        if sum(familiar) > max(len(familiar) / 2, 2) and sum(recurs) < 2:
            return True  # A careless row may say "description" for its description.
        if self._chance_as_data(row) < (_UNLIKELY**2 if any(recurs) else _UNLIKELY):
            return True
        if any(recurs) or any(map(is_number, row)) or any(map(_is_hash_above_hashes, row, columns)):
            return False
        cells = [cell for cell in row if cell]
        twins = any(are_twins(first, second) for first, second in pairwise(cells))
        ends = any(found & FIRST for found in words) and any(found & SECOND for found in words)
        shapes = [(_shape(cell), set(map(_shape, column))) for cell, column in zip(row, columns, strict=True) if cell]
        above_codes = any(shape != "code" and below == {"code"} for shape, below in shapes)
        above_capitals = all(shape == "lower" and "lower" not in below for shape, below in shapes)
        above_prose = any(_is_word_above_texts(cell, column) for cell, column in zip(row, columns, strict=True))
        unlike = len(columns[0]) > 2 and (above_codes or above_capitals or above_prose)
        if twins or ends or unlike or (plain[0] and familiar[0]) or 2 * sum(familiar) > len(cells):
            return True
        return True if not row[0] or (any(familiar) and any(map(self.known, columns[0][:5]))) else None

    def is_size_line(self, index: int) -> bool:
        """Tell whether a row holds the counts of nodes and links, above just that many links."""
        numbers = [int(cell) for cell in self.rows[index] if re.fullmatch("[0-9]{1,18}", cell)]
        if len(numbers) != self.filled[index] or len(numbers) not in (2, 3):
            return False
        if numbers == [len(self.grid) - index - 1, len(self.grid.columns) - 1]:  # word2vec's rows and dimensions
            return numbers[1] > 1
        if not numbers[-1] == len(self.grid) - index - 1 > 4:
            return False
        first, second = self.columns[:2]
        if first.distinct + second.distinct - first.shared(second) - numbers[0] in (1, 2) and numbers[0] > 20:
            return True  # It counts the nodes too, though their numbers have gaps.
        ids = [int(cell) for row in self.rows[index + 1 :] for cell in row[:2] if re.fullmatch("[0-9]{1,18}", cell)]
        square = len(numbers) == 3 and numbers[0] == numbers[1]
        return max(ids, default=0) <= max(numbers[:-1]) and (square or numbers[-1] > numbers[0] >= max(ids, default=0))

    def _is_plain(self, index: int) -> bool:
        headings = [words_of(cell) for cell in self.rows[index] if cell]
        return all(words and words <= KNOWN | FIRST for words in headings)

    def _is_lone_name(self, index: int) -> bool:
        """Tell whether a row is an entity with no links, in the first row of a table that has no header."""
        is_followed_by_data = self.filled[index + 1] > 1 and self.is_header(index + 1) is False
        return is_followed_by_data and self.is_data(index)

    def is_title(self, index: int) -> bool:
        """Tell whether a row is a title, such as export details or group names.

        A title is narrower than the table, or set off from it by an empty row.
        """
        if self.filled[index] < 2 <= max(self.filled[index:]):
            return not self._is_lone_name(index)
        is_header = self.is_header(index)
        for below in range(index + 1, min(len(self.rows) - 1, _TOP_ROWS)):
            set_off = self.grid.lines[below] > self.grid.lines[below - 1] + 1
            wider = self.filled[below] > max(self.filled[index:below])
            plainer = below == index + 1 and self._is_plain(below) and not is_header
            if (set_off or wider or plainer) and self.filled[below] > 1 and self.is_header(below):
                stands_over_units = is_header and self._is_plain(index) and not wider
                return (wider or not self.is_data(index)) and not stands_over_units
            if set_off and wider and not is_header and not self.is_data(index):
                return True
            if self.filled[below] >= self.width and self.is_data(below):
                break
        return False

    def first_row(self, header: bool | None) -> int:
        """Return the index of the header, or else of the first row of data. `header` is the user's own word."""
        last = min(len(self.rows) - 1, _TOP_ROWS)
        for index in range(last):
            is_title = self.is_title(index) and (header is not False or self.filled[index] < 2)
            if not (self.is_comment(index) or self.is_size_line(index) or is_title):
                return index
        return last
