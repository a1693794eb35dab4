"""Each column gets a role: the user's, else what the evidence shows. Where two readings fit, its table holds a doubt.

The tables that show most plainly what the entities are come first, and the others are read in their light.
"""

from cmf.sources.tables import doubts, words
from cmf.sources.tables.attributes import could_be_names, describe_items, describe_links, hinted, is_code
from cmf.sources.tables.column import Column, Form, Role
from cmf.sources.tables.keys import as_look_up, find_key, is_cross_reference, number_rows
from cmf.sources.tables.kinds import Scene
from cmf.sources.tables.links import give_ends, holds_links, partner_of
from cmf.sources.tables.lists import list_separator
from cmf.sources.tables.pairs import Pair, chooser_and_thing, could_be_ids, evident_pair, numbered_triple
from cmf.sources.tables.table import Table

_STANDARD_ROLES = {"categories": Role.CATEGORY, "texts": Role.TEXT, "aliases": Role.ALIAS, "summaries": Role.SUMMARY}
_LISTED = (Role.LINK, Role.CATEGORY, Role.FEATURE, Role.ALIAS)
_FED = (*_LISTED, Role.TEXT, Role.SUMMARY, Role.NAME, Role.VECTOR)


def _find_lists(table: Table) -> None:
    usable = [column for column in table.columns if column.role is not Role.IGNORE]
    one_row_each = any(column.unique for column in usable[:1])
    for column in usable[not usable[0].words & words.CATEGORY :] if usable else ():
        is_whole = column.role is None and hinted(column) in (Role.NAME, Role.TEXT) and column.words != {"label"}
        if column.separator is None and column.role in (None, *_LISTED) and not is_whole:
            separator = list_separator(column, one_row_each)
            # Names that also stand whole among the entities are not lists, whatever marks they hold.
            if separator and not any(_holds_whole(column, separator, other) for other in usable[:3]):
                column.separator = separator


def _holds_whole(column: Column, separator: str, other: Column) -> bool:
    if other is column or column.form is Form.BLOCK:
        return False
    marked = [cell for cell in dict.fromkeys(column.sample) if separator in cell][:20]
    return sum(other.code_of(cell) >= 0 for cell in marked) > 0.2 * len(marked)


def _pair_of(table: Table) -> Pair | None:
    if table.name in words.STANDARD and table.name != "links":
        return None
    if table.having(Role.ENTITY) and table.having(Role.LINK):
        return None
    return evident_pair(table) or chooser_and_thing(table) or numbered_triple(table)


def _precedence(table: Table, pair: Pair | None, scene: Scene) -> tuple[int, float]:
    """Lower comes first."""
    ids = [column for column in table.columns[:2] if could_be_ids(column) and not hinted(column)]
    if any(column.given for column in table.having(Role.ENTITY)):
        return 0, -len(table.having(Role.LINK))
    if len(table.columns) == 1:
        return 8, 0
    if holds_links(table) and not is_cross_reference(table, table.columns[0]):
        return 1, -len(table)
    if pair:
        return 2, -len(table)
    if len(ids) == 2 and ids[0].numeric and ids[1].numeric and not ids[0].unique:
        return 3, -ids[0].likeness(ids[1])
    if len(ids) == 2 and table.name not in words.STANDARD and all(scene.describers(table, column) for column in ids):
        return 4, 0
    if table.name in words.STANDARD and table.name not in ("links", "category_parents"):
        return 5, 0
    described = sum(hinted(column) in (Role.NAME, Role.TEXT, Role.CATEGORY) for column in table.columns)
    return 6 + bool(table.words & words.CHOOSER), -described


def _read_hierarchy(table: Table) -> None:
    parents = table.having(Role.PARENT) or [column for column in table.free if column.words & words.SECOND]
    children = table.having(Role.CATEGORY) or [column for column in table.free if column not in parents]
    children = [column for column in children if not table.is_index(column)]
    parents = parents or children[1:]
    if children and parents:
        children[0].role, parents[0].role = Role.CATEGORY, Role.PARENT


