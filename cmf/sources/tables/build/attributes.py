"""A table's columns become the entities' typed attributes."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmf.corpus.attributes import Attribute, as_dates
from cmf.errors import CmfError
from cmf.sources.schemas import Role
from cmf.sources.tables.cells import TEXT
from cmf.sources.tables.column import Block, Column, Form
from cmf.sources.tables.lists import items_of_values
from cmf.sources.tables.profile import is_headed_as_id
from cmf.sources.tables.table import Table
from cmf.sources.tables.words import STANDARD_HEADINGS
from cmf.storage.arrays import offsets_of, owners_of

_KEPT = (Role.ATTRIBUTE, Role.TEXT, Role.SUMMARY, Role.CATEGORY, Role.FEATURE, Role.ALIAS, Role.LINK, Role.VECTOR)
_MOST_FLAGS = 64
_EXACT = 2**53  # Every whole number below this is a float.


def _numbers(table: Table, column: Column, values: pa.Array) -> pa.Array | None:
    """Return a column's values as numbers, or None.

    Codes such as 00123 stay text, and so does a column that is not all numbers.
    """
    if pc.any(pc.match_substring_regex(values, "^0[0-9]")).as_py():
        return None
    if pc.all(pc.match_substring_regex(values, "^-?[0-9]{1,18}$")).as_py():
        return values.cast(pa.int64())
    with suppress(CmfError):
        numbers = table.numbers(replace(column, values=values.fill_null("")), "number")
        is_whole = (np.isnan(numbers) | ((numbers == numbers.round()) & (np.abs(numbers) < _EXACT))).all()
        return pa.array(numbers, from_pandas=True).cast(pa.int64() if is_whole else pa.float64())
    return None


def _lists(column: Column) -> pa.Array:
    items, offsets = items_of_values(column)
    kept = ~items.placeholders[items.codes]
    lengths = np.bincount(owners_of(offsets)[kept], minlength=len(column.values))
    cells = items.values.take(items.codes[kept])
    return pa.ListArray.from_arrays(offsets_of(lengths).astype(np.int32), cells, mask=pa.array(lengths == 0))


def _typed(table: Table, column: Column, blank: np.ndarray) -> pa.Array:
    """Return the column's distinct values in the type that fits them all."""
    if column.separator:
        return _lists(column)
    if column.form is Form.PROSE:
        return column.values
    values = pc.if_else(blank, pa.scalar(None, TEXT), column.values)
    if column.numeric and (numbers := _numbers(table, column, values)) is not None:
        return numbers
    if column.form is Form.TIME and (dates := as_dates(values)).null_count == values.null_count:
        return dates
    lower = pc.utf8_lower(values)
    if column.count and pc.all(pc.is_in(lower.drop_null(), pa.array(["true", "false"], TEXT))).as_py():
        return pc.equal(lower, "true")
    return values


def _first_rows(entities: np.ndarray, filled: np.ndarray, size: int) -> np.ndarray:
    """Return each entity's first row that has a value, or -1."""
    rows = np.flatnonzero((entities >= 0) & filled)[::-1]
    first = np.full(size, -1)
    first[entities[rows]] = rows
    return first


def _flags(block: Block, entities: np.ndarray, size: int) -> dict[str, Attribute]:
    if len(block.headings) > _MOST_FLAGS or not block.is_sparse or block.headings[0].isdigit():
        return {}
    rows = _first_rows(entities, np.ones(len(entities), bool), size)
    numbers = (pa.array(column.astype(float), from_pandas=True) for column in block.numbers.T)
    return {heading: Attribute(values, rows) for heading, values in zip(block.headings, numbers, strict=True)}


def _count_lost(table: Table, column: Column, blank: np.ndarray, entities: np.ndarray, first_rows: np.ndarray) -> None:
    """Count a column's placeholders, and the values that differ from the first of their entity."""
    table.left_out[f"placeholders in '{column.label}'"] = int(column.times[blank & ~column.empty_values].sum())
    differ = (entities >= 0) & ~blank[column.codes] & (column.codes != column.codes[first_rows[entities]])
    table.left_out[f"values of '{column.label}' after an entity's first"] = int(differ.sum())


def attributes_of(table: Table, entities: np.ndarray, size: int) -> dict[str, Attribute]:
    """Return a table's columns as attributes.

    A column whose rows give one entity many values, such as its buyers, is a relation and no attribute.
    """
    key = table.having(Role.ENTITY)[0]
    found: dict[str, Attribute] = {}
    for column in table.having(*_KEPT) if table.keeps_columns else ():
        label = column.heading if column.words else f"column {column.position}"
        label = str(column.role) if table.name in STANDARD_HEADINGS and len(table.columns) == 2 else label
        if column.block:
            found |= _flags(column.block, entities, size)
            continue
        is_own = column.role is Role.ATTRIBUTE or key.determines(column) > 0.9
        if not is_own or (column.role is Role.LINK and not column.refers_to):
            continue
        blank = column.placeholders if not is_headed_as_id(column) else column.empty_values
        rows = _first_rows(entities, ~blank[column.codes], size)
        if column.role is Role.ATTRIBUTE:
            _count_lost(table, column, blank, entities, rows)
        label = f"{label} ({column.position})" if label in found else label
        found[label] = Attribute(_typed(table, column, blank), np.where(rows < 0, -1, column.codes[rows]))
    return found


def merged(first: Attribute, second: Attribute) -> Attribute | None:
    """Merge a column that two tables give to different entities. Return None if they overlap or differ in type."""
    if first.values.type != second.values.type:
        return None
    shifted = second.codes.astype(np.int64) + len(first.values)  # A short column's codes are narrow.
    codes = np.where((first.codes < 0) & (second.codes >= 0), shifted, first.codes)
    is_apart = not ((first.codes >= 0) & (second.codes >= 0)).any()
    return Attribute(pa.concat_arrays([first.values, second.values]), codes) if is_apart else None
