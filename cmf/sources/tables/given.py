"""The roles that a user gives: [FILE:]COLUMN=ROLE."""

import re
from collections.abc import Mapping

from cmf.errors import CmfError
from cmf.sources.options import SEPARATOR_NAMES
from cmf.sources.schemas import Role
from cmf.sources.tables.column import Column
from cmf.sources.tables.table import Table

REST = "*"  # every column that is not named
_ROLE = re.compile(r"\s*(\w+)\s*(?:\((.*)\))?\s*")  # category, category(;) or category()


def names_file(name: str, file: str) -> bool:
    """Tell whether a name means a file, with or without its folder, its suffixes, and the sheet or part within it."""
    parts = file.casefold().split("/")
    spans = ("/".join(parts[start:stop]) for start in range(len(parts)) for stop in range(start + 1, len(parts) + 1))
    return any(f"{span}.".startswith(f"{name.strip().casefold()}.") for span in spans)


def skips(roles: Mapping[str, str], file: str) -> bool:
    """Tell whether the user ignores all of a file, which then need not even be readable."""
    own = {key: role for key, role in roles.items() if ":" in key and names_file(key.rpartition(":")[0], file)}
    return any(key.endswith(f":{REST}") for key in own) and set(own.values()) == {Role.IGNORE}


def _columns_called(table: Table, name: str) -> list[Column]:
    name = name.strip()
    if name == REST:
        return table.free
    exact = [column for column in table.columns if column.label == name and not name.isdigit()]
    loose = [column for column in table.columns if column.heading.casefold() == name.casefold()]
    return exact or [column for column in table.columns if str(column.position) == name] or loose


def _narrowed(key: str, tables: list[Table]) -> tuple[list[Table], str]:
    """Return the tables that a key speaks of, and what is left of the key."""
    for cut in (found.start() for found in re.finditer(":", key)):  # a heading may hold a colon too
        named = [table for table in tables if table.file.casefold() == key[:cut].casefold()]
        if named := named or [table for table in tables if names_file(key[:cut], table.file)]:
            return named, key[cut + 1 :]
    if key.strip().isdigit() and len(tables) > 1:
        raise CmfError(f"Say which file's column {key} is meant, as in '{tables[0].file}:{key}'.")
    return tables, key


def apply(roles: Mapping[str, str], tables: list[Table]) -> dict[str, str]:
    """Give the columns their roles, and return the roles that name no column."""
    unplaced = {}
    for key in sorted(roles, key=lambda key: key.endswith(REST)):
        found = _ROLE.fullmatch(roles[key])
        if not found or found[1].lower() not in list(Role):
            raise CmfError(f"'{roles[key]}' is not a role. The roles are {', '.join(Role)}.")
        named, name = _narrowed(key, tables)
        columns = [column for table in named for column in _columns_called(table, name)]
        if not columns and name.strip() != REST:
            unplaced[key] = roles[key]
        for column in columns:
            column.role, column.given, column.relation = Role(found[1].lower()), True, ""
            column.is_preset = False
            if found[2] is not None:
                column.separator = SEPARATOR_NAMES.get(found[2], found[2])
    return unplaced


def no_such_column(key: str, tables: list[Table]) -> CmfError:
    named, name = _narrowed(key, tables)
    listed = [f"'{table.file}' has {', '.join(column.label for column in table.columns[:20])}" for table in named[:10]]
    return CmfError(f"There is no column '{name}' to give a role. {'; '.join(listed)}.")