def _lone_value(table: Table, key: Column, value: Column, scene: Scene) -> Role | None:
    """The role of the one column beside the entities; None if it is the other end of a link, or a feature."""
    hint = hinted(value)
    if table.name in _STANDARD_ROLES and not (scene.lone and table.name in ("aliases", "summaries")):
        return _STANDARD_ROLES[table.name]
    if hint in (Role.VECTOR, Role.TEXT, Role.ALIAS):
        return hint
    if value.form is Form.PROSE and not value.separator and hint is not Role.NAME and not holds_links(table):
        return Role.TEXT
    if not key.position and value.form is not Form.PROSE:  # a line for each entity, in the order of their numbers
        return Role.IGNORE if value.distinct == 1 else Role.NAME if could_be_names(value) else Role.FEATURE
    if "lines" in table.how and table.words & words.NODES and could_be_names(value) and is_code(key):
        return Role.NAME
    if scene.lone:
        return Role.CATEGORY if hint is Role.CATEGORY or (table.words & words.CATEGORY and not hint) else None
    if table.name == "entities":
        repeats = value.distinct < 0.5 * value.count
        return Role.CATEGORY if hint is Role.CATEGORY or (repeats and not hint) else Role.NAME
    if holds_links(table) or not key.unique or value.numeric or scene.share(table, value) > 0.5:
        return None
    named_so = table.words & (words.NODES | words.TEXT | words.ID | {"label"})
    if could_be_names(value) and (hint is Role.NAME or (is_code(key) and (named_so or not value.heading))):
        return Role.NAME
    return Role.TEXT if table.words & words.TEXT else None


def _has_a_row_for_each(table: Table, key: Column, others: list[Column]) -> bool:
    described = [c for c in others if hinted(c) in (Role.NAME, Role.TEXT, Role.VECTOR) or c.form is Form.PROSE]
    if table.name == "entities" or any(key.determines(column) for column in described):
        return True
    if not key.unique or holds_links(table):
        return False
    worded = [column for column in others if column.form is Form.WORD]
    if any(column.separator or hinted(column) is Role.CATEGORY for column in others):
        return True
    if table.headed:
        return len(worded) > 1 or len(others) > 3 or bool(key.words & words.ID and worded)
    return len(others) > 3 or (key.numeric and len(worded) > 0) or (is_code(key) and could_be_names(others[0]))


def _read_around(table: Table, key: Column, scene: Scene) -> None:
    """A table in which no two columns are plainly the ends of links."""
    others = [c for c in table.free if c.form is not Form.EMPTY and not table.is_index(c)]
    if table.having(*_FED):  # the user has said what matters
        _describe(table, key, scene)
        return
    if table.name in _STANDARD_ROLES:
        said = {"categories": words.CATEGORY, "aliases": words.ALIAS, "summaries": {"summary"}, "texts": words.TEXT}
        values = [column for column in others if column.words & said[table.name]][:1] or others[:1]
    else:
        values = [c for c in others if c is others[0] or not c.numeric or c.words & words.ID or hinted(c) == "category"]
        values = values if len(others) < 4 else others
    role = _lone_value(table, key, values[0], scene) if len(values) == 1 else None
    if (role and len(others) < 3) or (role and table.name in _STANDARD_ROLES):
        values[0].role = role
        if role is Role.CATEGORY:
            describe_links(table)
        elif role in (Role.TEXT, Role.NAME):
            describe_items(table, scene)
    elif (len(values) > 1 or role) and _has_a_row_for_each(table, key, others):
        describe_items(table, scene)
    elif partner := partner_of(table, key, others, scene):
        give_ends(table, Pair(key, partner), scene)
        _describe(table, table.having(Role.ENTITY)[0], scene)
    else:
        describe_items(table, scene)


def _describe(table: Table, key: Column, scene: Scene) -> None:
    others = [column for column in table.columns if column is not key and column.role in (None, Role.NAME, Role.TEXT)]
    named = any(column.role or hinted(column) in (Role.NAME, Role.TEXT) for column in others)
    worded = any(c.heading and c.form is Form.WORD and not c.words & (words.TYPE | {"label"}) for c in others)
    is_end = key.words & (words.FIRST | words.ORDINALS) or any(map(str.isdigit, key.heading))
    if key.unique and not is_end and (named or worded or not table.having(Role.LINK, Role.FEATURE) or len(others) > 3):
        describe_items(table, scene)
    else:
        describe_links(table)


def _read_node_rows(table: Table, pair: Pair, scene: Scene) -> None:
    """Some exports put nodes and links in one table, each in rows and columns of their own."""
    is_link = pair.first.filled()
    apart = [c for c in table.free if c.count and not (c.filled() & is_link).any()] if not is_link.all() else []
    if keys := [column for column in apart if column.unique and pair.first.within(column) > 0.5]:
        nodes = Table(table.file, "nodes", apart, table.lines)
        keys[0].role = Role.ENTITY
        describe_items(nodes, scene)


