"""Whether two columns of ids name one kind of thing. Names show it by recurring; numbers overlap by chance."""

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from cmf.sources.tables.column import Column, Form, Role
from cmf.sources.tables.lists import items_of
from cmf.sources.tables.table import Table
from cmf.sources.tables.words import CHOOSER, FIRST, ID, NODES, RELATIVE, STANDARD, THING, nouns_of


class Sameness(Enum):
    SAME = auto()
    DIFFERENT = auto()
    UNSURE = auto()


def self_pairs(first: Column, second: Column) -> tuple[int, float]:
    """Rows with one id in both columns: how many there are, and how many two unrelated numberings would give."""
    is_empty = np.arange(len(first.values)) == first.code_of("")
    twin = np.where(is_empty, -1, first.codes_in(second.values))
    seen = int((twin[first.codes] == second.codes).sum())
    first_counts = np.bincount(first.codes, minlength=len(first.values))
    second_counts = np.bincount(second.codes, minlength=len(second.values))
    shared = twin >= 0
    return seen, float(first_counts[shared] @ second_counts[twin[shared]].astype(float)) / len(first.codes)


def _numbered_apart(first: Column, second: Column) -> bool:
    """Both count from the start, to different ends, and meet themselves about as often as chance has it."""
    if not first.span or not second.span or max(first.span.start, second.span.start) > 1:
        return False
    fewer, more = sorted((first.span.stop, second.span.stop))
    if more < 1.15 * fewer or not (first.enumerates or second.enumerates):
        return False
    seen, by_chance = self_pairs(first, second)
    return seen > 0 and by_chance / 4 <= seen <= 2 * by_chance + 3


def surely_apart(first: frozenset[str], second: frozenset[str]) -> bool:
    """By their nouns: users and films."""
    return any(one & CHOOSER and other & THING and not one & THING for one, other in ((first, second), (second, first)))


@dataclass
class Scene:
    """What the tables that were read so far have shown."""

    tables: list[Table]
    lone: bool  # the user gave one table, so its name says nothing of its part
    entities: list[Column] = field(default_factory=list)
    others: list[Column] = field(default_factory=list)  # types, categories and features
    entity_nouns: set[str] = field(default_factory=set)

    def is_further(self, table: Table) -> bool:
        """Two columns, beside tables that have the standard names: by that convention, a relation of its own."""
        by_convention = not table.how or any(other.name in STANDARD for other in self.tables)
        is_narrow = len(table.columns) == 2 and table.name not in STANDARD and not table.words & (NODES | ID)
        return by_convention and is_narrow and not self.lone

    def learn(self, table: Table) -> None:
        for column in table.having(Role.ENTITY, Role.LINK):
            self.entities.append(items_of(column).column)
            if not column.words & RELATIVE:
                self.entity_nouns |= self.nouns(table, column)
        if table.having(Role.ENTITY):
            self.others += table.having(Role.TYPE, Role.CATEGORY, Role.FEATURE)

    def nouns(self, table: Table, column: Column) -> frozenset[str]:
        """The bare 'id' of users.csv is a user's, if some heading speaks of users."""
        if column.nouns or column is not table.columns[0]:
            return column.nouns
        spoken = {noun for other in self.tables for named in other.columns for noun in named.nouns}
        own = nouns_of(table.stem)
        return frozenset({*own, *(noun.removesuffix("s") for noun in own)} & (spoken | CHOOSER | THING))

    def is_another_kind(self, table: Table, column: Column) -> bool:
        nouns = self.nouns(table, column)
        if column.form is not Form.INTEGER or nouns & self.entity_nouns or column.words & RELATIVE:
            return False
        in_other_role = any(nouns & other.nouns for other in self.others if other.form is Form.INTEGER)
        beside_entities = any(other.nouns & self.entity_nouns for other in table.columns if other.words & ID)
        apart = surely_apart(nouns, frozenset(self.entity_nouns))
        return bool(nouns) and (in_other_role or beside_entities or apart)

    def share(self, table: Table, column: Column, *more: Column) -> float:
        """How many of a column's values are entities, or are in `more`."""
        if self.is_another_kind(table, column):
            return 0
        found = np.zeros(len(column.values), bool)
        for known in (*self.entities, *more):
            found |= column.codes_in(known.values) >= 0
        found &= np.arange(len(found)) != column.code_of("")
        return found.sum() / max(column.distinct, 1)

    def likeness(self, column: Column) -> float:
        return max((column.likeness(known) for known in self.entities), default=0)

    def describers(self, table: Table, column: Column) -> list[Table]:
        """The other tables that have a row for each of a column's things."""
        found = []
        for other in self.tables:
            key = other.columns[0]
            if other is table or len(other.columns) < 2 or not key.unique:
                continue
            nouns = self.nouns(other, key)
            alike = bool(nouns & column.nouns) if nouns and column.nouns else column.likeness(key) > 0.5
            if column.within(key) > 0.5 and (alike or column.form is not Form.INTEGER):
                found.append(other)
        return found

    def kind_of(self, table: Table, column: Column) -> frozenset[str]:
        """By its heading or, if it has none, by the table that lists its things."""
        listings = [] if column.heading else self.describers(table, column)
        best = max(listings, key=lambda other: column.likeness(other.columns[0]), default=None)
        return self.nouns(best, best.columns[0]) if best else column.nouns

    def kinds(self, table: Table, first: Column, second: Column) -> Sameness:
        """Of two columns of one table. Ids that never coincide are called the same, since they cannot merge."""
        numbers = first.form is Form.INTEGER and second.form is Form.INTEGER
        if (first.words | second.words) & (RELATIVE | FIRST) or (first.nouns and first.nouns == second.nouns):
            return Sameness.SAME
        if surely_apart(self.kind_of(table, first), self.kind_of(table, second)):
            overlap = max(first.within(second), second.within(first))
            return Sameness.DIFFERENT if numbers or 0 < overlap < 0.5 else Sameness.SAME
        if not numbers:
            return Sameness.SAME
        if first.nouns and second.nouns:
            own_tables = [set(self.describers(table, column)) for column in (first, second)]
            if own_tables[0] != own_tables[1] and any(self._named_after(table, column) for column in (first, second)):
                return Sameness.SAME if self._avoid_each_other(first, second) else Sameness.DIFFERENT
        if not first.shared(second) or self._avoid_each_other(first, second):
            return Sameness.SAME
        both_ids = all(column.nouns and column.words & (ID | THING) for column in (first, second))
        if both_ids and (first.nouns | second.nouns) & THING:
            return Sameness.DIFFERENT
        return Sameness.UNSURE if both_ids or _numbered_apart(first, second) else Sameness.SAME

    def _named_after(self, table: Table, column: Column) -> bool:
        return any(self.nouns(other, other.columns[0]) & column.nouns for other in self.describers(table, column))

    @staticmethod
    def _avoid_each_other(first: Column, second: Column) -> bool:
        """A graph has no links from a node to itself. Chance gives none with probability exp(-expected)."""
        seen, by_chance = self_pairs(first, second)
        return seen == 0 and by_chance > 6
