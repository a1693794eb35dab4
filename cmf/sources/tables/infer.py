"""Each table is read as its best candidate says. Where two are close, it holds a question.

The tables that show most plainly what the entities are come first, and the others are read in their light.
"""

from cmf.sources.schemas import Role
from cmf.sources.tables import doubts, words
from cmf.sources.tables.candidates import Candidate, Outline, Shape
from cmf.sources.tables.column import LISTED, VALUES, Form
from cmf.sources.tables.describing import roles_for
from cmf.sources.tables.lists import BRACKETS, find_separator, is_plural, lists_records
from cmf.sources.tables.profile import hinted, name_merit
from cmf.sources.tables.row_ids import blank_missing_ends, fill_blank_ids, mostly_stand_once, number_rows
from cmf.sources.tables.rules import ranked, reasons_for
from cmf.sources.tables.scene import Scene
from cmf.sources.tables.several import joins_surely, looked_up, precedence, read_look_up, why_unused
from cmf.sources.tables.table import Table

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
            are_several = words.names_otherwise(column.words) and is_plural(column)
            is_one_name = column in names and stands_in_names and column.role not in LISTED and not are_several
            column.separator = None if is_one_name else separator or None


def _read_hierarchy(table: Table) -> None:
    parents = table.having(Role.PARENT) or [column for column in table.free if column.words & words.SECOND]
    children = table.having(Role.CATEGORY) or [column for column in table.free if column not in parents]
    children = [column for column in children if not table.is_index(column)]
    parents = parents or children[1:]
    if children and parents:
        children[0].role, parents[0].role = Role.CATEGORY, Role.PARENT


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
        advice = f"To call them by '{varied.heading}', give it the role name."
        if 2 * varied.distinct < varied.count:
            advice = f"To make one entity of all the rows of each '{varied.heading}', give it the role entity."
        table.notes.append(f"No column names the rows. {advice}")


def _give_roles(best: Candidate) -> None:
    roles = roles_for(best)
    if best.shape is Shape.LINKS and (nodes := _split_off_nodes(best)):
        outline = Outline(nodes, best.scene)
        key = max(nodes.columns, key=best.ends[0].within)
        roles |= roles_for(Candidate(outline, Shape.THINGS, key))
    for column in best.table.free:
        column.role = roles.get(column, Role.IGNORE)
    is_wide = len(best.rest) > 4  # Such a row is a thing, though nothing names it.
    if not best.key:
        number_rows(best.table, best.scene)
    elif best.shape is not Shape.THINGS:
        blank_missing_ends(best)
    elif (not best.key.given or mostly_stand_once(best.key)) and (best.outline.names or is_wide):
        fill_blank_ids(best.table, best.key)
    _say_how_named(best)


def _read(outline: Outline) -> None:
    table, scene = outline.table, outline.scene
    if table.having(Role.PARENT) or (table.name == "category_parents" and not scene.lone):
        _read_hierarchy(table)
        return
    if not table.having(Role.ENTITY):
        if table.how.get("format") == "SQLite" and not table.free and not table.is_look_up:
            for column in table.columns:  # A database's look-up table is of no use without its ids or its names.
                column.role = Role.IGNORE
        is_settled = table.is_look_up and not table.free and not scene.lone
        if is_settled or len(table.having(Role.IGNORE)) == len(table.columns):
            return
        if not table.having(*VALUES) and (found := looked_up(outline)):
            table.unused = read_look_up(outline, *found)
            return
    every = ranked(outline)
    joining = [(points, one) for points, one in every if joins_surely(one)]
    (points, best), *others = joining if joining and why_unused(every[0][1]) else every
    table.unused = why_unused(best)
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


def _next_look_up(unused: list[Outline]) -> Outline | None:
    for outline in unused:
        if (found := looked_up(outline)) and not read_look_up(outline, *found):
            return outline
    return None


def _settle(table: Table, scene: Scene) -> None:
    for column in table.columns:
        column.role = column.role or Role.IGNORE
        column.separator = column.separator if column.role in (*LISTED, Role.ATTRIBUTE, Role.ENTITY) else None
        if column.separator and lists_records(column):
            table.notes.append(f"Of each record in '{column.label}', only a name is read.")
        column.refers_to = column.refers_to if column.role is Role.LINK else None
    scene.learn(table)


def assign(tables: list[Table], lone: bool) -> Scene:
    scene = Scene(tables, lone)
    for table in tables:
        _find_lists(table)
    outlines = [Outline(table, scene) for table in tables]
    unused: list[Outline] = []
    for outline in sorted(outlines, key=precedence) if len(tables) > 1 else outlines:
        _read(outline)
        if outline.table.unused:
            unused.append(outline)
        else:
            _settle(outline.table, scene)
    while found := _next_look_up(unused):  # A later table may have led on to what an earlier one describes.
        unused.remove(found)
        _settle(found.table, scene)
    for outline in unused:
        _settle(outline.table, scene)
    doubts.two_tables_name_one_id(tables)
    doubts.keep_choosers_apart(tables, scene)
    return scene
