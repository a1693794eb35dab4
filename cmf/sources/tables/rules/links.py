"""The rules for a table of links, and those that it shares with a table of pairs."""

import numpy as np

from cmf.sources.schemas import Role
from cmf.sources.tables import words
from cmf.sources.tables.candidates import Candidate
from cmf.sources.tables.column import Column, Form
from cmf.sources.tables.profile import (
    avoid_each_other,
    continues,
    counts_rows,
    hinted,
    is_address,
    is_copy,
    is_flag,
    is_headed_as_id,
    is_plain_name,
    is_quantity,
    items,
    self_pairs,
)
from cmf.sources.tables.rules.ends import chosen, describing, is_class, leading, stand_alone
from cmf.sources.tables.rules.scoring import LINKS, PAIRS, rule

_PLAINEST = ({"source", "target"}, {"from", "to"}, {"src", "dst"}, {"head", "tail"}, {"start", "end", "id"})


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
    are_ids = is_headed_as_id(first) or not first.numeric or (stand_alone(one) and not is_a_letter)
    return (1.5 if is_headed_as_id(first) else 1.0) * bool(are_ids)


@rule(LINKS, 4, "the headings are those of an edge list")
def _plainly_headed(one: Candidate) -> object:
    first, second = one.ends
    return any(plain <= first.words | second.words for plain in _PLAINEST)


@rule(LINKS, 20, "what names a row only repeats its two ends")
def _named_by_its_ends(one: Candidate) -> object:
    first, second = one.ends
    if not _plainly_headed(one) or first.numeric or not first.shared(second):
        return False
    if any(is_plain_name(column) or hinted(column) is Role.TEXT for column in one.rest):
        return False  # A route with a name or a description is a thing.
    names = [column for column in (*one.outline.handles, *one.outline.names[:1]) if column in one.rest]
    rows = (zip(*(column.cells(slice(200)) for column in (name, first, second)), strict=True) for name in names)
    return any(np.mean([start in name and end in name for name, start, end in own]) > 0.8 for own in rows)


@rule(LINKS, 6, "another table lists the things at both ends")
def _listed(one: Candidate) -> object:
    if not (headed := _headed_as_ends(one)):
        return False
    first, second = ({key for _, key in one.scene.listings(one.table, end)} for end in one.ends)
    return headed if first & second else False


@rule(LINKS, -6, "a plainer column gives an end more exactly")
def _coarser_end(one: Candidate) -> object:
    """Tell whether an end only sorts the real one, as 'source_country' does beside 'source'."""
    return any(
        other.words & end.words & (words.FIRST | words.SECOND) and other.nouns < end.nouns
        for end in one.ends
        for other in one.outline.ends
        if other.distinct > 2 * end.distinct
    )


@rule(LINKS, -20, "the two columns are only some of a numbered list")
def _in_a_list(one: Candidate) -> object:
    first, second = one.ends
    twins = [column for column in one.rest if words.are_twins(first.heading, column.heading) and not column.numeric]
    further = [column for column in twins if not any(is_copy(end, column) for end in one.ends)]
    is_drawn_alike = any(continues(column, first) for column in further)
    has_an_owner = len(one.rest) > len(twins) and not (first.given or second.given)
    return words.are_twins(first.heading, second.heading) and is_drawn_alike and has_an_owner


@rule(LINKS, -3, "the two columns hold different kinds of thing")
def _two_kinds(one: Candidate) -> object:
    """Tell whether the ends share no value, and only one of them holds numbers, addresses or the rows' names."""
    kinds = {(end.numeric, is_address(end), is_plain_name(end)) for end in one.ends}
    first, second = one.ends
    is_apart = one.table.headed and not first.shared(items(second))
    return is_apart and len(kinds) > 1 and not (_headed_as_ends(one) or second.given)


@rule(LINKS, 4, "a heading speaks of another of the same things")
def _headed_as_relative(one: Candidate) -> object:
    first, second = one.ends
    is_class = second.words == {"target"} and 3 * second.distinct <= first.distinct
    is_relative = second.words & words.RELATIVE and not is_class and not _headed_as_ends(one)
    return is_relative and first.shared(items(second)) and stand_alone(one)


