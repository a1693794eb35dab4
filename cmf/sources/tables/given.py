"""The roles that a user gives: [FILE:]COLUMN=ROLE."""

import re
from collections.abc import Mapping

from cmf.errors import CmfError
from cmf.sources.options import SEPARATOR_NAMES
from cmf.sources.tables.column import Column, Role
from cmf.sources.tables.table import Table

REST = "*"  # every column that is not named
_ROLE = re.compile(r"\s*(\w+)\s*(?:\((.*)\))?\s*")  # category, category(;) or category()


def names_file(name: str, file: str) -> bool:
    """With or without its folder, its suffixes, and the sheet or part within it."""
    parts = file.casefold().split("/")
    spans = ("/".join(parts[start:stop]) for start in range(len(parts)) for stop in range(start + 1, len(parts) + 1))
    return any(f"{span}.".startswith(f"{name.strip().casefold()}.") for span in spans)


def skips(roles: Mapping[str, str], file: str) -> bool:
    """The user ignores all of it, so it need not even be readable."""
    own = {key: role for key, role in roles.items() if ":" in key and names_file(key.rpartition(":")[0], file)}
    return any(key.endswith(f":{REST}") for key in own) and set(own.values()) == {Role.IGNORE}


def _columns_called(table: Table, name: str) -> list[Column]:
    name = name.strip()
    if name == REST:
        return table.free
    exact = [column for column in table.columns if column.heading == name and not name.isdigit()]
    loose = [column for column in table.columns if column.heading.casefold() == name.casefold()]
    return exact or [column for column in table.columns if str(column.position) == name] or loose


def _find(key: str, tables: list[Table]) -> list[Column]:
    for cut in (found.start() for found in re.finditer(":", key)):  # a heading may hold a colon too
        named = [table for table in tables if table.file.casefold() == key[:cut].casefold()]
        if named := named or [table for table in tables if names_file(key[:cut], table.file)]:
            tables, key = named, key[cut + 1 :]
            break
    else:
        if key.strip().isdigit() and len(tables) > 1:
            raise CmfError(f"Say which file's column {key} is meant, as in '{tables[0].file}:{key}'.")
    columns = [column for table in tables for column in _columns_called(table, key)]
    if not columns and key.strip() != REST:
        listed = (f"'{table.file}' has {', '.join(column.label for column in table.columns[:20])}" for table in tables)
        raise CmfError(f"There is no column '{key}' to give a role. {'; '.join(list(listed)[:10])}.")
    return columns


def apply(roles: Mapping[str, str], tables: list[Table]) -> None:
    for key in sorted(roles, key=lambda key: str(key).endswith(REST)):
        found = _ROLE.fullmatch(str(roles[key]))
        if not found or found[1].lower() not in list(Role):
            raise CmfError(f"'{roles[key]}' is not a role. The roles are {', '.join(Role)}.")
        for column in _find(str(key), tables):
            column.role, column.given, column.relation = Role(found[1].lower()), True, ""
            if found[2] is not None:
                column.separator = SEPARATOR_NAMES.get(found[2], found[2])
