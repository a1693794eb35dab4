"""How several tables fit together: which is read first, which only translates codes, and which joins nothing."""

from cmf.sources.schemas import Role
from cmf.sources.tables import words
from cmf.sources.tables.candidates import Candidate, Outline, Shape
from cmf.sources.tables.column import VALUES, Column, Form
from cmf.sources.tables.describing import names_of
from cmf.sources.tables.profile import hinted, is_code, is_headed_as_id, items, name_merit
from cmf.sources.tables.rules import ranked
from cmf.sources.tables.scene import are_one_key


def _is_graph(best: Candidate) -> bool:
    """Tell whether a table surely holds links: its ends share values, or other tables list both."""
    if best.shape is not Shape.LINKS or best.ends[0].unique:
        return False
    first, second = best.ends
    share_values = max(first.within(second), second.within(first)) > 0.05
    return share_values or all(best.scene.listings(best.table, end) for end in best.ends)


def precedence(outline: Outline) -> tuple[object, ...]:
    """Return a key for the order in which tables are read.

    What the user has said comes first, then links, then pairs, then the best described things.
    """
    table = outline.table
    if table.having(Role.ENTITY):
        return 0, -len(table.having(Role.LINK))
    points, best = ranked(outline)[0]
    if len(table.columns) == 1 or table in outline.scene.tables_of_labels:
        return 5, 0
    if best.shape is Shape.LINKS and points > 6 and (table.headed or table.name == "links" or _is_graph(best)):
        return 1, table.name != "links", -len(table)
    fits_its_name = table.name in words.STANDARD and (table.name != "links" or best.shape is Shape.LINKS)
    is_plain = fits_its_name or (best.shape is Shape.PAIRS and points > 8)
    if is_plain or _is_graph(best):
        is_listed = bool(best.key and outline.scene.listings(table, best.key))
        is_unshared = bool(best.other and best.other.unique)  # An order has one clerk, but several products.
        return 2, table.name not in words.STANDARD, not is_listed, is_unshared, -points, -len(table)
    described = sum(hinted(c) in (Role.NAME, Role.TEXT, Role.CATEGORY) or c.form is Form.PROSE for c in table.columns)
    is_of_choosers = best.key is not None and bool(outline.scene.nouns(table, best.key) & words.CHOOSER)
    headings = sorted(column.heading for column in table.columns)
    return 3 + is_of_choosers, -described, best.shape is not Shape.THINGS, -len(table), headings


def looked_up(outline: Outline) -> tuple[Column, Column] | None:
    """Return a table's key and the column of another table whose values it lists, unless those are the entities."""
    table, scene = outline.table, outline.scene
    keys = [column for column in outline.ends if column.distinct == column.count == len(table) and not column.given]
    if any(not key.numeric and scene.share(table, key) > 0.5 for key in keys):
        return None
    ids = [column for column in outline.ends if is_headed_as_id(column) and column.nouns]
    if any(
        column.nouns <= scene.entity_nouns and scene.share(table, column) > 0.5 for column in ids if not column.unique
    ):
        return None  # Its rows speak of the entities, as reviews do, though each has an order of its own.
    for key in keys:
        nouns = scene.nouns(table, key)
        for other in sorted(scene.others, key=lambda other: not table.lists_things_of(key, other)):
            if any(c is not key and other.heading and c.heading == other.heading for c in table.columns):
                continue  # It holds those codes in another column.
            is_agreed = bool(nouns & other.nouns) or table.lists_things_of(key, other)
            is_closer = not (nouns and other.nouns) and other.likeness(key) > scene.likeness(key)
            is_a_part = is_agreed and key.within(other) >= 0.8 and key.distinct > 20  # It names only some codes.
            if is_a_part or (other.within(key) >= 0.8 and (is_agreed or is_closer)):
                return key, other
    return None


def _further_codes(outline: Outline, key: Column) -> list[Column]:
    """Return the ids of further things in a look-up table: an album's artist, or an order's customer.

    What else a table says of users describes them, and not what they chose.
    """
    scene = outline.scene
    own = scene.nouns(outline.table, key)
    known = {own, *(other.nouns for other in scene.others)}
    ids = [column for column in outline.ends if is_headed_as_id(column) and column.role is None]
    ids = [column for column in ids if 1 < column.distinct < column.count and not column.separator]
    ids = [c for c in ids if c.nouns and c.nouns not in known and not c.nouns & scene.entity_nouns]
    ids = [column for column in ids if not column.words & words.RELATIVE]
    if own & words.CHOOSER:
        return [column for column in ids if column.nouns <= words.CHOOSER]
    return [column for column in ids if scene.listings(outline.table, column)]


def read_look_up(outline: Outline, key: Column, other: Column) -> str:
    """Give the roles in a table that describes another's codes. Return why it is of no use, or an empty text."""
    names = [name for name in names_of(Candidate(outline, Shape.THINGS, key)) or outline.names[:1] if name is not key]
    names = [name for name in names if hinted(name) is Role.NAME or name_merit(name) > 2 or len(outline.columns) == 2]
    names = [name for name in names if name.role is None and is_code(key)]
    further = _further_codes(outline, key) if other.role is not Role.TYPE else []
    if not names and not further:
        return f"it describes the values of '{other.label}', which are not entities"
    key.role = other.role
    for column in (*names, *further):
        column.role = Role.NAME if column in names else Role.FEATURE
    outline.table.notes += [f"Each '{other.label}' brings its '{column.label}' along." for column in further]
    return ""


def why_unused(best: Candidate) -> str:
    table, scene = best.table, best.scene
    if not scene.entities or (best.key and best.key.given) or table.having(*VALUES):
        return ""
    share = scene.share(table, items(best.key)) if best.key else float(scene.first_number(table) is not None)
    if len(table.columns) == 1 and table.name != "entities" and share < 0.5:
        return "it has one column"
    # Links that all start at one value are only a list, unless they lead to the entities.
    is_graph = best.shape is Shape.LINKS and len(table) > 2
    is_graph = is_graph and bool(best.ends[0].distinct > 1 or scene.share(table, best.ends[1]))
    is_joined = share or is_graph or table.name in words.STANDARD
    is_joined = is_joined or any(not column.numeric and scene.share(table, column) > 0.5 for column in best.rest)
    return "" if is_joined else "none of its columns names the entities of the other tables"


def joins_surely(one: Candidate) -> bool:
    """Tell whether a reading's key surely holds the entities of the other tables."""
    key = one.key
    return bool(key and one.shape is Shape.THINGS and any(are_one_key(known, key) for known in one.scene.entities))
