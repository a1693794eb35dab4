"""The ways in which one table could be read. A role that the user gave rules some out, and is no evidence."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import combinations, permutations
from statistics import median

from cmf.sources.schemas import Role
from cmf.sources.tables import words
from cmf.sources.tables.column import Column, Form, end_as_sentences
from cmf.sources.tables.profile import (
    avoid_each_other,
    counts_rows,
    hinted,
    is_a_tick,
    is_address,
    is_flag,
    is_headed_as_id,
    is_quantity,
    length,
    name_merit,
)
from cmf.sources.tables.scene import Scene
from cmf.sources.tables.table import Table

_FEWEST_OPPOSED = 20  # Columns with fewer distinct values hold labels, such as a first and a second type.
_MOST_ENDS = 12  # Only this many columns of a table are tried in pairs.


class Shape(Enum):
    THINGS = auto()  # A row is an entity.
    LINKS = auto()  # A row joins two entities.
    PAIRS = auto()  # A row gives an entity something of another kind, such as a tag or a buyer.


@dataclass(eq=False)
class Outline:
    """These are the facts of a table that all its candidates share."""

    table: Table
    scene: Scene

    @cached_property
    def columns(self) -> list[Column]:
        return [column for column in self.table.columns if column.count and not self.table.is_index(column)]

    @cached_property
    def names(self) -> list[Column]:
        """Return the columns that could name the rows, the best first."""
        possible = [column for column in self.columns if name_merit(column) and column not in self.opposed]
        possible = [column for column in possible if hinted(column) or not self._has_twin(column)]
        # Among equals, "job title" comes before "company name". A bare "title" beside "name" may be a person's.
        return sorted(possible, key=lambda c: (-name_merit(c), not c.words > {"title"}, self.table.order(c)))

    @cached_property
    def handles(self) -> list[Column]:
        """Return the ids and names by which one row could refer to another."""
        distinct = [column for column in self.columns if column.distinct == column.count]
        return [column for column in distinct if is_headed_as_id(column) or hinted(column) is Role.NAME][:_MOST_ENDS]

    @cached_property
    def ends(self) -> list[Column]:
        """Return the columns that could hold one end of each row."""
        possible = [c for c in self.table.columns if self._could_be_end(c) or c.role in (Role.ENTITY, Role.LINK)]
        said = words.FIRST | words.RELATIVE | words.CHOOSER | words.THING | words.ID
        possible.sort(key=lambda column: (not column.given, not column.words & said, column.numeric))
        return sorted(possible[:_MOST_ENDS], key=lambda column: column.position)

    @cached_property
    def ticks(self) -> list[Column]:
        return list(filter(is_a_tick, self.columns))

    @cached_property
    def opposed(self) -> dict[Column, Column]:
        """Return the columns that come in pairs, like winners and losers.

        They repeat the same values, but never in one row.
        """
        repeating = [end for end in self.ends if _FEWEST_OPPOSED <= end.distinct < 0.7 * end.count]
        repeating = [end for end in repeating if is_headed_as_id(end) or not is_quantity(end)]
        pairs = permutations(repeating, 2)
        return {one: other for one, other in pairs if one.likeness(other) > 0.3 and avoid_each_other(one, other, 3)}

    def _has_twin(self, column: Column) -> bool:
        return any(words.are_twins(column.heading, other.heading) for other in self.columns if name_merit(other))

    def _could_be_end(self, column: Column) -> bool:
        is_headed_so = bool(column.words & (words.FIRST | words.SECOND))
        if self.table.is_index(column) or column.form in (Form.TIME, Form.BLOCK):
            return False
        if column.form in (Form.EMPTY, Form.DECIMAL) and self.table.headed:
            return is_headed_so and not hinted(column)
        if column.form is Form.PROSE and not column.separator:
            return is_headed_so or (length(column) < 20 and not end_as_sentences(column.sample))
        is_constant = column.distinct == 1 and column.count > 10 and not is_headed_so
        says_little = (is_flag(column) or is_constant) and len(self.columns) > 3
        is_stock_phrase = hinted(column) is Role.TEXT and not column.unique
        return (hinted(column) in (None, Role.NAME, Role.CATEGORY) or is_stock_phrase) and not says_little

    def is_meant_as_id(self, column: Column) -> bool:
        """Tell whether a column is meant as an id. A count, a list or an address is not, however distinct."""
        if column.separator or hinted(column) or column.count < 0.9 * len(self.table):
            return False
        if not self.table.headed:
            return column is self.columns[0] and column.form is not Form.PROSE and not column.looks_like_times
        if column.words == {"entity"} or (is_headed_as_id(column) and column.form is not Form.PROSE):
            return True
        if column.form is Form.INTEGER:
            is_padded = column is self.columns[0] and column.share(lambda cell: cell.startswith("00")) > 0
            return counts_rows(column) or (is_padded and column.unique) or self.scene.refers_to(self.table, column)
        is_slug = column.form is Form.WORD and length(column) == 1 and not (is_quantity(column) or is_address(column))
        name = next(iter(self.names), column)
        return (
            is_slug
            and (name_merit(name) > 2 or hinted(name) is Role.TEXT or not name_merit(column))
            and (column.unique or name.determines(column) > 0.9)
        )

    def _is_cited(self, name: Column) -> bool:
        return name.unique and not name.numeric and self.scene.is_cited(self.table, name)

    def could_be_key(self, column: Column) -> bool:
        """Tell whether a column could be the key.

        Rows may share a key only if they are identical, or if it is an id and they agree on the name.
        """
        name = next(iter(self.names), None)
        if column is name or (not name and hinted(column) is Role.NAME):
            return column.count == len(self.table) and (self.table.is_keyed_by(column) or self._is_cited(column))
        if not self.is_meant_as_id(column) or (self.opposed and not column.unique):
            return False  # Where two things meet in each row, an id that repeats is of something else.
        if not name or column.distinct == column.count or 2 * name.count < column.distinct:
            return self.table.is_keyed_by(column)
        own_nouns = name.nouns - words.NAME or words.THING
        is_own = is_headed_as_id(column) and (not column.nouns or bool(column.nouns & own_nouns))
        if is_own and column.distinct > 0.7 * column.count:
            return True  # If it has two names, the user is asked.
        if is_headed_as_id(column):
            return column.determines(name) > 0.9 and (column.distinct >= name.distinct or is_own)
        # Nothing says that it is an id, so the rows that share it must agree in the name, and in most else.
        agreement = min(column.determines(name), median(map(column.determines, self.columns)))
        return name_merit(name) > 2 and column.distinct >= name.distinct and agreement > 0.9


@dataclass(eq=False)
class Candidate:
    outline: Outline
    shape: Shape
    key: Column | None  # It holds the entities. Without one, the rows are numbered.
    other: Column | None = None  # It holds the other end of each row.

    @property
    def table(self) -> Table:
        return self.outline.table

    @property
    def scene(self) -> Scene:
        return self.outline.scene

    @property
    def ends(self) -> tuple[Column, Column]:
        assert self.key and self.other
        return self.key, self.other

    @cached_property
    def rest(self) -> list[Column]:
        return [column for column in self.outline.columns if column not in (self.key, self.other)]

    def obeys_the_user(self) -> bool:
        entities = self.table.having(Role.ENTITY)
        allowed = (None, Role.LINK) if self.shape is Shape.LINKS else (None, Role.FEATURE, Role.CATEGORY)
        if self.key and self.key.role is Role.NAME and not entities and self.shape is Shape.THINGS:
            return False
        key_fits = self.key in entities[:1] if entities else not self.key or self.key.role is None
        return key_fits and (not self.other or self.other.role in allowed)


def _forwards(first: Column, second: Column) -> tuple[Column, Column]:
    """Put the start of a link first: by the user's word, then by the headings, then as they stand."""

    def order(column: Column) -> tuple[object, ...]:
        is_second = bool(column.words & words.RELATIVE) - bool(column.words & words.FIRST)
        ordinals = words.ordinals_in(column.heading) if words.are_twins(first.heading, second.heading) else []
        given = (column.role is Role.LINK) - (column.role is Role.ENTITY)
        return given, is_second, bool(column.separator), ordinals, column.position

    return (first, second) if order(first) < order(second) else (second, first)


def _every_candidate(outline: Outline) -> Iterator[Candidate]:
    yield Candidate(outline, Shape.THINGS, None)
    for column in outline.table.columns:
        could_be_known = column in outline.ends and not column.separator and outline.scene.entities
        is_known = could_be_known and outline.scene.share(outline.table, column) > 0
        if column.role is Role.ENTITY or is_known or (column in outline.columns and outline.could_be_key(column)):
            yield Candidate(outline, Shape.THINGS, column)
    for first, second in combinations(outline.ends, 2):
        yield Candidate(outline, Shape.LINKS, *_forwards(first, second))
    is_narrow = len(outline.columns) <= 3
    ends = dict.fromkeys(outline.ends + outline.columns * is_narrow)
    listing = [end for end in ends if outline.scene.lists_entities(outline.table, end)]
    for key, other in permutations(ends, 2):
        is_chosen = is_narrow and other.words & words.CHOOSER  # A cell may list all that one user chose.
        if (is_chosen or key in listing or not key.separator) and key.form is not Form.BLOCK:
            yield Candidate(outline, Shape.PAIRS, key, other)


def candidates_of(outline: Outline) -> list[Candidate]:
    return [candidate for candidate in _every_candidate(outline) if candidate.obeys_the_user()]
