"""Sparse by dense, the step that the default model spends its time in."""

import numpy as np

from cmf.matrices.jit import FLOATS_PER_LINE, kernel, prefetch
from cmf.storage.blocks import BlockMatrix
from cmf.storage.pool import Table

AHEAD = 8  # cells between asking for a row of the table and using it
LINES = 4  # of that row to ask for; the CPU streams the rest, and asking for all of them is slower


@kernel
def _multiply(offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    """out[i] = sum over the cells of row i of value * table[column]. Fetching table rows is what takes the time."""
    width, last = table.shape[1], len(columns) - 1
    for row in range(len(out)):
        total, cell, stop = out[row], offsets[row], offsets[row + 1]
        for k in range(width):
            total[k] = 0
        while cell < stop:
            taken = 4 if cell + 4 <= stop else 1  # four rows at once keep more fetches in flight
            for soon in range(cell + AHEAD, cell + AHEAD + taken):
                for line in range(LINES):
                    prefetch(table, np.int64(columns[min(soon, last)]) * width + line * FLOATS_PER_LINE)
            a, w = values[cell], table[columns[cell]]
            if taken == 1:
                for k in range(width):
                    total[k] += a * w[k]
            else:
                b, c, d = values[cell + 1], values[cell + 2], values[cell + 3]
                x, y, z = table[columns[cell + 1]], table[columns[cell + 2]], table[columns[cell + 3]]
                for k in range(width):
                    total[k] += a * w[k] + b * x[k] + c * y[k] + d * z[k]
            cell += taken


def multiply(span: slice, matrix: BlockMatrix, table: Table, room: np.ndarray | None = None) -> np.ndarray:
    """One row block of `matrix @ table`."""
    dense = table.read().view()
    dense.flags.writeable = False  # as a mapped table is, so that one compiled version serves both
    out = np.empty((span.stop - span.start, dense.shape[1]), np.float32) if room is None else room
    _multiply(*matrix.arrays(span), dense, out)
    return out


def row_means(span: slice, matrix: BlockMatrix, table: Table) -> np.ndarray:
    """The same, with each row's values scaled to sum to 1."""
    offsets, _, values = matrix.arrays(span)
    sums = np.diff(np.concatenate([[0], np.cumsum(values, dtype=np.float64)])[offsets])
    out = multiply(span, matrix, table)
    out /= np.where(sums > 0, sums, 1).astype(np.float32)[:, None]
    return out
