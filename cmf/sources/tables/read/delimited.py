"""A text file as a grid of cells. It is read a block at a time, and Arrow cuts the blocks that hold no quotes."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmf.corpus.kinds import BASKET_ON_EACH_LINE, BASKETS
from cmf.errors import CmfError
from cmf.sources.files import File
from cmf.sources.options import SEPARATOR_NAMES, Layout
from cmf.sources.schemas import Role
from cmf.sources.tables.build.directions import UNDIRECTED_COMMENT
from cmf.sources.tables.cells import TEXT, ColumnBuilder
from cmf.sources.tables.lists import items_move_about
from cmf.sources.tables.read import dialects
from cmf.sources.tables.read.decoding import encoding_of, open_text
from cmf.sources.tables.table import MOST_COLUMNS, Table, too_wide, with_roles
from cmf.sources.tables.words import SETS, words_of
from cmf.storage.arrays import stretches
from cmf.storage.pool import made_ahead

OVERLONG = "rows with more cells than the rest"
_LISTS = "a name, then any number of others"
_BLOCK_CHARACTERS = 2**22
_ATTRIBUTES = re.compile(r" \{(?:'.*)?\}$", re.MULTILINE)  # how networkx ends a line
_TUPLE = re.compile(r"^\[? *\(([^()\n]*,[^()\n]*)\)[],]? *$", re.MULTILINE)  # as Python prints a pair
_NAMED_PAIRS = re.compile(r"^(\([^()\n]*\)) (\([^()\n]*\))", re.MULTILINE)  # networkx calls a grid's nodes (0, 1).
_PYTHON_STRING = re.compile(r"(?:^|(?<=, )|(?<=,))'([^'\"]*)'")
_WEIGHT = re.compile(r"'weight': (?:[\w.]+\()?([\d.e+-]+)")


@dataclass
class _Rows:
    cells: pa.Array
    starts: np.ndarray
    widths: np.ndarray
    lines: np.ndarray

    @classmethod
    def of(cls, lists: pa.Array, lines: np.ndarray) -> "_Rows":
        offsets = lists.offsets.to_numpy()
        return cls(lists.values, offsets[:-1], np.diff(offsets), lines.astype(np.int32))

    def take(self, rows: np.ndarray) -> "_Rows":
        return _Rows(self.cells, self.starts[rows], self.widths[rows], self.lines[rows])

    def column(self, index: int) -> pa.Array:
        cells = self.cells.take(pa.array(self.starts + index, mask=self.widths <= index))
        return cells.fill_null("") if cells.null_count else cells

    def row(self, index: int) -> list[str]:
        return self.cells.slice(self.starts[index], self.widths[index]).to_pylist()


def _split(text: str, separator: str, first_line: int) -> _Rows:
    lines = pc.split_pattern(pa.array([text.removesuffix("\n")], TEXT), "\n").values
    if separator == " ":
        lists = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    else:
        lists = pc.split_pattern(lines, separator)
    return _Rows.of(lists, np.arange(len(lines)) + first_line)


def _tidy(text: str) -> str:
    """Return a text with plain line ends and no null characters.

    Where lines end in line feeds, a carriage return alone is a break within a cell.
    """
    return (text.replace("\r\n", "\n").replace("\r", " ") if "\r" in text else text).replace("\0", "")


class _Reader:
    def __init__(self, name: str, stream: TextIO, separator: str | None) -> None:
        self.name, self.stream = name, stream
        self.first_block = self._block()
        lines = dialects.first_lines(self.first_block)
        self.is_undirected = bool(UNDIRECTED_COMMENT.search(self.first_block[:1000]))
        self.has_attributes = bool(lines) and all("\t" not in line and _ATTRIBUTES.search(line) for line in lines)
        self.has_brackets = len(lines) > 1 and all(map(_TUPLE.fullmatch, lines))
        self.separator = (
            separator
            or ("," if self.has_brackets else "")
            or (" " if self.has_attributes else dialects.separator_of(lines, ".csv" in name.casefold()))
        )
        self.quote = '"' if self.has_brackets else dialects.quote_of(lines, self.separator)
        self.quoting: bool | None = None
        self.line = 1
        self.comments: list[list[str]] = []  # the last one above the data may be its header
        self.skipped = self.stray_quotes = 0

    def _block(self) -> str:
        text = _tidy(self.stream.read(_BLOCK_CHARACTERS) + self.stream.readline())
        return _NAMED_PAIRS.sub(r'"\1" "\2"', text) if _NAMED_PAIRS.match(text) else text

    def _parse_quoted(self, text: str) -> _Rows:
        lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
        rest = map(_tidy, self.stream)  # A cell may run past the block.
        reader: Any = dialects.rows_of(chain(lines, rest), self.separator, self.quote)
        rows: list[list[str]] = []
        starts = []
        while (start := reader.line_num) < len(lines):
            starts.append(self.line + start)
            try:
                rows.append(next(reader) or [""])
            except csv.Error as error:
                row = next(dialects.rows_of(lines[start : start + 1], self.separator, self.quote, strict=False))
                are_paired = not any(cell.count(self.quote) % 2 or cell.endswith("\n") for cell in row)
                if not (rows and len(row) == len(rows[-1]) and are_paired):
                    raise CmfError(
                        f"'{self.name}', line {starts[-1]} has a quotation mark that is not closed or not doubled."
                    ) from error
                # The line has all its cells, and each quotation ends in the cell where it began.
                rows.append([cell.replace(self.quote, "") for cell in row])
                self.stray_quotes += 1
        self.line += reader.line_num
        return _Rows.of(pa.array(rows, pa.list_(TEXT)), np.array(starts))

    def _parse(self, text: str) -> _Rows:
        if self.has_attributes:
            text = _ATTRIBUTES.sub(lambda found: " " + "".join(_WEIGHT.findall(found[0])[:1]), text)
        if self.has_brackets:
            text = _TUPLE.sub(lambda found: _PYTHON_STRING.sub(r'"\1"', found[1]), text)
        if self.quote in text and self.quoting is None:
            self.quoting = dialects.uses_quotes(text, self.separator)
        if self.quote in text and self.quoting:
            return self._parse_quoted(text)
        rows = _split(text, self.separator, self.line)
        self.line += len(rows.lines)
        return rows

    def _without_comments(self, rows: _Rows) -> _Rows:
        """Return the rows without blank lines and comments.

        A marked cell is surely a comment if it is alone on its line, or if spaces separate the cells.
        """
        if self.separator != " " and rows.widths.min() > 1:
            return rows
        first = rows.column(0)
        marked = pc.match_substring_regex(first, f"^(?:{dialects.COMMENT.pattern})").to_numpy(zero_copy_only=False)
        comment = marked & (rows.widths == 1) if self.separator != " " else marked
        blank = (rows.widths == 1) & pc.equal(pc.utf8_trim_whitespace(first), "").to_numpy(zero_copy_only=False)
        data = ~comment & ~blank
        above = np.flatnonzero(comment[: data.argmax()])
        if len(above) and rows.lines[0] == 1:
            self.comments.append(rows.row(above[-1]))
        self.skipped += int(comment.sum())
        return rows.take(data)

    def blocks(self) -> Iterator[_Rows]:
        text, self.first_block = self.first_block, ""
        while text:
            rows = self._without_comments(self._parse(text))
            if len(rows.lines):
                yield rows
            text = self._block()


def _has_gaps(line: list[str]) -> bool:
    """Tell whether an empty cell comes before a filled one. That keeps a column's place, which a list does not need."""
    return any(later.strip() and not earlier.strip() for earlier, later in pairwise(line))


