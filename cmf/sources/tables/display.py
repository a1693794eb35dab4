"""The record of how files were read, in words."""

from typing import Any

from cmf.printable import printable, shortened
from cmf.sources.options import SEPARATOR_NAMES

LONGEST_CELL = 40
_MOST_SHOWN = 30  # tables, and columns of each


def short(cell: str) -> str:
    return shortened(" ".join(cell.split()), LONGEST_CELL)


def detail_of(column: dict[str, Any]) -> str:
    """Say which relation a column feeds, unless that is the usual one, and how its lists are split."""
    names = {separator: f"each {name}" for name, separator in SEPARATOR_NAMES.items()} | {"[]": "each item"}
    details = []
    if column["relation"] not in ("", "links", "categories", "words"):
        details.append(f"as '{column['relation']}'")
    if column.get("refers_to"):
        details.append(f"to '{column['refers_to']}'")
    if column["separator"]:
        details.append(f"split at {names.get(column['separator'], repr(column['separator']))}")
    return ", ".join(details)


def summary_of(record: dict[str, Any]) -> str:
    facts = [value if fact == "format" else f"{fact}: {value}" for fact, value in record["how"].items()]
    return "; ".join([f"{record['rows']:,} rows", *facts])


def _columns_as_text(columns: list[dict[str, Any]]) -> list[str]:
    names = [short(column["column"]) for column in columns]
    roles = [f"{column['role']} {detail_of(column)}".strip() for column in columns]
    name_width, role_width = max(map(len, names)), max(map(len, roles))
    return [
        f"  {name:<{name_width}}  {role:<{role_width}}  {' | '.join(column['cells'])}"
        for name, role, column in zip(names, roles, columns, strict=True)
    ]


def as_text(records: list[dict[str, Any]]) -> str:
    lines = []
    for record in records[:_MOST_SHOWN]:
        lines.append(f"{record['file']}: {summary_of(record)}")
        if record.get("is_part"):
            lines += [f"  {note}" for note in record["notes"]]
            continue
        lines += _columns_as_text(record["columns"][:_MOST_SHOWN])
        if len(record["columns"]) > _MOST_SHOWN:
            lines.append(f"  and {len(record['columns']) - _MOST_SHOWN:,} more columns")
        lines += [f"  {note}" for note in record["notes"]]
    if len(records) > _MOST_SHOWN:
        lines.append(f"and {len(records) - _MOST_SHOWN:,} more tables")
    return printable("\n".join(lines))
