"""What the tables that were read so far have shown. Names are one kind of thing if they recur; numbers need more."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cmf.sources.schemas import Role
from cmf.sources.tables.column import Column, Form
from cmf.sources.tables.profile import counts_rows, hinted, is_code, is_headed_as_id, items
from cmf.sources.tables.table import Table
from cmf.sources.tables.words import CHOOSER, ID, RELATIVE, STANDARD, THING, nouns_of

_ACCIDENT = 0.02  # Two unrelated lists may have this share of their values in common.


def surely_apart(first: frozenset[str], second: frozenset[str]) -> bool:
    """Tell whether two sets of nouns surely name different things, such as users and films."""
    return any(one & CHOOSER and other & THING and not one & THING for one, other in ((first, second), (second, first)))


def are_one_key(first: Column, second: Column) -> bool:
    """Tell whether two tables' columns surely hold the same things.

    They do if they have one heading and mostly the same values, or if they share more numbers than chance allows.
    """
    is_bare_id = first.words <= ID  # Every table may have an 'id' of its own.
    if not is_bare_id and first.heading.casefold() == second.heading.casefold():
        return max(first.within(second), second.within(first)) > 0.5
    if not (first.span and second.span):
        return False
    by_chance = first.distinct * second.distinct / min(first.width, second.width)
    return first.shared(second) > 100 * by_chance + 5


def _but_own_name(table: Table) -> list[Column]:
    """Return a table's columns, but for the name that goes with its own id. A book may be called as a film is."""
    has_id = any(is_headed_as_id(column) and column.unique for column in table.columns)
    return [column for column in table.columns if not (has_id and column.unique and hinted(column) is Role.NAME)]


