"""Every row needs an entity. These give one to the rows that lack an id, or that list several."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmf.corpus.kinds import BASKET_ON_EACH_LINE, BASKETS
from cmf.sources.schemas import Role
from cmf.sources.tables.build.labels import without
from cmf.sources.tables.candidates import Candidate
from cmf.sources.tables.cells import TEXT, column_of
from cmf.sources.tables.column import Column
from cmf.sources.tables.lists import items_of, list_separator
from cmf.sources.tables.profile import length
from cmf.sources.tables.scene import Scene
from cmf.sources.tables.table import Table
from cmf.storage.checksums import fingerprint

_LONGEST_ITEM = 4  # words, on average


def number_rows(table: Table, scene: Scene) -> None:
    """Give a table row numbers as its ids.

    Identical rows are one entity, unless the other tables know each row by its number.
    """
    by_place = scene.first_number(table)
    numbers = table.first_alike() + 1 if by_place is None else np.arange(len(table)) + by_place
    for index in filter(table.is_index, table.columns):
        if index.span and index.span.start == by_place and index.width == index.distinct == len(table):
            numbers = np.array(index.cells(), np.int64)  # The rows may have been sorted since they were numbered.
    if by_place is None and any(column.block for column in table.columns) and not table.headed:
        numbers -= 1
    table.columns.insert(0, column_of(pa.array(numbers).cast(TEXT), "row"))
    table.columns[0].role = Role.ENTITY
    table.notes.append(f"No column is an id, so the rows are numbered from {numbers.min()}.")


def mostly_stand_once(key: Column) -> bool:
    """Tell whether nearly every value has one row, however many rows a blank or a placeholder has."""
    return bool((key.times == 1).mean() >= 0.8)


def _rows_without_id(key: Column) -> np.ndarray:
    """Return the rows whose id is blank. A placeholder such as NA may be an id, but not of several rows."""
    is_missing = key.placeholders & (key.times > 1)
    return np.flatnonzero((key.empty_values | (is_missing & mostly_stand_once(key)))[key.codes])


def fill_blank_ids(table: Table, key: Column) -> None:
    """Give an id to each named row that lacks one, since it is an entity all the same.

    The id comes from its cells, and not from its place.
    """
    if not len(blank := _rows_without_id(key)):
        return
    cells = np.array(key.cells(), object)
    contents = zip(
        *(one.cells(blank) for one in sorted(table.columns, key=table.order) if not table.is_index(one)), strict=True
    )
    cells[blank] = [f"row-{fingerprint(content)[:10]}" for content in contents]
    filled = column_of(cells)
    table.columns[table.columns.index(key)] = whole = replace(key, codes=filled.codes, values=filled.values)
    for column in table.columns:
        column.refers_to = whole if column.refers_to is key else column.refers_to
    table.notes.append(f"Rows that have no '{key.label}' are given one: {len(blank):,}.")


def blank_missing_ends(best: Candidate) -> None:
    """Among ids that are numbers, a word such as NULL is no id, but says that there is none."""
    for end in (end for end in best.ends if end.numeric):
        is_missing = end.placeholders & pc.match_substring_regex(end.values, r"\pL").to_numpy(False)
        best.table.columns[best.table.columns.index(end)] = without(end, is_missing)[0]


def read_as_baskets(table: Table) -> None:
    """Give roles to a lone column whose cells list a few short things that come again and again."""
    column = table.columns[0]
    separator = list_separator(column, one_row_each=True) if len(table.columns) == 1 and not column.role else ""
    items = items_of(replace(column, separator=separator)).column if separator.strip() else None
    if items and length(items) < _LONGEST_ITEM and 2 * items.distinct < items.count > 1.5 * column.count:
        column.separator, column.role = separator, Role.ENTITY
        table.columns.append(baskets := column_of(pa.array(table.lines).cast(TEXT), BASKETS))
        baskets.role, baskets.position = Role.FEATURE, 2
        table.how["lines"] = BASKET_ON_EACH_LINE


def give_each_item_a_row(table: Table) -> None:
    """Give each entity a row of its own, where a cell lists those that one user chose."""
    for key in (key for key in table.having(Role.ENTITY)[:1] if key.separator):
        items = items_of(key)
        rows = np.arange(len(table))[items.rows]
        each = replace(key, codes=items.column.codes, values=items.column.values)
        table.columns = [each if column is key else column.take(rows) for column in table.columns]
        table.lines = table.lines[rows]
        ends = np.searchsorted(rows, np.cumsum([len(part) for part in table.parts]))
        for part, lines in zip(table.parts, np.split(table.lines, ends), strict=False):
            part.lines = lines
