"""What a user can say about an import, and how the import asks for it."""

import codecs
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cmf.errors import CmfError
from cmf.sources.schemas import Schema

SEPARATOR_NAMES = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|", "colon": ":"}


@dataclass(frozen=True, kw_only=True)
class Layout:
    """A layout says how a table was saved. What is left unsaid is worked out."""

    header: bool | None = None
    encoding: str | None = None
    separator: str | None = None  # the characters themselves, or one of SEPARATOR_NAMES
    decimal: str | None = None
    sheet: str | None = None
    allow_partial: bool = False  # A dump may end early, and a table's rows with too many cells are left out.

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise CmfError(f"The decimal mark is '.' or ',', not '{self.decimal}'.")
        if self.separator is not None and (not self.separator or set(self.separator) & set('"\r\n')):
            raise CmfError(f"The separator is one of {', '.join(SEPARATOR_NAMES)}, or the characters themselves.")
        try:
            codecs.decode(b"", self.encoding or "utf-8").encode()
        except (LookupError, AttributeError, TypeError, ValueError):
            raise CmfError(f"'{self.encoding}' is not an encoding. Try utf-8, cp1252 or gb18030.") from None


@dataclass(frozen=True, kw_only=True)
class ImportOptions(Layout):
    undirected: bool = False
    max_entities: int | None = None
    keep_disambiguation: bool = False
    keep_maintenance: bool = False
    roles: dict[str, str] = field(default_factory=dict)  # "[FILE:]COLUMN" to its role
    schema: Schema | None = None
    reads_new_columns: bool = False  # Otherwise, a column that the schema lacks is ignored.
    description: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "roles", {str(column): str(role) for column, role in (self.roles or {}).items()})
        if self.max_entities is not None and self.max_entities < 2:
            raise CmfError("--max-entities must be at least 2.")


def roles_from_flags(flags: Iterable[str]) -> dict[str, str]:
    roles: dict[str, str] = {}
    for flag in flags:
        column, _, role = flag.rpartition("=")
        if not column:
            raise CmfError(f"--role takes [FILE:]COLUMN=ROLE, as in title=name, not '{flag}'.")
        if roles.setdefault(column, role) != role:
            raise CmfError(f"'{column}' is given two roles, {roles[column]} and {role}. Keep one.")
    return roles


def as_flags(options: Mapping[str, Any]) -> str:
    """Return options as they are typed in a shell."""
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if name == "roles":
            for column, role in value.items():
                words += ["--role", f"{column}={role}"]
        elif name == "header" and value is False:
            words.append("--no-header")
        elif value is True:
            words.append(flag)
        elif value:
            words += [flag, str(value)]
    return shlex.join(words)


@dataclass(frozen=True)
class Answer:
    meaning: str
    options: Mapping[str, Any]


class Question(CmfError):
    """A question is raised when two readings fit.

    The message gives the flags for each; a page offers `answers` instead.
    """

    def __init__(self, cause: str, answers: Sequence[Answer]) -> None:
        self.cause = cause
        self.answers = list(answers)
        choices = [f"  {answer.meaning}: {as_flags(answer.options)}" for answer in answers]
        super().__init__("\n".join([f"{cause} Choose one:", *choices]))

    def __reduce__(self) -> tuple[Any, ...]:
        return Question, (self.cause, self.answers)
