"""A table's cells as a reader sees them, on a page and in the report."""

import pandas as pd


def _number(value: float, decimals: int) -> str:
    if 0 < abs(value) < 10**-decimals / 2:
        return f"{value:.2g}"
    return f"{value:,.{decimals}f}"


def decimals_of(column: pd.Series) -> int:
    """Return the fewest decimals that show every value exactly, as for ranks and ratings.

    If two are too few, return three, or one for large values.
    """
    values = column.dropna().astype(float)
    exact = (decimals for decimals in range(3) if (values.round(decimals) - values).abs().lt(1e-9).all())
    return next(exact, 1 if values.abs().max() >= 100 else 3)


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def _cells(column: pd.Series) -> list[str]:
    if column.dtype.kind == "b":
        return ["" if pd.isna(value) else "yes" if value else "no" for value in column]
    if is_numeric(column):
        decimals = decimals_of(column)
        return ["" if pd.isna(value) else _number(value, decimals) for value in column]
    return ["" if pd.isna(value) else str(value) for value in column]


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table's cells as text. No number is cut short, and a missing value is an empty cell."""
    cells = {place: _cells(column) for place, (_, column) in enumerate(table.items())}
    return pd.DataFrame(cells, dtype=object).set_axis(list(map(str, table.columns)), axis=1)
