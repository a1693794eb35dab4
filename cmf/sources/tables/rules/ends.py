"""What several rules ask of the two ends of a row."""

from cmf.sources.schemas import Role
from cmf.sources.tables import words
from cmf.sources.tables.candidates import Candidate
from cmf.sources.tables.column import Column, Form
from cmf.sources.tables.profile import (
    hinted,
    is_code,
    is_flag,
    is_headed_as_id,
    is_quantity,
    items,
    name_merit,
)

MOST_MARKS = 11  # A scale of ratings has at most this many values.


def describing(one: Candidate) -> list[Column]:
    """Return the columns that are more than a link's number, time, weight or type."""
    assert one.key
    worded = [c for c in one.rest if not (is_quantity(c) or is_flag(c) or (is_code(c) and c.unique))]
    worded = [
        column for column in worded if one.key.count == len(one.table) or (column.filled() & one.key.filled()).any()
    ]
    said = [end for end in one.ends if is_headed_as_id(end) or end.words & (words.FIRST | words.SECOND)]
    repeating = [end for end in said if not end.unique]
    worded = [column for column in worded if not any(end.determines(column) > 0.9 for end in repeating)]
    types = [c for c in worded if c.form is Form.WORD and not c.separator and (not c.unique or len(one.table) < 10)]
    may_have_type = not (one.key.unique and one.table.headed) or any(c.words & words.TYPE for c in types)
    return [column for column in worded if column not in types[:may_have_type]]


def stand_alone(one: Candidate) -> bool:
    """Tell whether the table holds nothing but the two ends, and what may go with a link."""
    return not describing(one) and len(one.rest) <= (3 if one.table.headed else 6)


def leading(one: Candidate) -> list[Column]:
    """Return the columns in order, without a time before the ends or a mark between them."""
    columns = one.table.columns
    if len(columns) < 3:
        return columns
    first, second, third = columns[:3]
    if first.looks_like_times and not second.looks_like_times:
        return columns[1:]
    is_marked = second.numeric and second.distinct <= MOST_MARKS and third.form is Form.WORD
    return [first, *columns[2:]] if is_marked and second.distinct < third.distinct and not third.unique else columns


def is_class(one: Candidate) -> bool:
    """Tell whether the other end holds small numbers that sort the entities, and are not entities themselves."""
    key, other = one.ends[0], items(one.ends[1])
    if other.form is not Form.INTEGER or key.words & words.FIRST or other.words & (words.RELATIVE - {"target"}):
        return False
    entities = max(known.distinct for known in (key, *one.scene.entities))
    return bool(other.words & words.CATEGORY) or (other.enumerates and 3 * other.distinct <= entities)


def _is_by_a_chooser(one: Candidate) -> bool:
    """Tell whether the other end is a user, an order or a basket, and the key is something else."""
    key, other = one.ends
    if not {key, other} <= set(one.outline.ends) or (key.words | other.words) & (words.RELATIVE | words.FIRST):
        return False
    if other.distinct == other.count > 20 and not (key.separator or is_headed_as_id(key) or key.words & words.THING):
        return False  # Each chooser has one row, so the rows are about the choosers.
    if other.distinct <= MOST_MARKS < key.distinct and key.determines(other) > 0.5 and not stand_alone(one):
        return False  # It sorts the things into a few classes, as a course's session does.
    if not key.numeric and max(key.within(other), other.within(key)) >= 0.5:
        return False
    chooser = one.scene.kind_of(one.table, other)
    return bool(chooser & words.CHOOSER) and chooser - {"name"} <= words.CHOOSER


def _rows_are_things(one: Candidate) -> bool:
    """Tell whether each row has a name or a text of its own, like a painting that has a buyer."""
    key, other = one.ends
    if key.unique and any(name_merit(column) > 2 or column.form is Form.PROSE for column in (key, *one.rest)):
        return True
    own = [name for name in one.outline.names if name.unique and name not in one.ends]
    best = [name for name in one.outline.names[:1] if name in own and name_merit(name) > 2]
    if any(max(end.determines(name) for end in one.ends) < 0.9 for name in best):
        return True
    is_not_the_choosers = (other.distinct == other.count or other.determines(name) < 0.9 for name in own)
    return not is_headed_as_id(key) and any(is_not_the_choosers)


def chosen(one: Candidate) -> float:
    """Return how surely users, orders or baskets choose the key's things. It is highest where those have names."""
    key, other = one.ends
    if not _is_by_a_chooser(one) or _rows_are_things(one):
        return 0.0
    thing = one.scene.kind_of(one.table, key)
    thing = frozenset({"item"}) if key.separator and thing & words.CHOOSER else thing  # A basket lists its items.
    if not thing or thing & words.CHOOSER or (hinted(key) is Role.CATEGORY and not stand_alone(one)):
        return 0.0
    names = [name for name in one.outline.names if name.distinct > 0.7 * key.distinct and key.determines(name) > 0.9]
    names = [name for name in names if name is not key or hinted(key) is not Role.TEXT]
    is_rated = not key.unique and any(hinted(column) is Role.WEIGHT for column in one.rest)
    is_known = is_headed_as_id(key) and (names or is_rated or one.scene.listings(one.table, key))
    if not (thing & words.THING or is_known or stand_alone(one)):
        return 0.0
    merits = is_headed_as_id(key) + bool(thing & words.THING) + 0.5 * (not other.unique)
    return 1 + bool(names) + 0.1 * merits
