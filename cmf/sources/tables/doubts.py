"""The cases in which two readings fit. Each question gives the roles that answer it."""

from itertools import combinations, permutations

import pyarrow as pa
import pyarrow.compute as pc

from cmf.sources.options import Answer, Question
from cmf.sources.schemas import Role
from cmf.sources.tables import words
from cmf.sources.tables.candidates import Candidate, Shape
from cmf.sources.tables.cells import TEXT
from cmf.sources.tables.column import Column, Form
from cmf.sources.tables.describing import roles_for
from cmf.sources.tables.profile import counts_rows, distinct_pairs, is_address, is_headed_as_id, meet_once
from cmf.sources.tables.scene import Scene, surely_apart
from cmf.sources.tables.table import Table

_FEW_REPEATS = 0.2  # This share of the rows may have namesakes by chance.
_FEWEST_MEETING = 6  # A column with fewer distinct values only sorts the rows into classes.


def _called(column: Column) -> str:
    return f"'{column.heading}'" if column.heading else f"column {column.position}"


def _ask(table: Table, cause: str, readings: dict[str, dict[Column, Role]]) -> None:
    answers = [
        Answer(meaning, {"roles": {at: str(role) for column, role in roles.items() for at in table.addresses(column)}})
        for meaning, roles in readings.items()
    ]
    table.doubt = table.doubt or Question(f"'{table.file}': {cause}.", answers)


def reading_in_words(one: Candidate, reason: str) -> str:
    return f"{_meaning(one)}, since {reason}."


def _meaning(one: Candidate) -> str:
    if one.shape is Shape.THINGS:
        return f"Each row is an entity{f', known by {_called(one.key)}' if one.key else ''}"
    key, other = one.ends
    return f"Each row links {_called(key)} to {_called(other)}" if one.shape is Shape.LINKS else _sharing(key, other)


def _sharing(key: Column, other: Column) -> str:
    return f"The entities are in {_called(key)}, and share what is in {_called(other)}"


def _answer_for(one: Candidate, rivals: list[Candidate]) -> dict[Column, Role]:
    roles = roles_for(one)
    disputed = [column for rival in (one, *rivals) for column in (rival.key, rival.other) if column]
    return {column: roles[column] for column in disputed if column in roles and not column.given}


def close_readings(best: Candidate, close: list[Candidate]) -> None:
    """Ask, if a reading with about as many points makes other things the entities."""

    def entities(one: Candidate) -> object:
        if one.shape is Shape.LINKS:
            return frozenset(one.ends)
        links = [column for column, role in roles_for(one).items() if role is Role.LINK]
        is_row = one.shape is Shape.THINGS and (not one.key or one.outline.could_be_key(one.key))
        if links and one.key and links[0].refers_to in (None, one.key) and len(one.outline.columns) <= 3:
            return frozenset([one.key, links[0]])
        return "rows" if is_row or (one.key and one.key.unique) else one.key

    readings: dict[object, Candidate] = {}
    for one in [best, *close[:6]] if close else ():
        are_both_links = one is not best and one.shape is best.shape is Shape.LINKS
        if not (are_both_links and one.table.headed and one.ends[0].determines(best.ends[0]) > 0.9):
            readings.setdefault(entities(one), one)
    rivals = list(readings.values())[:3]
    answers = [_answer_for(one, rivals) for one in rivals]
    rivals = [one for place, one in enumerate(rivals) if answers[place] not in answers[:place]]
    if len(rivals) > 1:  # Readings that give the same roles are one reading.
        is_of_kinds = any(one.shape is Shape.PAIRS for one in rivals)
        cause = "its columns may number two kinds of thing, such as users and items, or one"
        cause = cause if is_of_kinds else "its rows may be things, or links that only have row numbers"
        cause = (
            "more than two columns could be the ends of its links"
            if rivals[1].shape is best.shape is Shape.LINKS
            else cause
        )
        _ask(best.table, cause, {_meaning(one): _answer_for(one, rivals) for one in rivals})


def _one_id_two_names(table: Table, key: Column) -> None:
    for name in table.having(Role.NAME)[:1] if not key.given else ():
        for rows in key.disagreements(name):
            spellings = {" ".join(cell.casefold().split()): cell for cell in name.cells(rows) if cell}
            if len(names := list(spellings)) > 1:
                first, other = (spellings[one][:200] for one in names[:2])
                readings = {
                    "They are two things, and each row is an entity": {key: Role.ATTRIBUTE},
                    "They are one thing, with the first name": {key: Role.ENTITY},
                }
                cause = f"the {_called(key)} {key.cells(rows[:1])[0]} is called both '{first}' and '{other}'"
                _ask(table, cause, readings)
                return


