"""This multiplies a sparse matrix by a dense table, which is where the default model spends its time.

Fetching the table's rows is what takes the time. So a table that is too large for the CPU's cache is rounded to a byte
a number, with a scale for each row. That adds 1% of noise to a row, which a sum of many rows averages out.
"""

from dataclasses import dataclass

import numpy as np

from cmf.matrices.compiling import kernel
from cmf.matrices.jit import FLOATS_PER_LINE, prefetch
from cmf.matrices.weights import row_sums
from cmf.storage.blocks import BlockMatrix, spans
from cmf.storage.pool import DenseMatrix, Pool

GROUP = 8  # This many table rows are summed in one sweep, so that their fetches overlap.
AHEAD = 2 * GROUP  # A row is prefetched this many cells before it is used.
LINE = 4 * FLOATS_PER_LINE  # bytes
MOST_EXACT_BYTES = 2**24  # A table with more bytes than this is rounded. Raise the recipes' `revision` if it changes.


@kernel
def _round(block: np.ndarray, out: np.ndarray, scales: np.ndarray) -> None:
    """Round each row to bytes, so that block[i] is about out[i] * scales[i]."""
    # Without their sign, floats are in the same order as their bits, which are faster to compare.
    bits = block.view(np.int32)
    for row in range(len(block)):
        largest = np.int32(0)
        for k in range(block.shape[1]):
            largest = max(largest, np.int32(bits[row, k] & 0x7FFFFFFF))
        scales[row] = max(np.int32(largest).view(np.float32) / np.float32(127), np.float32(1e-30))
        factor = np.float32(1) / scales[row]
        for k in range(block.shape[1]):
            out[row, k] = np.int32(np.rint(block[row, k] * factor))


def _stays_exact(rows: int, width: int) -> bool:
    return 4 * rows * width <= MOST_EXACT_BYTES


@dataclass(frozen=True)
class Operand:
    """This is the dense side of a product. A rounded row fills whole cache lines, and ends with its scale."""

    stored: DenseMatrix
    width: int
    is_rounded: bool = False

    @classmethod
    def empty(cls, pool: Pool, rows: int, width: int) -> "Operand":
        if _stays_exact(rows, width):
            return cls(pool.dense(rows, width), width)
        return cls(pool.dense(rows, (width + 4 + LINE - 1) // LINE * FLOATS_PER_LINE), width, True)

    @classmethod
    def of(cls, pool: Pool, dense: DenseMatrix) -> "Operand":
        rows, width = dense.read().shape
        if _stays_exact(rows, width):
            return cls(dense, width)
        table = cls.empty(pool, rows, width)
        pool.run(_copy, spans(rows), dense, table)
        return table

    def write(self, span: slice, block: np.ndarray) -> None:
        if self.is_rounded:
            room = self.stored.room(span)
            _round(np.require(block, np.float32, ["C", "W"]), room.view(np.int8), room[:, -1])
            block = room
        self.stored.write(span, block)

    def read(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows and their scales. Only the first `width` numbers of a row count."""
        stored = self.stored.read().view()
        # A mapped table is read-only too, so one compiled version of the kernel serves both.
        stored.flags.writeable = False
        if self.is_rounded:
            return stored.view(np.int8), stored[:, -1]
        return stored, np.broadcast_to(np.float32(1), len(stored))


def _copy(span: slice, dense: DenseMatrix, table: Operand) -> None:
    table.write(span, dense.read()[span])


@kernel
def _multiply(
    offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, table: np.ndarray, scales: np.ndarray, out: np.ndarray
) -> None:
    """Set out[i] to the sum, over the cells of row i, of value * scales[column] * table[column]."""
    width, stride, last = out.shape[1], table.shape[1], len(columns) - 1
    v, j = np.empty(GROUP, np.float32), np.empty(GROUP, np.int64)
    real = np.float32
    for row in range(len(out)):
        total, stop = out[row], offsets[row + 1]
        for k in range(width):
            total[k] = 0
        for first in range(offsets[row], stop, GROUP):
            for slot in range(GROUP):
                cell = min(first + slot, stop - 1)  # A short group repeats its last row, with weight 0.
                for k in range(0, stride, LINE):
                    prefetch(table, np.int64(columns[min(cell + AHEAD, last)]) * stride + k)
                j[slot] = columns[cell]
                v[slot] = values[cell] * (cell == first + slot) * scales[j[slot]]
            v0, v1, v2, v3, v4, v5, v6, v7 = v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]
            t0, t1, t2, t3 = table[j[0]], table[j[1]], table[j[2]], table[j[3]]
            t4, t5, t6, t7 = table[j[4]], table[j[5]], table[j[6]], table[j[7]]
            for k in range(width):
                half = v0 * real(t0[k]) + v1 * real(t1[k]) + v2 * real(t2[k]) + v3 * real(t3[k])
                total[k] += half + v4 * real(t4[k]) + v5 * real(t5[k]) + v6 * real(t6[k]) + v7 * real(t7[k])


def _times(cells: tuple[np.ndarray, ...], table: Operand, room: np.ndarray | None) -> np.ndarray:
    out = np.empty((len(cells[0]) - 1, table.width), np.float32) if room is None else room
    _multiply(*cells, *table.read(), out)
    return out


def multiply(span: slice, matrix: BlockMatrix, table: Operand, room: np.ndarray | None = None) -> np.ndarray:
    """Return one block of rows of `matrix @ table`."""
    return _times(matrix.arrays(span), table, room)


def row_means(span: slice, matrix: BlockMatrix, table: Operand) -> np.ndarray:
    """Return one block of rows of `matrix @ table`, with each row of the matrix scaled to sum to 1."""
    offsets, _, values = cells = matrix.arrays(span)
    out = _times(cells, table, None)
    out /= row_sums(offsets, values).astype(np.float32)[:, None]
    return out
