"""The one table of rules. Each gives its points to the candidates that it holds for, and says why.

A rule may hold in part, from 0 to 1. A list of things starts with a point, so any other reading needs evidence.
"""

from collections.abc import Callable
from dataclasses import dataclass

from cmf.sources.schemas import Role
from cmf.sources.tables import words
from cmf.sources.tables.candidates import Candidate, Shape
from cmf.sources.tables.column import Column, Form
from cmf.sources.tables.profile import (
    avoid_each_other,
    counts_rows,
    hinted,
    is_code,
    is_copy,
    is_flag,
    is_headed_as_id,
    is_quantity,
    items,
    name_merit,
    self_pairs,
)

Test = Callable[[Candidate], object]
_PLAINEST = ({"source", "target"}, {"from", "to"}, {"src", "dst"}, {"head", "tail"}, {"start", "end", "id"})


@dataclass(frozen=True)
class Rule:
    shape: Shape
    points: float
    reason: str
    holds: Test

    def points_for(self, candidate: Candidate) -> float:
        found = self.holds(candidate) if candidate.shape is self.shape else 0
        return self.points * (found if isinstance(found, float) else bool(found))


RULES: list[Rule] = []


def rule(shapes: Shape | tuple[Shape, ...], points: float, reason: str) -> Callable[[Test], Test]:
    def enter(test: Test) -> Test:
        RULES.extend(Rule(shape, points, reason, test) for shape in (shapes if isinstance(shapes, tuple) else [shapes]))
        return test

    return enter


THINGS, LINKS, PAIRS = Shape.THINGS, Shape.LINKS, Shape.PAIRS

# A list of things.


@rule(THINGS, 1, "nothing shows that the rows are links")
def _presumed(one: Candidate) -> object:
    key = one.key
    is_known = key and key.distinct == len(one.table) and not key.numeric and one.scene.share(one.table, key) > 0.5
    return not key or key.given or is_known or one.outline.could_be_key(key)


@rule(THINGS, 12, "a column names the rows")
def _named(one: Candidate) -> object:
    name = next((name for name in one.outline.names if name_merit(name) > 2), None)
    worded = [column for column in one.outline.columns if not is_quantity(column) and column is not name]
    if not name or (len(worded) == 1 and items(worded[0]).within(name) > 0.3 and not is_copy(name, worded[0])):
        return False  # Two columns of the same names are links.
    things = one.key.distinct if one.key else len(one.table)
    return _presumed(one) and name.distinct > 0.7 * things


@rule(THINGS, 4, "the rows have texts, lists or names of their own")
def _described(one: Candidate) -> object:
    is_wide = len(one.outline.columns) > 5
    is_coded = (one.key is not None and is_code(one.key) and one.key.unique) or is_wide
    return _presumed(one) and any(
        column.form in (Form.PROSE, Form.BLOCK)
        or (column.separator and not (one.key and items(column).within(one.key) > 0.3))
        or (is_coded and column.unique and name_merit(column) and not any(map(column.shared, _but(one.rest, column))))
        for column in (one.outline.columns if is_wide else one.rest)
    )


def _but(columns: list[Column], column: Column) -> list[Column]:
    return [other for other in columns if other is not column]


@rule(THINGS, 10, "a column refers to other rows")
def _refers_to_itself(one: Candidate) -> object:
    key = one.key
    if not key or not key.unique or not one.table.headed or key.words & words.FIRST:
        return False
    worded = [column for column in one.rest if not is_quantity(column) and not column.words & words.TYPE]
    referring = [column for column in worded if items(column).within(key) > 0.5 and not is_copy(key, column)]
    return bool(referring) and len(worded) > 1


@rule(THINGS, 2, "a column is meant as the id")
def _has_id(one: Candidate) -> object:
    """An id that is headed so, is the table's own, counts the rows and never repeats is the best."""
    key, name = one.key, next(iter(one.outline.names), None)
    if not key or not _presumed(one):
        return False
    if key is name or not one.outline.is_meant_as_id(key):
        return 0.35
    is_own = not key.nouns or bool(name and key.nouns & name.nouns)
    is_faultless = key.count == len(one.table) and (not name or key.determines(name) == 1)
    merits = (is_headed_as_id(key), is_headed_as_id(key) and is_own, counts_rows(key), is_faultless, is_faultless)
    return 0.15 + 0.15 * sum(merits) + 0.1 * key.distinct / key.count


