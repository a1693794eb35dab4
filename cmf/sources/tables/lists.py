"""Cells that hold lists: Drama|Comedy, "red, green" or ['a', 'b']."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from cmf.sources.tables.cells import TEXT, as_text, column_of
from cmf.sources.tables.column import UNSPACED, Column, Form, mean_words, once
from cmf.sources.tables.numbers import is_number, ungrouped
from cmf.sources.tables.words import CATEGORY, KNOWN, RELATIVE, REMARK
from cmf.storage.arrays import stretches

BRACKETS = "[]"
_RECORD = re.compile(r"""\{\s*["'][^"']*["']\s*:""")
_USUAL_MARKS = "|、；，;,:/ "
_MARK = re.compile(r"\n| and | [^\w\s]{1,3} |[^\w\s.'’()\[\]-]{1,3}")  # as in "a // b" and "a+b"
_WORDED = re.compile(r"\w*[^\W\d][\w'’.,:/-]*( |$)")  # It starts with a word, which a formula does not.
_FULL_NAME = regex.compile(r"\p{Lu}\D* \p{Lu}\D*")
_LONGEST_ITEM = 5  # words, on average; longer pieces are clauses
_PLAIN_QUOTED = re.compile(r"'[^'\\\n]*'")
_LONGEST_LITERAL = 100_000


@dataclass
class Items:
    """Items are a column with its lists taken apart. `rows` tells where each item stood."""

    column: Column
    rows: np.ndarray | slice


def _bracketed(cell: str) -> list[object]:
    if not (cell.startswith(("[", "{")) and cell.endswith(("]", "}"))):
        return [cell]
    try:
        items = json.loads(cell)
    except (ValueError, RecursionError):
        if _RECORD.match(cell, 1) and isinstance(records := _literal(cell), list):
            return records  # Python wrote them, and they may hold further records.
        items = re.findall(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\{[^{}]*\}|[^,\s][^,]*""", cell[1:-1])
        items = [_literal(item) for item in items]
    return items if isinstance(items, list) else [items]


def variety_of_keys(records: Iterable[dict[str, object]]) -> Counter[str]:
    """Count the different texts that each key has in some records."""
    texts = {(key, value) for record in records for key, value in record.items() if isinstance(value, str)}
    return Counter(key for key, _ in texts)


def _telling_keys(lists: list[list[object]]) -> list[str]:
    """Return the keys that could stand for a record: its name, its id, and then those with the most varied texts."""
    variety = variety_of_keys(item for items in lists for item in items if isinstance(item, dict))
    return ["name", "id", *sorted(variety, key=lambda key: (-variety[key], str(key)))]


def _text_of(item: object, keys: list[str]) -> bytes:
    values = (item[key] for key in keys if item.get(key) not in (None, "")) if isinstance(item, dict) else iter(())
    return as_text(next(values, item)).encode(errors="replace")


def _literal(item: str) -> object:
    if _PLAIN_QUOTED.fullmatch(item):  # Most are, and parsing them as Python takes far longer.
        return item[1:-1]
    if not (item[0] in "'\"{" or _RECORD.match(item, 1)) or len(item) > _LONGEST_LITERAL:
        return item
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(item)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return item


def _split(cells: pa.Array, separator: str) -> pa.Array:
    """Split cells at a mark, but not within brackets, as in "Flour (wheat, iron), salt"."""
    is_bracketed = pc.match_substring_regex(cells, rf"\([^()]*\Q{separator}\E.*\)")
    if not is_bracketed.true_count:
        return pc.split_pattern(cells, separator)
    marks = regex.compile(rf"\(\w[^()]*+(?:\([^()]*+\)[^()]*+)*+\)(*SKIP)(*FAIL)|{regex.escape(separator)}")
    marked = [marks.sub("\0", cell) for cell in cells.filter(is_bracketed).to_pylist()]
    plain = pc.replace_substring(cells, separator, "\0")
    return pc.split_pattern(pc.replace_with_mask(plain, is_bracketed, pa.array(marked, cells.type)), "\0")