@dataclass
class Scene:
    tables: list[Table]
    lone: bool  # The user gave one table.
    entities: list[Column] = field(default_factory=list)
    others: list[Column] = field(default_factory=list)  # These are types, categories and features.
    entity_nouns: set[str] = field(default_factory=set)
    _shares: dict[tuple[object, ...], float] = field(default_factory=dict)  # until more is learned

    @property
    def is_conventional(self) -> bool:
        """Tell whether the tables are frames, or some have the manual's names.

        Each of the others is then a relation of its name.
        """
        return not self.lone and any(table.name in STANDARD or not table.how for table in self.tables)

    def learn(self, table: Table) -> None:
        self._shares.clear()
        for column in table.having(Role.ENTITY, Role.LINK):
            if not column.refers_to:
                self.entities.append(items(column))
            if not column.words & RELATIVE:
                self.entity_nouns |= self.nouns(table, column)
        if table.having(Role.ENTITY):
            self.others += table.having(Role.TYPE, Role.CATEGORY, Role.FEATURE)
        self.others += table.further_codes

    def nouns(self, table: Table, column: Column) -> frozenset[str]:
        """Return what a column's things are called.

        The bare 'id' of users.csv is a user's. Nothing else in such a table says what its numbers count.
        """
        if self.lone or column.nouns or not (column.words & ID or (column.position == 1 and column.unique)):
            return column.nouns
        spoken = {noun for other in self.tables for named in other.columns for noun in named.nouns}
        return table.subjects & (spoken | CHOOSER | THING)

    def is_another_kind(self, table: Table, column: Column) -> bool:
        nouns = self.nouns(table, column)
        if column.form is not Form.INTEGER or nouns & self.entity_nouns or column.words & RELATIVE:
            return False
        ids = [other for other in table.columns if other.words & ID]
        if not nouns and column.words & ID:  # The bare 'id' of a review is not that of the product beside it.
            repeating = [other for other in ids if other.nouns and not other.unique and not other.words & RELATIVE]
            return any(other.nouns <= self.entity_nouns for other in repeating)
        in_other_role = any(nouns & other.nouns for other in self.others if other.form is Form.INTEGER)
        beside_entities = any(other.nouns & self.entity_nouns for other in ids)
        apart = surely_apart(nouns, frozenset(self.entity_nouns))
        # A few rows that are counted under another noun, and not as an id, are other things: tour 7 is not place 7.
        is_few = all(column.distinct < 0.4 * known.distinct for known in self.entities)
        numbers_its_own = bool(self.entity_nouns) and is_few and counts_rows(column) and not column.words & (ID | THING)
        is_listed_apart = self._lists_its_own(table, column) and self._entities_are_listed_without(column)
        return bool(nouns) and (in_other_role or beside_entities or apart or numbers_its_own or is_listed_apart)

    def _lists_its_own(self, table: Table, column: Column) -> bool:
        """Tell whether a column is the id of what its table is named for, as 'artist_id' is in artists.csv."""
        is_key = column.distinct == len(table) and bool(column.words & ID)
        return is_key and bool(self.nouns(table, column)) and self.nouns(table, column) <= table.subjects

    def _entities_are_listed_without(self, column: Column) -> bool:
        """Tell whether the entities have a table that is named for them, whose ids are not a column's."""
        keys = ((table, key) for table in self.tables[:50] for key in table.columns if self._lists_its_own(table, key))
        return any(self.nouns(table, key) & self.entity_nouns and key.likeness(column) < 0.8 for table, key in keys)

    def share(self, table: Table, column: Column, *more: Column) -> float:
        """Return the share of a column's values that are entities, or are in `more`."""
        if (key := (table, column, *more)) not in self._shares:
            self._shares[key] = self._share(table, column, *more)
        return self._shares[key]

    def _share(self, table: Table, column: Column, *more: Column) -> float:
        if self.is_another_kind(table, column):
            return 0
        found = np.zeros(len(column.values), bool)
        for known in (*self.entities, *more):
            found |= column.codes_in(known.values) >= 0
        found &= ~column.empty_values
        fewest = min([column.distinct, *(known.distinct for known in (*self.entities, *more))])
        by_accident = _ACCIDENT * fewest
        if not column.numeric and all(known.numeric for known in (*self.entities, *more)):
            by_accident = column.distinct / 2  # Some postcodes and sizes are numbers.
        return found.sum() / max(column.distinct, 1) if found.sum() > by_accident else 0

    def lists_entities(self, table: Table, column: Column) -> bool:
        """Tell whether a column's cells are lists whose items are mostly entities."""
        return bool(column.separator and self.entities) and self.share(table, items(column)) > 0.5

    def covered_by(self, table: Table, column: Column) -> float:
        """Return the share of the entities that a column holds."""
        shares = [known.within(column) for known in self.entities]
        return 0 if self.is_another_kind(table, column) else max(shares, default=0)

    def likeness(self, column: Column) -> float:
        return max((column.likeness(known) for known in self.entities), default=0)

    def listings(self, table: Table, column: Column) -> list[tuple[Table, Column]]:
        """Find the other tables that have a row for each of a column's things, each with its key."""
        found = []
        for other in self.tables[:50]:
            if other is table or len(other.columns) < 2:
                continue
            keys = [key for key in other.columns if key.unique]
            keys = [key for key in keys if key.position == 1 or key.words & ID or are_one_key(column, key)]
            for key in keys:
                nouns = self.nouns(other, key)
                alike = bool(nouns & column.nouns) if nouns and column.nouns else column.likeness(key) > 0.5
                alike = alike or are_one_key(column, key)
                if column.within(key) > 0.5 and (alike or column.form is not Form.INTEGER):
                    found.append((other, key))
        return found

    @cached_property
    def tables_of_labels(self) -> set[Table]:
        """Return the tables that have a row for each label that another table gives its entities."""
        repeating = ((table, column) for table in self.tables[:50] for column in table.columns if not column.unique)
        labels = ((table, column) for table, column in repeating if hinted(column) is Role.CATEGORY)
        return {listing for table, column in labels for listing, _ in self.listings(table, column)}

    def refers_to(self, table: Table, key: Column) -> bool:
        """Tell whether another table repeats a distinct column's values, under its heading."""
        others = (column for other in self.tables[:50] if other is not table for column in other.columns)
        namesakes = (column for column in others if column.words == key.words and not column.unique)
        is_key = key.distinct == len(table) and not hinted(key)
        return is_key and any(column.within(key) > 0.9 for column in namesakes)

    def is_cited(self, table: Table, key: Column) -> bool:
        """Tell whether another table has a column of a key's values. Numbers need more than falling among them."""
        others = [column for other in self.tables[:50] if other is not table for column in _but_own_name(other)]
        if key.numeric:
            return any(self.nouns(table, key) & column.nouns or are_one_key(key, column) for column in others)
        return any(column.form is key.form and column.distinct > 10 and column.within(key) > 0.5 for column in others)

    def kind_of(self, table: Table, column: Column) -> frozenset[str]:
        """Return what its things are called, by its heading, by the table that lists them, or by how its ids begin."""
        listings = [] if column.heading else self.listings(table, column)
        best = max(listings, key=lambda listing: column.likeness(listing[1]), default=None)
        if best or column.heading:
            return self.nouns(*best) if best else column.nouns
        stems = {cell.rstrip("0123456789") for cell in column.sample}
        return nouns_of(stems.pop()) if len(stems) == 1 and is_code(column) else frozenset()  # as in user_17

    def first_number(self, table: Table) -> int | None:
        """Return 0 or 1, if the others' entities count from there, and are the table's rows.

        They are if they are just as many, or if the table is named for them, and has an index that holds them.
        """
        spans = [column.span for column in self.entities if column.span]
        if not spans or len(spans) < len(self.entities):
            return None
        first, stop = min(span.start for span in spans), max(span.stop for span in spans)
        for index in filter(table.is_index, table.columns[:1]) if table.subjects & self.entity_nouns else ():
            if index.span and index.enumerates and all(known.within(index) > 0.9 for known in self.entities):
                return index.span.start if index.width == index.distinct == len(table) else None
        return first if first in (0, 1) and stop - first == len(table) else None
