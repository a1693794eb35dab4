"""Each column gets a role: the user's, else what the evidence shows. Where two readings fit, its table holds a doubt.

The tables that show most plainly what the entities are come first, and the others are read in their light.
"""

from cmf.sources.tables import doubts, words
from cmf.sources.tables.attributes import describe_items, hinted
from cmf.sources.tables.column import LISTED, VALUES, Column, Role
from cmf.sources.tables.keys import as_look_up, find_key, first_number, is_cross_reference, number_rows
from cmf.sources.tables.links import give_ends, holds_links
from cmf.sources.tables.pairs import Pair, chooser_and_thing, could_be_ids, evident_pair, numbered_triple
from cmf.sources.tables.scene import Scene
from cmf.sources.tables.table import Table
from cmf.sources.tables.values import describe, find_lists, read_around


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
    if not key and not table.having(*VALUES) and not pair and not holds_links(table) and as_look_up(table, scene):
        return
    if pair:
        give_ends(table, pair, scene)
        key = table.having(Role.ENTITY)[0]
        _read_node_rows(table, pair, scene)
        describe(table, key, scene)
        return
    key = key or _choose_key(table, scene)
    if key and (key.given or _is_about_entities(table, key, scene)):
        key.role = Role.ENTITY
        read_around(table, key, scene)


def _choose_key(table: Table, scene: Scene) -> Column | None:
    if len(table.free) > 2:
        first, second = table.free[:2]
        if first.looks_like_times and not second.looks_like_times and not first.words & words.ID:
            first.role = Role.IGNORE
    if doubts.first_column_numbers_rows(table, scene):
        table.columns[0].role = Role.IGNORE
    if len(table.having(Role.IGNORE)) == len(table.columns) or not (table.free or scene.lone):
        return None
    key = find_key(table, scene)
    start = first_number(table, key, scene)
    if start is None and key is None and not scene.entities:
        start = 0 if any(column.block for column in table.columns) else 1
    return key if start is None else number_rows(table, start)


def _is_about_entities(table: Table, key: Column, scene: Scene) -> bool:
    if scene.is_further(table) and key is table.columns[0] and (key.words == {"entity"} or scene.share(table, key)):
        return True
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
        find_lists(table)
    pairs = {table: _pair_of(table) for table in tables}
    ordered = sorted(tables, key=lambda table: _precedence(table, pairs[table], scene))
    for index, table in enumerate(ordered):
        if not _copy_roles(table, ordered[:index]):
            _read(table, pairs[table], scene)
            _drop_repeated_choosers(table, scene)
            doubts.more_ids_than_ends(table)
            doubts.weight_or_type(table, scene)
        for column in table.free:
            column.role = Role.IGNORE
        for column in table.columns:
            column.separator = column.separator if column.role in LISTED else None
        scene.learn(table)
    doubts.two_names_for_one_id(tables)
    doubts.keep_choosers_apart(tables, scene)