@rule(THINGS, 7, "each row has an id, and much else")
def _wide(one: Candidate) -> object:
    is_id = one.key is not None and is_headed_as_id(one.key) and one.key.unique and _presumed(one)
    is_order = one.key and one.key.words & words.CHOOSER and one.key.distinct < one.key.count
    return is_id and len(one.rest) > 4 and not is_order


@rule(THINGS, 12, "its rows are the entities of the other tables")
def _known(one: Candidate) -> object:
    key, scene = one.key, one.scene
    if not key:
        has_ids = any(column.numeric and column.unique for column in one.outline.columns[:1])
        return 0.7 * (scene.first_number(one.table) is not None and not has_ids)
    share = scene.share(one.table, key) if scene.entities else 0
    is_no_accident = scene.likeness(key) > 0.4 or key.nouns & scene.entity_nouns or one.outline.is_meant_as_id(key)
    if not share or (key.numeric and not is_no_accident):  # Small numbers fall among the ids by chance.
        return False
    return (0.5 + 0.3 * share + 0.2 * scene.likeness(key)) * (1 if key.unique else 0.5) * (share > 0.5 or key.unique)


@rule(THINGS, 20, "it only gives further ids")
def _cross_reference(one: Candidate) -> object:
    key = one.key
    further = [c for c in one.rest if c.unique and is_headed_as_id(c) and not c.words & (words.RELATIVE | words.FIRST)]
    apart = key and all(column.nouns != key.nouns for column in further)
    return apart and key and key.unique and is_code(key) and further and further == one.rest and _presumed(one)


@rule(THINGS, 20, "it has the name of a table of entities")
def _called_entities(one: Candidate) -> object:
    return one.table.name == "entities" and (not one.key or _presumed(one) or _known(one))


# Links.


@rule(LINKS, 6, "the headings name two ends")
def _headed_as_ends(one: Candidate) -> object:
    first, second = one.ends
    if hinted(first) is Role.CATEGORY and "subject" not in first.words:
        return False
    if first.words & words.FIRST and second.words & words.SECOND:
        return 1.0 if first.nouns == second.nouns else 0.6
    if not words.are_twins(first.heading, second.heading) or first.words & words.TYPE:
        return False
    is_a_letter = len(first.heading) == 1  # Such a heading says little of numbers.
    are_ids = is_headed_as_id(first) or not first.numeric or (_alone(one) and not is_a_letter)
    return (1.5 if is_headed_as_id(first) else 1.0) * bool(are_ids)


@rule(LINKS, 4, "the headings are those of an edge list")
def _plainly_headed(one: Candidate) -> object:
    first, second = one.ends
    return any(plain <= first.words | second.words for plain in _PLAINEST)


@rule(LINKS, 4, "a heading speaks of another of the same things")
def _headed_as_relative(one: Candidate) -> object:
    first, second = one.ends
    is_class = second.words == {"target"} and 3 * second.distinct <= first.distinct
    is_relative = second.words & words.RELATIVE and not is_class and not _headed_as_ends(one)
    return is_relative and first.shared(items(second)) and _alone(one)


@rule(LINKS, 5, "two columns draw on the same values")
def _same_values(one: Candidate) -> object:
    first, second = one.ends[0], items(one.ends[1])
    if first.numeric and second.numeric:
        are_plain = first.form is second.form and not (hinted(first) or hinted(second))
        is_alike = are_plain and (_alone(one) or not one.table.headed) and first.likeness(second) >= 0.4
        least = 1 if first.likeness(second) > 0.8 else 2
        are_same = is_alike and (one.ends[1].separator or avoid_each_other(first, second, least))
    elif first.numeric or second.numeric:
        return False
    else:
        shared, fewer, more = first.shared(second), *sorted((first.distinct, second.distinct))
        are_same = shared >= max(0.1 * fewer, 3 if more > 20 else 1) and (more >= 10 or _alone(one))
        are_same = are_same and not is_copy(*one.ends) and not (one.table.headed and is_quantity(first))
    return 0.8 + 0.3 * first.likeness(second) if are_same else False


@rule(LINKS, 3, "two columns hold the same things, and never the same one")
def _opposed(one: Candidate) -> object:
    """Whatever else such a row has describes the meeting of the two, unless something names the row."""
    first, second = one.ends
    is_named = any(name.unique for name in one.outline.names)
    return one.table.headed and one.outline.opposed.get(first) is second and not is_named