def _read(table: Table, pair: Pair | None, scene: Scene) -> None:
    if table.having(Role.PARENT) or (table.name == "category_parents" and not scene.lone):
        _read_hierarchy(table)
        return
    key = next(iter(table.having(Role.ENTITY)), None)
    if not key and table.having(Role.NAME) and table.having(Role.TYPE, Role.FEATURE, Role.CATEGORY) and not table.free:
        return  # a look-up table
    if not key and not table.having(*_FED) and not pair and not holds_links(table) and as_look_up(table, scene):
        return
    if pair:
        give_ends(table, pair, scene)
        key = table.having(Role.ENTITY)[0]
        _read_node_rows(table, pair, scene)
        _describe(table, key, scene)
        return
    if not key and len(table.free) > 2 and table.free[0].looks_like_times and not table.free[1].looks_like_times:
        table.free[0].role = Role.IGNORE if not table.free[0].words & words.ID else None
    if not key and doubts.first_column_numbers_rows(table, scene):
        table.columns[0].role = Role.IGNORE
    key = key or find_key(table, scene)
    first = _first_number(table, key, scene) if table.free else None
    if first is not None:
        key = number_rows(table, first)
    elif key is None and table.free and not scene.entities:
        key = number_rows(table, 0 if any(column.block for column in table.columns) else 1)
    if key is None:
        return
    if not key.given and not _is_about_entities(table, key, scene):
        return
    key.role = Role.ENTITY
    _read_around(table, key, scene)


def _first_number(table: Table, key: Column | None, scene: Scene) -> int | None:
    """Where its rows are the entities 0, 1, 2 (or 1, 2, 3) of the other tables, and no column says so."""
    spans = [column.span for column in scene.entities if column.span]
    is_class = key is not None and len(table.columns) == 1 and not key.unique
    names_them = key is not None and not is_class and (key.numeric or scene.share(table, key) > 0)
    if not spans or len(spans) < len(scene.entities) or names_them:
        return None
    first, stop = min(span.start for span in spans), max(span.stop for span in spans)
    return first if first in (0, 1) and stop - first == len(table) and not table.words & words.TYPE else None


def _is_about_entities(table: Table, key: Column, scene: Scene) -> bool:
    if not scene.lone and is_cross_reference(table, key):
        table.unused = "it only gives further ids"
    elif scene.entities and not holds_links(table) and table.name not in words.STANDARD and not scene.share(table, key):
        linked = [c for c in table.free if c is not key and not c.numeric and scene.share(table, c) > 0.5]
        table.unused = "" if linked else "none of its columns names the entities of the other tables"
    elif len(table.columns) == 1 and table.name != "entities" and scene.share(table, key) < 0.5:
        table.unused = "it has one column"
    return not table.unused


def _copy_roles(table: Table, earlier: list[Table]) -> bool:
    """A small part of a table is read as its larger parts were."""
    layout = [(column.heading, column.numeric) for column in table.columns]
    for other in earlier if table.free == table.columns else ():
        alike = layout == [(column.heading, column.numeric) for column in other.columns]
        if alike and other.family == table.family and other.having(Role.ENTITY) and other.stem != table.stem:
            for column, model in zip(table.columns, other.columns, strict=True):
                column.role, column.separator = model.role, model.separator
            return True
    return False


def _drop_repeated_choosers(table: Table, scene: Scene) -> None:
    """Who tagged an item adds little, where another table has said who chose it."""
    for column in table.having(Role.FEATURE):
        is_known = any(column.nouns & other.nouns & words.CHOOSER for other in scene.others)
        if is_known and not column.given and len(table.having(Role.FEATURE, Role.TEXT)) > 1:
            column.role = Role.IGNORE


def assign(tables: list[Table], lone: bool) -> None:
    scene = Scene(tables, lone)
    for table in tables:
        _find_lists(table)
    pairs = {table: _pair_of(table) for table in tables}
    ordered = sorted(tables, key=lambda table: _precedence(table, pairs[table], scene))
    for index, table in enumerate(ordered):
        if not _copy_roles(table, ordered[:index]):
            _read(table, pairs[table], scene)
            _drop_repeated_choosers(table, scene)
            doubts.weight_or_type(table, scene)
        for column in table.free:
            column.role = Role.IGNORE
        for column in table.columns:
            column.separator = column.separator if column.role in _LISTED else None
        scene.learn(table)
    doubts.two_names_for_one_id(tables)
    doubts.keep_choosers_apart(tables, scene)
