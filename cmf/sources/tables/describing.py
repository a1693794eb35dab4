"""The roles of a table's other columns, once its shape is chosen. They are worked out as if the user gave none."""

import numpy as np
import pandas as pd

from cmf.sources.schemas import Role
from cmf.sources.tables import words
from cmf.sources.tables.build.directions import DIRECTIONS
from cmf.sources.tables.candidates import Candidate, Shape
from cmf.sources.tables.column import Column, Form
from cmf.sources.tables.lists import holds_records, is_plural
from cmf.sources.tables.profile import (
    best_headed,
    continues,
    distinct_pairs,
    given_name_first,
    hinted,
    holds_phrases,
    is_a_tick,
    is_address,
    is_code,
    is_copy,
    is_flag,
    is_headed_as_id,
    is_headed_as_unit,
    is_part_of_a_name,
    is_positive,
    is_quantity,
    items,
    length,
    lists_hours,
    name_merit,
    telling_values,
)
from cmf.sources.tables.table import Table

Roles = dict[Column, Role]
_STANDARD_ROLES = {"categories": Role.CATEGORY, "texts": Role.TEXT, "aliases": Role.ALIAS, "summaries": Role.SUMMARY}
_SIDES = words.FIRST | words.SECOND | words.ORDINALS
_LONGEST_HEADLINE = 20  # words, on average
_LONGEST_LABEL = 4  # words, on average
_ROWS_TO_A_LABEL = 20  # or more, on average
_FEWEST_TICKS = 3  # So many columns of yes and no are one set of features.
_FEW_AMOUNTS = 12  # Up to this many distinct ones, such as sizes or bands, are labels.


def owner_of(table: Table, name: Column) -> Column:
    """Return the id whose name a column gives. Of two that it goes with, that is the one with the like heading."""
    ids = [column for column in table.having(Role.ENTITY, Role.LINK) if not column.refers_to]

    def merit(column: Column) -> tuple[bool, bool, bool, int]:
        together = bool((column.filled() & name.filled()).any()) and column.determines(name) > 0.9
        alike = column.words & _SIDES == name.words & _SIDES and not column.words & words.RELATIVE - name.words
        return (
            together,
            alike,
            column.role is Role.ENTITY and name.nouns <= words.NAME,
            -abs(name.position - column.position),
        )

    return max(ids, key=merit)


def _picks_pairs(one: Candidate, column: Column) -> bool:
    """Tell whether a table lists nearly every pair once, so that only a 0 or a 1 can say which of them hold."""
    pairs = one.ends[0].distinct * one.ends[1].distinct
    is_yes_or_no = column.distinct == 2 and column.span == range(2)
    return is_yes_or_no and not hinted(column) and 20 < 0.8 * pairs < len(one.table) <= pairs


def _gives_units(one: Candidate, column: Column) -> bool:
    """Tell whether a column gives the several units of a number beside it. 30 grams are not 30 times one spoonful."""
    if not is_headed_as_unit(column) or column in (one.key, one.other):
        return False
    return any(hinted(c) is Role.WEIGHT and abs(c.position - column.position) == 1 for c in one.rest)


def _headed_as_weights(one: Candidate) -> list[Column]:
    units = [column.position for column in one.rest if _gives_units(one, column)]
    return [c for c in one.rest if hinted(c) is Role.WEIGHT and all(abs(c.position - at) > 1 for at in units)]


def _weight_among_things(one: Candidate, roles: Roles) -> Column | None:
    """Return the column of weights, where an entity has a row for each of many things that it comes with."""
    key, rows = one.key, len(one.table)
    if not key or 5 * key.distinct > rows:  # A few rows are variants, whose quantities are only kept.
        return None
    others = [c for c, role in roles.items() if role in (Role.FEATURE, Role.CATEGORY) and c.distinct > _FEW_AMOUNTS]
    if not any(distinct_pairs(key, other) > 0.9 * rows for other in others):
        return None
    named = [column for column in _headed_as_weights(one) if key.determines(column) < 0.5]
    return best_headed([column for column in named if is_positive(column)])