def _describing(one: Candidate) -> list[Column]:
    """Return the columns that are more than a link's number, time, weight or type."""
    assert one.key
    worded = [c for c in one.rest if not (is_quantity(c) or is_flag(c) or (is_code(c) and c.unique))]
    worded = [
        column for column in worded if one.key.count == len(one.table) or (column.filled() & one.key.filled()).any()
    ]
    repeating = [end for end in one.ends if is_headed_as_id(end) and not end.unique]
    worded = [column for column in worded if not any(end.determines(column) > 0.9 for end in repeating)]
    types = [c for c in worded if c.form is Form.WORD and not c.separator and (not c.unique or len(one.table) < 10)]
    may_have_type = not (one.key.unique and one.table.headed) or any(c.words & words.TYPE for c in types)
    return [column for column in worded if column not in types[:may_have_type]]


def _alone(one: Candidate) -> bool:
    return not _describing(one) and len(one.rest) <= (3 if one.table.headed else 6)


@rule((LINKS, PAIRS), 3, "the table has nothing else in it")
def _nothing_else(one: Candidate) -> object:
    first, second = one.ends
    if not _alone(one) or second not in one.outline.ends or first not in one.outline.ends:
        return False
    if not one.table.headed:
        are_texts = second.form is Form.PROSE and second.unique and not second.separator
        return first.form is second.form or not (first.unique or are_texts)
    if one.shape is PAIRS and second.distinct == second.count > 20:
        return False  # The entities would share nothing.
    if 20 * first.distinct * second.distinct < len(one.table):
        return False  # A few pairs that come again and again are classes of measured things.
    if first.unique and not (first.numeric and second.numeric):
        return 1.0 * (second.unique and len(one.table) < 4 and not one.rest)
    numbers = [end for end in one.ends if end.numeric]
    are_ids = all(is_headed_as_id(end) or end.words & (words.ORDINALS | words.CHOOSER | words.THING) for end in numbers)
    return are_ids or (len(numbers) == 2 and (not one.rest or first.likeness(second) > 0.4))


@rule((LINKS, PAIRS), -3, "several numbers measure each row")
def _measured(one: Candidate) -> object:
    """A pair has a weight and a time at most. The rows of a list of cities have a size and a place."""
    numbers = [c for c in one.rest if c.numeric and not (c.looks_like_times or c.words & words.TIME)]
    measures = [column for column in numbers if not is_headed_as_id(column) and hinted(column) is not Role.WEIGHT]
    measures += [column for column in one.rest if is_flag(column) and not column.numeric]
    are_ends = _chosen(one) if one.shape is PAIRS else _headed_as_ends(one) or one.ends[0].shared(one.ends[1])
    return one.table.headed and len(measures) > 1 and not are_ends


@rule(LINKS, 1.5, "a number counts the rows, and the other columns repeat")
def _numbered_pairs(one: Candidate) -> object:
    return any(map(counts_rows, one.rest)) and _nothing_else(one) and not any(end.unique for end in one.ends)


@rule(LINKS, -1.5, "other columns describe the rows")
def _rows_described(one: Candidate) -> object:
    if _opposed(one):
        return False
    return min(8.0, len(_describing(one)) + len(one.rest) / 10) - 0.5 if _describing(one) else False


def _leading(one: Candidate) -> list[Column]:
    """Return the columns in order, from the first that is not a time."""
    columns = one.table.columns
    starts_with_time = len(columns) > 2 and columns[0].looks_like_times and not columns[1].looks_like_times
    return columns[starts_with_time:]


def _is_triple(head: Column, middle: Column, tail: Column) -> bool:
    are_few = middle.form is Form.WORD and 20 * middle.distinct < min(head.distinct, tail.distinct)
    if are_few and tail.form is Form.WORD and not (head.unique or middle.separator or tail.separator):
        return True
    if head.numeric != tail.numeric or middle.separator or tail.separator or middle.form is Form.PROSE:
        return False
    if middle.numeric:
        is_few = middle.form is Form.INTEGER and 2 * middle.distinct < tail.distinct
        return head.numeric and is_few and head.likeness(tail) > max(2 * head.likeness(middle), 0.2)
    if head.numeric:
        as_long = len(max(head.sample, key=len)) == len(max(tail.sample, key=len))
        return not counts_rows(head) and (head.likeness(tail) > 0.1 or (as_long and not middle.unique))
    is_type = middle.distinct <= min(head.distinct, tail.distinct) and (not middle.unique or len(head.codes) < 4)
    return (
        tail.form is Form.WORD
        and not (middle.shared(head) or middle.shared(tail))
        and (is_type or bool(head.shared(tail)))
    )


