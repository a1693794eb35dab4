"""Parquet files as frames and as tables."""

import io
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cmf.sources.files import MOST_BYTES, File, too_large, unreadable
from cmf.sources.options import Layout
from cmf.sources.tables.cells import table_of
from cmf.sources.tables.read.grid import Grid

_WHOLE_NUMBERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def frame_of(file: File) -> pd.DataFrame:
    """Whole numbers stay exact beside a null. By default pandas makes them floats, which merges long ids."""
    content = io.BytesIO(file.content())
    try:
        metadata = pq.read_metadata(content)
        if sum(metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups)) > MOST_BYTES:
            raise too_large(file.name)
        return pq.read_table(content).to_pandas(integer_object_nulls=True, types_mapper=_WHOLE_NUMBERS.get)
    except (ValueError, KeyError, OSError, TypeError, pa.ArrowException) as error:
        raise unreadable(file, "Parquet", error) from error


def read_parquet(file: File, layout: Layout) -> Iterator[Grid]:
    yield Grid(table_of(frame_of(file), file.name, file.stem, format="Parquet"))
