"""The roles of a table's other columns, once its entities and links are known."""

import re

from cmf.sources.tables import words
from cmf.sources.tables.column import Column, Form, Role
from cmf.sources.tables.directions import DIRECTIONS
from cmf.sources.tables.lists import items_of
from cmf.sources.tables.scene import Scene
from cmf.sources.tables.table import Table

_YES_OR_NO = {"true", "false", "yes", "no", "y", "n", "t", "f", "0", "1"}
_ADDRESS = re.compile(r"https?://|/\S+\.\w{3,4}$|\S+@\S+\.\w+$|#[0-9a-fA-F]{6}$")


def hinted(column: Column) -> Role | None:
    """What the heading says, if the cells agree."""
    said = column.words
    if column.form is Form.BLOCK:
        return Role.VECTOR
    if said & words.TIME and not said & words.ID and (column.form is not Form.WORD or column.share(_has_digit) > 0.8):
        return Role.IGNORE
    if column.numeric:
        if said == {"label"} and column.distinct == column.count > 2:
            return Role.NAME
        if said & words.ID and not said & words.WEIGHT:
            return Role.CATEGORY if said & words.CATEGORY else None
        if said & words.WEIGHT:
            return Role.WEIGHT
        if said & words.NOT_A_STRENGTH:
            return Role.IGNORE
        return Role.CATEGORY if said & words.CATEGORY and column.form is Form.INTEGER else None
    if said & words.ALIAS:
        return Role.ALIAS
    if said & words.TEXT and not said & (words.TYPE | words.ID):
        return Role.TEXT
    if said & {"label"} and not said & (words.CATEGORY - {"label"}):
        return Role.NAME if column.distinct > 0.7 * column.count and not column.separator else Role.CATEGORY
    if said & words.CATEGORY and not said & words.FIRST - {"subject"}:
        return Role.CATEGORY
    return Role.NAME if said & words.NAME else None


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def is_code(column: Column) -> bool:
    """Its ids would mean nothing to a reader."""
    return column.numeric or column.share(lambda cell: _has_digit(cell) or cell.startswith("/")) > 0.9


def could_be_names(column: Column) -> bool:
    plain = column.form is Form.WORD and not column.separator and column.share(_ADDRESS.match) < 0.5
    return plain and column.distinct > 0.7 * column.count and not column.words & (words.ID | words.REMARK)


def choose_weight(table: Table) -> None:
    """The surest heading, else a column of numbers that follows the ids and has no rival."""
    if table.having(Role.WEIGHT):
        return

    def rank(column: Column) -> tuple[int, int]:
        return min(map(words.WEIGHT_ORDER.index, column.words & words.WEIGHT)), len(column.words)

    named = sorted((column for column in table.free if hinted(column) is Role.WEIGHT), key=rank)
    if named:
        if len(named) == 1 or rank(named[0]) < rank(named[1]):
            named[0].role = Role.WEIGHT
        return
    key = table.having(Role.ENTITY)[0]
    after = [c for c in table.free if c.position > key.position and c.count and hinted(c) is not Role.IGNORE]
    after = [column for column in after if not column.looks_like_times]
    if table.headed:
        after = after if len(after) == 1 and not hinted(after[0]) and not after[0].words & words.ID else []
    for column in [column for column in after if column.numeric][:1]:
        if column.heading or not _could_be_years(column):
            column.role = Role.WEIGHT


def _could_be_years(column: Column) -> bool:
    return column.span is not None and column.span.start >= 1800 and column.span.stop <= 2100


def _choose_type(table: Table) -> None:
    if table.having(Role.TYPE):
        return
    columns = [column for column in table.free if column.form in (Form.WORD, Form.INTEGER) and not column.separator]
    columns = [column for column in columns if column.share(lambda cell: cell.casefold() in DIRECTIONS) < 1]
    ends = words.FIRST | words.SECOND | words.ORDINALS
    named = [c for c in columns if c.words & words.TYPE and not c.words & ends and hinted(c) is not Role.WEIGHT]
    named = [column for column in named if not (column.unique and column.words & words.ID)]
    labelled = [column for column in columns if column.words == {"label"} and column.form is Form.WORD]
    link = table.having(Role.LINK)[0]
    between = [c for c in columns if table.having(Role.ENTITY)[0].position + 1 == c.position == link.position - 1]
    bare = [column for column in columns if not column.heading and column.position <= link.position + 1]
    worded = [c for c in between + bare if c.form is Form.WORD and not hinted(c) and not c.words & ends]
    repeated = sorted((c for c in labelled + worded if not c.unique), key=lambda c: (c.distinct == 1, c.distinct))
    few_rows = [column for column in between if column in worded and len(table) < 10]
    if chosen := sorted(named, key=lambda column: column.numeric) or repeated or few_rows:
        chosen[0].role = Role.TYPE


def owner_of(table: Table, name: Column) -> Column:
    """Whose name a column gives: the id that it goes with, and of two such, the nearer one to its left."""
    ids = table.having(Role.ENTITY, Role.LINK)

    def merit(column: Column) -> tuple[bool, bool, int]:
        together = bool((column.filled() & name.filled()).any()) and column.determines(name)
        side = words.FIRST | words.SECOND | words.ORDINALS
        alike = column.words & side == name.words & side and not column.words & words.RELATIVE - name.words
        return together, alike, -column.position if name.nouns <= words.NAME else -abs(name.position - column.position)

    return max(ids, key=merit) if len(ids) > 1 else ids[0]