def _is_another_id(column: Column, end: Column) -> bool:
    """Tell whether a column only gives an end again, by another id."""
    is_as_varied = column.form is not Form.DECIMAL and column.distinct > max(0.7 * end.distinct, 20)
    return is_as_varied and not end.unique and end.determines(column) > 0.9


def _weight(one: Candidate) -> Column | None:
    """Return the column of weights, or None.

    A number is a weight if its heading says so, or if it picks the pairs that hold. Without a heading, it is
    one if it follows the ends.
    """
    if named := _headed_as_weights(one):
        return best_headed(named) or best_headed(list(filter(is_positive, named)))
    evident = [c for c in one.rest if c.heading and _picks_pairs(one, c)]
    if len(evident) == 1:
        return evident[0]
    after = [c for c in one.rest if c.position > min(end.position for end in one.ends) and c.numeric]
    after = [column for column in after if 2 * column.count > len(one.table) or not one.table.headed]
    for column in (column for column in after if not any(_is_another_id(column, end) for end in one.ends)):
        could_be_years = column.span is not None and column.span.start >= 1800 and column.span.stop <= 2100
        if column.words <= words.NO_HEADING and not column.looks_like_times:
            is_a_class = _type(one) and column.enumerates and column.holds("0").mean() > 0.05
            return None if could_be_years or is_a_class else column
    return None


def _type(one: Candidate) -> Column | None:
    columns = [column for column in one.rest if column.form in (Form.WORD, Form.INTEGER) and not column.separator]
    columns = [c for c in columns if c.share(lambda cell: cell.casefold() in DIRECTIONS) < 1 and not c.words & _SIDES]
    columns = [c for c in columns if not any(is_copy(end, c) or _is_another_id(c, end) for end in one.ends)]
    named = [c for c in columns if c.words & words.TYPE and hinted(c) is not Role.WEIGHT]
    named = [column for column in named if not (column.unique and column.words & words.ID)]
    first, last = sorted(end.position for end in one.ends)
    between = [c for c in columns if first + 1 == c.position == last - 1]
    between = [c for c in between if not (c.heading and (is_quantity(c) or hinted(c) is Role.NAME))]
    beside = [c for c in columns if c.form is Form.WORD and not c.heading and c.position <= last + 1]
    labelled = [c for c in columns if c.words - {"e"} == {"label"} and c.form is Form.WORD]  # Gremlin has 'labelE'.
    repeated = [c for c in labelled + between + beside if not c.unique or (c in between and len(one.table) < 10)]
    return next(iter(sorted(named, key=lambda column: column.numeric) + repeated), None)


def _is_alias_of(column: Column, ids: Column) -> bool:
    """Tell whether each id always comes with one word of its own in this column."""
    is_worded = column.form is Form.WORD and not is_code(column) and not hinted(column)
    return is_worded and not ids.unique and column.distinct == ids.distinct > 10 and column.determines(ids) == 1


def _describes_the_start(one: Candidate, column: Column) -> bool:
    """Tell whether a column is the same in all the links from an entity, and is not headed as one end's of two."""
    start = one.ends[0]
    is_plain = column.heading and not column.words & _SIDES and not is_headed_as_id(column) and not column.block
    is_shown = column.distinct > 1 and start.distinct > 10 and start.count > max(2 * start.distinct, 100)
    return bool(is_plain) and is_shown and start.determines(column) == 1 > one.ends[1].determines(column)


