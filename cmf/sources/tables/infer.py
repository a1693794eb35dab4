"""Each table is read as its best candidate says. Where two are close, it holds a question.

The tables that show most plainly what the entities are come first, and the others are read in their light.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmf.sources.schemas import Role
from cmf.sources.tables import doubts, words
from cmf.sources.tables.build.labels import without
from cmf.sources.tables.candidates import Candidate, Outline, Shape, candidates_of
from cmf.sources.tables.cells import TEXT, column_of
from cmf.sources.tables.column import LISTED, VALUES, Column, Form
from cmf.sources.tables.describing import roles_for
from cmf.sources.tables.lists import BRACKETS, find_separator, items_of, lists_records
from cmf.sources.tables.placeholders import placeholders
from cmf.sources.tables.profile import hinted, is_code, is_headed_as_id, name_merit
from cmf.sources.tables.rules import reasons_for
from cmf.sources.tables.scene import Scene
from cmf.sources.tables.table import Table
from cmf.storage.checksums import fingerprint

FEWEST = 2  # A reading with fewer points has no evidence worth a question.
CLOSE = 0.75  # Two readings whose points differ by less are put to the user.


def _find_lists(table: Table) -> None:
    one_row_each = any(column.unique and column.form is not Form.DECIMAL for column in table.columns)
    one_row_each |= len(table.columns) > 4 and table.headed
    names = [column for column in table.columns if hinted(column) is Role.NAME and "label" not in column.words]
    name = max(names, key=lambda column: (name_merit(column), table.order(column)), default=None)
    for column in table.columns:
        is_whole = (column is name or hinted(column) in (Role.TEXT, Role.WEIGHT)) and column.role not in LISTED
        is_first_id = column.position == 1 and (not table.headed or column.words & (words.FIRST | words.ID))
        is_whole |= column.role is Role.ENTITY and not any(other.words & words.CHOOSER for other in table.columns)
        if column.separator is None and not is_whole and not (is_first_id and column.role not in LISTED):
            others = [other for other in table.columns[:12] if other is not column and other.form is Form.WORD]
            separator = find_separator(column, one_row_each, others)
            stands_in_names = separator not in (*"|、；，;", BRACKETS)  # as in "Eco, Umberto" and "Tom & Jerry"
            is_one_name = column in names and stands_in_names and column.role not in LISTED
            column.separator = None if is_one_name else separator or None
            if column.separator and lists_records(column):
                table.notes.append(f"Of each record in '{column.label}', only a name is read.")


def _ranked(outline: Outline) -> list[tuple[float, Candidate]]:
    """Return the candidates with their points, the best first.

    Equal ones are told apart by their headings, and not by where their columns stand.
    """
    scored = [(round(sum(reasons_for(one).values()), 6), one) for one in candidates_of(outline)]

    def order(entry: tuple[float, Candidate]) -> tuple[object, ...]:
        points, one = entry
        columns = [outline.table.order(column) for column in (one.key, one.other) if column]
        return -points, one.shape.value, columns

    return sorted(scored, key=order)


def _is_graph(best: Candidate) -> bool:
    """Tell whether a table surely holds links: its ends share values, or other tables list both."""
    if best.shape is not Shape.LINKS or best.ends[0].unique:
        return False
    first, second = best.ends
    return bool(first.shared(second)) or all(best.scene.listings(best.table, end) for end in best.ends)


def _lists_the_categories(outline: Outline) -> bool:
    """Tell whether a table called categories has a row for each, which another table's column of them refers to."""
    table, scene = outline.table, outline.scene
    if table.name != "categories":
        return False
    labels = [c for other in scene.tables[:50] if other is not table for c in other.columns if "category" in c.words]
    keys = [key for key in table.columns if key.unique and is_headed_as_id(key)]
    return any(column.within(key) >= 0.8 for column in labels for key in keys)