def _have_their_own(best: Candidate) -> bool:
    """Tell whether most rows have a text, a list or an address that no other has."""
    return any(not column.numeric and 2 * column.distinct > len(best.table) for column in best.rest)


def _are_measured(best: Candidate) -> bool:
    """Tell whether varied numbers tell the rows apart, as with used cars, and no second kind of thing does."""
    varied = [column for column in best.rest if column.distinct > 20 and column.role is not Role.NAME]
    has_other_things = any(not column.numeric and 10 * column.distinct > len(best.table) for column in varied)
    return any(column.numeric for column in varied) and not has_other_things


def _many_rows_to_an_id(best: Candidate) -> None:
    """Ask, if the rows are only counted, and an id that repeats brings several columns with it."""
    table = best.table
    if table.having(Role.NAME) or any(column.given for column in table.columns) or _have_their_own(best):
        return
    if best.key and not (counts_rows(best.key) and "row" in best.key.words):
        return
    ids = [c for c in table.having(Role.FEATURE) if is_headed_as_id(c) and not c.words & words.CHOOSER]
    varying = [column for column in best.rest if column.distinct > _FEWEST_MEETING]
    for key in (key for key in ids if key in varying and key.count == len(table) > 2 * key.distinct):
        if sum(key.determines(column) > 0.9 for column in varying) > 3:
            readings = {
                "They are one thing": {key: Role.ENTITY} | ({best.key: Role.IGNORE} if best.key else {}),
                "Each row is an entity": {key: Role.FEATURE},
            }
            _ask(table, f"nothing names its rows, and those with one {_called(key)} agree in much else", readings)


def _one_thing_in_many_rows(best: Candidate) -> None:
    """Ask or say so, if many rows have one name and each is to be an entity. A scraper often meets a thing twice."""
    table, rows = best.table, len(best.table)
    entities = table.having(Role.ENTITY)[0].distinct
    if len(table.having(Role.NAME)) != 1 or 2 * entities <= rows:
        return
    name = table.having(Role.NAME)[0]
    addresses = [c for c in table.having(Role.ATTRIBUTE) if is_address(c) and c.count == rows]
    same = [c for c in addresses if name.distinct <= c.distinct < 1.1 * name.distinct and c.determines(name) == 1]
    key = min(same, key=table.order, default=name)
    if (repeats := entities - key.distinct - (rows - key.count)) < max(_FEW_REPEATS * entities, 10):
        return
    telling = [c for c in best.outline.columns if 1 < c.distinct < c.count and c is not key]
    agree = len(telling) > 2 and sum(key.determines(c) > 0.9 for c in telling) > 0.7 * len(telling)
    cause = f"{repeats:,} rows have the {_called(key)} of an earlier one"
    are_only_mentions = not best.key and 2 * repeats > entities and not (_have_their_own(best) or _are_measured(best))
    if (agree or are_only_mentions) and not any(column.given for column in table.columns):
        counter = {best.key: Role.ATTRIBUTE} if best.key else {}
        readings = {"They are one thing": counter | {key: Role.ENTITY}, "Each row is an entity": {name: Role.NAME}}
        _ask(table, f"{cause}, and {'agree with it in most else' if agree else 'nothing of their own'}", readings)
    elif not name.given:
        table.notes.append(f"{cause}, but are entities of their own. To merge them, give it the role entity.")


def _single_out(first: Column, second: Column) -> bool:
    if is_headed_as_id(first) or is_headed_as_id(second):
        return distinct_pairs(first, second) > len(first.codes) / 2
    return meet_once(first, second)


def _rows_or_what_meets(best: Candidate) -> None:
    """Ask what the entities are, if a row has no id, name or text, and two columns that repeat single it out.

    Such a row is most often a meeting of two things, such as a taster and a beer, whatever its headings call them.
    """
    table = best.table
    if best.key or not table.headed or any(column.given for column in table.columns):
        return
    if table.having(Role.NAME, Role.TEXT, Role.LINK, Role.VECTOR):
        return
    ends = [end for end in best.outline.ends if end.role in (Role.FEATURE, Role.CATEGORY) and not end.separator]
    ends = [end for end in ends if _FEWEST_MEETING <= end.distinct < 0.7 * end.count and end.count > 0.9 * len(table)]
    if pairs := [pair for pair in combinations(sorted(ends, key=table.order), 2) if _single_out(*pair)]:
        first, second = max(pairs, key=lambda pair: distinct_pairs(*pair))
        readings = {
            _sharing(key, other): {key: Role.ENTITY, other: Role.FEATURE}
            for key, other in permutations((first, second))
        }
        readings["Each row is an entity"] = {first: Role.FEATURE, second: Role.FEATURE}
        _ask(table, f"nothing names its rows, and each may only pair {_called(first)} with {_called(second)}", readings)