def _of_link_rows(one: Candidate) -> Roles:
    """Return the roles in a table whose rows are links.

    What describes a link and not an entity cannot be kept with one.
    """
    other = one.ends[1]
    roles = dict.fromkeys(one.rest, Role.IGNORE)
    for end in (end for end in one.ends if is_code(end) or is_headed_as_id(end)):
        names = [c for c in one.rest if (hinted(c) is Role.NAME and c.words != {"label"}) or _is_alias_of(c, end)]
        names = [name for name in names if not name.separator]
        names = [c for c in names if roles[c] is Role.IGNORE and c.distinct > 0.7 * end.distinct]
        names.sort(key=lambda column: column.words & _SIDES != end.words & _SIDES)
        roles |= dict.fromkeys([name for name in names if end.determines(name) > 0.9][:1], Role.NAME)
    lists = [column for column in one.rest if column.separator and column.form is not Form.PROSE]
    roles |= {column: Role.FEATURE for column in lists if not (items(column).numeric or is_address(column))}
    for column in (column for column in one.rest if roles[column] is Role.IGNORE and _describes_the_start(one, column)):
        role = _learned_from(one, column)
        is_outranked = role is Role.CATEGORY and len(one.scene.tables) > 1  # A table of things has the better claim.
        roles[column] = Role.FEATURE if is_outranked else role
    kind = _type(one)
    weight = _weight(one)
    return roles | ({weight: Role.WEIGHT} if weight else {}) | ({kind: Role.TYPE} if kind else {}) | {other: Role.LINK}


def _headlines(one: Candidate) -> list[Column]:
    """Return the column that heads the rows, if any, as a list.

    A short text that tells the rows apart is their heading, if it is a question or another is far longer.
    """
    texts = sorted((column for column in one.rest if column.form is Form.PROSE and not column.separator), key=length)
    own = [text for text in texts if not one.key or one.key.determines(text) > 0.9]
    short = [text for text in own if 2 * text.distinct > text.count and length(text) < _LONGEST_HEADLINE]
    short = [text for text in short if text.words == {"question"} or 3 * length(text) < length(texts[-1])]
    return [text for text in short if text.count > 0.9 * len(one.table) and not is_address(text)][:1]


def _is_anothers(one: Candidate, name: Column) -> bool:
    """Tell whether a name goes with an id that is not the row's, as 'shop_name' does with 'shop_id'."""
    ids = [column for column in one.rest if is_headed_as_id(column) and not column.unique]
    return any(other.nouns == name.nouns - words.NAME and other.nouns and other.determines(name) > 0.9 for other in ids)


def _is_the_keys(name: Column, key: Column) -> bool:
    """Tell whether a name is of the same things as the key, by its heading and by their number."""
    return bool(key.nouns) and name.nouns - words.NAME == key.nouns and 2 * name.distinct > key.distinct


def names_of(one: Candidate) -> list[Column]:
    """Return the column that names the entities, or those that hold the parts of a person's name."""
    key, table = one.key, one.table
    best = next(iter(one.outline.names), None)
    is_outdone = best is not None and best.words <= words.NAME  # A handle is no match for a plain name.
    if key and (key is best or (hinted(key) is Role.NAME and not is_outdone)) and not is_code(key):
        return []
    names = [name for name in one.outline.names if name in one.rest and not (key and _is_anothers(one, name))]
    names.sort(key=lambda name: not (key and _is_the_keys(name, key)))
    if key and not key.unique:
        names += [c for c in one.rest if hinted(c) is Role.NAME and c.nouns & key.nouns and c not in names]
        names = [name for name in names if key.determines(name) > 0.9 or one.shape is Shape.THINGS]
        names = [name for name in names if name.distinct > 0.5 * key.distinct]
    if table.name == "entities" and not names and len(one.rest) == 1 and not hinted(one.rest[0]):
        return [column for column in one.rest if column.distinct >= 0.5 * column.count and not column.numeric]
    wants_name = not key or is_code(key) or is_headed_as_id(key)
    names = [name for name in names if name_merit(name) > 2 or wants_name]
    if not key or key.unique:  # Beside a row's own id, a description is a text.
        names = [name for name in names if hinted(name) is not Role.TEXT or name_merit(name) > 1]
    if wants_name and one.shape is Shape.THINGS:
        names = names if any(name.distinct > 0.5 * name.count for name in names) else _headlines(one) or names
    parts = [c for c in one.rest if hinted(c) is Role.NAME and is_part_of_a_name(c)]
    whole = [name for name in names if name.words <= words.NAME | {"full"}]
    whole = [name for name in whole if name.distinct > 0.7 * min(name.count, key.distinct if key else name.count)]
    if len(parts) > 1 and not whole:  # A title that many share is a job's.
        return given_name_first(parts)[:2]
    return names[:1]


