"""What each column of a user's table is for."""

import re
from collections.abc import Collection, Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cmf.errors import CmfError
from cmf.sources.tables.headers import FIRST, SECOND, TYPE, WEIGHT, heading_words
from cmf.sources.tables.sheets import mostly_numeric, to_numbers

# Each standard table: other spellings of its name, what its second column holds, and headings for that column.
STANDARD = {
    "links": ("link edges edge edgelist edge_list", "linked entity", ""),
    "categories": ("category", "category", "category tag topic genre"),
    "category_parents": ("category_parent categoryparents", "parent category", ""),
    "texts": ("text", "text", "text body content description abstract"),
    "aliases": ("alias", "alias", "alias synonym redirect"),
    "summaries": ("summary", "summary", "summary"),
    "entities": ("entity nodes", "display name", "name label title"),
}
UNWEIGHTED = ("category_parents", "texts", "aliases", "summaries", "entities")
_NOT_WEIGHTS = {"id", "year", "date", "time", "timestamp", "index"}


def table_name(stem: str) -> str:
    """'Category Parents (1)' is category_parents."""
    name = re.sub(r"[\s,-]+", "_", re.sub(r"\s*\(\d+\)$", "", stem).strip().casefold())
    return next((table for table, (others, _, _) in STANDARD.items() if name in others.split()), name)


@dataclass
class Columns:
    """A table, and which of its columns play each part."""

    file: str
    table: str
    frame: pd.DataFrame
    first: Hashable
    second: Hashable
    weight: Hashable | None = None
    type: Hashable | None = None

    def weights(self, rows: pd.Series) -> np.ndarray | None:
        if self.weight is None:
            return None
        cells = self.frame.loc[rows, self.weight]
        weights = to_numbers(cells, self.file, "weight")
        if (weights < 0).any():
            raise CmfError(f"'{self.file}', line {cells.index[weights.argmin()]}: a weight cannot be negative.")
        return weights

    def describe(self) -> pd.DataFrame:
        second = STANDARD[self.table][1] if self.table in STANDARD else self.table
        parts = {
            self.first: "child category" if self.table == "category_parents" else "entity",
            self.second: "linked entity" if self.type is not None else second,
            self.weight: "weight",
            self.type: "relation type",
        }
        return pd.DataFrame(
            {
                "file": self.file,
                "column": column if isinstance(column, str) else f"{position + 1} (no header)",
                "read as": parts.get(column, "ignored"),
                "first values": " | ".join(self.frame[column].iloc[:3].str.slice(0, 40)),
                "rows": len(self.frame),
            }
            for position, column in enumerate(self.frame)
        )


def _numbers_rows(heading: Hashable, cells: pd.Series) -> bool:
    """The first column that pandas and R write: no heading, and a count from 0 or 1."""
    counts = (list(map(str, range(start, start + min(len(cells), 50)))) for start in (0, 1))
    return bool(re.fullmatch(r"(?i)column 1|unnamed.*|index|#", str(heading))) and cells.iloc[:50].tolist() in counts


def assign(frame: pd.DataFrame, file: str, table: str) -> Columns:
    """By heading where the headings say, else by position: entity, what it has, weight."""
    if frame.shape[1] < 2:
        raise CmfError(f"'{file}' needs two columns, the entity first.")
    free = list(frame.columns)
    words = {column: heading_words(column) if isinstance(column, str) else set() for column in free}
    if len(free) > 2 and _numbers_rows(free[0], frame[free[0]]):
        free.pop(0)

    def take(wanted: Collection[str]) -> Hashable | None:
        found = next((column for column in free if not words[column].isdisjoint(wanted)), None)
        if found is not None:
            free.remove(found)
        return found

    weight = take(WEIGHT) if len(free) > 2 and table not in UNWEIGHTED else None
    kind = None
    if table in ("links", "category_parents") or (table not in STANDARD and len(free) > 2):
        second, first = take(SECOND), take(FIRST)
        if table != "category_parents" and len(free) > (first is None) + (second is None):
            kind = take(TYPE)
        if len(free) == 3 and kind is None and not any(words.values()) and not mostly_numeric(frame[free[2]]):
            free.remove(kind := min(free[1:], key=lambda column: frame[column].nunique()))  # triples with no header
    else:
        # Here "source" or "subject" may well head the second column, so only the table's own words count.
        first = take({"entity"}) or (take({"id"}) if table == "entities" else None)
        own = STANDARD[table][2].split() if table in STANDARD else [table, table.removesuffix("s")]
        second = take(own) if sum(not words[column].isdisjoint(own) for column in free) == 1 else None
    first = free.pop(0) if first is None else first
    second = free.pop(0) if second is None else second
    if weight is None and free and table not in UNWEIGHTED and (len(free) == 1 or not words[free[0]]):
        weight = free[0] if mostly_numeric(frame[free[0]]) and not words[free[0]] & _NOT_WEIGHTS else None
    if weight is not None and (frame[weight] == "").all():
        weight = None
    if kind is not None and frame[kind].nunique() == 1:
        kind = None  # Gephi writes "Directed" on every row
    return Columns(file, table, frame, first, second, weight, kind)
