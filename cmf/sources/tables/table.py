"""What every source of rows becomes: columns of text, with a record of how they were read."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cmf.errors import CmfError
from cmf.sources.options import Answer, Question
from cmf.sources.schemas import Role
from cmf.sources.tables.column import Column, Form
from cmf.sources.tables.numbers import LARGEST, Spellings
from cmf.sources.tables.words import ID, PARTS, THING, table_name, with_singulars, words_of

MOST_COLUMNS = 10_000


@dataclass(eq=False)
class Table:
    file: str  # as messages and --role name it
    stem: str
    columns: list[Column]
    lines: np.ndarray  # where each row stands in the file
    how: dict[str, str] = field(default_factory=dict)  # format, encoding, separator, header
    left_out: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    doubt: Question | None = None  # asked only if the table is used
    unused: str = ""  # why, if it is not
    undirected: bool = False  # The file or the user says that its links go both ways.
    keeps_columns: bool = True  # It does not if we made it ourselves, from a graph's links or from notes.
    lists_things: bool = False  # Its rows are entities, or describe them. They are not links.
    is_ragged: bool = False  # Some of its lines have fewer separators than others.
    lacks: set[str] = field(default_factory=set)  # These columns are not in its file, and were added as blanks.
    parts: list["Table"] = field(default_factory=list)  # These are the files that were joined, without their cells.

    @classmethod
    def of(cls, file: str, stem: str, columns: list[Column], **how: str) -> "Table":
        for position, column in enumerate(columns, 1):
            column.position = column.position or position
        rows = len(columns[0].codes) if columns else 0
        return cls(file, stem, columns, np.arange(1, rows + 1, dtype=np.int32), how)

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def name(self) -> str:
        return table_name(self.stem)

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self.stem)

    @cached_property
    def subjects(self) -> frozenset[str]:
        """Return what its name says that it lists, in the singular too: 'genre' for genres.csv."""
        return with_singulars(self.words) - (ID - THING)

    def lists_things_of(self, key: Column, column: Column) -> bool:
        """Tell whether its name or its key speaks of what another table's column holds."""
        return bool((self.subjects | key.nouns) & column.words)

    @property
    def headed(self) -> bool:
        return any(column.heading and column.position for column in self.columns)

    @property
    def free(self) -> list[Column]:
        """Return the columns that have no role yet."""
        return self.having(None)

    def having(self, *roles: Role | None) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    @property
    def code(self) -> Column | None:
        """Return the column whose values a table without entities describes."""
        coded = [] if self.having(Role.ENTITY, Role.PARENT) else self.having(Role.TYPE, Role.FEATURE, Role.CATEGORY)
        return max(coded, key=lambda column: column.distinct, default=None)

    @property
    def further_codes(self) -> list[Column]:
        """Return the columns to which its codes lead on, as an album does to its artist."""
        code = self.code
        return [column for column in self.having(Role.FEATURE) if code and column is not code]

    @property
    def is_look_up(self) -> bool:
        """Tell whether it names another table's codes, or leads each of them on."""
        code = self.code
        return bool(code and (self.having(Role.NAME) or (self.further_codes and code.distinct == len(self))))

    def is_index(self, column: Column) -> bool:
        """Tell whether a column is the index that pandas and R write first."""
        unnamed = column.words <= {"unnamed", "index", "row", "no", "nr"} and not column.heading.isdigit()
        numbers = column.form is Form.INTEGER and (column.unique or not column.heading)
        is_first = column.position == 1 or column.words == {"unnamed"}
        return unnamed and numbers and is_first and len(self.columns) > 2 and self.headed

    @property
    def family(self) -> frozenset[str]:
        """Return the words of its name that a table's parts share.

        Such parts are train and test, or edges-1 and edges-2.
        """
        return self.words - PARTS - ID

    def take(self, rows: slice | np.ndarray) -> "Table":
        return replace(self, columns=[column.take(rows) for column in self.columns], lines=self.lines[rows])

    def order(self, column: Column) -> tuple[str, int]:
        """Return a column's sort key.

        Columns sort by their headings, so that where they stand matters only if they have none.
        """
        return column.heading.casefold(), column.position

    def first_alike(self) -> np.ndarray:
        """Return, for each row, the first row that is identical to it. An index does not tell rows apart."""
        groups = np.zeros(len(self), np.int64)
        for column in self.columns:
            if column.block or (column.distinct == len(self) and not self.is_index(column)):
                return np.arange(len(self))
            if not self.is_index(column):
                groups = pd.factorize(groups * len(column.values) + column.codes)[0]
        return np.unique(groups, return_index=True)[1][groups]

    def is_keyed_by(self, column: Column) -> bool:
        """Tell whether only identical rows have the same value in a column."""
        if column.distinct == column.count or column.distinct < 0.5 * column.count:
            return column.distinct == column.count
        return all(column.determines(other) == 1 for other in self.columns if not self.is_index(other))

    def place(self, row: int) -> str:
        """Return the file and the line of a row."""
        ends = np.cumsum([len(part) for part in self.parts])
        file = self.parts[np.searchsorted(ends, row, "right")].file if self.parts else self.file
        return f"'{file}', line {self.lines[row]}"

    def addresses(self, column: Column) -> list[str]:
        having = (part for part in self.parts or [self] if column.heading not in part.lacks)
        return [part.file + self.address(column).removeprefix(self.file) for part in having]

    def address(self, column: Column, headings: Counter[str] | None = None) -> str:
        """Return the name by which --role knows a column. To ask for many, count the `headings` once."""
        is_alone = (headings or self.headings())[column.heading.casefold()] == 1
        clear = column.heading and is_alone and not column.heading.isdigit()
        return f"{self.file}:{column.label if clear or column.block else column.position}"

    def headings(self) -> Counter[str]:
        return Counter(column.heading.casefold() for column in self.columns)

    def frame(self) -> pd.DataFrame:
        """Return the cells as text, by line. A column with no heading goes by its position."""
        cells = [pd.array(column.values.take(column.codes), dtype="str") for column in self.columns]
        return pd.DataFrame(dict(enumerate(cells)), self.lines).set_axis(self._distinct_labels(), axis=1)

    def _distinct_labels(self) -> list[str]:
        times = Counter(column.label for column in self.columns)
        return [c.label if times[c.label] == 1 else f"{c.label} ({c.position})" for c in self.columns]

    def _refusal(self, column: Column, bad: np.ndarray, what: str, why: str) -> CmfError:
        row = int(bad[column.codes].argmax())
        remedy = f" Mend it, or give '{column.label}' another role." if column.role is Role.WEIGHT else ""
        return CmfError(f"{self.place(row)}: the {what} '{column.cells([row], 60)[0]}' {why}.{remedy}")

    def _decimal_mark(self, column: Column, spellings: Spellings) -> str:
        example = spellings.two_ways()
        if example is None:
            return spellings.best_mark()
        mark, other = ".," if "." in example else ",."
        separator = self.how.get("separator")
        thousands = spellings.has_whole_numbers() and spellings.pads_with_zeros()
        if mark == "." and (separator == "comma" or (separator != "semicolon" and not thousands)):
            return mark
        if thousands and separator == {".": "semicolon", ",": "comma"}[mark]:
            return other
        if mark == "," and separator == "semicolon" and not spellings.has_whole_numbers():
            return mark
        raise Question(
            f"{self.place(int(column.holds(example).argmax()))}: "
            f"the '{mark}' in '{example}' may mark thousands or decimals.",
            [
                Answer(f"It is {example.replace(mark, '')}", {"decimal": other}),
                Answer(f"It is about {round(float(example.rstrip('%').replace(mark, '.')))}", {"decimal": mark}),
            ],
        )

    def numbers(self, column: Column, what: str) -> np.ndarray:
        """Return a number for each of the column's distinct values. An empty cell, NA and the like get NaN."""
        spellings = Spellings(column.values)
        if column.decimal is None or not (spellings.fits[column.decimal] | spellings.missing).all():
            column.decimal = self._decimal_mark(column, spellings)  # the user's word may be about another file
        bad = ~spellings.fits[column.decimal] & ~spellings.missing
        if bad.any():
            raise self._refusal(column, bad, what, "is not a number like the others")
        numbers = spellings.parse(column.decimal)
        huge = (numbers > LARGEST) | (numbers < -LARGEST)
        if huge.any():
            raise self._refusal(column, huge, what, "is beyond the limit of 1e18")
        return numbers


def preset(column: Column, role: Role) -> None:
    """Give a column the role that its format lays down. Its cells are whole."""
    column.role, column.separator = role, ""
    column.given = column.is_preset = True


def with_roles(table: Table, *roles: Role) -> Table:
    """Give a table's first columns the roles that its format lays down, and return it."""
    table.keeps_columns = len(table.columns) > len(roles)
    for column, role in zip(table.columns, roles, strict=False):
        preset(column, role)
    return table


def too_wide(name: str) -> CmfError:
    return CmfError(f"'{name}' has more than the limit of {MOST_COLUMNS:,} columns.")
