"""The schema says how files are read. It is plain data: stored with a corpus, printed, edited and passed back.

Files that extend a corpus are read by its schema too, unless the user says otherwise.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.sources.files import File, unreadable
from cmf.sources.options import ImportOptions
from cmf.sources.schemas import ColumnSchema, Role, Schema, TableSchema
from cmf.sources.tables.column import Column
from cmf.sources.tables.table import Table
from cmf.sources.tables.words import STANDARD, table_name

_CARRIED = ("decimal", "sheet", "allow_partial", "keep_disambiguation", "keep_maintenance")
_ANSWERS = ("header", "encoding", "separator")  # These are carried to an addition only if it leaves them in doubt.
_OF_THE_WHOLE = ("max_entities", "description")


def to_remember(options: ImportOptions) -> dict[str, Any]:
    """Return what the user said that the records of the tables do not show."""
    said = {name: getattr(options, name) for name in (*_CARRIED, *_ANSWERS, *_OF_THE_WHOLE)}
    skipped = {key: role for key, role in options.roles.items() if key.endswith(":*") and role == Role.IGNORE}
    return {name: value for name, value in said.items() if value != getattr(ImportOptions, name)} | {"roles": skipped}


def carried_options(earlier: StoredCorpus, options: ImportOptions, file_names: list[str]) -> ImportOptions:
    said = earlier.manifest["options"]
    carried = {name: getattr(options, name) or said[name] for name in _CARRIED if name in said}
    skipped = {key: role for key, role in said.get("roles", {}).items() if key.removesuffix(":*") in file_names}
    records = [
        record for record in earlier.manifest["reading"] if any(c["role"] == Role.LINK for c in record["columns"])
    ]
    undirected = bool(records) and all(record.get("undirected") for record in records)
    return replace(options, **carried, roles=skipped | options.roles, undirected=options.undirected or undirected)


def earlier_answer(earlier: StoredCorpus, options: ImportOptions, asked: set[str]) -> dict[str, Any]:
    """Return the user's earlier word on the options that a question asks about, where there is no new one."""
    said = earlier.manifest["options"]
    return {name: said[name] for name in asked & said.keys() & {*_ANSWERS} if getattr(options, name) is None}


def schema_of(corpus: StoredCorpus) -> Schema:
    tables = [
        TableSchema(
            file=record["file"],
            undirected=record.get("undirected", False),
            columns=[ColumnSchema(**{key: column.get(key, "") for key in ColumnSchema.model_fields}) for column in own],
        )
        for record in corpus.manifest["reading"]
        if (own := [column for column in record["columns"] if column["address"]])
    ]
    return Schema(options=corpus.manifest["options"], tables=tables)


def new_columns(old: StoredCorpus, new: StoredCorpus) -> list[ColumnSchema]:
    known = {key for table in schema_of(old).tables for key in _columns_of(table)}
    found = {key: column for table in schema_of(new).tables for key, column in _columns_of(table).items()}
    return [column for key, column in found.items() if key not in known]