def describe_links(table: Table) -> None:
    """The other columns of a table whose rows are links, or an entity's features."""
    if table.having(Role.LINK):
        _choose_type(table)
    choose_weight(table)
    key = table.having(Role.ENTITY)[0]
    named: set[Column] = set()
    for column in table.free:
        hint = hinted(column)
        if hint is Role.NAME and not column.separator:
            owner = owner_of(table, column)
            one_to_one = owner.determines(column) and column.distinct > 0.7 * owner.distinct
            if one_to_one and owner not in named and is_code(owner) and column.words != {"label"}:
                column.role = Role.NAME
                named.add(owner)
        elif table.having(Role.LINK):
            column.role = Role.FEATURE if column.separator and column.form is not Form.PROSE else None
        elif hint is Role.CATEGORY:
            column.role = Role.CATEGORY if key.determines(column) and not key.unique else Role.FEATURE
        elif hint is Role.TEXT or column.form is Form.PROSE:
            column.role = Role.TEXT


def _links_to_entities(table: Table, column: Column, scene: Scene) -> bool:
    key, items = table.having(Role.ENTITY)[0], items_of(column).column
    said = column.words & words.RELATIVE or (column.nouns and column.nouns == key.nouns and column.words & words.ID)
    if said and "target" not in column.words and hinted(column) is None:
        return scene.share(table, items, key) > 0.3 and (items is not column or not _is_copy(key, column))
    if items.numeric:  # numbers fall among the ids by chance, unless they range as widely
        return not column.heading and items.likeness(key) > 0.4 and items.distinct > 3 and not _is_copy(key, column)
    return hinted(column) is None and scene.share(table, items, key) > 0.5 and not _is_copy(key, column)


def _is_copy(key: Column, column: Column) -> bool:
    return sum(map(str.__eq__, key.cells(slice(100)), column.cells(slice(100)))) > 0.5 * min(len(key.codes), 100)


def _item_role(table: Table, column: Column, scene: Scene) -> Role:
    hint = hinted(column)
    if hint in (Role.IGNORE, Role.WEIGHT) or column.form in (Form.EMPTY, Form.TIME, Form.DECIMAL):
        return Role.IGNORE
    if hint in (Role.VECTOR, Role.ALIAS, Role.TEXT):
        return hint
    if not column.numeric and _is_copy(table.having(Role.ENTITY)[0], column):
        return Role.IGNORE
    if _links_to_entities(table, column, scene):
        return Role.LINK
    is_class = "target" in column.words and 2 * column.distinct <= column.count
    if hint is Role.CATEGORY or is_class or (column.separator and not column.heading):
        is_second_numbering = column.numeric and table.having(Role.CATEGORY)
        return Role.FEATURE if is_second_numbering else Role.CATEGORY
    if column.separator:
        return Role.FEATURE
    if column.form is Form.PROSE:
        return Role.TEXT
    if column.numeric:
        is_class = not column.heading and column is table.columns[-1] and 2 * column.distinct <= column.count
        if is_class and any(other.block for other in table.columns):
            return Role.CATEGORY
        return Role.FEATURE if column.words & words.ID and column.distinct < column.count else Role.IGNORE
    if (hint is Role.NAME and column.unique) or column.words & words.REMARK or column.share(_ADDRESS.match) > 0.5:
        return Role.IGNORE
    if column.distinct == column.count > 1 and (column.count > 20 or is_code(column)):
        return Role.IGNORE  # nothing is shared
    if column.distinct == 1 < column.count == len(table) or {cell.casefold() for cell in column.sample} <= _YES_OR_NO:
        return Role.IGNORE
    return Role.FEATURE if column.heading or table.having(Role.CATEGORY) else Role.CATEGORY


def _choose_name(table: Table) -> None:
    key = table.having(Role.ENTITY)[0]
    if table.having(Role.NAME) or hinted(key) is Role.NAME:
        return
    named = [column for column in table.free if hinted(column) is Role.NAME]
    own = words.NAME | words.NAME_PARTS | key.nouns | words.nouns_of(table.stem) | {"full", "primary", "short"}
    parts = [column for column in named if column.words & words.NAME_PARTS]
    named = [c for c in named if c.words <= own or (c.unique and is_code(key))]
    named.sort(key=lambda column: (column in parts, not column.unique, len(column.words - words.NAME)))
    bare = [c for c in table.free if c.position == key.position + 1 and not hinted(c) and not c.words & words.RELATIVE]
    bare = [c for c in bare if could_be_names(c) and is_code(key) and not c.shared(key)]
    for column in parts if named and named[0] in parts else (named or bare)[:1]:
        column.role, column.separator = Role.NAME, ""


def describe_items(table: Table, scene: Scene) -> None:
    """The other columns of a table that has a row for each entity."""
    _choose_name(table)
    roles = {}
    for column in table.free:
        column.role = roles[column] = _item_role(table, column, scene)
    fed = table.having(Role.LINK, Role.CATEGORY, Role.FEATURE)
    if len(fed) == 1 and not table.having(Role.NAME, Role.TEXT, Role.VECTOR, Role.WEIGHT):
        for column, role in roles.items():
            if role is Role.IGNORE and hinted(column) is Role.WEIGHT:
                column.role = Role.WEIGHT
                break
