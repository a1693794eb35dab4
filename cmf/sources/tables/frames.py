"""Data frames become tables."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from cmf.sources.tables.cells import FEWEST_SPILLED, TEXT, ColumnBuilder, as_text, as_texts, block_column, column_of
from cmf.sources.tables.column import Block, Column, are_long_texts
from cmf.sources.tables.table import MOST_COLUMNS, Table, too_wide
from cmf.storage.spilling import in_pieces

_WIDE = 32  # columns of floats, which are kept as numbers


def _vectors(cells: pd.Series) -> Block | None:
    """Return the cells as a block if they are lists of floats of one length, or else None."""
    present = np.array([isinstance(cell, list | tuple | np.ndarray) and len(cell) > 0 for cell in cells], bool)
    lists = cells[present].tolist()
    if not lists or len(set(map(len, lists))) > 1 or not any(isinstance(x, float | np.floating) for x in lists[0]):
        return None
    numbers = np.full((len(cells), len(lists[0])), np.nan, np.float32)
    try:
        numbers[present] = lists
    except (ValueError, TypeError):  # not all of them hold numbers
        return None
    return Block(numbers, [str(index) for index in range(numbers.shape[1])])


def typed_column(cells: pd.Series, heading: str = "") -> Column:
    if cells.dtype == object:
        if block := _vectors(cells):
            return block_column(block, heading)
        column = column_of(cells, heading)
        if any(isinstance(cell, float) and not cell.is_integer() and cell == cell for cell in cells):
            column.decimal = "."
        return column
    if isinstance(cells.dtype, pd.StringDtype):
        builder = ColumnBuilder()
        for chunk in pa.chunked_array(pa.array(cells)).chunks:
            for piece in in_pieces(chunk):
                builder.add(piece.cast(TEXT).fill_null(""))
        return replace(builder.finish(), heading=heading)
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    if cells.dtype.kind in "iu":
        written = pa.chunked_array(pa.array(distinct)).combine_chunks().cast(TEXT).fill_null("")
        column = column_of(written, heading)
    else:
        column = column_of(distinct, heading)
    column.codes = column.codes[codes]
    column.decimal = "." if cells.dtype.kind == "f" else None
    return column


def table_of(frame: pd.DataFrame, file: str, stem: str, **how: str) -> Table:
    """Return a frame as a table.

    A named index is data, and so is one that names rows of numbers. Any other only numbers the rows.
    """
    named = any(isinstance(heading, str) for heading in frame.columns)
    headings = [as_text(heading) if named else "" for heading in frame.columns]
    only_numbers = all(dtype.kind in "fiub" for dtype in frame.dtypes)
    is_matrix = frame.shape[1] > 3 and frame.index.equals(frame.columns)
    columns = []
    if any(frame.index.names) or (only_numbers and (frame.index.dtype.kind not in "iu" or is_matrix)):
        for level, name in enumerate(frame.index.names):
            columns.append(typed_column(frame.index.get_level_values(level).to_series(), as_text(name)))
    floats = [index for index, dtype in enumerate(frame.dtypes) if dtype.kind == "f"]
    wide = set(floats) if len(floats) >= _WIDE else set()
    if frame.shape[1] - len(wide) > MOST_COLUMNS:
        raise too_wide(file)
    for index in range(frame.shape[1]):
        if index not in wide:
            columns.append(typed_column(frame.iloc[:, index], headings[index]))
    if wide:
        numbers = frame.iloc[:, floats].to_numpy(np.float32, na_value=np.nan)
        block = Block(numbers, [as_text(frame.columns[index]) for index in floats])
        columns.append(block_column(block, f"{block.headings[0]}…{block.headings[-1]}"))
    return Table.of(file, stem, columns, **how)


def stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, ignore_index=len(frames) > 1 and isinstance(frames[0].index, pd.RangeIndex))


def table_of_batches(frames: Iterable[pd.DataFrame], file: str, stem: str, **how: str) -> Table:
    """Return one table from consecutive frames. Their long texts are spilled to disk as they come."""
    texts: dict[str, ColumnBuilder] = {}
    rest: list[pd.DataFrame] = []
    for frame in frames:
        worded = [name for name in frame if isinstance(name, str) and infer_dtype(frame[name]) == "string"]
        if not rest:
            texts = {name: ColumnBuilder() for name in worded if are_long_texts(as_texts(frame[name]), FEWEST_SPILLED)}
        for name, builder in texts.items():
            builder.add(as_texts(frame[name] if name in frame else pd.Series("", frame.index)))
        short = {name: "str" for name in worded if name not in texts}  # As Python's strings they take far more room.
        rest.append(frame.assign(**dict.fromkeys(texts, False)).astype(short))
    table = table_of(stacked(rest), file, stem, **how)
    for place, column in enumerate(table.columns):
        if column.heading in texts:
            own = texts[column.heading].finish()
            table.columns[place] = replace(own, heading=column.heading, position=column.position)
    return table
