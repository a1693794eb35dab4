"""A table without entities describes another table's codes: it names them, and leads on to further codes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cmf.corpus.attributes import Attribute
from cmf.corpus.draft import Edges
from cmf.sources.schemas import Role
from cmf.sources.tables.build.labels import without_placeholders
from cmf.sources.tables.build.relations import Cells, numbered
from cmf.sources.tables.cells import as_texts
from cmf.sources.tables.column import Column
from cmf.sources.tables.profile import given_name_first
from cmf.sources.tables.table import Table


def unspoken_for(tables: list[Table]) -> list[Table]:
    """Return the look-up tables that were given their roles, and whose names speak of no other table's column."""
    coded = [c for table in tables for c in table.having(Role.FEATURE, Role.CATEGORY) if c is not table.code]
    keys = {table: table.code for table in tables if table.code and table.code.given}
    return [table for table, key in keys.items() if not any(table.lists_things_of(key, column) for column in coded)]


def look_up_for(tables: list[Table], role: Role, columns: list[Column], loose: list[Table]) -> Table | None:
    """Return the table that describes the codes in some columns, or None.

    Small numbers fit any table, so its name must fit as well, unless it is among the `loose` ones.
    """
    keys = {table: table.code for table in tables if table.code and table.code.role is role}

    def fit(table: Table) -> tuple[bool, float]:
        is_said = any(table.lists_things_of(keys[table], column) for column in columns)
        return is_said, max(column.likeness(keys[table]) for column in columns)

    for table in sorted(keys, key=fit, reverse=True):
        key = keys[table]
        if key.is_preset and table.headed:  # The format has said what it describes.
            named_alike = any(column.heading == key.heading for column in columns)
        else:
            named_alike = fit(table)[0] or not any(column.nouns for column in columns) or table in loose
        if named_alike and any(max(column.within(key), key.within(column)) > 0.5 for column in columns):
            return table
    return None


def names_in(look_up: Table | None) -> dict[str, str]:
    """Return the name of each code. Several columns are the parts of one name."""
    if not look_up or not look_up.code:
        return {}
    parts = [column.cells() for column in given_name_first(look_up.having(Role.NAME))]
    return dict(zip(look_up.code.cells(), (" ".join(name).strip() for name in zip(*parts, strict=True)), strict=False))


def led_on(look_up: Table, parts: list[Cells]) -> Iterator[tuple[str, Cells]]:
    """Yield the cells that some codes lead to, each with its relation. A track has the artist of its album."""
    assert look_up.code
    row_of = np.zeros(len(look_up.code.values), int)
    row_of[look_up.code.codes] = np.arange(len(look_up))
    for further in look_up.further_codes:
        values = without_placeholders(further)[0]
        for part in parts:
            codes = numbered(part.column, look_up.code.values)
            rows = row_of[codes]
            whole = (codes >= 0) & values.filled()[rows]
            weights = None if part.weights is None else part.weights[whole]
            yield (
                further.relation,
                replace(part, rows=part.rows[whole], column=values.take(rows[whole]), weights=weights),
            )


def as_attribute(edges: Edges, entities: int) -> Attribute | None:
    """Return each entity's label as a column, or None if any has several."""
    codes = np.full(entities, -1)
    codes[edges.rows] = edges.columns
    return Attribute(as_texts(edges.labels or ()), codes) if (codes[edges.rows] == edges.columns).all() else None