def _may_count(column: Column, ids: Column) -> bool:
    """Tell whether a heading suggests counts, as 'Friends' does, and not ids, as 'friend_id' does."""
    says_more = column.nouns - words.RELATIVE - words.KNOWN - ids.nouns
    return not (is_headed_as_id(column) or column.separator) and bool(says_more or is_plural(column))


def _referred_to(one: Candidate, column: Column, names: list[Column]) -> Column | None:
    """Return the ids or names of the rows, if most of a column's values are among them."""
    values = items(column)
    is_said = bool(column.words & words.RELATIVE - {"target"})
    further_ids = [other for other in one.outline.handles if other is not one.key]
    for target in filter(None, [one.key, *names[:1], *further_ids]):
        if target is column or values.numeric != target.numeric:
            continue
        if target.distinct < 0.7 * target.count and target is not one.key:
            continue  # A name that many rows share points to none of them.
        if values.numeric and column.words & words.TIME and not is_headed_as_id(column):
            continue
        if values.numeric:  # Numbers fall among the ids by chance.
            is_headless = not column.heading and values.distinct > 3
            is_alike = (column.separator or is_headless) and values.likeness(target) > 0.4
            if not (is_alike or (is_said and not _may_count(column, target))):
                continue
        elif not is_said and (hinted(column) not in (None, Role.NAME) or (target in further_ids and values.unique)):
            continue
        share = one.scene.share(one.table, values, target) if target is one.key else values.within(target)
        # Labels are sometimes names too, as a beer may be called "Porter". As links, the others would be lost.
        is_like_labels = not is_said and not values.numeric and values.count > _ROWS_TO_A_LABEL * values.distinct
        is_varied = is_said or values.distinct > 1 or len(one.table) < 10
        if share > (0.95 if is_like_labels else 0.5) and is_varied and not is_copy(target, column):
            return target
    return None


def _is_unshared(one: Candidate, column: Column) -> bool:
    """Tell whether nearly every entity has a value of its own, however many rows repeat it."""
    key, says = one.key, telling_values(column)
    rows = says[column.codes]
    is_of_the_key = key is not None and key.determines(column) == 1 and not key.unique
    holders = len(np.unique(key.codes[rows])) if key and is_of_the_key else rows.sum()
    return bool(np.count_nonzero(column.times[says]) >= 0.9 * holders)