def _are_lists(rows: _Rows, separator: str) -> bool:
    """Tell whether the lines are lists: of many lengths, and each about another thing.

    A table with a few short or overlong rows does not count.
    """
    first = rows.column(0)
    if len(pc.unique(first)) < 0.95 * len(first):
        return False
    body = rows.widths[1:]  # the first line may be a header, or a count
    lengths = Counter(body.tolist())
    if len(lengths) < 2 or rows.widths.max() < 3:
        return False
    others = [cell.strip() for index in range(min(len(first), 200)) for cell in rows.row(index)[1:50]]
    if all(cell.isdigit() for cell in others if cell):
        return len(lengths) > 2 or max(lengths.values()) < 0.9 * len(body)
    if rows.widths[0] == rows.widths.max() and separator != " ":
        return False  # a header, above rows that leave out their empty cells
    if any(_has_gaps(rows.row(index)) for index in range(min(len(first), 200))):
        return False
    varied = len(lengths) > 2 and max(lengths.values()) < 0.7 * len(body)
    recurring = pc.is_in(pa.array(others, TEXT), first).true_count > 0.8 * len(others)
    return recurring or (varied and separator != " ")


def _as_pairs(rows: _Rows) -> tuple[list[pa.Array], np.ndarray]:
    """Return each line's first cell beside each of its others."""
    others = np.maximum(rows.widths - 1, 1)
    row = np.repeat(np.arange(len(others)), others)
    place = np.arange(len(row)) - np.repeat(np.cumsum(others) - others, others) + 1
    second = rows.cells.take(pa.array(rows.starts[row] + place, mask=place >= rows.widths[row])).fill_null("")
    return [pc.utf8_rtrim(rows.column(0), ":").take(row), second], rows.lines[row]


