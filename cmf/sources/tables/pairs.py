"""The two columns of a table that are the ends of its links, where the headings or the cells show them."""

import re
from dataclasses import dataclass
from itertools import combinations, pairwise
from statistics import median

from cmf.sources.tables.attributes import hinted
from cmf.sources.tables.column import Column, Form, Role
from cmf.sources.tables.lists import items_of
from cmf.sources.tables.scene import self_pairs
from cmf.sources.tables.table import Table
from cmf.sources.tables.words import CHOOSER, FIRST, ID, ORDINALS, RELATIVE, SECOND, THING, TYPE, are_twins

_MOST_CANDIDATES = 16
_PLAINEST = ({"source", "target"}, {"from", "to"}, {"src", "dst"}, {"head", "tail"})


@dataclass
class Pair:
    first: Column
    second: Column
    headed: bool = False  # the headings say so

    def __contains__(self, column: Column) -> bool:
        return column in (self.first, self.second)


def could_be_ids(column: Column) -> bool:
    return column.form in (Form.WORD, Form.INTEGER) and column.role in (None, Role.ENTITY, Role.LINK)


def _order(column: Column) -> tuple[list[str], int]:
    """'id1' comes before 'id2', and 'Person A' before 'Person B', wherever they stand."""
    return re.findall(r"\d+|\b[ab]\b", column.heading.casefold().replace("_", " ")), column.position


def _headed_as_ends(first: Column, second: Column) -> bool:
    if first.words & FIRST and second.words & SECOND:
        return True
    if not are_twins(first.heading, second.heading) or _order(first) > _order(second):
        return False
    return hinted(first) in (None, Role.NAME) and first.form is not Form.DECIMAL and not first.words & TYPE


def _by_headings(columns: list[Column]) -> Pair | None:
    usable = [column for column in columns if column.form not in (Form.TIME, Form.BLOCK)]
    usable = [column for column in usable if column.count or column.words in ({"source"}, {"target"})]
    pairs = [Pair(a, b, True) for a in usable for b in usable if a is not b and _headed_as_ends(a, b)]

    def merit(pair: Pair) -> tuple[bool, ...]:
        ends = (pair.first, pair.second)
        return (
            not any(end.words & TYPE or hinted(end) not in (None, Role.NAME) for end in ends),
            pair.first.nouns == pair.second.nouns,
            pair.first.shared(pair.second) > 0,
            all(end.words & ID for end in ends),
        )

    return max(pairs, key=merit, default=None)


def _share_names(first: Column, second: Column) -> bool:
    if Form.WORD not in (first.form, second.form) or not {first.form, second.form} <= {Form.WORD, Form.PROSE}:
        return False
    items = items_of(second).column
    shared = first.shared(items)
    if shared < 0.1 * min(first.distinct, items.distinct) or (shared < 3 and max(first.distinct, items.distinct) > 20):
        return False
    is_copy = items is second and self_pairs(first, second)[0] > 0.5 * second.count
    return not is_copy


def _share_numbers(first: Column, second: Column) -> bool:
    """They range alike, yet never meet in a row, as they would by chance."""
    if not (first.form is second.form is Form.INTEGER) or hinted(first) or hinted(second):
        return False
    if first.likeness(second) < 0.4:
        return False
    seen, by_chance = self_pairs(first, second)
    return seen == 0 and by_chance >= (1 if first.likeness(second) > 0.8 else 2)


def _by_shared_values(columns: list[Column]) -> Pair | None:
    pairs = [Pair(a, b) for a, b in combinations(columns, 2) if _share_names(a, b)]
    pairs += [Pair(a, b) for a, b in pairwise(columns[:3]) if _share_numbers(a, b)]

    def merit(pair: Pair) -> float:
        items = items_of(pair.second).column
        return pair.first.shared(items) * pair.first.likeness(items) * (2 if pair.first is columns[0] else 1)

    return max(pairs, key=merit, default=None)


def _describes_items(table: Table, pair: Pair) -> bool:
    """Each row is about something else, which has a name, and the two columns are only its properties."""
    words = pair.first.words | pair.second.words
    usable = [column for column in table.columns if column.role is not Role.IGNORE]
    if usable[0] in pair or any(plain <= words for plain in _PLAINEST):
        return False
    if words <= {"x", "y"} and pair.headed:
        return not pair.first.shared(pair.second) or pair.first.numeric
    if pair.first.unique and hinted(pair.first) is Role.NAME and not pair.headed:
        return False
    before = [column for column in usable if column.position < min(pair.first.position, pair.second.position)]
    for column in before:
        is_name = hinted(column) is Role.NAME and not column.words & (FIRST | SECOND | ORDINALS)
        is_worded = column.form is Form.WORD and not column.words & ID and column.share(str.isalpha) > 0.5
        if (
            column.unique
            and (column.filled() & pair.first.filled()).any()
            and (is_name or (is_worded and bool(column.heading) and not pair.headed))
        ):
            return True
    return False


def evident_pair(table: Table) -> Pair | None:
    columns = table.having(None, Role.ENTITY, Role.LINK)[:_MOST_CANDIDATES]
    given = [column for column in columns if column.role]
    for pair in (_by_headings(columns), _by_shared_values(columns)):
        if pair and all(column in pair for column in given) and (given or not _describes_items(table, pair)):
            is_backwards = pair.first.role is Role.LINK or pair.second.role is Role.ENTITY
            is_backwards |= not given and not pair.headed and bool(pair.second.words & FIRST)
            return Pair(pair.second, pair.first, pair.headed) if is_backwards else pair
    return None


def chooser_and_thing(table: Table) -> Pair | None:
    """Users and items, wherever they stand among the columns."""
    columns = [column for column in table.having(None, Role.ENTITY) if could_be_ids(column)]
    columns = [c for c in columns if hinted(c) in (None, Role.NAME) and not c.words & RELATIVE]
    columns.sort(key=lambda column: (not column.words & ID, column.unique))
    choosers = [column for column in columns if column.nouns and column.nouns - {"name"} <= CHOOSER]
    things = [column for column in columns if column.nouns & THING and not column.nouns & CHOOSER]
    if not choosers or not things:
        return None
    if things[0].unique and any(hinted(column) in (Role.NAME, Role.TEXT) for column in table.free):
        return None  # a table of things, each with its owner
    first, second = sorted((choosers[0], things[0]), key=lambda column: column.position)
    return Pair(first, second)


def numbered_triple(table: Table) -> Pair | None:
    """With no headings: ids first and third, around a type."""
    columns = table.having(None, Role.ENTITY, Role.TYPE)
    if table.headed or len(columns) < 3 or not (columns[0].form is columns[2].form is Form.INTEGER):
        return None
    head, middle, tail = columns[:3]
    if middle.role is Role.TYPE:
        return Pair(head, tail)
    if middle.form is Form.INTEGER:
        fits = 2 * middle.distinct < tail.distinct and head.likeness(tail) > max(2 * head.likeness(middle), 0.2)
    else:
        fits = middle.form is Form.WORD and not middle.separator and not (middle.unique and head.unique)
        as_long = abs(median(map(len, head.sample)) - median(map(len, tail.sample))) < 1
        fits &= head.likeness(tail) > 0.1 or (as_long and 2 * middle.distinct <= min(head.distinct, tail.distinct))
        fits &= not (head.unique and head.enumerates) or head.likeness(tail) > 0.5
        fits &= middle.distinct <= 2 * tail.distinct or head.likeness(tail) > 0.5
    return Pair(head, tail) if fits else None
