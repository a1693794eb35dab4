"""The rules for a list of things. It starts with a point, so any other reading needs evidence."""

from cmf.sources.tables import words
from cmf.sources.tables.candidates import Candidate
from cmf.sources.tables.column import Column, Form
from cmf.sources.tables.profile import (
    counts_rows,
    is_code,
    is_copy,
    is_headed_as_id,
    is_quantity,
    items,
    name_merit,
)
from cmf.sources.tables.rules.scoring import THINGS, rule


@rule(THINGS, 1, "nothing shows that the rows are links")
def _presumed(one: Candidate) -> object:
    key = one.key
    if not key or key.given:
        return True
    agrees_on_name = any(key.determines(name) > 0.9 for name in one.outline.names[:1])
    may_be_known = not key.numeric and (key.distinct == len(one.table) or agrees_on_name)
    return (may_be_known and one.scene.share(one.table, key) > 0.5) or one.outline.could_be_key(key)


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
    """Return how good an id the key is.

    An id that is headed so, is the table's own, counts the rows and never repeats is the best.
    """
    key, name = one.key, next(iter(one.outline.names), None)
    if not key or not _presumed(one):
        return False
    if key is name or not one.outline.is_meant_as_id(key):
        return 0.35
    is_own = not key.nouns or bool(name and key.nouns & name.nouns)
    is_faultless = key.count == len(one.table) and (not name or key.determines(name) == 1)
    merits = (is_headed_as_id(key), is_headed_as_id(key) and is_own, counts_rows(key), is_faultless, is_faultless)
    return 0.15 + 0.15 * (sum(merits) + one.scene.refers_to(one.table, key)) + 0.1 * key.distinct / key.count


@rule(THINGS, 6, "other tables know the rows by their names")
def _cited_by_name(one: Candidate) -> object:
    key, scene = one.key, one.scene
    if not key or [key] != one.outline.names[:1] or not key.unique or not scene.is_cited(one.table, key):
        return False
    return not any(scene.is_cited(one.table, other) for other in one.outline.handles if other is not key)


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
    is_no_accident = is_no_accident or (key.unique and scene.covered_by(one.table, key) > 0.9)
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