def _precedence(outline: Outline) -> tuple[object, ...]:
    """Return a key for the order in which tables are read.

    What the user has said comes first, then links, then pairs, then the best described things.
    """
    table = outline.table
    if table.having(Role.ENTITY):
        return 0, -len(table.having(Role.LINK))
    points, best = _ranked(outline)[0]
    if len(table.columns) == 1 or _lists_the_categories(outline):
        return 5, 0
    if best.shape is Shape.LINKS and points > 6 and (table.headed or table.name == "links" or _is_graph(best)):
        return 1, table.name != "links", -len(table)
    fits_its_name = table.name in words.STANDARD and (table.name != "links" or best.shape is Shape.LINKS)
    is_plain = fits_its_name or (best.shape is Shape.PAIRS and points > 8)
    if is_plain or _is_graph(best):
        return 2, table.name not in words.STANDARD, -points, -len(table)
    described = sum(hinted(c) in (Role.NAME, Role.TEXT, Role.CATEGORY) or c.form is Form.PROSE for c in table.columns)
    is_of_choosers = best.key is not None and bool(outline.scene.nouns(table, best.key) & words.CHOOSER)
    headings = sorted(column.heading for column in table.columns)
    return 3 + is_of_choosers, -described, best.shape is not Shape.THINGS, -len(table), headings


def _read_hierarchy(table: Table) -> None:
    parents = table.having(Role.PARENT) or [column for column in table.free if column.words & words.SECOND]
    children = table.having(Role.CATEGORY) or [column for column in table.free if column not in parents]
    children = [column for column in children if not table.is_index(column)]
    parents = parents or children[1:]
    if children and parents:
        children[0].role, parents[0].role = Role.CATEGORY, Role.PARENT


def _looked_up(outline: Outline) -> tuple[Column, Column] | None:
    """Return a table's key and the column of another table whose values it lists, unless those are the entities."""
    table, scene = outline.table, outline.scene
    keys = [column for column in outline.ends if column.distinct == column.count == len(table) and not column.given]
    if any(not key.numeric and scene.share(table, key) > 0.5 for key in keys):
        return None
    for key in keys:
        nouns = scene.nouns(table, key)
        for other in scene.others:
            is_agreed = bool(nouns & other.nouns)
            is_closer = not (nouns and other.nouns) and other.likeness(key) > scene.likeness(key)
            if other.within(key) >= 0.8 and (is_agreed or is_closer):
                return key, other
    return None


def _read_look_up(outline: Outline, key: Column, other: Column) -> None:
    names = [name for name in outline.names if name_merit(name) > 2 or len(outline.columns) == 2]
    if names and is_code(key) and names[0].role is None:
        key.role, names[0].role = other.role, Role.NAME
    else:
        outline.table.unused = f"it describes the values of '{other.label}', which are not entities"


def number_rows(table: Table, scene: Scene) -> None:
    """Give a table row numbers as its ids.

    Identical rows are one entity, unless the other tables know each row by its number.
    """
    by_place = scene.first_number(table)
    numbers = table.first_alike() + 1 if by_place is None else np.arange(len(table)) + by_place
    for index in filter(table.is_index, table.columns):
        if index.span and index.span.start == by_place and index.width == index.distinct == len(table):
            numbers = np.array(index.cells(), np.int64)  # The rows may have been sorted since they were numbered.
    if by_place is None and any(column.block for column in table.columns) and not table.headed:
        numbers -= 1
    table.columns.insert(0, column_of(pa.array(numbers).cast(TEXT), "row"))
    table.columns[0].role = Role.ENTITY
    table.notes.append(f"No column is an id, so the rows are numbered from {numbers.min()}.")


def _rows_without_id(key: Column) -> np.ndarray:
    """Return the rows whose id is blank. A placeholder such as NA may be an id, but not of several rows."""
    return np.flatnonzero((key.empty_values() | (placeholders(key.values) & (key.times > 1) & key.unique))[key.codes])


