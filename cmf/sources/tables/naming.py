"""Which relation each column feeds. Columns that feed one of the same name are joined."""

import re

import pyarrow.compute as pc

from cmf.corpus.kinds import NAMES
from cmf.errors import CmfError
from cmf.sources.schemas import Role
from cmf.sources.tables import words
from cmf.sources.tables.column import Column
from cmf.sources.tables.profile import says_yes_or_no
from cmf.sources.tables.table import Table

LINKS, CATEGORIES, WORDS = "links", "categories", "words"
RESERVED = {*words.STANDARD, WORDS, NAMES, "word", "entity", "category", "all"}


def _plain(name: str) -> str:
    return " ".join(name.replace(",", " ").split())[:60]  # commas separate the names in --relations


def _main_link_relation(table: Table, tables: list[Table]) -> str:
    """Return the relation that a table's links feed.

    A further table that links entities keeps its own name, beside another that links them.
    """
    linking = [other for other in tables if other.having(Role.LINK)]
    if table.name == LINKS or table.having(Role.TYPE) or table.words & words.PARTS:
        return LINKS
    if table.having(Role.NAME, Role.TEXT, Role.CATEGORY):
        return LINKS if len(linking) == 1 else table.having(Role.LINK)[0].heading or table.name
    is_named_by_us = not table.how or any(other.name in words.STANDARD for other in tables)
    is_a_graph = "." in table.stem or table.words & {"edge", "link"} or table.file.endswith("/edges")
    is_main = len(linking) == 1 and (is_a_graph or not is_named_by_us)
    return LINKS if is_main else table.name


def _link_relation(table: Table, column: Column, tables: list[Table], lone: bool) -> str:
    first = table.having(Role.LINK)[0]
    if column is not first and column.heading and not words.are_twins(column.heading, first.heading):
        return column.heading
    return LINKS if lone else _main_link_relation(table, tables)


def _feature_relation(table: Table, column: Column, tables: list[Table], lone: bool) -> str:
    """Return the relation that a column of features feeds.

    A further table of two columns is a relation of its own name, beside standard ones or without headings.
    """
    is_pair = len(table.columns) - len(table.having(Role.IGNORE, Role.WEIGHT)) == 2
    if not column.heading:
        return f"column {column.position}" if not is_pair else "features" if lone else table.name
    is_named_by_us = not table.how or any(other.name in words.STANDARD for other in tables)
    is_second = table.columns.index(column) == 1 and table.columns[0].role is Role.ENTITY
    if not lone and not column.given and column.words == {"id"}:
        return table.name  # A bare 'id' says nothing of what it is.
    if is_pair and is_second and is_named_by_us and not (lone or column.given or table.name in words.STANDARD):
        return table.name
    twins = [other.heading for other in table.having(Role.FEATURE) if words.are_twins(other.heading, column.heading)]
    stems = [re.sub(r"[\W_]*\d+", "", heading) for heading in (column.heading, *twins)]
    return min(stem for stem in stems if stem.casefold() == stems[0].casefold()) if twins else column.heading


def _vector_relation(table: Table, column: Column, lone: bool) -> str:
    if says_yes_or_no(column):
        return "features"
    if not lone and not table.having(Role.NAME, Role.TEXT, Role.CATEGORY, Role.FEATURE, Role.LINK):
        return table.name
    is_alone = sum(not says_yes_or_no(other) for other in table.having(Role.VECTOR)) == 1
    if is_alone and column.heading and "…" not in column.heading:
        return column.heading
    return "features" if column.block and column.block.is_sparse else "vectors"


def _refuse_copies(tables: list[Table]) -> None:
    copies = [table for table in tables if table.name == LINKS and table.having(Role.LINK) and "/" not in table.file]
    if len(copies) > 1:
        raise CmfError(f"'{copies[0].file}' and '{copies[1].file}' are both the links table. Keep one.")


def _wanted_name(table: Table, column: Column, tables: list[Table], lone: bool) -> str:
    if column.role is Role.LINK:
        name = _link_relation(table, column, tables, lone)
    elif column.role is Role.FEATURE:
        name = column.relation or _feature_relation(table, column, tables, lone)
    elif column.role is Role.TEXT:
        name = column.heading or f"column {column.position}"
    else:
        name = _vector_relation(table, column, lone)
    name = _plain(name) or f"column {column.position}"
    return f"{name} ({column.role})" if name in RESERVED and (name, column.role) != (LINKS, Role.LINK) else name


def _size(column: Column) -> int:
    return pc.sum(pc.binary_length(column.values)).as_py()


def name_relations(tables: list[Table], lone: bool) -> None:
    further = [(table, column) for table in tables for column in table.further_codes]
    tables = [table for table in tables if table.having(Role.ENTITY)]
    _refuse_copies(tables)
    feeders: dict[str, tuple[Table, Column]] = {}
    texts = [(table, column) for table in tables for column in table.having(Role.TEXT)]
    longest = max(texts, key=lambda text: (_size(text[1]), text[0].order(text[1])), default=None)
    for table in tables:
        for column in table.having(Role.CATEGORY):
            column.relation = CATEGORIES
        for column in sorted(table.having(Role.LINK, Role.FEATURE, Role.VECTOR, Role.TEXT), key=table.order):
            if column.role is Role.TEXT and longest and column.heading == longest[1].heading:
                column.relation = WORDS
                continue
            _feed(table, column, _wanted_name(table, column, tables, lone), feeders)
    for table, column in further:
        _feed(table, column, _wanted_name(table, column, tables, lone), feeders)


def _feed(table: Table, column: Column, name: str, feeders: dict[str, tuple[Table, Column]]) -> None:
    while not _may_join(table, column, *feeders.setdefault(name, (table, column))):
        name += f" ({_plain(table.name)})"
    column.relation = name


def _may_join(table: Table, column: Column, other_table: Table, other: Column) -> bool:
    if column.role is not other.role:
        return False
    return column.role in (Role.LINK, Role.TEXT) or table.family == other_table.family