@rule((LINKS, PAIRS), 2, "without headings, the first columns are the ends")
def _by_place(one: Candidate) -> object:
    columns = _leading(one)
    is_triple = len(columns) > 2 and _is_triple(*columns[:3])
    usual = {columns[0], columns[2 if is_triple else 1]}
    if set(one.ends) != usual or one.other not in one.outline.ends:
        return False
    return 0.2 if one.table.headed else 1.0 + 2 * (is_triple and one.shape is LINKS)


@rule(LINKS, 12, "it has the name of a table of links")
def _called_links(one: Candidate) -> object:
    return one.table.name == "links" and not any(map(counts_rows, one.ends[: len(one.outline.columns) > 2]))


@rule(PAIRS, 6, "a column that repeats is called the entity")
def _headed_as_entity(one: Candidate) -> object:
    return one.ends[0].words == {"entity"} and not one.ends[0].unique and _alone(one)


@rule(LINKS, 6, "both ends were given their roles")
def _given_ends(one: Candidate) -> object:
    return all(end.given for end in one.ends)


def _is_class(one: Candidate) -> bool:
    """Small numbers sort the entities, and are not entities themselves."""
    key, other = one.ends[0], items(one.ends[1])
    if other.form is not Form.INTEGER or key.words & words.FIRST or other.words & (words.RELATIVE - {"target"}):
        return False
    entities = max(known.distinct for known in (key, *one.scene.entities))
    return bool(other.words & words.CATEGORY) or (other.enumerates and 3 * other.distinct <= entities)


@rule(LINKS, 9, "both ends are entities of the other tables")
def _joins_known(one: Candidate) -> object:
    first, second = one.ends
    scene, table = one.scene, one.table
    if not scene.entities or not (_nothing_else(one) or _headed_as_ends(one)) or _is_class(one):
        return False
    if second.numeric and table.headed and not (_headed_as_ends(one) or second.nouns <= scene.entity_nouns):
        return False
    return min(scene.share(table, first, second), scene.share(table, items(second), first)) > 0.5


# Entities, with things of another kind.


def _kinds(one: Candidate) -> tuple[frozenset[str], frozenset[str]]:
    key, other = one.ends
    return one.scene.kind_of(one.table, key), one.scene.kind_of(one.table, other)


@rule(PAIRS, 9, "users, orders or baskets choose things")
def _chosen(one: Candidate) -> object:
    key, other = one.ends
    if not {key, other} <= set(one.outline.ends) or (key.words | other.words) & (words.RELATIVE | words.FIRST):
        return False
    if other.distinct == other.count > 20 and not (key.separator or is_headed_as_id(key) or key.words & words.THING):
        return False  # Each chooser has one row, so the rows are about the choosers.
    thing, chooser = _kinds(one)
    thing = frozenset({"item"}) if key.separator and thing & words.CHOOSER else thing  # A basket lists its items.
    if not chooser & words.CHOOSER or chooser - {"name"} - words.CHOOSER or not thing or thing & words.CHOOSER:
        return False
    if not key.numeric and max(key.within(other), other.within(key)) >= 0.5:
        return False
    is_listed = key.unique and any(name_merit(column) > 2 or column.form is Form.PROSE for column in (key, *one.rest))
    names = [name for name in one.outline.names if name.distinct > 0.7 * key.distinct and key.determines(name) > 0.9]
    names = [name for name in names if name is not key or hinted(key) is not Role.TEXT]
    finer = [name for name in one.outline.names[:1] if name_merit(name) > 2 and name not in one.ends]
    is_listed |= any(name.unique and max(end.determines(name) for end in one.ends) < 0.9 for name in finer)
    own = [name for name in one.outline.names if name.unique and name not in one.ends]
    is_listed |= not is_headed_as_id(key) and any(
        other.distinct == other.count or other.determines(n) < 0.9 for n in own
    )
    is_rated = not key.unique and any(hinted(column) is Role.WEIGHT for column in one.rest)
    is_known = is_headed_as_id(key) and (names or is_rated or one.scene.listings(one.table, key))
    is_thing = thing & words.THING or is_known or _alone(one)
    if is_listed or not is_thing or (hinted(key) is Role.CATEGORY and not _alone(one)):
        return False
    merits = is_headed_as_id(key) + bool(thing & words.THING) + 0.5 * (not other.unique)
    return 1 + bool(names) + 0.1 * merits


@rule(PAIRS, 5, "a heading speaks of labels")
def _labelled(one: Candidate) -> object:
    key, other = one.ends
    is_list = other.separator and hinted(key) is Role.NAME  # A row with all of a thing's labels is that thing.
    return hinted(other) is Role.CATEGORY and hinted(key) is not Role.CATEGORY and _alone(one) and not is_list