def _as_sets(rows: _Rows) -> tuple[list[pa.Array], np.ndarray]:
    """Return each cell beside the number of its line."""
    lines = np.repeat(rows.lines, rows.widths)
    cells = rows.cells.take(stretches(rows.starts, rows.widths))
    filled = pc.not_equal(pc.utf8_trim_whitespace(cells), "").to_numpy(zero_copy_only=False)
    return [cells.filter(filled), pa.array(lines[filled]).cast(TEXT)], lines[filled]


class Overflow(CmfError):
    """A row has more cells than the table has columns."""


def overflow(name: str, line: int) -> Overflow:
    return Overflow(
        f"'{name}', line {line} has more columns than the rest. "
        "Put quotes round a name or number that holds the separator."
    )


def _width_of(rows: _Rows, layout: Layout) -> int:
    """Return the number of columns. If overlong rows may be left out, a very long one does not count."""
    width = min(rows.widths.max(), MOST_COLUMNS + 1)
    if layout.allow_partial:
        width = min(width, max(rows.widths[:30].max(), 2 * np.median(rows.widths)))
    return int(width)


def _as_columns(rows: _Rows, width: int, name: str) -> tuple[list[pa.Array], np.ndarray]:
    if width > MOST_COLUMNS:
        raise too_wide(name)
    if rows.widths.max(initial=0) > width or width * len(rows.widths) > 20 * rows.widths.sum() + 10**5:
        raise overflow(name, rows.lines[rows.widths.argmax()])
    return [rows.column(index) for index in range(width)], rows.lines


def _is_sorted(line: list[str]) -> bool:
    width = max(map(len, line), default=0) if all(map(str.isdigit, line)) else 0
    return all(earlier < later for earlier, later in pairwise(cell.casefold().zfill(width) for cell in line))


def _are_sorted_sets(lines: list[list[str]]) -> bool:
    """Tell whether each line is sorted, and not because its columns hold ever larger things, such as ids and times."""
    seconds = {cell for line in lines for cell in line[1:2]}
    elsewhere = {cell for line in lines for cell in (*line[:1], *line[2:])}
    return all(map(_is_sorted, lines)) and 2 * len(seconds & elsewhere) > len(seconds)


