"""CSV that a spreadsheet opens in any script, and never runs."""

from __future__ import annotations

import csv
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")


def as_cell(value: object) -> object:
    """Return a value as a safe cell. A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _is_text(cells: pd.Series) -> bool:
    return cells.dtype.kind not in "biufM"


def to_csv(table: pd.DataFrame, header: bool = True, digits: int = 6) -> str:
    safe = table
    if len(table):
        safe = table.apply(lambda cells: cells.map(as_cell) if _is_text(cells) else cells)
    # Text is quoted where a spreadsheet that splits on semicolons or tabs would find the start of a cell in it.
    texts = (cells.astype("str") for _, cells in safe.items() if _is_text(cells))
    is_risky = any(cells.str.contains(r"[;\t]").any() for cells in texts)
    quoting = csv.QUOTE_NONNUMERIC if is_risky else csv.QUOTE_MINIMAL
    return safe.rename(columns=as_cell).to_csv(
        index=False, header=header, lineterminator="\n", float_format=f"%.{digits}g", quoting=quoting
    )


def for_spreadsheet(table: pd.DataFrame) -> bytes:
    return to_csv(table).encode("utf-8-sig")  # Excel takes a CSV for UTF-8 only with the mark
