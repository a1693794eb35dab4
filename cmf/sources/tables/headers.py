"""Telling a table's header from its first row of data."""

import re
from collections.abc import Collection

import pandas as pd

from cmf.errors import CmfError
from cmf.sources.tables.sheets import looks_numeric, mostly_numeric


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FIRST = _words("source src from head subject child entity citing origin start subcategory quelle von 源 起点")
SECOND = _words("target tgt dst dest destination to tail object parent cited end ziel nach 目标 终点")
WEIGHT = _words("weight count value strength score frequency freq rating quantity qty amount gewicht poids peso 权重")
TYPE = _words("relation rel predicate type property relationship edge")
_OTHER = _words(
    "id name title label node vertex page article item product paper document doc user author word term concept key "
    "category categories tag topic genre group class text body content description abstract summary alias synonym "
    "redirect link col column field sku url code person company customer supplier brand display follower followee"
)
_KNOWN = FIRST | SECOND | WEIGHT | TYPE | _OTHER
_PLAINEST = ({"source", "target"}, {"from", "to"}, {"src", "dst"})
_TOTAL = r"(?i)(grand )?(totals?|sum|summe|gesamt|average|mean|合计|总计):?"
_TOP_ROWS = 30


def heading_words(heading: str) -> set[str]:
    """'FromNodeId' and 'word_1' as their plain words."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:200]).casefold())
    return {word.removesuffix("s") if word.removesuffix("s") in _KNOWN else word for word in words}


def _is_header(row: pd.Series, below: pd.DataFrame, table: str, entities: Collection[str]) -> bool | None:
    """None where nothing in the file settles it."""
    cells = [cell for cell in row if cell]
    words = [heading_words(cell) for cell in cells]
    if any(pair <= {cell.casefold() for cell in cells} for pair in _PLAINEST):
        return True
    if any(len(cell) > 60 for cell in cells):
        return False
    own = {table.removesuffix("s"), table, re.sub("ies$", "y", table)}
    familiar = [bool(found & (_KNOWN | own)) and len(found) < 4 for found in words]
    numeric = [column for column in below if len(below) and mostly_numeric(below[column])]
    names = [cell for column, cell in row.items() if cell and column not in numeric]
    # "item7" among "item8" and "item9" is one of them, even if it appears only once.
    stems = set(below.iloc[:1000].stack().str.replace(r"\d+", "0", regex=True))
    recurs = [
        cell in entities or re.sub(r"\d+", "0", cell) in stems or bool((below == cell).any(axis=None)) for cell in names
    ]
    if numeric:
        worded = (row[numeric] != "") & ~looks_numeric(row[numeric])
        return bool(worded.any()) and (any(familiar) or not any(recurs))
    # "Source code, Text editor" is not a header, nor is "Apple, Company" surely one.
    plain = [found <= _KNOWN | own | set("abxy") and familiar[index] for index, found in enumerate(words)]
    if all(plain) and not all(recurs):
        return True
    if any(recurs) or looks_numeric(row).any():
        return False
    if plain[0] or (any(familiar) and entities):
        return True
    return None if len(below) else False


def with_header(
    grid: pd.DataFrame,
    name: str,
    *,
    header: bool | None = None,
    in_doubt: bool | None = None,
    entities: Collection[str] = (),
) -> pd.DataFrame:
    """The data rows, under the table's own headings or, if it has none, under numbers.

    `header` is the user's own word, `in_doubt` is assumed where nothing settles it, and
    `entities` are names that other tables have shown to be data.
    """
    if isinstance(grid.columns[0], str):
        return grid
    filled = (grid != "").sum(axis=1)
    if not (filled > 1).any():
        raise CmfError(f"'{name}' has one column. It needs two or more, split by commas, semicolons, tabs or spaces.")
    table, top = name.lower().split(".")[0], grid.loc[(filled > 1).idxmax() :].iloc[:_TOP_ROWS]
    start, found = top.index[0], None
    for above, line in zip(top.index, top.index[1:], strict=False):
        # A header under export details or group names: set off by an empty row, or wider than what is above.
        set_off = line > above + 1 or filled[line] > filled.loc[:above].max()
        familiar = sum(bool(heading_words(cell) & _KNOWN) for cell in grid.loc[line]) > 1
        if (
            header is not False
            and set_off
            and familiar
            and _is_header(grid.loc[line], grid.loc[line + 1 :], table, entities)
        ):
            start, found = line, True
            break
    found = (
        header if header is not None else found or _is_header(grid.loc[start], grid.loc[start + 1 :], table, entities)
    )
    if found is None and (found := in_doubt) is None:
        raise CmfError(
            f"'{name}', line {start}: cannot tell whether '{', '.join(filter(None, grid.loc[start]))}' is a header or "
            "data. Pass --header or --no-header, or call the columns source and target."
        )
    data = grid.loc[start + found :]
    if found:  # files that were joined repeat it
        data = data[(data != grid.loc[start]).any(axis=1)]
    if len(data) and filled.iloc[-1] < filled[start] and data.iloc[-1].str.fullmatch(_TOTAL).any():
        data = data.iloc[:-1]
    if data.empty:
        raise CmfError(f"'{name}' has a header but no rows.")
    # A column that has no heading and is nearly empty is the overflow of a cell with a separator in it.
    used = data != ""
    for column in data.columns[1:]:
        if 0 < used[column].mean() < 0.5 and not (found and grid.loc[start, column]):
            raise CmfError(
                f"'{name}', line {used[column].idxmax()} has more columns than the rest. "
                "Put quotes round a name or number that holds the separator."
            )
    kept = data.columns[used.any() | (grid.loc[start] != "")]
    if not found:
        return data[kept].set_axis(range(len(kept)), axis=1)
    headings = [grid.loc[start, column].lstrip("#") or f"column {column + 1}" for column in kept]
    unique = [f"{text} ({index + 1})" if text in headings[:index] else text for index, text in enumerate(headings)]
    return data[kept].set_axis(unique, axis=1)
