"""Sparse by dense, the step that the default model spends its time in."""

import numpy as np

from cmf.matrices.jit import kernel, prefetch
from cmf.matrices.weights import row_sums
from cmf.storage.blocks import BlockMatrix
from cmf.storage.pool import DenseMatrix

GROUP = 8  # table rows summed in one sweep. Fetching them is what takes the time, and so the fetches overlap.


@kernel
def _multiply(offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    """out[i] = sum over the cells of row i of value * table[column]"""
    width, last = table.shape[1], len(columns) - 1
    v, j = np.empty(GROUP, np.float32), np.empty(GROUP, np.int64)
    for row in range(len(out)):
        total, stop = out[row], offsets[row + 1]
        for k in range(width):
            total[k] = 0
        for first in range(offsets[row], stop, GROUP):
            for slot in range(GROUP):
                # Only the start of a row of the next group: the CPU streams the rest faster than if asked.
                prefetch(table, np.int64(columns[min(min(first + GROUP, stop) + slot, last)]) * width)
                cell = min(first + slot, stop - 1)  # a short group repeats its last row, with weight 0
                v[slot], j[slot] = values[cell] * (cell == first + slot), columns[cell]
            v0, v1, v2, v3, v4, v5, v6, v7 = v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]
            t0, t1, t2, t3 = table[j[0]], table[j[1]], table[j[2]], table[j[3]]
            t4, t5, t6, t7 = table[j[4]], table[j[5]], table[j[6]], table[j[7]]
            for k in range(width):
                half = v0 * t0[k] + v1 * t1[k] + v2 * t2[k] + v3 * t3[k]
                total[k] += half + v4 * t4[k] + v5 * t5[k] + v6 * t6[k] + v7 * t7[k]


def _times(cells: tuple[np.ndarray, ...], table: DenseMatrix, room: np.ndarray | None) -> np.ndarray:
    dense = table.read().view()
    dense.flags.writeable = False  # as a mapped table is, so that one compiled version serves both
    out = np.empty((len(cells[0]) - 1, dense.shape[1]), np.float32) if room is None else room
    _multiply(cells[0], cells[1], cells[2], dense, out)
    return out


def multiply(span: slice, matrix: BlockMatrix, table: DenseMatrix, room: np.ndarray | None = None) -> np.ndarray:
    """One row block of `matrix @ table`."""
    return _times(matrix.arrays(span), table, room)


def row_means(span: slice, matrix: BlockMatrix, table: DenseMatrix) -> np.ndarray:
    """The same, with each row's values scaled to sum to 1."""
    offsets, _, values = cells = matrix.arrays(span)
    out = _times(cells, table, None)
    out /= row_sums(offsets, values).astype(np.float32)[:, None]
    return out
