"""Weightings of one row block. Each takes a span and writes that span of `out`."""

from pathlib import Path

import numpy as np
from scipy import sparse

from cmf.storage.arrays import load_array, save_array
from cmf.storage.blocks import BlockMatrix

TITLE_COUNT = 6  # a word of an entity's name or aliases counts as this many uses in its text
IDF_POWER = 2.0
IDF_FLOOR = 3.0  # what the commonest words still weigh; they tell what kind of thing a text is about
HUB_DAMPING = 0.5  # a neighbour counts in proportion to 1 / degree ** this
PARENT_SHARE = 0.5  # of a label, which the parents of its category share
BORROWING = 8.0  # an entity with n cells takes BORROWING / sqrt(n) parts of its neighbours' mean
SIZES = "sizes.npy"
_CSR_PARTS = ("data", "indices", "indptr")


def scale_rows(block: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    block.data *= np.repeat(factors.astype(np.float32), np.diff(block.indptr))
    return block


def _row_sums(block: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    sums = np.zeros(block.shape[0])
    if len(values):
        used = np.diff(block.indptr) > 0
        sums[used] = np.add.reduceat(values, block.indptr[:-1][used], dtype=np.float64)
    return np.where(sums > 0, sums, 1)


def unit_rows(block: sparse.csr_array) -> sparse.csr_array:
    return scale_rows(block, _row_sums(block, np.square(block.data, dtype=np.float64)) ** -0.5)


def word_counts(span: slice, words: BlockMatrix, titles: BlockMatrix, out: BlockMatrix) -> None:
    """log(1 + tf), titles included. A name alone is no evidence, so an entity without text gets nothing."""
    text = words.block(span)
    block = text + scale_rows(titles.block(span), TITLE_COUNT * (np.diff(text.indptr) > 0))
    block.data = np.log1p(block.data)
    out.write(span, block)


def parent_shares(parents: BlockMatrix, folder: Path) -> None:
    """Store the hierarchy in one piece, since any block of entities may need any category."""
    shares = parents.whole()
    scale_rows(shares, PARENT_SHARE / _row_sums(shares, shares.data))
    for part in _CSR_PARTS:
        save_array(folder / f"{part}.npy", getattr(shares, part))


def with_parents(span: slice, categories: BlockMatrix, shares: Path, out: BlockMatrix) -> None:
    """Labels spread two levels up the hierarchy, so that cousins have something in common."""
    arrays = tuple(load_array(shares / f"{part}.npy") for part in _CSR_PARTS)
    up, own = sparse.csr_array(arrays, shape=(categories.columns,) * 2), categories.block(span)
    above = own @ up
    out.write(span, own + above + above @ up)


def _keep_best(block: sparse.csr_array, most: int) -> None:
    for row in np.flatnonzero(np.diff(block.indptr) > most):
        values = block.data[block.indptr[row] : block.indptr[row + 1]]
        values[np.argpartition(-values, most)[most:]] = 0


def _kept_columns(block: sparse.csr_array, sizes: np.ndarray, least: int, columns: int) -> sparse.csr_array:
    """Columns that `least` entities have, renumbered from 0."""
    kept = sizes >= least
    block.data *= kept[block.indices]
    block.eliminate_zeros()
    numbers = np.cumsum(kept, dtype=np.int32) - 1
    return sparse.csr_array((block.data, numbers[block.indices], block.indptr), shape=(block.shape[0], columns))


def common_columns(span: slice, matrix: BlockMatrix, sizes: Path, least: int, out: BlockMatrix) -> None:
    out.write(span, _kept_columns(matrix.block(span), load_array(sizes / SIZES), least, out.columns))


def tf_idf(span: slice, matrix: BlockMatrix, sizes: Path, least: int, most: int | None, out: BlockMatrix) -> None:
    """Each entity's `most` best cells by value * (idf ** IDF_POWER + IDF_FLOOR), at unit length."""
    counts = load_array(sizes / SIZES)
    block = _kept_columns(matrix.block(span), counts, least, out.columns)
    idf = np.log((matrix.rows + 1) / counts[counts >= least]).astype(np.float32)
    block.data *= (idf**IDF_POWER + IDF_FLOOR)[block.indices]
    if most:
        _keep_best(block, most)
        block.eliminate_zeros()
    out.write(span, unit_rows(block))


def undirected(span: slice, forward: BlockMatrix, backward: BlockMatrix, summed: bool, out: BlockMatrix) -> None:
    block = forward.block(span) + backward.block(span)
    if not summed:
        block.data[:] = 1
    out.write(span, block)


def neighbour_shares(span: slice, links: BlockMatrix, degrees: Path, out: BlockMatrix) -> None:
    """Rows that sum to 1, in which a hub counts for less."""
    block = links.block(span)
    block.data *= (load_array(degrees / SIZES)[block.indices] + np.float32(1)) ** -HUB_DAMPING
    out.write(span, scale_rows(block, 1 / _row_sums(block, block.data)))


def borrowing(span: slice, shares: BlockMatrix, cells: BlockMatrix, out: BlockMatrix) -> None:
    """I + diag(a) P at unit length: an entity keeps its own row, and the less that says, the more it borrows."""
    own_cells = np.maximum(np.diff(cells.arrays(span)[0]), 1)
    block = scale_rows(shares.block(span), BORROWING / np.sqrt(own_cells))
    out.write(span, unit_rows(block + sparse.eye_array(*block.shape, k=span.start, dtype=np.float32, format="csr")))
