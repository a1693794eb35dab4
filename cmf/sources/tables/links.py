"""Whether a table's second column links entities to each other, or gives them something of another kind."""

from cmf.sources.tables import doubts, words
from cmf.sources.tables.attributes import hinted
from cmf.sources.tables.column import Column, Form, Role
from cmf.sources.tables.lists import items_of
from cmf.sources.tables.pairs import Pair, could_be_ids
from cmf.sources.tables.scene import Sameness, Scene, surely_apart
from cmf.sources.tables.table import Table


def holds_links(table: Table) -> bool:
    """By its name: links, X-edges, train."""
    about_nodes = table.words & (words.CATEGORY | words.NODES | words.TEXT | {"feature", "features", "attributes"})
    return table.name == "links" or (bool(table.words & (words.LINKS | words.PARTS)) and not about_nodes)


def partner_of(table: Table, key: Column, others: list[Column], scene: Scene) -> Column | None:
    """The other end of each row, where nothing but its place shows it."""
    if len(others) == 1 and scene.is_further(table):
        return others[0]
    if len(others) == 1 and (holds_links(table) or scene.lone or others[0].form is not Form.DECIMAL):
        return others[0] if hinted(others[0]) not in (Role.WEIGHT, Role.IGNORE) or not others[0].numeric else None
    possible = [column for column in others if could_be_ids(column) or column.form is key.form]
    possible = [c for c in possible if hinted(c) in (None, Role.CATEGORY) or not (c.numeric or key.determines(c))]
    possible = possible or [column for column in others[:1] if column.form is Form.WORD]
    if len(possible) > 1 and (possible[0].words & words.TYPE or _is_type_between(table, *possible[:2])):
        return possible[1]
    return next(iter(possible), None)


def _is_type_between(table: Table, middle: Column, last: Column) -> bool:
    """Triples with no header, whose heads and tails have no name in common."""
    worded = middle.form is last.form is Form.WORD and not (middle.separator or last.separator)
    return not table.headed and worded and middle.distinct <= last.distinct and (not middle.unique or len(table) < 4)


def _is_class(table: Table, key: Column, column: Column, scene: Scene) -> bool:
    """Small numbers that sort the entities, and are not entities themselves."""
    if column.form is not Form.INTEGER or key.words & words.FIRST or column.words & (words.RELATIVE - {"target"}):
        return False
    entities = max(known.distinct for known in (key, *scene.entities))
    said = (column.words | table.words) & (words.CATEGORY | {"feature", "features", "target"})
    return bool(said) or (column.enumerates and 3 * column.distinct <= entities)


def _joins_entities(table: Table, pair: Pair, scene: Scene) -> bool:
    typed = any(column.words & words.TYPE and not column.numeric for column in table.free)
    typed |= not table.headed and any(column.form is Form.WORD for column in table.free)
    if scene.lone or holds_links(table) or typed:
        return True
    if _is_class(table, pair.first, items_of(pair.second).column, scene):
        return False
    if not scene.entities and pair.first.shared(pair.second):
        return True
    keys = [other.columns[0] for other in scene.tables if other is not table and other.name != "category_parents"]
    return scene.share(table, items_of(pair.second).column, pair.first, *keys) > 0.5


def _entities_first(table: Table, pair: Pair, scene: Scene) -> Pair:
    """Of two kinds: the one that is known already, else the one that is chosen, else the better described."""

    def merit(column: Column) -> tuple[float, ...]:
        describers = scene.describers(table, column)
        facts = [c for other in describers for c in other.columns if hinted(c) or c.form is Form.PROSE]
        return (
            column.role is Role.ENTITY and column.given,
            bool(column.nouns & scene.entity_nouns),
            not scene.kind_of(table, column) & words.CHOOSER and hinted(column) is not Role.CATEGORY,
            round(max((scene.likeness(other.columns[0]) for other in describers), default=0), 1),
            len(describers) + len(facts) + _is_described_beside(table, column),
            bool(column.nouns & words.THING),
        )

    return Pair(pair.second, pair.first) if merit(pair.second) > merit(pair.first) else pair


def _is_described_beside(table: Table, column: Column) -> bool:
    """The table repeats its category or text on each of its rows."""
    said = [other for other in table.free if other is not column and hinted(other) in (Role.CATEGORY, Role.TEXT)]
    return not column.unique and any(column.determines(other) and other.distinct > 1 for other in said)


def give_ends(table: Table, pair: Pair, scene: Scene) -> None:
    only_letters = bool(pair.first.words) and pair.first.words <= words.ORDINALS  # 'u' and 'i' say little
    kinds = Sameness.SAME if pair.headed and not only_letters else scene.kinds(table, pair.first, pair.second)
    given = pair.first.given or pair.second.given
    described = [_is_described_beside(table, column) for column in (pair.first, pair.second)]
    if described == [False, True] and not (pair.headed or given or pair.first.shared(pair.second)):
        kinds = Sameness.DIFFERENT
    is_reviewed = any(
        column.form is Form.PROSE or hinted(column) in (Role.TEXT, Role.CATEGORY) for column in table.free
    )
    if is_reviewed and not given and surely_apart(pair.first.nouns, pair.second.nouns):
        kinds = Sameness.DIFFERENT
    if kinds is Sameness.UNSURE and scene.entities and not holds_links(table):
        kinds = Sameness.SAME if not _is_class(table, pair.first, pair.second, scene) else Sameness.DIFFERENT
        kinds = Sameness.UNSURE if kinds is Sameness.SAME and scene.share(table, pair.second) > 0.5 else kinds
    if kinds is Sameness.DIFFERENT and pair.second.role is not Role.LINK:
        pair = _entities_first(table, pair, scene)
        pair.first.role, pair.second.role = Role.ENTITY, Role.FEATURE
        return
    pair.first.role = Role.ENTITY
    if pair.second.role is None:
        pair.second.role = Role.IGNORE  # so that it is not among the free ones
        pair.second.role = Role.LINK if _joins_entities(table, pair, scene) else Role.FEATURE
    if kinds is Sameness.UNSURE and not pair.second.given:
        doubts.one_kind_or_two(table, pair.first, pair.second)
