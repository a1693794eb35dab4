"""What every source of rows becomes: columns of text, with a record of how they were read."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cmf.errors import CmfError
from cmf.sources.options import Answer, Question
from cmf.sources.tables.column import Column, Form, Role
from cmf.sources.tables.numbers import LARGEST, Spellings
from cmf.sources.tables.words import ID, PARTS, table_name, words_of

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

    @property
    def headed(self) -> bool:
        return any(column.heading and column.position for column in self.columns)

    @property
    def free(self) -> list[Column]:
        """The columns that have no role yet."""
        return self.having(None)

    def having(self, *roles: Role | None) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def is_index(self, column: Column) -> bool:
        """The first column that pandas and R write."""
        unnamed = column.words <= {"unnamed", "index", "row", "no", "nr"} and not column.heading.isdigit()
        numbers = column.form is Form.INTEGER and (column.unique or not column.heading)
        return self.headed and column is self.columns[0] and len(self.columns) > 2 and unnamed and numbers

    @property
    def family(self) -> frozenset[str]:
        """The parts of one table share it: train and test, edges-1 and edges-2."""
        return self.words - PARTS - ID

    def take(self, rows: slice | np.ndarray) -> "Table":
        return replace(self, columns=[column.take(rows) for column in self.columns], lines=self.lines[rows])

    def address(self, column: Column) -> str:
        """How --role names a column."""
        alike = [other for other in self.columns if other.heading.casefold() == column.heading.casefold()]
        clear = column.heading and len(alike) == 1 and not column.heading.isdigit()
        return f"{self.file}:{column.label if clear or column.block else column.position}"

    def frame(self) -> pd.DataFrame:
        """The cells as text, by line. A column with no heading goes by its position."""
        cells = [pd.array(column.values.take(column.codes), dtype="str") for column in self.columns]
        return pd.DataFrame(dict(enumerate(cells)), self.lines).set_axis(self._distinct_labels(), axis=1)

    def _distinct_labels(self) -> list[str]:
        times = Counter(column.label for column in self.columns)
        return [c.label if times[c.label] == 1 else f"{c.label} ({c.position})" for c in self.columns]

    def _refusal(self, column: Column, bad: np.ndarray, what: str, why: str) -> CmfError:
        row = int(bad[column.codes].argmax())
        return CmfError(f"'{self.file}', line {self.lines[row]}: the {what} '{column.cells([row], 60)[0]}' {why}.")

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
            f"'{self.file}', line {self.lines[column.holds(example).argmax()]}: "
            f"the '{mark}' in '{example}' may mark thousands or decimals.",
            [
                Answer(f"It is {example.replace(mark, '')}", {"decimal": other}),
                Answer(f"It is about {round(float(example.rstrip('%').replace(mark, '.')))}", {"decimal": mark}),
            ],
        )

    def numbers(self, column: Column, what: str) -> np.ndarray:
        """One for each of the column's distinct values; NaN for an empty cell, NA and the like."""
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


def with_roles(table: Table, *roles: Role) -> Table:
    """The format itself says what its first columns hold."""
    for column, role in zip(table.columns, roles, strict=False):
        column.role, column.given, column.separator = role, True, ""
    return table


def too_wide(name: str) -> CmfError:
    return CmfError(f"'{name}' has more than the limit of {MOST_COLUMNS:,} columns.")
