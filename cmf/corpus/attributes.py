"""The user's own columns, with their types. They are stored with a row for each entity, whether learned from or not."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cmf.storage.blocks import spans
from cmf.storage.spilling import release_spilled_pages

FILE = "attributes.parquet"
_WORDED_DATES = ("%d-%b-%y", "%B %d, %Y", "%b %d, %Y")  # A known layout is read far faster than a mixed one.


@dataclass
class Attribute:
    """Entity i has `values[codes[i]]`, or nothing where its code is negative."""

    values: pa.Array
    codes: np.ndarray

    def cells(self, entities: slice) -> pa.Array:
        codes = self.codes[entities]
        return self.values.take(pa.array(codes, mask=codes < 0))


def type_in_words(kind: pa.DataType) -> str:
    tests = {
        "list": pa.types.is_list,
        "whole number": pa.types.is_integer,
        "number": pa.types.is_floating,
        "date": pa.types.is_temporal,
        "yes or no": pa.types.is_boolean,
    }
    return next((name for name, test in tests.items() if test(kind)), "text")


def _write(folder: Path, schema: pa.Schema, tables: Iterator[pa.Table]) -> dict[str, str]:
    with pq.ParquetWriter(folder / FILE, schema, write_statistics=False) as writer:
        for table in tables:
            writer.write_table(table)
            release_spilled_pages()
    return {field.name: type_in_words(field.type) for field in schema}


def write_attributes(folder: Path, attributes: Mapping[str, Attribute], entities: int) -> dict[str, str]:
    """Store the attributes, and return the type of each."""
    if not attributes:
        return {}
    schema = pa.schema({name: attribute.values.type for name, attribute in attributes.items()})
    tables = (pa.table([one.cells(span) for one in attributes.values()], schema=schema) for span in spans(entities))
    return _write(folder, schema, tables)


def _as_type(cells: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if pa.types.is_list(kind) and not pa.types.is_list(cells.type):
        return pa.chunked_array([[None if cell is None else [str(cell)] for cell in cells.to_pylist()]], kind)
    return cells.cast(kind)


def _common_type(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    kinds = {first, second}
    if kinds == {pa.int64(), pa.float64()}:
        return pa.float64()
    if len(kinds) > 1 and all(map(pa.types.is_temporal, kinds)):
        return pa.timestamp("ms")
    return first if len(kinds) == 1 else next(filter(pa.types.is_list, kinds), pa.large_string())


def write_stacked(folder: Path, parts: list[tuple[pa.Table, int]]) -> dict[str, str]:
    """Store the columns of some entities and then of others. Each part comes with its number of rows."""
    kinds: dict[str, pa.DataType] = {}
    for table, _ in parts:
        kinds |= {field.name: _common_type(kinds.get(field.name, field.type), field.type) for field in table.schema}

    def widened(table: pa.Table, rows: int) -> pa.Table:
        has = table.column_names
        columns = [_as_type(table[name], kind) if name in has else pa.nulls(rows, kind) for name, kind in kinds.items()]
        return pa.table(columns, schema=pa.schema(kinds))

    return _write(folder, pa.schema(kinds), (widened(*part) for part in parts)) if kinds else {}


def as_dates(texts: pa.Array) -> pa.Array:
    """Return each text's time, or null. Day and month as bare numbers are read only if one order fits them all."""
    import pandas as pd

    cells = pd.Series(texts, dtype="str")
    first, second = (cells.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]\d{2,4}\b")[place].astype(float) for place in (0, 1))
    is_day_first = bool((first > 12).any())
    is_readable = cells.str.contains(r"\d{4}|\d[-/. ]\w+[-/. ]\d", na=False)
    if is_day_first == (second > 12).any():
        is_readable &= first.isna()
    times = pd.to_datetime(cells.where(is_readable), format="ISO8601", errors="coerce", utc=True).dt.as_unit("ms")
    for layout in (*_WORDED_DATES, "%d/%m/%Y" if is_day_first else "%m/%d/%Y", "mixed"):
        if (left := is_readable & times.isna()).any():
            others = pd.to_datetime(cells[left], format=layout, dayfirst=is_day_first, errors="coerce", utc=True)
            times = times.fillna(others.dt.as_unit("ms"))
    # A year of two digits lies from 1969 to 2068, as in POSIX. The general parser would go by today's date.
    late = times.dt.year[times.dt.year > 2068]
    is_a_century_late = cells.index.isin([row for row, year in late.items() if f"{year:.0f}" not in cells[row]])
    times = times.mask(is_a_century_late, times[is_a_century_late] - pd.DateOffset(years=100))
    found = pa.array(times.dt.tz_localize(None), pa.timestamp("ms"))
    is_whole_days = pc.all(pc.equal(pc.floor_temporal(found, unit="day"), found)).as_py()
    return found.cast(pa.date32()) if is_whole_days else found
