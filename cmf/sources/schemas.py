"""A schema says, as plain data, what each column of some files is for."""

from enum import StrEnum
from typing import Any

from pydantic import BaseModel, ConfigDict


class Role(StrEnum):
    ENTITY = "entity"
    LINK = "link"
    TYPE = "type"
    WEIGHT = "weight"
    NAME = "name"
    ALIAS = "alias"
    TEXT = "text"
    SUMMARY = "summary"
    CATEGORY = "category"
    PARENT = "parent"
    FEATURE = "feature"
    VECTOR = "vector"
    ATTRIBUTE = "attribute"
    IGNORE = "ignore"


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class ColumnSchema(_Part):
    column: str  # This is its heading, or else its position from 1.
    role: Role
    relation: str = ""  # It feeds the relation of this name.
    separator: str = ""  # Its cells are lists, which are split here.
    refers_to: str = ""  # A link in a list of things holds the values of this column.


class TableSchema(_Part):
    file: str
    undirected: bool = False
    columns: list[ColumnSchema]


class Schema(_Part):
    options: dict[str, Any] = {}  # The import was given these, such as the encoding or the sheet.
    tables: list[TableSchema]

    def as_json(self) -> str:
        return self.model_dump_json(indent=2, exclude_defaults=True)
