"""A SQLite database as tables. Its declared keys say which rows are the entities, and what each of them has."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from cmf.errors import CmfError
from cmf.sources.files import File, NoTable, unreadable
from cmf.sources.options import Layout
from cmf.sources.schemas import Role
from cmf.sources.tables.cells import as_text
from cmf.sources.tables.column import Column
from cmf.sources.tables.frames import table_of
from cmf.sources.tables.numbers import is_number
from cmf.sources.tables.profile import (
    best_headed,
    given_name_first,
    hinted,
    is_headed_as_unit,
    is_part_of_a_name,
    is_positive,
    name_merit,
)
from cmf.sources.tables.read.grid import Grid
from cmf.sources.tables.table import Table, preset, with_roles
from cmf.sources.tables.words import CHOOSER, NAME, THING

_FORMAT = "SQLite"
_FEWEST_THINGS = 20
_STEPS = 2  # The keys are followed this far: from a track to its album, and on to the artist.


class _Key(NamedTuple):
    """A key says that a column of one table holds the values of a column of another."""

    table: str
    column: str
    parent: str
    target: str


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@dataclass
class _Database:
    file: File
    connection: sqlite3.Connection

    def __post_init__(self) -> None:
        listed = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite_%' ORDER BY name"
        names = [name for (name,) in self.connection.execute(listed)]
        self.frames = {name: frame for name in names if len(frame := self._frame(name))}
        self.tables = {name: self.table(frame, name) for name, frame in self.frames.items()}
        self.ids = {name: self._primary_key(name) for name in self.frames}
        self.keys = [key for name in self.frames for key in self._foreign_keys(name)]

    def _frame(self, name: str) -> pd.DataFrame:
        cursor = self.connection.execute(f"SELECT * FROM {_quoted(name)}")
        frame = pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description], dtype=object)
        return frame.map(lambda cell: None if isinstance(cell, bytes) and len(cell) > 64 else cell)

    def _primary_key(self, name: str) -> str | None:
        columns = self.connection.execute("SELECT name FROM pragma_table_info(?) WHERE pk", [name]).fetchall()
        return columns[0][0] if len(columns) == 1 else None

    def _foreign_keys(self, name: str) -> Iterator[_Key]:
        listed = 'SELECT "from", "table", "to" FROM pragma_foreign_key_list(?) GROUP BY id HAVING count(*) = 1'
        spelled = {other.casefold(): other for other in self.frames}
        for column, written, target in self.connection.execute(listed, [name]):
            parent = spelled.get(written.casefold())
            if parent and (own := self.ids[parent]) and (target or own).casefold() == own.casefold():
                yield _Key(name, column, parent, own)

    def table(self, frame: pd.DataFrame, name: str) -> Table:
        return table_of(frame, f"{self.file.name}/{name}", name, format=_FORMAT)

    def name_columns(self, name: str) -> list[Column]:
        """Return the column that names a table's rows, or those that hold the parts of a person's name."""
        table = self.tables[name]
        named = [column for column in table.columns if column.words & NAME and not column.numeric]
        if own := [column for column in named if column.words - NAME <= table.subjects and column.unique]:
            return own[:1]
        parts = [column for column in named if is_part_of_a_name(column) and column.count > 0.9 * len(table)]
        if len(parts) > 1:
            return given_name_first(parts)[:2]
        fitting = [column for column in table.columns if name_merit(column) > 2]
        return sorted(fitting, key=lambda column: -round(name_merit(column), 1))[:1]

    def chooses(self, name: str) -> bool:
        """Tell whether a table lists users or orders, and another many things that are more than their labels."""
        if not self.tables[name].subjects & CHOOSER:
            return False
        labels = {key.parent for key in self.keys if key.table == name}
        others = [other for other, table in self.tables.items() if table.subjects & THING and other not in labels]
        return any(len(self.frames[other]) >= _FEWEST_THINGS and self.name_columns(other) for other in others)

    def main(self, wanted: str | None) -> str:
        """Return the name of the table whose rows are the entities.

        By default it is the largest that has an id and a name or a text. Things come before their buyers.
        """
        if wanted:
            for name in self.frames:
                if name.casefold() == wanted.casefold() and self.ids[name]:
                    return name
            listed = ", ".join(name for name in self.frames if self.ids[name])
            raise CmfError(f"'{self.file.name}' has no table '{wanted}' with a primary key. It has {listed}.")

        def merit(name: str) -> tuple[bool, bool, bool, int]:
            has_text = any(hinted(column) is Role.TEXT for column in self.tables[name].columns)
            return (
                bool(self.ids[name]),
                bool(self.name_columns(name)) or has_text,
                not self.chooses(name),
                len(self.frames[name]),
            )

        return max(self.frames, key=merit)

    def follow(self, values: pd.Series, key: _Key, column: str) -> pd.Series:
        """Return, for each value of a foreign key, a column of the row that it refers to."""
        parent = self.frames[key.parent]
        return values.map(pd.Series(parent[column].to_numpy(), parent[key.target], object).to_dict().get)

    def reached(self, values: pd.Series, key: _Key, main: str, steps: int) -> Iterator[tuple[_Key, pd.Series]]:
        """Yield each key that leads on from these values, with what it leads to."""
        yield key, values
        for further in self.keys if steps > 1 and key.parent != main else ():
            if further.table == key.parent and further.parent not in (main, key.parent):
                yield from self.reached(self.follow(values, key, further.column), further, main, steps - 1)

    def shown(self, values: pd.Series, key: _Key) -> pd.Series:
        """Return the names of the rows that are referred to. A name that two rows share is followed by the id."""
        columns = self.name_columns(key.parent)
        parent = self.frames[key.parent]
        if not columns:
            return values
        first, *others = (parent[column.heading].fillna("").astype(str) for column in columns)
        names = first.str.cat(others, " ").str.strip() if others else first
        names = names.where(~names.duplicated(keep=False), names + " (" + parent[key.target].astype(str) + ")")
        return values.map(dict(zip(parent[key.target], names, strict=True)).get)

    def of_entities(self, main: str) -> tuple[Table, set[str]]:
        """Return the main table, in which the keys have become names, and the tables that gave those."""
        frame, roles = self.frames[main].copy(), {str(self.ids[main]): Role.ENTITY}
        used = {main}
        for key in (key for key in self.keys if key.table == main and key.column != self.ids[main]):
            if key.parent == main:
                roles[key.column] = Role.LINK
                continue
            for reached, values in self.reached(frame.pop(key.column), key, main, _STEPS):
                heading = reached.column if reached.parent in frame else reached.parent
                frame[heading] = self.shown(values, reached)
                roles[heading] = Role.CATEGORY if heading == "categories" else Role.FEATURE
                used.add(reached.parent)
        table = self.table(frame, main)
        for column in (column for column in table.columns if column.heading in roles):
            preset(column, roles[column.heading])
        return table, used

    def drop_orphans(self, main: str) -> int:
        """Leave out the rows that refer to an entity that the database no longer has, and count them."""
        known, count = set(map(as_text, self.frames[main][self.ids[main]].dropna())), 0
        for key in (key for key in self.keys if key.parent == main and key.table != main):
            frame = self.frames[key.table]
            is_orphan = frame[key.column].notna() & ~frame[key.column].map(as_text).isin(known)
            if is_orphan.any() and not is_orphan.all():
                self.frames[key.table] = frame[~is_orphan]
                self.tables[key.table] = self.table(frame[~is_orphan], key.table)
                count += int(is_orphan.sum())
        return count

    def of_pairs(self, main: str) -> Iterator[tuple[Table, set[str]]]:
        """Yield a table of pairs for each table that refers to the entities and to something else."""
        for own in (key for key in self.keys if key.parent == main and key.table != main):
            frame = self.frames[own.table]
            others = [key for key in self.keys if key.table == own.table and key is not own]
            if not others:
                table = self.tables[own.table]
                next(column for column in table.columns if column.heading == own.column).role = Role.ENTITY
                yield table, {own.table}
            weight = self.weight_in(own.table)
            weights = {weight.heading: frame[weight.heading]} if weight else {}
            for key in (key for key in others if key.parent != main or key.column > own.column):
                for reached, values in self.reached(frame[key.column], key, main, _STEPS):
                    is_link = reached.parent == main
                    heading = reached.column if is_link else reached.parent
                    ends = {own.column: frame[own.column], heading: values}
                    pairs = pd.DataFrame(ends | weights).dropna(subset=list(ends))
                    table = self.table(pairs, f"{own.table}.{heading}")
                    if len(pairs) and len(table.columns) == 2 + len(weights):
                        roles = Role.ENTITY, Role.LINK if is_link else Role.FEATURE, *[Role.WEIGHT] * len(weights)
                        yield with_roles(table, *roles), {own.table, reached.parent}

    def weight_in(self, name: str) -> Column | None:
        """Return the column that weighs a table's rows: it is headed so, and holds positive numbers in one unit."""
        columns = self.tables[name].columns
        named = [column for column in columns if hinted(column) is Role.WEIGHT and is_positive(column)]
        named = [column for column in named if all(map(is_number, filter(None, column.values.to_pylist())))]
        return None if any(map(is_headed_as_unit, columns)) else best_headed(named)

    def look_up(self, name: str) -> Table:
        """Return a table's ids with their names."""
        frame, parts = self.frames[name], [column.heading for column in self.name_columns(name)]
        named = pd.concat([frame[self.ids[name]].rename(name), frame[parts]], axis=1)
        return with_roles(self.table(named, name), Role.FEATURE, *[Role.NAME] * len(parts))

    def grids(self, wanted: str | None) -> Iterator[Grid]:
        if not self.keys:
            names = [name for name in self.tables if not wanted or name.casefold() == wanted.casefold()]
            yield from (Grid(self.tables[name]) for name in names or [self.main(wanted)])
            return
        main = self.main(wanted)
        orphans = self.drop_orphans(main)
        found = [self.of_entities(main), *self.of_pairs(main)]
        first = found[0][0]
        first.left_out["rows of other tables that refer to no row"] = orphans
        first.notes.append(f"The entities are the rows of {main}. --sheet names another table.")
        for name in self.frames.keys() - {name for _, used in found for name in used}:
            first.left_out[f"rows of {name}, which no key joins closely to {main},"] = len(self.frames[name])
        yield from (Grid(table) for table, _ in found)
        coded = {column.heading for table, _ in found[1:] for column in table.having(Role.FEATURE)}
        yield from (Grid(self.look_up(name)) for name in sorted(coded) if self.name_columns(name))


def read_sqlite(file: File, layout: Layout) -> Iterator[Grid]:
    """Yield a database's tables. It is read from a copy in memory, so that nothing is written beside it."""
    content = bytearray(file.content())
    content[18:20] = b"\x01\x01"  # These bytes ask for a write-ahead log, which a database in memory cannot have.
    try:
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.deserialize(content)
            connection.text_factory = lambda text: text.decode(errors="replace")
            database = _Database(file, connection)
    except (sqlite3.Error, MemoryError, UnicodeError) as error:
        raise unreadable(file, _FORMAT, error) from error
    if not database.frames:
        raise NoTable(file.name, "is a database without rows")
    yield from database.grids(layout.sheet)