@rule(LINKS, 5, "two columns draw on the same values")
def _same_values(one: Candidate) -> object:
    first, second = one.ends[0], items(one.ends[1])
    if first.numeric and second.numeric:
        are_plain = first.form is second.form and not (hinted(first) or hinted(second))
        is_alike = are_plain and (stand_alone(one) or not one.table.headed) and first.likeness(second) >= 0.4
        least = 1 if first.likeness(second) > 0.8 else 2
        are_same = is_alike and (one.ends[1].separator or avoid_each_other(first, second, least))
    elif first.numeric or second.numeric:
        return False
    else:
        shared, fewer, more = first.shared(second), *sorted((first.distinct, second.distinct))
        if first.unique and second.unique and not one.ends[1].separator:
            shared -= self_pairs(first, second)[0]  # An id that is its own row's name links nothing.
        are_same = shared >= max(0.1 * fewer, 3 if more > 20 else 1) and (more >= 10 or stand_alone(one))
        are_same = are_same and not is_copy(*one.ends) and not (one.table.headed and is_quantity(first))
    return 0.8 + 0.3 * first.likeness(second) if are_same else False


@rule(LINKS, 3, "two columns hold the same things, and never the same one")
def _opposed(one: Candidate) -> object:
    """Tell whether the two ends are opposed, like winners and losers.

    Whatever else such a row has describes the meeting of the two, unless something names the row.
    """
    first, second = one.ends
    is_named = any(name.unique for name in one.outline.names)
    return one.outline.opposed.get(first) is second and not is_named


@rule((LINKS, PAIRS), 3, "the table has nothing else in it")
def _nothing_else(one: Candidate) -> object:
    first, second = one.ends
    if not stand_alone(one) or second not in one.outline.ends or first not in one.outline.ends:
        return False
    if not one.table.headed:
        are_texts = second.form is Form.PROSE and second.unique and not second.separator
        return first.form is second.form or not (first.unique or are_texts)
    if one.shape is PAIRS and second.distinct == second.count > 20:
        return False  # The entities would share nothing.
    if 20 * first.distinct * second.distinct < len(one.table):
        return False  # A few pairs that come again and again are classes of measured things.
    are_synonyms = first.distinct > 20 and first.determines(second) == second.determines(first) == 1
    if (first.unique or are_synonyms) and not (first.numeric and second.numeric):
        return 1.0 * (second.unique and len(one.table) < 4 and not one.rest)
    numbers = [end for end in one.ends if end.numeric]
    are_ids = all(is_headed_as_id(end) or end.words & (words.ORDINALS | words.CHOOSER | words.THING) for end in numbers)
    return are_ids or (len(numbers) == 2 and (not one.rest or first.likeness(second) > 0.4))


@rule((LINKS, PAIRS), -3, "several numbers measure each row")
def _measured(one: Candidate) -> object:
    """Tell whether the rows have too many measures to be pairs.

    A pair has a weight and a time at most. The rows of a list of cities have a size and a place.
    """
    numbers = [c for c in one.rest if c.numeric and not (c.looks_like_times or c.words & words.TIME)]
    measures = [column for column in numbers if not is_headed_as_id(column) and hinted(column) is not Role.WEIGHT]
    measures += [column for column in one.rest if is_flag(column) and not column.numeric]
    are_ends = chosen(one) if one.shape is PAIRS else _headed_as_ends(one) or one.ends[0].shared(one.ends[1])
    return one.table.headed and len(measures) > 1 and not are_ends


@rule(LINKS, 1.5, "a number counts the rows, and the other columns repeat")
def _numbered_pairs(one: Candidate) -> object:
    return any(map(counts_rows, one.rest)) and _nothing_else(one) and not any(end.unique for end in one.ends)


@rule(LINKS, -1.5, "other columns describe the rows")
def _rows_described(one: Candidate) -> object:
    if _opposed(one):
        return False
    columns = describing(one)
    return min(8.0, len(columns) + len(one.rest) / 10) - 0.5 if columns else False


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
    columns = leading(one)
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
    return one.ends[0].words == {"entity"} and not one.ends[0].unique and stand_alone(one)


@rule(LINKS, 6, "both ends were given their roles")
def _given_ends(one: Candidate) -> object:
    return all(end.given for end in one.ends)


@rule(LINKS, 9, "both ends are entities of the other tables")
def _joins_known(one: Candidate) -> object:
    first, second = one.ends
    scene, table = one.scene, one.table
    if not scene.entities or not (_nothing_else(one) or _headed_as_ends(one) or _same_values(one)) or is_class(one):
        return False
    if second.numeric and table.headed and not (_headed_as_ends(one) or second.nouns <= scene.entity_nouns):
        return False
    return min(scene.share(table, first, second), scene.share(table, items(second), first)) > 0.5
