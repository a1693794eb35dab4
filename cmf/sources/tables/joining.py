"""Files with the same headings are one table."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa

from cmf.corpus.kinds import BASKET_ON_EACH_LINE
from cmf.sources.tables.cells import TEXT, ColumnBuilder, column_of
from cmf.sources.tables.column import Column
from cmf.sources.tables.table import Table
from cmf.sources.tables.words import ID, STANDARD
from cmf.storage.arrays import offsets_of
from cmf.storage.spilling import in_pieces

FEWEST_PADDED = 4  # columns


def _holds_baskets(table: Table) -> bool:
    return table.how.get("lines") == BASKET_ON_EACH_LINE


def _layout(table: Table, is_conventional: bool, referred_to: set[str]) -> object:
    """Return a key that is equal for tables that can be joined.

    Without headings, only the parts of one name are alike, such as train and test, or edges-1 and edges-2, and the
    wide sheets of one workbook. Two tables differ if different ids refer to them, as 'genre_id' and 'author_id' do.
    """
    if not table.how or table.doubt or any(column.block or not column.position for column in table.columns):
        return table
    columns = sorted(table.columns, key=table.order)
    said = tuple((table.order(column)[0], column.role, column.separator, column.relation) for column in columns)
    if _holds_baskets(table):
        return said
    if not table.headed:
        is_a_wide_sheet = "sheet" in table.how and len(columns) >= FEWEST_PADDED
        family = table.file.rpartition("/")[0] if is_a_wide_sheet else table.family
        return said, table.undirected, family, tuple(column.numeric for column in columns), table.how.get("lines")
    is_by_name = is_conventional or all(column.given for column in columns)
    return said, table.undirected, table.family if is_by_name else table.subjects & referred_to


def _joined_column(parts: list[Column]) -> Column:
    builder = ColumnBuilder()
    for piece in (piece for part in parts for piece in in_pieces(part.values)):
        builder.add(piece)
    every = builder.finish()
    starts = offsets_of(np.array([len(part.values) for part in parts]))
    codes = [every.codes[start:][part.codes] for start, part in zip(starts, parts, strict=False)]
    decimals = {part.decimal for part in parts}
    decimal = decimals.pop() if len(decimals) == 1 else None
    return replace(parts[0], codes=np.concatenate(codes), values=every.values, decimal=decimal)


def _joined(parts: list[Table]) -> Table:
    first = parts[0]
    aligned = zip(*(sorted(part.columns, key=part.order) for part in parts), strict=True)
    columns = sorted((_joined_column(list(own)) for own in aligned), key=lambda column: column.position)
    lines = np.concatenate([part.lines for part in parts])
    if _holds_baskets(first):  # Line 1 of another file is another basket.
        starts = offsets_of(np.array([part.lines.max() for part in parts]))[:-1]
        numbers = column_of(pa.array(lines + np.repeat(starts, list(map(len, parts)))).cast(TEXT))
        columns[1] = replace(columns[1], codes=numbers.codes, values=numbers.values)
    file = f"{first.file} + {parts[1].file if len(parts) == 2 else f'{len(parts) - 1} more'}"
    table = Table(file, first.stem, columns, lines, first.how, undirected=first.undirected)
    table.parts = [replace(part, columns=[]) for part in parts]
    table.notes.append(f"{len(parts)} files have the same columns, and are read as one table.")
    return _once_each(table)


def _once_each(table: Table) -> Table:
    """Return a joined table without the rows that an earlier file has too, id and all, as lists of nodes often do."""
    ids = [column for column in table.columns if column.words == {"id"}]
    if not ids or any(column.numeric for column in table.columns if column not in ids):  # Amounts may add up.
        return table
    is_first = table.first_alike() == np.arange(len(table))
    if ids[0].distinct < 0.9 * is_first.sum():
        return table
    table.left_out["rows that are repeated, id and all"] = int((~is_first).sum())
    of_parts = np.split(is_first, np.cumsum([len(part) for part in table.parts])[:-1])
    table.parts = [part.take(own) for part, own in zip(table.parts, of_parts, strict=True)]
    return table.take(is_first)


def _headings(table: Table) -> dict[str, Column]:
    found = {column.heading.casefold(): column for column in table.columns if not column.block}
    return found if table.headed and table.how and len(found) == len(table.columns) >= FEWEST_PADDED else {}


def _add_blanks(table: Table, every: dict[str, Column]) -> None:
    table.lacks = {every[heading].heading for heading in every.keys() - _headings(table).keys()}
    codes, values = np.zeros(len(table), np.int8), pa.array([""], TEXT)
    table.columns += [replace(one, codes=codes, values=values) for one in every.values() if one.heading in table.lacks]


def _pad(table: Table, fullest: Table) -> None:
    """Give a table, as blanks, the few columns that it lacks of the fullest, as one month's sheet may."""
    own, every = _headings(table), _headings(fullest)
    if own.keys() < every.keys() and len(own) >= 0.8 * len(every):
        _add_blanks(table, every)
        table.notes.append(f"It lacks {', '.join(map(repr, sorted(table.lacks)))}, which another file has.")


def _pad_bibliographies(tables: list[Table]) -> None:
    """Give each bibliography the fields of all, since they list one kind of thing whichever fields they fill."""
    libraries = [table for table in tables if table.how.get("format") in ("BibTeX", "RIS") and _headings(table)]
    every = {heading: column for table in libraries for heading, column in _headings(table).items()}
    for table in libraries:
        _add_blanks(table, every)


def joined_by_headings(tables: list[Table]) -> list[Table]:
    is_conventional = any(table.name in STANDARD for table in tables)
    _pad_bibliographies(tables)
    fullest = max(tables, key=lambda table: len(_headings(table)), default=None)
    for table in tables:
        _pad(table, fullest or table)
    referred_to = {word for table in tables for column in table.columns if column.words & ID for word in column.words}
    groups = defaultdict(list)
    for table in tables:
        groups[_layout(table, is_conventional, referred_to)].append(table)
    return [_joined(parts) if len(parts) > 1 else parts[0] for parts in groups.values()]