def _as_lists(column: Column, separator: str) -> pa.Array:
    if separator != BRACKETS:
        return _split(column.values, separator)
    cells = column.values.to_pylist()
    keys = _telling_keys([_bracketed(cell) for cell in sorted(cells)[:: len(cells) // 500 + 1]])
    return pa.array([[_text_of(item, keys) for item in _bracketed(cell)] for cell in cells], pa.list_(TEXT))


@once
def items_of_values(column: Column) -> tuple[Column, np.ndarray]:
    """Return the items of each distinct cell in turn, and where each cell's items start."""
    assert column.separator
    lists = _as_lists(column, column.separator)
    return column_of(lists.values, column.heading), lists.offsets.to_numpy()


def items_of(column: Column) -> Items:
    if not column.separator:
        return Items(column, slice(None))
    items, offsets = items_of_values(column)
    lengths = np.diff(offsets)[column.codes]
    items = replace(items, codes=items.codes[stretches(offsets[column.codes], lengths)])
    return Items(items, np.repeat(np.arange(len(lengths), dtype=np.int32), lengths))


def holds_records(column: Column) -> bool:
    """Tell whether its cells are like {"lat": 60.2, "lng": -149.6}, which is neither a list nor a text."""
    return column.share(_RECORD.match) > 0.8


def lists_records(column: Column) -> bool:
    return column.share(lambda cell: _RECORD.match(cell, 1)) > 0


def is_plural(column: Column) -> bool:
    last = re.findall(r"[^\W\d_]+", column.heading.casefold())[-1:]
    if not last:
        return False
    word = last[0]
    plural = word.endswith("s") and not word.endswith(("ss", "us", "is"))
    return plural or word in ("cast", "list", "starring") or (word not in KNOWN and bool(column.words & CATEGORY))


def items_move_about(lists: list[list[str]]) -> float:
    """Return the share of the items in later places that also stand first somewhere. 'TX' in 'Paris, TX' never does."""
    firsts = {items[0] for items in lists}
    later = Counter(item for items in lists for item in items[1:])
    return sum(count for item, count in later.items() if item in firsts) / max(later.total(), 1)


def _splits_at_spaces(column: Column, lists: list[list[str]]) -> bool:
    """Tell whether the cells are lists with spaces between the items.

    Most names hold spaces, so the items must be few, and come in any order.
    """
    items = {item for found in lists for item in found}
    if ">" in items:
        return False  # The cells are paths.
    if all(item.isdigit() for item in items):
        return column.form is not Form.INTEGER or is_plural(column)
    if column.heading and not (is_plural(column) or column.words & CATEGORY) and column.share(UNSPACED.match) < 0.8:
        return False
    several = [found for found in lists if len(found) > 1]
    varied = len(set(map(len, lists))) > 1 and len(several) > 0.3 * len(lists)
    shuffled = items_move_about(lists) >= 0.5 and items_move_about(several) >= 0.25
    return varied and shuffled and len(items) <= len(lists)


def _pieces_stand_alone(column: Column, separator: str) -> bool:
    """Tell whether the pieces of split cells also stand as whole cells.

    Few films have two directors, but the second of them has often directed another alone.
    """
    marked = column.values.filter(pc.match_substring(column.values, separator))
    pieces = pc.split_pattern(marked.take(pc.sort_indices(marked).to_numpy()[:: len(marked) // 1000 + 1]), separator)
    places = (pc.utf8_trim_whitespace(pc.list_element(pieces, place)) for place in (0, 1))
    return len(marked) > 0.01 * len(column.values) and all(
        pc.is_in(place, column.values).true_count > max(0.1 * len(place), 2) for place in places
    )


def _are_full_names(lists: list[list[str]]) -> bool:
    """Tell whether lists hold names of several words.

    An address has the same number of parts in each row, and its last one repeats.
    """
    lasts = [items[-1] for items in lists if len(items) > 1]
    are_full = np.mean([bool(_FULL_NAME.fullmatch(item)) for items in lists for item in items]) > 0.9
    return bool(are_full) and max(map(len, lists)) > 2 and len(set(lasts)) > max(0.7 * len(lasts), 10)


def _splits_at(column: Column, separator: str, one_row_each: bool) -> bool:
    if separator not in "".join(column.sample):
        return False
    cells = {cell if column.words & (CATEGORY | RELATIVE) else ungrouped(cell) for cell in column.sample}
    lists = [[item.strip() for item in cell.split(separator) if item.strip()] or [""] for cell in cells]
    several = sum(len(items) > 1 for items in lists) / len(lists)
    pieces = [item for items in lists for item in items]
    if several and separator in ";|" and _pieces_stand_alone(column, separator):
        return True
    if not several or np.mean([len(item.split()) for item in pieces]) > _LONGEST_ITEM:
        return False
    if separator == " ":
        return _splits_at_spaces(column, lists)
    moving = items_move_about(lists)
    if separator in ":/":
        are_people = separator == "/" and is_plural(column) and _are_full_names(lists)
        return are_people or (bool(column.words & CATEGORY) and moving > 0.7 and several > 0.2)
    if separator in "|、":
        return is_plural(column) or moving > 0.1 or several > 0.2
    are_clauses = separator != ";" and column.form is Form.PROSE and np.mean([len(item.split()) for item in pieces]) > 3
    if are_clauses:
        return False
    is_likely = is_plural(column) or (separator == ";" and several > 0.3)
    if one_row_each and is_likely and not column.words & REMARK:
        return True
    if one_row_each and _pieces_stand_alone(column, separator):
        return True
    if one_row_each and _are_full_names(lists):
        return True
    return moving > (0.3 if one_row_each else 0.7) and several > 0.2


def _commonest_unusual_mark(column: Column) -> str:
    cells = sorted(set(column.sample))
    found = Counter(mark for cell in cells for mark in dict.fromkeys(_MARK.findall(cell)))
    unusual = [(mark, times) for mark, times in found.items() if mark not in set(_USUAL_MARKS)]
    mark, times = max(unusual, key=itemgetter(1), default=("", 0))
    return mark if times >= max(0.1 * len(cells), 5) and ">" not in mark else ""  # That is a step in a path.


def _separates_items(column: Column, mark: str) -> bool:
    """Tell whether the cells show an unusual mark to separate items.

    The pieces are short and worded, and the same ones come in any place, or alone. Lists come in many lengths,
    while "Baker & Young" and "London - Paris" are single names.
    """
    cells = sorted(set(column.sample))
    lists = [[item.strip() for item in cell.split(mark)] for cell in cells]
    pieces = [item for items in lists for item in items]
    are_worded = np.mean([bool(_WORDED.match(piece)) for piece in pieces]) > 0.9
    are_keywords = "keyword" in column.words and mark != " and "
    are_items = are_keywords or items_move_about(lists) > 0.5 or _pieces_stand_alone(column, mark)
    vary_in_length = len(set(map(len, lists))) > 2
    return bool(are_worded and are_items and vary_in_length) and mean_words(pieces) <= _LONGEST_ITEM


def _is_stray(column: Column, mark: str) -> bool:
    """Tell whether a mark stands in few cells, while commas separate the items of many."""
    lists = [[item.strip() for item in cell.split(",")] for cell in set(column.sample) if mark not in cell]
    is_rare = 3 * column.share(lambda cell: mark in cell) < column.share(lambda cell: "," in cell)
    return is_rare and items_move_about(lists) > 0.5


def _usual_mark(column: Column, one_row_each: bool) -> str:
    for separator in _USUAL_MARKS:
        if separator == "," and column.share(lambda cell: ";" in cell) > 0.3:
            break  # The commas stand within longer items.
        if _splits_at(column, separator, one_row_each) and not _is_stray(column, separator):
            return separator
        if separator == "," and column.share(lambda cell: re.search("[|;,]", cell)) > 0.1:
            break
    return ""


def _in_each_item(column: Column, separator: str, mark: str) -> bool:
    return column.share(lambda cell: all(item.count(mark) == 1 for item in cell.split(separator))) > 0.8


def list_separator(column: Column, one_row_each: bool) -> str:
    """Return what separates the items in a column's cells, or "".

    Where an entity has several rows, a cell is seldom a list.
    """
    if column.form in (Form.EMPTY, Form.TIME, Form.BLOCK) or (column.numeric and not is_plural(column)):
        return ""
    if column.share(lambda cell: cell.startswith("data:")) > 0.8:
        return ""  # A picture is written out in the cell.
    if holds_records(column) or (column.share(is_number) == 1 and not column.words & (CATEGORY | RELATIVE)):
        return ""
    if column.share(lambda cell: cell.startswith(("[", "{")) and (cell.endswith(("]", "}")) or len(cell) > 1000)) > 0.8:
        return BRACKETS
    usual, own = _usual_mark(column, one_row_each), _commonest_unusual_mark(column)
    if own and usual and column.share(lambda cell: own in cell) > 0.3 and _in_each_item(column, own, usual):
        return own  # "Eco, U. and Orwell, G." is not split at each comma.
    return own if own and usual in own and _separates_items(column, own) else usual  # Nor is "a // b" at each slash.


def _stands_whole(column: Column, separator: str, other: Column) -> bool:
    marked = [cell for cell in dict.fromkeys(column.sample) if separator in cell][:20]
    return sum(other.code_of(cell) >= 0 for cell in marked) > 0.2 * len(marked) and (other.unique or len(marked) < 20)


def find_separator(column: Column, one_row_each: bool, others: list[Column]) -> str:
    """Return a column's list separator, or an empty text.

    Names that also stand whole in another column are not lists. No name holds a semicolon, though.
    """
    separator = list_separator(column, one_row_each)
    is_whole = separator not in ("", ";") and any(_stands_whole(column, separator, other) for other in others)
    return "" if is_whole else separator
