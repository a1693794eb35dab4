"""What a table gives its entities, once the column that names them is known."""

from cmf.sources.tables import words
from cmf.sources.tables.attributes import could_be_names, describe_items, describe_links, hinted, is_code
from cmf.sources.tables.column import LISTED, VALUES, Column, Form, Role
from cmf.sources.tables.links import give_ends, holds_links, partner_of
from cmf.sources.tables.lists import items_of, list_separator
from cmf.sources.tables.pairs import Pair
from cmf.sources.tables.scene import Scene
from cmf.sources.tables.table import Table

_STANDARD_ROLES = {"categories": Role.CATEGORY, "texts": Role.TEXT, "aliases": Role.ALIAS, "summaries": Role.SUMMARY}
_HEADINGS = {"categories": words.CATEGORY, "texts": words.TEXT, "aliases": words.ALIAS, "summaries": {"summary"}}


def find_lists(table: Table) -> None:
    usable = [column for column in table.columns if column.role is not Role.IGNORE]
    one_row_each = any(column.unique for column in usable[:1])
    starts_with_ids = bool(usable) and not usable[0].words & words.CATEGORY and usable[0].role not in LISTED
    for column in usable[1:] if starts_with_ids else usable:
        is_whole = column.role is None and hinted(column) in (Role.NAME, Role.TEXT) and column.words != {"label"}
        if column.separator is None and column.role in (None, *LISTED) and not is_whole:
            separator = list_separator(column, one_row_each)
            # Names that also stand whole among the entities are not lists, whatever marks they hold.
            if separator and not any(_holds_whole(column, separator, other) for other in usable[:3]):
                column.separator = separator


def _holds_whole(column: Column, separator: str, other: Column) -> bool:
    if other is column or column.form is Form.BLOCK:
        return False
    marked = [cell for cell in dict.fromkeys(column.sample) if separator in cell][:20]
    return sum(other.code_of(cell) >= 0 for cell in marked) > 0.2 * len(marked)


def _role_by_line(value: Column) -> Role:
    """Of a list that has a line for each entity, in the order of their numbers."""
    if value.distinct == 1:
        return Role.IGNORE
    return Role.NAME if could_be_names(value) else Role.FEATURE


def _gives_names(table: Table, key: Column, value: Column) -> bool:
    if not could_be_names(value):
        return False
    named_so = table.words & (words.NODES | words.TEXT | words.ID | {"label"})
    return hinted(value) is Role.NAME or (is_code(key) and bool(named_so or not value.heading))


def _role_in_lone_table(table: Table, key: Column, value: Column) -> Role | None:
    """Two columns are an edge list, unless the second plainly describes the first."""
    hint = hinted(value)
    if hint is Role.CATEGORY or (table.words & words.CATEGORY and not hint):
        return Role.CATEGORY
    if not key.unique or holds_links(table) or items_of(value).column.within(key) > 0.3:
        return None
    if value.separator and not value.words & words.RELATIVE:
        return Role.CATEGORY
    is_name = hint is Role.NAME or (key.numeric and not value.heading and not is_code(value))
    return Role.NAME if is_name and is_code(key) and value.unique and could_be_names(value) else None


def _role_of_sole_value(table: Table, key: Column, value: Column, scene: Scene) -> Role | None:
    """None if it is the other end of a link, or a feature."""
    hint = hinted(value)
    if scene.is_further(table) and value.form not in (Form.PROSE, Form.BLOCK):
        return Role.NAME if hint is Role.NAME and is_code(key) and key.unique and could_be_names(value) else None
    if hint in (Role.VECTOR, Role.TEXT, Role.ALIAS):
        return hint
    if value.form is Form.PROSE and not value.separator and hint is not Role.NAME and not holds_links(table):
        return Role.TEXT
    if not key.position:
        return _role_by_line(value)
    if "lines" in table.how and table.words & words.NODES and _gives_names(table, key, value):
        return Role.NAME
    if scene.lone:
        return _role_in_lone_table(table, key, value)
    if table.name == "entities":
        repeats = value.distinct < 0.5 * value.count
        return Role.CATEGORY if hint is Role.CATEGORY or (repeats and not hint) else Role.NAME
    if holds_links(table) or not key.unique or value.numeric or scene.share(table, value) > 0.5:
        return None
    if _gives_names(table, key, value):
        return Role.NAME
    return Role.TEXT if table.words & words.TEXT else None


def _has_a_row_for_each(table: Table, key: Column, others: list[Column]) -> bool:
    described = [c for c in others if hinted(c) in (Role.NAME, Role.TEXT) or c.form is Form.PROSE]
    if table.name == "entities" or any(key.determines(column) for column in described):
        return True
    if not key.unique or holds_links(table):
        return False
    worded = [column for column in others if column.form is Form.WORD]
    if any(column.separator or hinted(column) in (Role.CATEGORY, Role.VECTOR) for column in others):
        return True
    if table.headed:
        return len(worded) > 1 or len(others) > 3 or bool(key.words & words.ID and worded)
    return len(others) > 3 or (key.numeric and len(worded) > 0) or (is_code(key) and could_be_names(others[0]))


def _sole_value(others: list[Column]) -> Column | None:
    """The one column beside the entities, but for a weight."""
    if len(others) == 2 and others[1].numeric:
        is_weight = not others[1].words & words.ID and hinted(others[1]) is not Role.CATEGORY
        return others[0] if is_weight else None
    return others[0] if len(others) == 1 else None


def _give(table: Table, value: Column, role: Role, scene: Scene) -> None:
    value.role = role
    if role is Role.CATEGORY:
        describe_links(table)
    elif role in (Role.TEXT, Role.NAME):
        describe_items(table, scene)


def read_around(table: Table, key: Column, scene: Scene) -> None:
    """A table in which no two columns are plainly the ends of links."""
    others = [column for column in table.free if column.count and not table.is_index(column)]
    if table.having(*VALUES) or not others:  # the user has said what matters
        describe(table, key, scene)
        return
    standard = _STANDARD_ROLES.get(table.name)
    if standard and not (scene.lone and standard in (Role.ALIAS, Role.SUMMARY)):
        headed_so = [column for column in others if column.words & _HEADINGS[table.name]]
        _give(table, (headed_so or others)[0], standard, scene)
        return
    value = _sole_value(others)
    if value and (role := _role_of_sole_value(table, key, value, scene)):
        _give(table, value, role, scene)
    elif not value and _has_a_row_for_each(table, key, others):
        describe_items(table, scene)
    elif partner := partner_of(table, key, others, scene):
        give_ends(table, Pair(key, partner), scene)
        describe(table, table.having(Role.ENTITY)[0], scene)
    else:
        describe_items(table, scene)


def describe(table: Table, key: Column, scene: Scene) -> None:
    """The columns that are left speak of the entity, if it has one row, and else of the row's link."""
    others = [column for column in table.columns if column is not key and column.role in (None, Role.NAME, Role.TEXT)]
    named = any(column.role or hinted(column) in (Role.NAME, Role.TEXT) for column in others)
    worded = any(c.heading and c.form is Form.WORD and not c.words & (words.TYPE | {"label"}) for c in others)
    is_end = key.words & (words.FIRST | words.ORDINALS) or any(map(str.isdigit, key.heading))
    if key.unique and not is_end and (named or worded or not table.having(Role.LINK, Role.FEATURE) or len(others) > 3):
        describe_items(table, scene)
    else:
        describe_links(table)
