"""Sparse by dense, the step that the default model spends its time in."""

import numpy as np

from cmf.matrices.jit import kernel, prefetch_row
from cmf.storage.blocks import BlockMatrix
from cmf.storage.pool import Table

AHEAD = 6  # cells between asking for a row of the table and using it


@kernel
def _multiply(offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    """out[i] = sum over the cells of row i of value * table[column]. Fetching table rows is what takes the time."""
    width, last = table.shape[1], len(columns) - 1
    for row in range(len(out)):
        total, cell, stop = out[row], offsets[row], offsets[row + 1]
        for k in range(width):
            total[k] = 0
        while cell + 2 <= stop:
            prefetch_row(table, columns[min(cell + AHEAD, last)])
            prefetch_row(table, columns[min(cell + AHEAD + 1, last)])
            a, b, x, y = values[cell], values[cell + 1], table[columns[cell]], table[columns[cell + 1]]
            for k in range(width):
                total[k] += a * x[k] + b * y[k]
            cell += 2
        if cell < stop:
            prefetch_row(table, columns[min(cell + AHEAD, last)])
            a, x = values[cell], table[columns[cell]]
            for k in range(width):
                total[k] += a * x[k]


def multiply(span: slice, matrix: BlockMatrix, table: Table) -> np.ndarray:
    """One row block of `matrix @ table`."""
    dense = table.read().view()
    dense.flags.writeable = False  # as a mapped table is, so that one compiled version serves both
    out = np.empty((span.stop - span.start, dense.shape[1]), np.float32)
    _multiply(*matrix.arrays(span), dense, out)
    return out


def row_means(span: slice, matrix: BlockMatrix, table: Table) -> np.ndarray:
    """The same, with each row's values scaled to sum to 1."""
    offsets, _, values = matrix.arrays(span)
    sums = np.diff(np.concatenate([[0], np.cumsum(values, dtype=np.float64)])[offsets])
    out = multiply(span, matrix, table)
    out /= np.where(sums > 0, sums, 1).astype(np.float32)[:, None]
    return out
