"""Files that extend a corpus are read as its own files were, unless the user says otherwise."""

from dataclasses import replace
from typing import Any

from cmf.corpus.stored import StoredCorpus
from cmf.sources.options import ImportOptions
from cmf.sources.tables.column import LISTED, Column, Role
from cmf.sources.tables.table import Table
from cmf.sources.tables.words import STANDARD, table_name

Record = dict[str, Any]  # how one table was read; see report.py
_CARRIED = ("decimal", "sheet", "keep_disambiguation", "keep_maintenance")
_ANSWERS = ("header", "encoding")  # These are carried only to a file that leaves them in doubt.


def to_remember(options: ImportOptions) -> dict[str, Any]:
    """Return what the user said that the records of the tables do not show."""
    said = {name: getattr(options, name) for name in (*_CARRIED, *_ANSWERS)}
    skipped = {key: role for key, role in options.roles.items() if key.endswith(":*") and role == Role.IGNORE}
    return {name: value for name, value in said.items() if value != getattr(ImportOptions, name)} | {"roles": skipped}


def carried_options(earlier: StoredCorpus, options: ImportOptions, file_names: list[str]) -> ImportOptions:
    said = earlier.manifest.get("options", {})
    carried = {name: getattr(options, name) or said[name] for name in _CARRIED if name in said}
    skipped = {key: role for key, role in said.get("roles", {}).items() if key.removesuffix(":*") in file_names}
    records = [record for record in earlier.manifest.get("reading", []) if _has(record, Role.LINK)]
    undirected = bool(records) and all(record.get("undirected") for record in records)
    return replace(options, **carried, roles=skipped | options.roles, undirected=options.undirected or undirected)


def earlier_answer(earlier: StoredCorpus, options: ImportOptions, asked: set[str]) -> dict[str, Any]:
    """Return the user's earlier word on the options that a question asks about, where there is no new one."""
    said = earlier.manifest.get("options", {})
    return {name: said[name] for name in asked & said.keys() & {*_ANSWERS} if getattr(options, name) is None}


def _has(record: Record, role: Role) -> bool:
    return any(column["role"] == role for column in record["columns"])


def _key(heading: str) -> str:
    return "".join(filter(str.isalnum, heading.casefold())) or heading


def _columns_of(record: Record) -> dict[str, dict[str, Any]]:
    return {_key(column["column"]): column for column in record["columns"] if column["address"]}


def _name_of(record: Record) -> str:
    last = record["file"].rpartition("/")[2]
    return table_name(last if "sheet" in record["how"] and "/" in record["file"] else last.partition(".")[0])


def _fit(table: Table, record: Record) -> tuple[int, bool]:
    """Count the headings that both have. Without headings, the widths must agree."""
    headings, old = {_key(column.label) for column in table.columns}, _columns_of(record).keys()
    shared = {heading for heading in headings & old if not heading.isdigit() or headings == old}
    are_other_parts = table.name in STANDARD and _name_of(record) in STANDARD and table.name != _name_of(record)
    return 0 if are_other_parts else len(shared), table.name == _name_of(record)


def _agreed(columns: list[dict[str, Any]]) -> dict[str, Any] | None:
    """Where several old tables fit equally and disagree, only 'ignore' carries over, since it is the safe one."""
    if len({(column["role"], column["separator"], column["relation"]) for column in columns}) == 1:
        return columns[0]
    return next((column for column in columns if column["role"] == Role.IGNORE), None)


def _follow(table: Table, records: list[Record]) -> dict[Column, str]:
    best = max(_fit(table, record) for record in records)
    models = [_columns_of(record) for record in records if _fit(table, record) == best and best[0]]
    headings = {_key(column.label) for column in table.columns}
    used = {key for model in models[:1] for key, column in model.items() if column["role"] != Role.IGNORE}
    is_alike = bool(used) and 2 * len(used & headings) > len(used)
    taken = {column.role for column in table.having(Role.ENTITY, Role.WEIGHT)}
    relations = {}
    for column in table.free:
        found = [model[_key(column.label)] for model in models if _key(column.label) in model]
        old = _agreed(found) if found else None
        if old and old["role"] not in taken and (is_alike or old["role"] != Role.ENTITY or best[0] > 1):
            column.role, column.given = Role(old["role"]), True
            column.separator = old["separator"] if column.role in LISTED else None
            relations[column] = old["relation"]
        elif not found and used and used <= headings:
            column.role, column.given = Role.IGNORE, True
            table.notes.append(f"The corpus's files had no column '{column.label}', so it is ignored.")
    return relations


def follow(earlier: StoredCorpus, tables: list[Table]) -> dict[Column, str]:
    """Give each free column the role that its namesake had. Return the relation that each of those must feed."""
    records = earlier.manifest.get("reading", [])
    relations: dict[Column, str] = {}
    for table in tables if records else ():
        relations |= _follow(table, records)
    return {column: relation for column, relation in relations.items() if relation}
