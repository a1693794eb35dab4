"""The rules for a table that gives entities things of another kind, such as tags or buyers."""

from cmf.sources.schemas import Role
from cmf.sources.tables import words
from cmf.sources.tables.candidates import Candidate
from cmf.sources.tables.column import Column, Form
from cmf.sources.tables.profile import (
    avoid_each_other,
    counts_rows,
    hinted,
    is_code,
    is_headed_as_id,
    is_plain_name,
    is_quantity,
    items,
    meet_once,
    name_merit,
    self_pairs,
)
from cmf.sources.tables.rules.ends import MOST_MARKS, chosen, is_class, leading, stand_alone
from cmf.sources.tables.rules.scoring import PAIRS, rule

rule(PAIRS, 9, "users, orders or baskets choose things")(chosen)


@rule(PAIRS, 5, "a heading speaks of labels")
def _labelled(one: Candidate) -> object:
    key, other = one.ends
    is_list = other.separator and hinted(key) is Role.NAME  # A row with all of a thing's labels is that thing.
    if is_list or any(is_plain_name(name) and key.determines(name) < 0.5 for name in one.rest):
        return False  # Beside a column of names, a coarser one is not what the labels are of.
    return hinted(other) is Role.CATEGORY and hinted(key) is not Role.CATEGORY and stand_alone(one)


@rule(PAIRS, 2, "another table lists the things that come again and again")
def _listed_elsewhere(one: Candidate) -> object:
    key = one.ends[0]
    return is_headed_as_id(key) and not key.unique and chosen(one) and bool(one.scene.listings(one.table, key))


@rule(PAIRS, 3, "a few values sort many things")
def _sorted_by_few(one: Candidate) -> object:
    key, other = one.ends
    are_plain = one.table.headed and not (key.words | other.words) & (words.FIRST | words.RELATIVE | words.CHOOSER)
    are_apart = key.form is other.form is Form.WORD and key.nouns != other.nouns and not key.shared(other)
    return are_plain and are_apart and not one.rest and not key.unique and 20 < 20 * other.distinct < key.distinct


@rule(PAIRS, -2, "a name is no thing that entities share")
def _shares_names(one: Candidate) -> object:
    key, other = one.ends
    return is_plain_name(other) and not is_headed_as_id(key) and key.distinct < other.distinct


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
    return own > its and not avoid_each_other(key, other, 6) and stand_alone(one)


@rule(PAIRS, -1.5, "nothing shows that the two columns are of two kinds")
def _one_kind(one: Candidate) -> object:
    """Tell whether the two ends could be things of one kind.

    Two separate numberings both count from the start, to different ends, and meet about as often as chance has it.
    """
    first, second = one.ends
    if first.numeric != second.numeric and not (first.unique or second.separator):
        return False
    if not (first.span and second.span and first.shared(second)) or avoid_each_other(first, second, 6):
        return True
    if first.nouns != second.nouns and all(is_headed_as_id(end) and end.nouns for end in one.ends):
        return False
    fewer, more = sorted((first.span.stop, second.span.stop))
    are_apart = max(first.span.start, second.span.start) <= 1 and more >= 1.15 * fewer
    are_apart &= (first.enumerates or second.enumerates) and _meet_by_chance(first, second)
    return not (are_apart or _are_rated(one))


def _meet_by_chance(first: Column, second: Column) -> bool:
    seen, by_chance = self_pairs(first, second)
    return seen > 0 and by_chance / 4 <= seen <= 2 * by_chance + 3


def _are_rated(one: Candidate) -> bool:
    """Tell whether many pairs have a mark on a short scale, with little sign that their ends are numbered together."""
    first, second = one.ends
    marks = [column for column in one.rest if column.numeric and 2 < column.distinct <= MOST_MARKS]
    marks = [
        column for column in marks if column.times_of("1") + column.times_of("1.0") < 0.5 * column.count
    ]  # Counts start there.
    is_graph = first.likeness(second) > 0.4 or avoid_each_other(first, second, 3)
    return bool(marks) and len(one.table) > 200 and (_meet_by_chance(first, second) or not is_graph)


@rule(PAIRS, 4, "without headings, the first column gives marks to the second, and they share no value")
def _rates_by_place(one: Candidate) -> object:
    key, other = one.ends
    is_in_place = [other, key] == leading(one)[:2] and not one.table.headed
    return is_in_place and not key.shared(other) and stand_alone(one) and _are_rated(one)


@rule(PAIRS, 9, "one column holds the entities of the other tables, and the other does not")
def _gives_known(one: Candidate) -> object:
    key, other = one.ends
    scene, table = one.scene, one.table
    if max(scene.share(table, key), scene.covered_by(table, key)) <= 0.5 or not stand_alone(one):
        return False
    if key.numeric and table.headed and not (is_headed_as_id(key) or key.nouns <= scene.entity_nouns):
        return False
    is_relation = scene.is_conventional and table.name not in words.STANDARD and name_merit(other) < 2
    if not is_relation and (other not in one.outline.ends or (key.unique and name_merit(other) and is_code(key))):
        return False
    is_apart = scene.share(table, items(other), key) <= 0.5 or is_class(one)
    is_number = other.numeric and (hinted(other) in (Role.WEIGHT, Role.ATTRIBUTE) or counts_rows(other))
    is_id = is_headed_as_id(other) or other.words & {"target", *words.CATEGORY, *words.CHOOSER, *words.THING}
    if other.numeric and table.headed and not (is_id or is_relation):
        is_number |= other.form is not Form.INTEGER or not meet_once(key, other)
    is_text = other.form is Form.PROSE and not other.separator
    return (1.6 if is_relation else 1.3) * (is_apart and not is_number and not is_text and not other.block)


@rule(PAIRS, 12, "each row lists some of the other tables' entities, as a paper does its authors")
def _lists_known(one: Candidate) -> object:
    key, other = one.ends
    scene, table = one.scene, one.table
    if [other] != one.outline.handles[:1] or not scene.lists_entities(table, key):
        return False
    return not items(key).numeric and not scene.share(table, other)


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