def _learned_from(one: Candidate, column: Column) -> Role:
    """Return the role of a column that describes the entities.

    A column is learned from if it has words, or values that entities share. Any other is only kept.
    """
    hint, table = hinted(column), one.table
    if hint in (Role.VECTOR, Role.ALIAS):
        return hint
    if words.names_otherwise(column.words) and 2 * column.distinct > column.count:
        return Role.ALIAS
    if hint in (Role.ATTRIBUTE, Role.WEIGHT) or column.form in (Form.TIME, Form.DECIMAL) or is_address(column):
        return Role.ATTRIBUTE
    if hint is None and column.distinct > _FEW_AMOUNTS and lists_hours(column):
        return Role.ATTRIBUTE
    if holds_records(column) or any(
        is_copy(own, column) for own in (one.key, *one.outline.names[:1]) if own and own is not column
    ):
        return Role.ATTRIBUTE
    if column.times_of("0") == column.count > 10:
        return Role.ATTRIBUTE  # A flag that is never set is no class, whatever its heading.
    is_class = "target" in column.words or (not column.heading and column is table.columns[-1])
    are_phrases = column.separator and hint is not Role.CATEGORY and length(items(column)) > _LONGEST_LABEL
    if are_phrases and 2 * items(column).distinct > items(column).count:
        return Role.TEXT  # Few rows share a whole item, but they share its words.
    if column.separator and (is_address(items(column)) or items(column).form is Form.DECIMAL):
        return Role.ATTRIBUTE
    if column.separator:
        return Role.CATEGORY if hint is Role.CATEGORY or not column.heading else Role.FEATURE
    if hint is Role.CATEGORY and (column.form is not Form.PROSE or not column.unique):
        return Role.CATEGORY
    if column.numeric:
        if is_class and 2 * column.distinct <= column.count and (column.heading or any(c.block for c in one.rest)):
            return Role.CATEGORY
        return Role.FEATURE if is_headed_as_id(column) and column.nouns and not column.unique else Role.ATTRIBUTE
    if is_a_tick(column) and len(one.outline.ticks) >= _FEWEST_TICKS and one.shape is Shape.THINGS:
        return Role.VECTOR
    if _gives_units(one, column):
        return Role.ATTRIBUTE
    twins = [other for other in one.rest if words.are_twins(other.heading, column.heading)]
    is_in_a_list = any(continues(column, other) for other in twins) or any(map(continues, twins[:1], twins[1:]))
    if is_in_a_list and column.form is Form.WORD and not (is_flag(column) or is_quantity(column)):
        return Role.FEATURE  # Numbered columns are one list.
    repeats = column.distinct <= 0.2 * column.count
    is_worded = hint is Role.TEXT or column.form is Form.PROSE
    if is_worded and not (repeats and (column.form is Form.WORD or column.distinct == 1)):
        return Role.TEXT
    is_constant = column.distinct == 1 < column.count and (column.count > 0.5 * len(table) or len(table) > 10)
    if is_constant or is_flag(column) or (is_quantity(column) and column.distinct > _FEW_AMOUNTS):
        return Role.ATTRIBUTE
    if _is_unshared(one, column) and (column.count > 20 or is_code(column)):
        return Role.TEXT if length(column) >= 3 and hint is not Role.NAME else Role.ATTRIBUTE
    if holds_phrases(column) and hint is not Role.NAME and not is_code(column):
        return Role.TEXT
    return Role.FEATURE if column.heading else Role.CATEGORY


def _other_end(one: Candidate) -> Role:
    other = one.ends[1]
    if standard := _STANDARD_ROLES.get(one.table.name):
        return standard
    is_relation = one.scene.is_conventional and len(one.outline.columns) <= 3
    return Role.CATEGORY if hinted(other) is Role.CATEGORY and not is_relation else Role.FEATURE


def _copied_columns(one: Candidate) -> list[Column]:
    """Return the columns that only repeat what the entities' own table says, as an order line does its product's."""
    assert one.key
    listings = [table for table, key in one.scene.listings(one.table, one.key) if one.key.within(key) == 1]
    theirs = {column.heading.casefold(): column for table in listings for column in table.columns if column.heading}
    namesakes = [(c, theirs[c.heading.casefold()]) for c in one.rest if c.heading.casefold() in theirs]
    namesakes = [(c, other) for c, other in namesakes if other.role is not Role.IGNORE and other.filled().all()]
    return [column for column, other in namesakes if column.within(other) == 1 == one.key.determines(column)]