def within_table(best: Candidate) -> None:
    """Ask what the chosen reading leaves open."""
    if best.shape is Shape.THINGS and best.key:
        _one_id_two_names(best.table, best.table.having(Role.ENTITY)[0])
    if best.shape is Shape.THINGS and not best.scene.entities:
        _rows_or_what_meets(best)
        _many_rows_to_an_id(best)
    if best.shape is Shape.THINGS and len(best.scene.tables) == 1:  # Other tables may know each row.
        _one_thing_in_many_rows(best)
    _more_ids_than_ends(best.table)
    _weight_or_type(best.table, best.scene)
    ignored = best.table.having(Role.IGNORE) if best.shape is not Shape.THINGS else []
    numbers = [column for column in ignored if column.heading and column.numeric and not column.given]
    numbers = [column for column in numbers if not (column.looks_like_times or column.words & words.ID)]
    if numbers and not best.table.having(Role.WEIGHT):
        which = _called(numbers[0]) + (f", like {len(numbers) - 1} more," if len(numbers) > 1 else "")
        best.table.notes.append(f"{which} is no weight. If more means closer, give it that role.")


def _weight_or_type(table: Table, scene: Scene) -> None:
    """Settle or ask whether a third column of 0, 1, 2... is a weight or numbers the types of link.

    The doubt arises only without a header. Another table may name the types.
    """
    weights, links = table.having(Role.WEIGHT), table.having(Role.LINK)
    if not weights or not links or table.headed or weights[0].given or table.having(Role.TYPE):
        return
    weight = weights[0]
    if not (weight.span and weight.span.start == 0 and weight.enumerates):
        return
    if links[0].form is not Form.INTEGER and weight.holds("0").sum() < max(0.05 * len(table), 20):
        return
    listings = [other for other in scene.tables if other is not table and len(other.columns) == 2]
    if any(counts_rows(column) and weight.likeness(column) == 1 for other in listings for column in other.columns):
        weight.role = Role.TYPE
    elif weight.distinct > 1 and weight.holds("0").sum() > 1:
        readings = {"It is a weight": {weight: Role.WEIGHT}, "It is the type of link": {weight: Role.TYPE}}
        _ask(table, f"{_called(weight)} counts from 0, so it may be a weight or a code for the type of link", readings)


def _more_ids_than_ends(table: Table) -> None:
    """Ask how to read a table with no header in which several further columns range as the ids do.

    That happens in walks, and in groups of one size.
    """
    if table.headed or not table.having(Role.LINK) or any(column.given for column in table.columns):
        return
    key = table.having(Role.ENTITY)[0]
    further = [column for column in table.having(Role.WEIGHT, Role.IGNORE) if column.form is Form.INTEGER]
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


def two_tables_name_one_id(tables: list[Table]) -> None:
    """Ask which table's things are meant, if two number their own from 1 and so would merge them."""
    named = [t for t in tables if t.having(Role.NAME) and t.having(Role.ENTITY) and not t.having(Role.LINK)]
    numbered = [table for table in named if table.having(Role.ENTITY)[0].numeric]
    for one, other in combinations(numbered[:20], 2):
        names, others = _names_by_id(one), _names_by_id(other)
        both = names.keys() & others.keys()
        differing = sorted(key for key in both if names[key].casefold() != others[key].casefold())
        if len(differing) > 0.8 * len(both) and not (
            one.having(Role.NAME)[0].given and other.having(Role.NAME)[0].given
        ):
            key = max(differing, key=lambda key: bool(names[key] and others[key]))
            other.doubt = other.doubt or Question(
                f"'{one.file}' calls {key} '{names[key]}', and '{other.file}' calls it '{others[key]}'. "
                "They may number two kinds of thing.",
                [
                    Answer(
                        f"The entities are those of '{kept.file}'",
                        {"roles": {f"{part.file}:*": "ignore" for part in dropped.parts or [dropped]}},
                    )
                    for kept, dropped in ((one, other), (other, one))
                ],
            )


def keep_choosers_apart(tables: list[Table], scene: Scene) -> None:
    """Give the choosers' ids a prefix where users and items are both made entities, since user 1 is not item 1."""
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