def _are_baskets(rows: _Rows, start: int = 0) -> bool:
    """Tell whether lines of many lengths draw on one stock of names.

    A name may stand anywhere in a line, or else each line is sorted.
    """
    lines = [[cell.strip() for cell in rows.row(index)[start:]] for index in range(min(len(rows.lines), 500))]
    filled = [list(filter(None, line)) for line in lines]
    lengths = Counter(map(len, filled))
    if any(map(_has_gaps, lines)) or len(lengths) < 3 or max(lengths.values()) > 0.7 * len(lines):
        return False
    firsts = Counter(line[0] for line in filled if line)
    have_no_places = _are_sorted_sets(filled) or items_move_about([line for line in filled if line]) > 0.5
    return len(firsts) < 0.9 * len(lines) and have_no_places


def _shape_of(rows: _Rows, file: File, separator: str) -> str:
    """Return what a line holds, if it is not a row of a table."""
    is_ragged = len(set(rows.widths[1:].tolist())) > 1
    is_called_so = is_ragged and words_of(file.name) & SETS and rows.widths[0] <= rows.widths[1:].max()
    if is_called_so or (file.suffix != ".adjlist" and _are_baskets(rows)):
        return BASKET_ON_EACH_LINE
    are_numbered_baskets = pc.all(pc.ascii_is_decimal(rows.column(0))).as_py() and _are_baskets(rows, 1)
    return _LISTS if file.suffix == ".adjlist" or are_numbered_baskets or _are_lists(rows, separator) else ""


def read_delimited(file: File, layout: Layout) -> tuple[Table, list[str]]:
    """Return the grid, and the cells of the last comment above it."""
    file = file.at_hand()
    encoding = encoding_of(file, layout.encoding)
    builders: list[ColumnBuilder] = []
    lines = [np.zeros(0, np.int32)]
    shape, is_ragged, overlong = "", False, 0
    opening = file.read(2**16)
    ends_in_feeds = opening.count(b"\r") < 1.2 * opening.count(b"\n")
    with open_text(file, encoding, "\n" if ends_in_feeds else None) as stream:
        reader = _Reader(file.name, stream, SEPARATOR_NAMES.get(layout.separator or "", layout.separator))
        for rows in made_ahead(reader.blocks()):
            if not builders:
                shape = _shape_of(rows, file, reader.separator)
                builders = [ColumnBuilder() for _ in range(2 if shape else _width_of(rows, layout))]
            if shape:
                columns, numbers = _as_sets(rows) if shape == BASKET_ON_EACH_LINE else _as_pairs(rows)
            else:
                fitting = rows.take(rows.widths <= len(builders)) if layout.allow_partial else rows
                overlong += len(rows.lines) - len(fitting.lines)
                columns, numbers = _as_columns(fitting, len(builders), file.name)
                is_ragged |= bool(rows.widths.min() < len(builders))
            for builder, cells in zip(builders, columns, strict=True):
                builder.add(cells)
            lines.append(numbers)
    named = {separator: name for name, separator in SEPARATOR_NAMES.items()} | {dialects.NO_SEPARATOR: "none"}
    grid = Table.of(file.name, file.stem, [builder.finish() for builder in builders], encoding=str(encoding))
    grid.lines = np.concatenate(lines)
    grid.how["separator"] = named.get(reader.separator, reader.separator)
    grid.how |= {"quotes": "apostrophes"} if reader.quote == "'" else {}
    grid.is_ragged = is_ragged
    grid.undirected = reader.is_undirected
    grid.left_out[OVERLONG] = overlong
    grid.left_out["comment lines"] = reader.skipped
    grid.left_out["quotation marks that were not doubled"] = reader.stray_quotes
    if shape:
        grid.how["lines"] = shape
    if shape == BASKET_ON_EACH_LINE:
        with_roles(grid, Role.ENTITY, Role.FEATURE)
        grid.columns[1].relation = BASKETS
    if reader.has_attributes:
        grid.notes.append("Of the attributes in braces, only the weight is read.")
    return grid, reader.comments[0] if reader.comments else []
