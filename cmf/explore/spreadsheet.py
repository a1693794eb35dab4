"""CSV that a spreadsheet opens in any script, and never runs."""

import csv
import re

import pandas as pd

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")


def as_cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def to_csv(table: pd.DataFrame, header: bool = True) -> str:
    safe = (
        table.apply(lambda cells: cells if cells.dtype.kind in "biuf" else cells.map(as_cell)) if len(table) else table
    )
    # Text is quoted where a spreadsheet that splits on semicolons or tabs would find the start of a cell in it.
    risky = any(
        safe[column].astype("str").str.contains(r"[;\t]").any()
        for column in safe
        if safe[column].dtype.kind not in "biuf"
    )
    quoting = csv.QUOTE_NONNUMERIC if risky else csv.QUOTE_MINIMAL
    return safe.rename(columns=as_cell).to_csv(
        index=False, header=header, lineterminator="\n", float_format="%.6g", quoting=quoting
    )


def for_spreadsheet(table: pd.DataFrame) -> bytes:
    return to_csv(table).encode("utf-8-sig")  # Excel takes a CSV for UTF-8 only with the mark
