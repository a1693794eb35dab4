"""Parquet files as frames and as tables."""

import io
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cmf.sources.files import MOST_BYTES, File, too_large, unreadable
from cmf.sources.options import Layout
from cmf.sources.tables.frames import stacked, table_of_batches
from cmf.sources.tables.read.grid import Grid
from cmf.storage.spilling import PIECE_BYTES

_WHOLE_NUMBERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def frames_of(file: File) -> Iterator[pd.DataFrame]:
    """Yield a Parquet file as frames, in which whole numbers stay exact beside a null.

    By default pandas makes them floats, which merges long ids.
    """
    content = io.BytesIO(file.content())
    try:
        source = pq.ParquetFile(content)
        size = sum(source.metadata.row_group(index).total_byte_size for index in range(source.num_row_groups))
        if size > MOST_BYTES:
            raise too_large(file.name)
        rows = source.metadata.num_rows * PIECE_BYTES // max(size, 1)
        indexes = (source.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        has_named_range = any(isinstance(index, dict) and index["name"] for index in indexes)  # No batch holds that.
        for batch in source.iter_batches(rows + 1) if size > PIECE_BYTES and not has_named_range else [source.read()]:
            yield batch.to_pandas(integer_object_nulls=True, types_mapper=_WHOLE_NUMBERS.get)
    except (ValueError, KeyError, OSError, TypeError, pa.ArrowException) as error:
        raise unreadable(file, "Parquet", error) from error


def frame_of(file: File) -> pd.DataFrame:
    return stacked(list(frames_of(file)))


def read_parquet(file: File, layout: Layout) -> Iterator[Grid]:
    yield Grid(table_of_batches(frames_of(file), file.name, file.stem, format="Parquet"))
