"""A sparse matrix as row blocks on disk."""

from __future__ import annotations

import json
import math
import uuid
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.storage.arrays import array_writer, load_array, offsets_of, stretches


def block_rows(rows: int) -> int:
    """Return the number of rows in a block.

    It is about 8 sqrt(rows), so the blocks x blocks pieces of a transpose grow only as fast as the rows do.
    """
    return max(512, 2 ** round(math.log2(8 * math.sqrt(max(rows, 1)))))


def spans(rows: int) -> list[slice]:
    size = block_rows(rows)
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def block_file(folder: Path, span: slice) -> Path:
    return folder / f"{span.start:09d}.npy"


def write_whole(path: Path, *parts: np.ndarray) -> None:
    """Write a task's int32 output by rename, since a cluster may run one task twice at once."""
    draft = path.with_name(f".{uuid.uuid4().hex}")
    with array_writer(draft, np.int32, parts[0].shape[1:]) as append:
        for part in parts:
            append(part)
    draft.replace(path)


def _rows_between(matrix: scipy.sparse.csr_array, start: int, stop: int) -> scipy.sparse.csr_array:
    """Return some consecutive rows, without the scan of their columns that SciPy's slice makes."""
    offsets = matrix.indptr[start : stop + 1]
    cells = slice(offsets[0], offsets[-1])
    own = matrix.data[cells], matrix.indices[cells], offsets - offsets[0]
    return scipy.sparse.csr_array(own, shape=(stop - start, matrix.shape[1]))


def _stacked(parts: list[scipy.sparse.csr_array]) -> scipy.sparse.csr_array:
    return parts[0] if len(parts) == 1 else scipy.sparse.vstack(parts, format="csr")


@dataclass(frozen=True)
class BlockMatrix:
    """This is a sparse matrix on disk.

    Each block is one int32 file: CSR row offsets, then columns, then the bits of the float32 values.
    """

    folder: Path
    rows: int
    columns: int

    @classmethod
    def create(cls, folder: Path, rows: int, columns: int) -> BlockMatrix:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "shape.json").write_text(json.dumps([int(rows), int(columns)]))
        return cls(folder, int(rows), int(columns))

    @classmethod
    def open(cls, folder: Path) -> BlockMatrix:
        return cls(folder, *json.loads((folder / "shape.json").read_bytes()))

    @classmethod
    def from_parts(cls, folder: Path, shape: tuple[int, int], parts: Iterable[scipy.sparse.csr_array]) -> BlockMatrix:
        """Store consecutive groups of rows, of any sizes, holding about one block at a time."""
        matrix = cls.create(folder, *shape)
        unwritten = deque(matrix.spans)
        waiting: list[scipy.sparse.csr_array] = []
        waiting_rows = 0
        for part in parts:
            used = 0  # rows of this part that are written
            while unwritten and waiting_rows + part.shape[0] - used >= unwritten[0].stop - unwritten[0].start:
                span = unwritten.popleft()
                cut = used + span.stop - span.start - waiting_rows
                matrix.write(span, _stacked([*waiting, _rows_between(part, used, cut)]))
                waiting, waiting_rows, used = [], 0, cut
            waiting.append(_rows_between(part, used, part.shape[0]))
            waiting_rows += part.shape[0] - used
        return matrix

    @classmethod
    def from_csr(cls, folder: Path, whole: scipy.sparse.csr_array) -> BlockMatrix:
        return cls.from_parts(folder, whole.shape, [whole])

    @property
    def spans(self) -> list[slice]:
        return spans(self.rows)

    def write(self, span: slice, block: scipy.sparse.csr_array) -> None:
        bits = block.data.astype(np.float32, copy=False).view(np.int32)
        write_whole(block_file(self.folder, span), block.indptr, block.indices, bits)

    def arrays(self, span: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return a block's row offsets, columns and values, mapped and read-only."""
        packed = load_array(block_file(self.folder, span))
        offsets = packed[: span.stop - span.start + 1]
        cells = packed[len(offsets) :]
        return offsets, cells[: offsets[-1]], cells[offsets[-1] :].view(np.float32)

    def block(self, span: slice, copy: bool = True) -> scipy.sparse.csr_array:
        """Return one block of rows, which is read-only unless it is a `copy`."""
        offsets, columns, values = self.arrays(span)
        return scipy.sparse.csr_array((values, columns, offsets), shape=(len(offsets) - 1, self.columns), copy=copy)

    def blocks(self) -> Iterator[scipy.sparse.csr_array]:
        return map(self.block, self.spans)

    def row(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """Return one row's columns and values."""
        row = self.take(np.array([index]))
        return row.indices, row.data

    def take(self, rows: np.ndarray) -> scipy.sparse.csr_array:
        """Return some rows, in the order given, reading nothing else."""
        size = block_rows(self.rows)
        order = np.argsort(rows, kind="stable")
        parts = [scipy.sparse.csr_array((0, self.columns), dtype=np.float32)]
        for block in np.unique(rows // size).tolist():
            span = self.spans[block]
            offsets, columns, values = self.arrays(span)
            wanted = rows[order][slice(*np.searchsorted(rows, [span.start, span.stop], sorter=order))] - span.start
            lengths = offsets[wanted + 1] - offsets[wanted]
            cells = stretches(offsets[wanted], lengths)
            part = (values[cells], columns[cells], offsets_of(lengths))
            parts.append(scipy.sparse.csr_array(part, shape=(len(wanted), self.columns)))
        return scipy.sparse.vstack(parts, format="csr")[np.argsort(order)]

    def take_columns(self, wanted: np.ndarray) -> scipy.sparse.csr_array:
        """Return some columns, as rows. It scans the whole matrix."""
        distinct, order = np.unique(wanted, return_inverse=True)
        is_wanted = np.zeros(self.columns, bool)
        is_wanted[distinct] = True
        rows, places, found = [], [], []
        for span in self.spans:
            offsets, columns, values = self.arrays(span)
            cells = np.flatnonzero(is_wanted[columns])
            rows.append(span.start + np.searchsorted(offsets, cells, side="right") - 1)
            places.append(np.searchsorted(distinct, columns[cells]))
            found.append(values[cells])
        triples = np.concatenate(found), (np.concatenate(places), np.concatenate(rows))
        return scipy.sparse.csr_array(triples, shape=(len(distinct), self.rows))[order]

    def whole(self) -> scipy.sparse.csr_array:
        if not self.rows:
            return scipy.sparse.csr_array((0, self.columns), dtype=np.float32)
        return scipy.sparse.vstack([self.block(span, copy=False) for span in self.spans], format="csr")

    def row_lengths(self) -> np.ndarray:
        return np.concatenate([np.zeros(0, np.int32), *(np.diff(self.arrays(span)[0]) for span in self.spans)])

    def column_lengths(self) -> np.ndarray:
        lengths = np.zeros(self.columns, np.int64)
        for span in self.spans:
            lengths += np.bincount(self.arrays(span)[1], minlength=self.columns)
        return lengths

    @cached_property
    def cells(self) -> int:
        return int(self.row_lengths().sum(dtype=np.int64))
