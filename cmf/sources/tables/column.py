"""A column of a user's table: its cells, its role, and what the cells show."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property, wraps
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmf.sources.schemas import Role
from cmf.sources.tables.numbers import MISSING, is_number
from cmf.sources.tables.placeholders import is_placeholder, placeholders
from cmf.sources.tables.words import nouns_of, words_of
from cmf.storage.spilling import PIECE_BYTES, in_pieces

Fact = TypeVar("Fact")
SAMPLE_ROWS = 500
_MOST_SORTED = 200_000
_LONG_CELL = 200  # bytes
_SORTED_BY = 60  # characters
_SAMPLE_CHARACTERS = 2000
_PROSE_WORDS = 7  # on average; titles have fewer
_INTEGER = re.compile(r"[-+]?[0-9]+")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = re.compile(
    rf"(\d{{4}}-\d\d(-\d\d)?|\d{{1,4}}([-/.])\d\d?\3\d{{1,4}}|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})"
    r"([ T]\d\d?:\d\d.*)?|\d\d?:\d\d(:\d\d)?",
    re.IGNORECASE,
)
# Unix times from 1989 to 2039, in seconds or milliseconds, and dates as 20240131.
_CLOCK = re.compile(r"([6-9]\d{8}|1\d{9}|2[01]\d{8})(\d{3}|\.\d+)?|(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d")
SENTENCE_END = re.compile(r"(?:[?!。？！]|(?<!\S)[^\sA-Z.]{2,}\.)$")  # "Apple Inc." is no sentence.
UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]")


LISTED = (Role.LINK, Role.CATEGORY, Role.FEATURE, Role.ALIAS)  # a cell may hold several
VALUES = (*LISTED, Role.TEXT, Role.SUMMARY, Role.NAME, Role.VECTOR)  # what a row gives its entity


class Form(Enum):
    EMPTY = auto()
    INTEGER = auto()
    DECIMAL = auto()
    TIME = auto()
    PROSE = auto()
    WORD = auto()
    BLOCK = auto()


@dataclass
class Block:
    """A block holds several numbers in each row, from a run of columns or from lists."""

    numbers: np.ndarray  # NaN where one is missing
    headings: list[str]

    @property
    def is_sparse(self) -> bool:
        """Tell whether these are flags or counts, of which each row has a few. Anything else is a vector."""
        numbers = np.nan_to_num(self.numbers)
        return bool((numbers >= 0).all() and ((numbers == 0).mean() > 0.5 or np.isin(numbers, (0, 1)).all()))


def mean_words(cells: list[str]) -> float:
    """Return the mean number of words in a cell. In a script without spaces, two characters count as one."""
    unspaced = (0 if cell.isascii() else len(UNSPACED.findall(cell)) / 2 for cell in cells)
    return sum(max(len(cell.split()), pairs) for cell, pairs in zip(cells, unspaced, strict=True)) / max(len(cells), 1)


def end_as_sentences(cells: list[str]) -> bool:
    return mean_words(cells) > 2.5 and sum(bool(SENTENCE_END.search(cell)) for cell in cells) > 0.6 * len(cells)


def are_long_texts(cells: pa.Array, least_bytes: int) -> bool:
    return pc.sum(pc.binary_length(cells), min_count=0).as_py() > max(_LONG_CELL * len(cells), least_bytes)


@dataclass(eq=False)
class Column:
    """Row i holds `values[codes[i]]`, so whatever is done to a cell is done once for each distinct one."""

    codes: np.ndarray
    values: pa.Array
    heading: str = ""
    position: int = 0  # in the file, from 1
    block: Block | None = None
    decimal: str | None = None  # the mark of its numbers, once it is known
    role: Role | None = None
    given: bool = False  # the user or the format set the role
    is_preset: bool = False  # The format set it, and the user did not.
    separator: str | None = None  # of the lists in its cells; "" if they are whole, None until that is known
    relation: str = ""  # the one that it feeds
    refers_to: "Column | None" = None  # A link in a list of things holds this column's ids or names.
    facts: dict[object, Any] = field(default_factory=dict, init=False)  # See `once`.
    _shared: "WeakKeyDictionary[Column, int]" = field(default_factory=WeakKeyDictionary, init=False)

    @property
    def label(self) -> str:
        if self.block and not self.heading and self.block.headings[0] == str(self.position):
            return f"{self.position}…{self.block.headings[-1]}"
        return self.heading or str(self.position)

    def cells(self, rows: slice | Sequence[int] | np.ndarray = slice(None), longest: int | None = None) -> list[str]:
        values = self.values.take(self.codes[rows])
        return (pc.utf8_slice_codeunits(values, 0, longest) if longest else values).to_pylist()

    def code_of(self, cell: str) -> int:
        """Return the code of a cell, or -1 if no row holds it."""
        return pc.index(self.values, cell).as_py()

    def times_of(self, cell: str) -> int:
        return int(self.times[code]) if (code := self.code_of(cell)) >= 0 else 0

    @cached_property
    def empty_values(self) -> np.ndarray:
        return pc.equal(self.values, "").to_numpy(zero_copy_only=False)

    @cached_property
    def placeholders(self) -> np.ndarray:
        return placeholders(self.values)

    def holds(self, cell: str) -> np.ndarray:
        return pc.equal(self.values, cell).to_numpy(zero_copy_only=False)[self.codes]

    def take(self, rows: slice | np.ndarray) -> "Column":
        codes = self.codes[rows]
        used = np.zeros(len(self.values), bool)
        used[codes] = True
        values = self.values
        if not used.all():
            codes = (np.cumsum(used, dtype=np.int32) - 1)[codes]
            first, count = int(used.argmax()), int(used.sum())
            values = values[first : first + count] if used[first : first + count].all() else values.filter(used)
        block = self.block and Block(self.block.numbers[rows], self.block.headings)
        return replace(self, codes=codes, values=values, block=block)

    def filled(self) -> np.ndarray:
        return ~self.empty_values[self.codes]

    @cached_property
    def times(self) -> np.ndarray:
        """Return how many rows hold each value."""
        return np.bincount(self.codes, minlength=len(self.values))

    @cached_property
    def count(self) -> int:
        """Return how many cells are not empty."""
        return int(self.filled().sum()) if self.empty_values.any() else len(self.codes)

    @cached_property
    def known(self) -> int:
        """Return how many cells are neither empty nor a word such as NA."""
        is_missing = pc.is_in(pc.utf8_lower(self.values), pa.array(MISSING, self.values.type))
        return int(self.times[~is_missing.to_numpy(zero_copy_only=False)].sum())

    @cached_property
    def distinct(self) -> int:
        return len(self.values) - (self.count < len(self.codes))

    @property
    def unique(self) -> bool:
        """Tell whether nearly every row has a value of its own."""
        return self.distinct >= 0.9 * self.count > 0

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self.heading)

    @cached_property
    def nouns(self) -> frozenset[str]:
        return nouns_of(self.heading)

    @cached_property
    def sample(self) -> list[str]:
        """Return some cells, spread evenly over the sorted column, so that the order of the rows does not matter."""
        is_sorted = len(self.values) <= _MOST_SORTED
        order = pc.sort_indices(self._sort_keys()).to_numpy() if is_sorted else np.arange(len(self.values))
        ends = np.cumsum(np.where(order == self.code_of(""), 0, self.times[order]))
        picks = np.linspace(0, self.count - 1, min(self.count, SAMPLE_ROWS)).astype(int)
        values = self.values.take(order[np.searchsorted(ends, picks, "right")])
        cells = pc.utf8_slice_codeunits(values, 0, _SAMPLE_CHARACTERS).to_pylist()
        return [cell for cell in cells if not is_placeholder(cell)] or cells

    def _sort_keys(self) -> pa.Array | pa.ChunkedArray:
        if not self._is_bulky:
            return self.values
        return pa.chunked_array(pc.utf8_slice_codeunits(piece, 0, _SORTED_BY) for piece in in_pieces(self.values))

    @cached_property
    def _sampled(self) -> Counter[str]:
        return Counter(self.sample)

    def share(self, test: Callable[[str], object]) -> float:
        return sum(times for cell, times in self._sampled.items() if test(cell)) / max(len(self.sample), 1)

    @cached_property
    def form(self) -> Form:
        if self.block:
            return Form.BLOCK
        if not self.count:
            return Form.EMPTY
        numbers = self.share(is_number)
        if numbers > 0.6:
            return Form.INTEGER if self.share(_INTEGER.fullmatch) == numbers else Form.DECIMAL
        if self.share(_TIME.fullmatch) > 0.8:
            return Form.TIME
        return Form.PROSE if mean_words(self.sample) >= _PROSE_WORDS or end_as_sentences(self.sample) else Form.WORD

    @property
    def numeric(self) -> bool:
        return self.form in (Form.INTEGER, Form.DECIMAL)

    @cached_property
    def looks_like_times(self) -> bool:
        return self.form is Form.TIME or (self.numeric and self.share(_CLOCK.fullmatch) > 0.95)

    @cached_property
    def span(self) -> range | None:
        """Return the range from the least whole number to the greatest, or None for any other column."""
        if self.form is not Form.INTEGER:
            return None
        plain = self.values.filter(pc.match_substring_regex(self.values, "^-?[0-9]{1,18}$"))
        ends = pc.min_max(plain.cast(pa.int64())).as_py()
        return range(ends["min"], ends["max"] + 1) if len(plain) else None

    @property
    def width(self) -> int:
        """Return how many whole numbers lie within its span."""
        return self.span.stop - self.span.start if self.span else 0

    @property
    def enumerates(self) -> bool:
        """Tell whether it holds about every number from 0 or 1 up to its greatest, as codes and row numbers do."""
        return self.span is not None and self.span.start in (0, 1) and self.distinct >= 0.9 * self.width

    @cached_property
    def _longest(self) -> int:
        return pc.max(pc.binary_length(self.values)).as_py() or 0

    @cached_property
    def _is_bulky(self) -> bool:
        """Tell whether it holds very many long texts.

        Those are no ids or labels, and to compare them would bring them all into memory.
        """
        return are_long_texts(self.values, PIECE_BYTES)

    def _no_longer_than(self, size: int) -> pa.Array:
        is_short = self._longest <= size
        return self.values if is_short else self.values.filter(pc.less_equal(pc.binary_length(self.values), size))

    def shared(self, other: "Column") -> int:
        """Return how many distinct values both columns hold."""
        if self._is_bulky or other._is_bulky:
            return 0
        if other not in self._shared:
            longest = min(self._longest, other._longest)  # To look long texts up would copy them.
            small, large = sorted((one._no_longer_than(longest) for one in (self, other)), key=len)
            both = pc.and_(pc.is_in(large, small), pc.not_equal(large, ""))
            self._shared[other] = other._shared[self] = both.true_count
        return self._shared[other]

    def within(self, other: "Column") -> float:
        return self.shared(other) / max(self.distinct, 1)

    def likeness(self, other: "Column") -> float:
        """Return Jaccard's index of the two sets of values."""
        return self.shared(other) / max(self.distinct + other.distinct - self.shared(other), 1)

    def codes_in(self, values: pa.Array) -> np.ndarray:
        """Return the place in `values` of each of its distinct values, or -1."""
        return pc.index_in(self.values, values).fill_null(-1).to_numpy()

    def _has_several(self, other: "Column") -> tuple[np.ndarray, np.ndarray]:
        """Return, for each value, whether its rows differ in the other column, and whether it has several there."""
        key = ("several", id(other))
        if key not in self.facts:
            rows = slice(None) if self.count == other.count == len(self.codes) else self.filled() & other.filled()
            own, theirs = self.codes[rows], other.codes[rows]
            image = np.zeros(len(self.values), theirs.dtype)
            image[own] = theirs
            differs = np.zeros(len(self.values), bool)
            differs[own[image[own] != theirs]] = True
            self.facts[key] = differs, self.times > 1
        return self.facts[key]

    def determines(self, other: "Column") -> float:
        """Return the share of its repeated values whose rows agree in the other column. A blank agrees with all."""
        if self.distinct == self.count:
            return 1
        differs, repeats = self._has_several(other)
        return 1 - differs.sum() / max(repeats.sum() - (self.count + 1 < len(self.codes)), 1)

    def disagreements(self, other: "Column") -> Iterator[np.ndarray]:
        """Yield the rows of each of the first values whose rows differ in the other column."""
        for code in np.flatnonzero(self._has_several(other)[0])[:100] if self.distinct < self.count else ():
            yield np.flatnonzero(self.codes == code)


def once(find: Callable[[Column], Fact]) -> Callable[[Column], Fact]:
    """Work a fact out once for each column, and again if its cells are found to be lists."""

    @wraps(find)
    def remembered(column: Column) -> Fact:
        key = (find.__name__, column.separator or "")
        if key not in column.facts:
            column.facts[key] = find(column)
        return column.facts[key]

    return remembered