def _fill_blank_ids(table: Table, key: Column) -> None:
    """Give an id to each named row that lacks one, since it is an entity all the same.

    The id comes from its cells, and not from its place.
    """
    if not len(blank := _rows_without_id(key)):
        return
    cells = np.array(key.cells(), object)
    contents = zip(
        *(one.cells(blank) for one in sorted(table.columns, key=table.order) if not table.is_index(one)), strict=True
    )
    cells[blank] = [f"row-{fingerprint(content)[:10]}" for content in contents]
    filled = column_of(cells)
    table.columns[table.columns.index(key)] = whole = replace(key, codes=filled.codes, values=filled.values)
    for column in table.columns:
        column.refers_to = whole if column.refers_to is key else column.refers_to
    table.notes.append(f"Rows that have no '{key.label}' are given one: {len(blank):,}.")


def _blank_missing_ends(best: Candidate) -> None:
    """Among ids that are numbers, a word such as NULL is no id, but says that there is none."""
    for end in (end for end in best.ends if end.numeric):
        is_missing = placeholders(end.values) & pc.match_substring_regex(end.values, r"\pL").to_numpy(False)
        best.table.columns[best.table.columns.index(end)] = without(end, is_missing)[0]


def _why_unused(best: Candidate) -> str:
    table, scene = best.table, best.scene
    if not scene.entities or (best.key and best.key.given) or table.having(*VALUES):
        return ""
    share = scene.share(table, best.key) if best.key else float(scene.first_number(table) is not None)
    if len(table.columns) == 1 and table.name != "entities" and share < 0.5:
        return "it has one column"
    # Links that all start at one value are only a list, unless they lead to the entities.
    is_graph = best.shape is Shape.LINKS and len(table) > 2
    is_graph = is_graph and bool(best.ends[0].distinct > 1 or scene.share(table, best.ends[1]))
    is_joined = share or is_graph or table.name in words.STANDARD
    is_joined = is_joined or any(not column.numeric and scene.share(table, column) > 0.5 for column in best.rest)
    return "" if is_joined else "none of its columns names the entities of the other tables"


def _joins_by_heading(one: Candidate) -> bool:
    """Tell whether a reading's key has the heading of the other tables' entities, and their values."""
    key = one.key
    if not key or not key.nouns or one.shape is not Shape.THINGS:
        return False
    return any(known.words == key.words and key.within(known) > 0.5 for known in one.scene.entities)


def _split_off_nodes(best: Candidate) -> Table | None:
    """Return the nodes of a table of links as a table of their own, or None.

    Some exports put nodes and links in one table, each in rows and columns of their own.
    """
    is_link = best.ends[0].filled()
    apart = [column for column in best.rest if not (column.filled() & is_link).any()] if not is_link.all() else []
    keys = [column for column in apart if column.unique and best.ends[0].within(column) > 0.5]
    return Table(best.table.file, "entities", apart, best.table.lines) if keys else None


def _say_how_named(best: Candidate) -> None:
    """Say so if no column names the rows, or if the headings do not settle which one does."""
    table = best.table
    for name in table.having(Role.NAME)[:1] if best.shape is Shape.THINGS else ():
        rivals = [other for other in best.outline.names if other.role not in (Role.NAME, Role.ENTITY)]
        if not name.given and name_merit(name) <= max([2, *(name_merit(rival) + 0.5 for rival in rivals)]):
            table.notes.append(f"'{name.label}' looks most like the rows' names. If not, give another the role name.")
    worded = [column for column in table.having(Role.FEATURE) if column.heading and not column.separator]
    worded = [column for column in worded if column.distinct > 10]
    is_numbered = best.shape is Shape.THINGS and (not best.key or best.key.numeric)
    if is_numbered and best.scene.lone and worded and not table.having(Role.NAME):
        varied = max(worded, key=lambda column: (column.distinct, table.order(column)))
        table.notes.append(f"No column names the rows. To call them by '{varied.heading}', give it the role name.")