def _listed_facts(one: Candidate, column: Column) -> float:
    """Count what other tables say of a column's things."""
    listings = one.scene.listings(one.table, column)
    return sum(1 + sum(bool(hinted(c)) or c.form is Form.PROSE for c in other.columns) for other, _ in listings)


@rule(PAIRS, 7, "the two columns are numbered apart, and more is said of one")
def _listed_apart(one: Candidate) -> object:
    key, other = one.ends
    if not (key.form is other.form is Form.INTEGER and key.nouns and other.nouns and key.nouns != other.nouns):
        return False
    if (key.words | other.words) & (words.RELATIVE | words.FIRST) or not all(map(is_headed_as_id, one.ends)):
        return False
    own, its = ((_listed_facts(one, end), bool(end.nouns & words.THING)) for end in one.ends)
    return own > its and not avoid_each_other(key, other, 6) and _alone(one)


@rule(PAIRS, -1.5, "nothing shows that the two columns are of two kinds")
def _one_kind(one: Candidate) -> object:
    """Two numberings both count from the start, to different ends, and meet about as often as chance has it."""
    first, second = one.ends
    if not (first.span and second.span and first.shared(second)) or avoid_each_other(first, second, 6):
        return True
    if first.nouns != second.nouns and all(is_headed_as_id(end) and end.nouns for end in one.ends):
        return False
    fewer, more = sorted((first.span.stop, second.span.stop))
    seen, by_chance = self_pairs(first, second)
    are_apart = max(first.span.start, second.span.start) <= 1 and more >= 1.15 * fewer
    are_apart &= (first.enumerates or second.enumerates) and seen > 0 and by_chance / 4 <= seen <= 2 * by_chance + 3
    return not (are_apart or _are_rated(one))


def _are_rated(one: Candidate) -> bool:
    """Many pairs have a mark on a short scale, and little shows that their two columns are numbered together."""
    first, second = one.ends
    marks = [column for column in one.rest if column.numeric and 2 < column.distinct <= 11]
    marks = [
        column for column in marks if column.times[column.code_of("1")] < 0.5 * column.count
    ]  # Counts start there.
    is_graph = first.likeness(second) > 0.4 or avoid_each_other(first, second, 3)
    return bool(marks) and len(one.table) > 200 and not is_graph


@rule(PAIRS, 4, "without headings, the first column gives marks to the second, and they share no value")
def _rates_by_place(one: Candidate) -> object:
    key, other = one.ends
    is_in_place = [other, key] == _leading(one)[:2] and not one.table.headed
    return is_in_place and not key.shared(other) and _alone(one) and _are_rated(one)


@rule(PAIRS, 9, "one column holds the entities of the other tables, and the other does not")
def _gives_known(one: Candidate) -> object:
    key, other = one.ends
    scene, table = one.scene, one.table
    if not scene.entities or scene.share(table, key) <= 0.5 or not _alone(one):
        return False
    if key.numeric and table.headed and not (is_headed_as_id(key) or key.nouns <= scene.entity_nouns):
        return False
    is_relation = scene.is_conventional and table.name not in words.STANDARD and name_merit(other) < 2
    if not is_relation and (other not in one.outline.ends or (key.unique and name_merit(other) and is_code(key))):
        return False
    is_apart = scene.share(table, items(other), key) <= 0.5 or _is_class(one)
    is_number = other.numeric and (hinted(other) in (Role.WEIGHT, Role.ATTRIBUTE) or counts_rows(other))
    is_id = is_headed_as_id(other) or other.words & {"target", *words.CATEGORY, *words.CHOOSER, *words.THING}
    is_number |= other.numeric and table.headed and not (is_id or is_relation)
    is_text = other.form is Form.PROSE and not other.separator
    return (1.6 if is_relation else 1.3) * (is_apart and not is_number and not is_text and not other.block)


@rule(PAIRS, 25, "it has the name of a table of categories, texts, aliases or summaries")
def _called_so(one: Candidate) -> object:
    key, other = one.ends
    said = words.STANDARD_HEADINGS.get(one.table.name)
    if not said or (one.scene.lone and one.table.name not in ("categories", "texts")):
        return False
    if not all(map(is_quantity, one.rest)):
        return False
    if key.words & said and not other.words & said:
        return 0.5
    return 0.9 + 0.2 * bool(other.words & said) + 0.1 * (one.ends == tuple(one.outline.columns[:2]))


def reasons_for(candidate: Candidate) -> dict[str, float]:
    found = ((one.reason, one.points_for(candidate)) for one in RULES)
    return {reason: points for reason, points in found if points}