def read_schema(source: str | Path | Mapping[str, Any]) -> Schema:
    """Take a schema from a JSON file, or from what such a file holds."""
    try:
        if isinstance(source, Mapping):
            return Schema.model_validate(source)
        return Schema.model_validate(json.loads(File.at(source).content()))
    except ValidationError as error:
        problem = error.errors()[0]
        raise CmfError(f"The schema is wrong at {'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from None
    except (ValueError, RecursionError) as error:
        raise unreadable(File.at(str(source)), "JSON", error) from error


def schema_in(text: str) -> Schema:
    try:
        return read_schema(dict(json.loads(text)))
    except (ValueError, TypeError, RecursionError) as error:
        raise CmfError(f"The schema is not a JSON object: {error}.") from error


def with_schemas_options(options: ImportOptions) -> ImportOptions:
    """Return the options with the schema's filled in. What the user says now goes before what the schema says."""
    said = dict(options.schema.options) if options.schema else {}
    roles = said.pop("roles", {}) | options.roles
    if unknown := said.keys() - {*_CARRIED, *_ANSWERS, *_OF_THE_WHOLE}:
        raise CmfError(f"The schema has options that an import does not take: {', '.join(sorted(unknown))}.")
    unsaid = {name: value for name, value in said.items() if getattr(options, name) == getattr(ImportOptions, name)}
    return replace(options, **unsaid, roles=roles)


def _key(heading: str) -> str:
    return "".join(filter(str.isalnum, heading.casefold())) or heading


def _columns_of(model: TableSchema) -> dict[str, ColumnSchema]:
    return {_key(column.column): column for column in model.columns}


def _name_of(model: TableSchema) -> str:
    return table_name(model.file.rpartition("/")[2].partition(".")[0])


def _fit(table: Table, model: TableSchema) -> tuple[int, bool, bool]:
    """Count the headings that both have. Without headings, the widths must agree."""
    headings, old = {_key(column.label) for column in table.columns}, _columns_of(model).keys()
    shared = {heading for heading in headings & old if not heading.isdigit() or headings == old}
    are_other_parts = table.name in STANDARD and _name_of(model) in STANDARD and table.name != _name_of(model)
    is_same_file = any(part.file == model.file for part in table.parts or [table])
    return 0 if are_other_parts and not is_same_file else len(shared), is_same_file, table.name == _name_of(model)


def _agreed(columns: list[ColumnSchema]) -> ColumnSchema | None:
    """Return the schema that several old columns agree on, or None.

    Where several old tables fit equally and disagree, only 'ignore' carries over, since it is the safe one.
    """
    if len({(column.role, column.separator, column.relation) for column in columns}) == 1:
        return columns[0]
    return next((column for column in columns if column.role == Role.IGNORE), None)


def _follow(table: Table, tables: list[TableSchema], reads_new_columns: bool) -> dict[Column, str]:
    best = max(_fit(table, model) for model in tables)
    fitting = [model for model in tables if _fit(table, model) == best and best[0]]
    files = {part.file for part in table.parts}
    if len(of_parts := [model for model in tables if model.file in files]) > 1:
        fitting = of_parts  # Each of the joined files may have columns that the others lack.
    models = list(map(_columns_of, fitting))
    headings = {_key(column.label): column for column in table.columns}
    used = {key for model in models[:1] for key, column in model.items() if column.role != Role.IGNORE}
    learned = {key for key in used if models[0][key].role != Role.ATTRIBUTE}
    is_alike = bool(learned) and 2 * len(learned & headings.keys()) > len(learned)
    taken = {column.role for column in table.having(Role.ENTITY, Role.WEIGHT)}
    table.undirected |= bool(fitting) and all(model.undirected for model in fitting)
    reads_new_columns &= all(len(used) == len(model) for model in models)  # An ignored one may have been renamed.
    relations = {}
    for column in [*table.free, *(column for column in table.columns if column.is_preset)]:
        found = [model[_key(column.label)] for model in models if _key(column.label) in model]
        old = _agreed(found) if found else None
        if column.is_preset and (not old or old.role == column.role):
            continue  # The format's role stands, unless the user once gave another.
        if old and old.role not in taken and (is_alike or old.role != Role.ENTITY or best[0] > 1):
            column.role, column.given, column.separator = Role(old.role), True, old.separator
            column.refers_to = headings.get(_key(old.refers_to)) if old.refers_to else None
            relations[column] = old.relation
        elif not (found or reads_new_columns) and learned and learned <= headings.keys():
            column.role, column.given = Role.IGNORE, True
            table.notes.append(f"The schema has no column '{column.label}', so it is ignored.")
    return relations


def follow(schema: Schema, tables: list[Table], reads_new_columns: bool) -> dict[Column, str]:
    """Give each free column the role that its namesake has. Return the relation that each of those must feed."""
    relations: dict[Column, str] = {}
    for table in tables if schema.tables else ():
        relations |= _follow(table, schema.tables, reads_new_columns)
    return {column: relation for column, relation in relations.items() if relation}