def _of_entity_rows(one: Candidate) -> Roles:
    names = names_of(one)
    empty = [column for column in one.table.columns if not column.count and one.shape is Shape.THINGS]
    roles = dict.fromkeys(empty, Role.ATTRIBUTE) | dict.fromkeys(names, Role.NAME)
    for column in (column for column in one.rest if column not in names):
        target = _referred_to(one, column, names) if one.shape is Shape.THINGS else None
        if target and column.role in (None, Role.LINK):
            column.refers_to = target
        role = Role.LINK if target else _learned_from(one, column)
        varies = one.shape is Shape.PAIRS and one.key and one.key.determines(column) < 0.5
        is_counter = role is Role.FEATURE and column.numeric and bool(column.words & {"idx", "index"})
        roles[column] = Role.IGNORE if varies and (is_counter or (role is Role.ATTRIBUTE and not names)) else role
    if one.shape is Shape.PAIRS:
        roles |= dict.fromkeys(_copied_columns(one), Role.IGNORE) | {one.ends[1]: _other_end(one)}
    weight = _weight(one) if one.shape is Shape.PAIRS else _weight_among_things(one, roles)
    return roles | ({weight: Role.WEIGHT} if weight else {})


def _one_of_synonyms(one: Candidate, roles: Roles) -> None:
    """Learn from only one of the columns that go one to one, as a brand's id and its name do. The worded one stays."""
    shared = [column for column, role in roles.items() if role in (Role.FEATURE, Role.CATEGORY)]
    shared = [c for c in shared if not c.separator and _FEW_AMOUNTS < c.distinct < 0.9 * c.count]

    def order(column: Column) -> tuple[object, ...]:
        letters = np.mean([len(cell) for cell in column.sample])
        return column is not one.other, is_code(column), roles[column] is not Role.CATEGORY, -letters

    first_of: dict[bytes, Column] = {}
    for column in sorted(sorted(shared, key=one.table.order), key=order):
        grouping = pd.factorize(column.codes)[0].astype(np.int32).tobytes()  # Values are numbered as they first stand.
        if first_of.setdefault(grouping, column) is not column:
            roles[column] = Role.ATTRIBUTE


def _one_category(one: Candidate, roles: Roles) -> None:
    """Leave the role of category to the surest column of labels. Each of the others is a field of its own name."""
    labels = [column for column, role in roles.items() if role is Role.CATEGORY]
    if one.table.name == "categories":
        return

    def order(column: Column) -> tuple[object, ...]:
        sureness = min(map(words.CATEGORY_ORDER.index, column.words & words.CATEGORY), default=0)
        return column.distinct == 1, column.numeric, len(column.words) > 1, sureness, one.table.order(column)

    is_taken = any(column.role is Role.CATEGORY for column in one.scene.others)
    if labels and one.shape is Shape.PAIRS:
        elsewhere = [c for table in one.scene.tables for c in table.free if table is not one.table]
        is_taken |= any(hinted(c) is Role.CATEGORY and order(c) < min(map(order, labels)) for c in elsewhere)
    for column in sorted(labels, key=order)[0 if is_taken else 1 :]:
        roles[column] = Role.FEATURE


def roles_for(one: Candidate) -> Roles:
    roles = _of_link_rows(one) if one.shape is Shape.LINKS else _of_entity_rows(one)
    if len(one.scene.tables) == 1:  # Another table may know the things by either column.
        _one_of_synonyms(one, roles)
    _one_category(one, roles)
    for column, role in roles.items():
        is_known = any(column.nouns & other.nouns & words.CHOOSER for other in one.scene.others)
        if role is Role.FEATURE and is_known and sum(r in (Role.FEATURE, Role.TEXT) for r in roles.values()) > 1:
            roles[column] = Role.IGNORE  # Who tagged an item adds little, where another table says who chose it.
        if role in (Role.NAME, Role.WEIGHT, Role.TYPE) and column.role is None and one.table.having(role):
            is_replaced = role is not Role.NAME or one.shape is not Shape.LINKS
            roles[column] = (Role.ATTRIBUTE if role is Role.NAME else Role.IGNORE) if is_replaced else role
    return roles | ({one.key: Role.ENTITY} if one.key else {})
