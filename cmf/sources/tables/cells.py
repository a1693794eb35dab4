"""Text and typed cells become columns."""

import json
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, time

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cmf.sources.tables.column import Block, Column, are_long_texts
from cmf.storage.spilling import Spill

TEXT = pa.large_string()
_BATCH_ROWS = 2_000_000
_MEASUREMENT = r"^[-+]?([0-9]*[.,][0-9]+([eE].*)?|[0-9]{4}-[0-9]{2}-.*:.*|1[0-9]{9}([0-9]{3})?)$"
FEWEST_SPILLED = 2**18  # bytes, in a column's first batch
_CLEANED_AT_ONCE = 8192


def cleaned(cells: pa.Array) -> pa.Array:
    """Return the cells trimmed, and in Unicode's NFC. An export may write 007 as ="007", to keep it from being 7."""
    cells = pc.utf8_trim_whitespace(cells)
    if pc.starts_with(cells, '="').true_count:
        cells = pc.replace_substring_regex(cells, r'^="([^"]*)"$', r"\1")
    beyond_ascii = pc.invert(pc.string_is_ascii(cells))
    if not beyond_ascii.true_count:
        return cells
    written = cells.filter(beyond_ascii).to_pylist()
    composed = [unicodedata.normalize("NFC", cell) for cell in written]
    return cells if composed == written else pc.replace_with_mask(cells, beyond_ascii, pa.array(composed, TEXT))


class ColumnBuilder:
    """The builder numbers a column's cells as they arrive, so that it holds each distinct one once."""

    def __init__(self) -> None:
        self._values = [pa.array([], TEXT)]
        self._codes: list[np.ndarray] = []
        self._waiting: list[pa.Array] = []
        self._measurements = False  # fractions and times that hardly repeat, which a hash table would only bloat
        self._spill: Spill | None = None

    def add(self, cells: pa.Array) -> None:
        if not (self._codes or self._waiting) and are_long_texts(cleaned(cells[:_CLEANED_AT_ONCE]), FEWEST_SPILLED):
            self._spill = Spill()
        if self._spill:
            self._codes.append(self._spill.add(cleaned(cells)))
            return
        self._waiting.append(cells)
        # Each batch hashes the known values again. Batches of at least their number keep the total linear.
        known = 0 if self._measurements else len(self._values[0])
        if sum(map(len, self._waiting)) >= max(_BATCH_ROWS, known):
            self._number_waiting()

    def _number_waiting(self) -> None:
        known = sum(map(len, self._values))
        if self._measurements:
            self._values += map(pc.utf8_trim_whitespace, self._waiting)
            self._codes.append(np.arange(known, sum(map(len, self._values)), dtype=np.int32))
        else:
            encoded = pa.chunked_array([*self._values, *self._waiting], TEXT).dictionary_encode()
            codes = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
            values = encoded.chunks[-1].dictionary
            self._codes.append(codes[known:].astype(np.min_scalar_type(-len(values))))
            self._values = [values]
            if len(values) > 0.95 * sum(map(len, self._codes)) >= 0.95 * _BATCH_ROWS:
                some = values[:1000]
                self._measurements = pc.match_substring_regex(some, _MEASUREMENT).true_count > 0.9 * len(some)
                self._values = [pc.utf8_trim_whitespace(values) if self._measurements else values]
        self._waiting = []

    def finish(self) -> Column:
        if sum(map(len, self._waiting)):
            self._number_waiting()
        codes = np.concatenate([np.zeros(0, np.int8), *self._codes])
        self._codes = []
        pa.default_memory_pool().release_unused()
        if self._spill:
            return Column(codes, self._spill.texts())
        written = pa.concat_arrays(self._values) if len(self._values) > 1 else self._values[0]
        self._values = []
        pa.default_memory_pool().release_unused()
        if self._measurements:
            return Column(codes, written)
        pieces = [written[start : start + _CLEANED_AT_ONCE] for start in range(0, len(written), _CLEANED_AT_ONCE)]
        if all(cleaned(piece).equals(piece) for piece in pieces):
            return Column(codes, written)
        values = cleaned(written)
        encoded = values.dictionary_encode()
        return Column(encoded.indices.to_numpy()[codes], encoded.dictionary)


def as_texts(cells: Iterable[object]) -> pa.Array:
    return pa.array([as_text(cell).encode(errors="replace") for cell in cells], TEXT)


def column_of(cells: Iterable[object] | pa.Array, heading: str = "") -> Column:
    builder = ColumnBuilder()
    builder.add(cells if isinstance(cells, pa.Array) else as_texts(cells))
    column = builder.finish()
    column.heading = heading
    return column


def without_float_tails(column: Column) -> Column:
    """Return a column of whole numbers without their '.0'. pandas writes the ids of a column that has gaps as 7.0."""
    if not pc.all(pc.match_substring_regex(column.values, r"^([0-9]+\.0)?$")).as_py():
        return column
    return replace(column, values=pc.utf8_slice_codeunits(column.values, 0, -2))


def block_column(block: Block, heading: str) -> Column:
    present = ~np.isnan(block.numbers).all(axis=1)
    return Column(present.astype(np.int8), pa.array(["", f"{len(block.headings)} numbers"], TEXT), heading, block=block)


def as_text(cell: object) -> str:
    """Return a typed cell as the text that a person would see: 7, not 7.0."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        try:
            return cell.decode()
        except UnicodeDecodeError:  # It is no text, but a key such as a UUID.
            return cell.hex()
    if isinstance(cell, list | tuple | set | np.ndarray):
        items = [item if isinstance(item, dict) else as_text(item) for item in cell]
        return json.dumps(items, ensure_ascii=False, default=str) if items else ""
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, float | np.floating) and float(cell).is_integer() and abs(float(cell)) < 2**63:
        return str(int(cell))
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return str(cell)
