"""The column that a table's rows are about, and the tables that are about something else."""

import numpy as np
import pyarrow as pa

from cmf.sources.tables import words
from cmf.sources.tables.attributes import could_be_names, hinted, is_code
from cmf.sources.tables.cells import TEXT, column_of
from cmf.sources.tables.column import Column, Form, Role
from cmf.sources.tables.scene import Scene
from cmf.sources.tables.table import Table


def counts_rows(column: Column) -> bool:
    return column.distinct == len(column.codes) and column.enumerates


def _usual_key(table: Table, columns: list[Column]) -> Column | None:
    """By the table's own headings and cells."""
    possible = [c for c in columns if hinted(c) in (None, Role.NAME) and c.form not in (Form.BLOCK, Form.TIME)]
    possible = [c for c in possible if c.form is not Form.PROSE or hinted(c) or c is columns[0]]
    if len(columns) == 2 and table.name in words.STANDARD:
        possible = possible or columns
    said = [column for column in possible if column.words in ({"entity"}, {"entity", "id"})]
    described = any(hinted(column) in (Role.NAME, Role.TEXT) for column in columns)
    ids = [column for column in possible if column.words & words.ID and column.unique and described]
    ids.sort(key=lambda column: bool(column.nouns) and column is not columns[0])
    names = [column for column in possible if hinted(column) is Role.NAME and column.unique]
    first = [c for c in possible[:1] if c.unique or not names or len(columns) == 2]
    return next(iter(said + ids + first + names), None)


def _is_no_accident(numbers: Column, scene: Scene) -> bool:
    return scene.likeness(numbers) > 0.4 or (numbers.unique and numbers.distinct > 10)


def find_key(table: Table, scene: Scene) -> Column | None:
    """The usual one, unless the other tables know the entities by another column."""
    columns = [column for column in table.free if column.form is not Form.EMPTY]
    usual = _usual_key(table, [column for column in columns if not table.is_index(column)] or columns)
    if not scene.entities:
        return usual
    possible = [c for c in columns if hinted(c) in (None, Role.NAME) and c.form is not Form.BLOCK][:10]
    shares = {column: scene.share(table, column) for column in possible}
    if usual and (shares.get(usual, 0) >= 0.5 or (usual.words & words.ID and shares.get(usual, 0) > 0.05)):
        return usual
    known = [c for c in possible if shares[c] >= 0.5 or (not c.numeric and c.unique and shares[c] > 0)]
    # Small numbers fall among the ids by chance.
    known = [c for c in known if not c.numeric or c.nouns & scene.entity_nouns or _is_no_accident(c, scene)]
    if table.name in words.STANDARD and table.name != "entities":
        known = [column for column in known if not column.numeric and not shares.get(usual or column)]
    best = max(known, key=lambda column: shares[column] * column.distinct, default=None)
    if best and (not usual or shares[best] * best.distinct > shares.get(usual, 0) * usual.distinct):
        return best
    return usual


def number_rows(table: Table, first: int) -> Column:
    """Ids for a table that has none."""
    key = column_of(pa.array(np.arange(len(table)) + first).cast(TEXT), "row")
    table.columns.insert(0, key)
    table.notes.append(f"No column names the rows, so they are numbered from {first}.")
    return key


def is_cross_reference(table: Table, key: Column) -> bool:
    """Each row only gives one thing's ids in other numberings."""
    others = [column for column in table.free if column is not key]
    if not others or not key.unique or len(table) < 2:
        return False
    for column in others:
        if not column.unique or column.words & (words.RELATIVE | words.FIRST) or not is_code(column):
            return False
        named_apart = column.words & words.ID and column.nouns != key.nouns
        renumbers = not key.numeric and counts_rows(column) and not hinted(column) and not column.nouns
        if not (named_apart or renumbers):
            return False
    return True


def as_look_up(table: Table, scene: Scene) -> bool:
    """Give it its roles, if it names the types, categories or features of another table."""
    keys = [column for column in table.free[:2] if column.distinct == column.count == len(table)]
    for key in keys:
        nouns = scene.nouns(table, key)
        for other in scene.others:
            agreed = bool(nouns & other.nouns)
            if other.within(key) < 0.8 or (nouns and other.nouns and not agreed):
                continue
            if not agreed and other.likeness(key) <= scene.likeness(key):
                continue
            if key.numeric and any(not c.numeric and scene.share(table, c) > 0.5 for c in table.free[:2]):
                continue  # the numbers are the entities' own
            if not key.numeric and scene.share(table, key) > 0.5:
                continue
            _name_the_codes(table, key, other)
            return True
    return False


def _name_the_codes(table: Table, key: Column, other: Column) -> None:
    rest = [column for column in table.free if column is not key]
    names = [column for column in rest if hinted(column) is Role.NAME and column.distinct > 0.7 * column.count]
    names += [column for column in rest[:1] if could_be_names(column)] if len(rest) == 1 or not table.headed else []
    if names and is_code(key):
        key.role, names[0].role = other.role, Role.NAME
    else:
        table.unused = f"it describes the values of '{other.label}', which are not entities"


def first_number(table: Table, key: Column | None, scene: Scene) -> int | None:
    """Where its rows are the entities 0, 1, 2 (or 1, 2, 3) of the other tables, and no column says so."""
    spans = [column.span for column in scene.entities if column.span]
    is_class = key is not None and len(table.columns) == 1 and not key.unique
    names_them = key is not None and not is_class and (key.numeric or scene.share(table, key) > 0)
    if not spans or len(spans) < len(scene.entities) or names_them:
        return None
    first, stop = min(span.start for span in spans), max(span.stop for span in spans)
    return first if first in (0, 1) and stop - first == len(table) and not table.words & words.TYPE else None