def _give_roles(best: Candidate) -> None:
    roles = roles_for(best)
    if best.shape is Shape.LINKS and (nodes := _split_off_nodes(best)):
        outline = Outline(nodes, best.scene)
        key = max(nodes.columns, key=best.ends[0].within)
        roles |= roles_for(Candidate(outline, Shape.THINGS, key))
    for column in best.table.free:
        column.role = roles.get(column, Role.IGNORE)
    if not best.key:
        number_rows(best.table, best.scene)
    elif best.shape is not Shape.THINGS:
        _blank_missing_ends(best)
    elif not best.key.given and best.outline.names:
        _fill_blank_ids(best.table, best.key)
    _say_how_named(best)


def give_each_item_a_row(table: Table) -> None:
    """Give each entity a row of its own, where a cell lists those that one user chose."""
    for key in (key for key in table.having(Role.ENTITY)[:1] if key.separator):
        items = items_of(key)
        rows = np.arange(len(table))[items.rows]
        each = replace(key, codes=items.column.codes, values=items.column.values)
        table.columns = [each if column is key else column.take(rows) for column in table.columns]
        table.lines = table.lines[rows]
        ends = np.searchsorted(rows, np.cumsum([len(part) for part in table.parts]))
        for part, lines in zip(table.parts, np.split(table.lines, ends), strict=False):
            part.lines = lines


def _read(outline: Outline) -> None:
    table, scene = outline.table, outline.scene
    if table.having(Role.PARENT) or (table.name == "category_parents" and not scene.lone):
        _read_hierarchy(table)
        return
    if not table.having(Role.ENTITY):
        names_codes = (
            table.having(Role.NAME) and table.having(Role.TYPE, Role.FEATURE, Role.CATEGORY) and not scene.lone
        )
        if (names_codes and not table.free) or len(table.having(Role.IGNORE)) == len(table.columns):
            return
        if not table.having(*VALUES) and (found := _looked_up(outline)):
            _read_look_up(outline, *found)
            return
    ranked = _ranked(outline)
    joining = [(points, one) for points, one in ranked if _joins_by_heading(one)]
    (points, best), *others = joining if joining and _why_unused(ranked[0][1]) else ranked
    table.unused = _why_unused(best)
    if not table.unused:
        doubts.close_readings(best, [other for less, other in others if less > max(points - CLOSE, FEWEST)])
        reasons = reasons_for(best)
        if table.free and reasons:
            table.notes.append(doubts.reading_in_words(best, max(reasons, key=reasons.__getitem__)))
        _give_roles(best)
        table.lists_things = best.shape is Shape.THINGS or (
            best.shape is Shape.PAIRS and table.name not in words.STANDARD
        )
        if (
            best.shape is Shape.THINGS
            and (key := table.having(Role.ENTITY)[0]).distinct < key.count
            and table.keeps_columns
        ):
            table.notes.append(
                f"Rows that repeat an earlier one or its id are merged with it: {key.count - key.distinct:,}."
            )
        doubts.within_table(best)
        if best.key and best.shape is not Shape.PAIRS:
            best.key.separator = None


def assign(tables: list[Table], lone: bool) -> Scene:
    scene = Scene(tables, lone)
    for table in tables:
        _find_lists(table)
    outlines = [Outline(table, scene) for table in tables]
    for outline in sorted(outlines, key=_precedence) if len(tables) > 1 else outlines:
        table = outline.table
        _read(outline)
        for column in table.columns:
            column.role = column.role or Role.IGNORE
            column.separator = column.separator if column.role in (*LISTED, Role.ATTRIBUTE, Role.ENTITY) else None
            column.refers_to = column.refers_to if column.role is Role.LINK else None
        scene.learn(table)
    doubts.two_tables_name_one_id(tables)
    doubts.keep_choosers_apart(tables, scene)
    return scene
