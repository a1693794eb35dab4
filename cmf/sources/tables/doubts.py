"""The cases in which two readings fit. Each question gives the roles that answer it."""

from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from cmf.sources.options import Answer, Question
from cmf.sources.tables import words
from cmf.sources.tables.attributes import could_be_names, hinted
from cmf.sources.tables.cells import TEXT
from cmf.sources.tables.column import Column, Form, Role
from cmf.sources.tables.keys import counts_rows
from cmf.sources.tables.pairs import could_be_ids
from cmf.sources.tables.scene import Scene, surely_apart
from cmf.sources.tables.table import Table


def _called(column: Column) -> str:
    return f"'{column.heading}'" if column.heading else f"column {column.position}"


def _ask(table: Table, cause: str, readings: dict[str, dict[Column, Role]]) -> None:
    answers = [
        Answer(meaning, {"roles": {table.address(column): str(role) for column, role in roles.items()}})
        for meaning, roles in readings.items()
    ]
    table.doubt = table.doubt or Question(f"'{table.file}': {cause}.", answers)


def one_kind_or_two(table: Table, first: Column, second: Column) -> None:
    a, b = _called(first), _called(second)
    readings = {
        "They are one kind of thing, linked": {first: Role.ENTITY, second: Role.LINK},
        f"The entities are in {b}, and share what is in {a}": {first: Role.FEATURE, second: Role.ENTITY},
        f"The entities are in {a}, and share what is in {b}": {first: Role.ENTITY, second: Role.FEATURE},
    }
    _ask(table, f"{a} and {b} have ids in common, but may number two kinds of thing, such as users and items", readings)


def first_column_numbers_rows(table: Table, scene: Scene) -> bool:
    """1, 2, 3 before two columns of ids, where nothing else speaks of those numbers."""
    first, *rest = table.columns
    if first.role or first.nouns or not counts_rows(first) or len(table) < 3 or table.name == "entities":
        return False
    if scene.entities and scene.share(table, first) > 0.5:
        return False
    ends = [column for column in rest if column.role is None and could_be_ids(column) and not hinted(column)]
    if len(ends) < 2 or any(hinted(c) in (Role.NAME, Role.TEXT, Role.CATEGORY) or c.separator for c in rest):
        return False
    a, b = ends[:2]
    if any(column.form in (Form.PROSE, Form.BLOCK) for column in rest) or (could_be_names(a) and a.unique):
        return False
    if not table.headed and (a.unique or not (a.numeric and b.numeric) or a.likeness(b) < 0.5 or len(ends) > 3):
        return False
    if table.headed and (len(ends) > 2 or a.words & words.RELATIVE or (a.numeric != b.numeric)):
        return False
    if not first.heading or first.words & {"index", "unnamed", "row"} or a.words & b.words & words.ID:
        if table.headed:
            return True
    elif any(hinted(column) is Role.WEIGHT for column in rest) or (a.numeric and a.likeness(b) > 0.3):
        return True
    readings = {
        f"It only numbers the rows, which link {_called(a)} to {_called(b)}": {
            first: Role.IGNORE,
            a: Role.ENTITY,
            b: Role.LINK,
        },
        "It holds the entities": {first: Role.ENTITY, a: Role.FEATURE if table.headed else Role.LINK},
    }
    _ask(table, f"{_called(first)} counts upwards, as row numbers do and as ids may", readings)
    return True


def weight_or_type(table: Table, scene: Scene) -> None:
    """With no header, a third column of 0, 1, 2... may number the types of link. Another table may name them."""
    weights, links = table.having(Role.WEIGHT), table.having(Role.LINK)
    if not weights or not links or table.headed or weights[0].given or table.having(Role.TYPE):
        return
    weight = weights[0]
    if not (weight.span and weight.span.start == 0 and weight.enumerates and links[0].form is Form.INTEGER):
        return
    listings = [other for other in scene.tables if other is not table and len(other.columns) == 2]
    named = [other for other in listings if other.words & words.TYPE]
    if any(counts_rows(column) and weight.within(column) == 1 for other in named for column in other.columns):
        weight.role = Role.TYPE
    elif weight.distinct > 2 and weight.holds("0").sum() > 1:
        readings = {"It is a weight": {weight: Role.WEIGHT}, "It is the type of link": {weight: Role.TYPE}}
        _ask(table, f"{_called(weight)} counts from 0, so it may be a weight or a code for the type of link", readings)


def more_ids_than_ends(table: Table) -> None:
    """With no header, several further columns range as the ids do, as in walks or groups of one size."""
    if table.headed or not table.having(Role.LINK) or any(column.given for column in table.columns):
        return
    key = table.having(Role.ENTITY)[0]
    further = [column for column in table.having(Role.WEIGHT, None) if column.form is Form.INTEGER]
    further = [column for column in further if column.within(key) > 0.7 and column.likeness(key) > 0.5]
    if len(further) > 1:
        readings = {
            "They are linked too": dict.fromkeys(further, Role.LINK),
            "They are not ids": {column: column.role or Role.IGNORE for column in further},
        }
        _ask(
            table, f"columns {', '.join(column.label for column in further)} hold the same numbers as the ids", readings
        )


def _names_by_id(table: Table) -> dict[str, str]:
    key, name = table.having(Role.ENTITY)[0], table.having(Role.NAME)[0]
    return dict(zip(key.cells(slice(1000)), name.cells(slice(1000)), strict=True))


def two_names_for_one_id(tables: list[Table]) -> None:
    """Two tables that number their own things from 1 would merge them."""
    named = [t for t in tables if t.having(Role.NAME) and t.having(Role.ENTITY) and not t.having(Role.LINK)]
    numbered = [table for table in named if table.having(Role.ENTITY)[0].numeric]
    for one, other in combinations(numbered[:20], 2):
        names, others = _names_by_id(one), _names_by_id(other)
        both = names.keys() & others.keys()
        differing = sorted(key for key in both if names[key].casefold() != others[key].casefold())
        if len(differing) > 0.8 * len(both) and not (
            one.having(Role.NAME)[0].given and other.having(Role.NAME)[0].given
        ):
            key = differing[0]
            other.doubt = other.doubt or Question(
                f"'{one.file}' calls {key} '{names[key]}', and '{other.file}' calls it '{others[key]}'. "
                "They may number two kinds of thing.",
                [
                    Answer(f"The entities are those of '{kept.file}'", {"roles": {f"{dropped.file}:*": "ignore"}})
                    for kept, dropped in ((one, other), (other, one))
                ],
            )


def keep_choosers_apart(tables: list[Table], scene: Scene) -> None:
    """Where users and items are both made entities, user 1 is still not item 1."""
    columns = [(table, column) for table in tables for column in table.having(Role.ENTITY, Role.LINK)]
    numbered = {column: scene.nouns(table, column) for table, column in columns if column.form is Form.INTEGER}
    choosers = {
        noun
        for column, nouns in numbered.items()
        for noun in nouns & words.CHOOSER
        if any(surely_apart(nouns, others) and column.shared(other) for other, others in numbered.items())
    }
    for column, nouns in numbered.items():
        if nouns & choosers and not column.separator:
            prefix, nothing = pa.scalar(min(nouns & choosers), TEXT), pc.equal(column.values, "")
            prefixed = pc.binary_join_element_wise(prefix, column.values, pa.scalar(" ", TEXT))
            column.values = pc.if_else(nothing, column.values, prefixed)
