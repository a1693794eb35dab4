"""Weightings of rows. Those that take a span write that span of `out`."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.matrices.recipes import Weighting
from cmf.storage.arrays import load_array, save_array
from cmf.storage.blocks import BlockMatrix

SIZES = "sizes.npy"
_CSR_PARTS = ("data", "indices", "indptr")


def scale_rows(block: scipy.sparse.csr_array, factors: np.ndarray) -> scipy.sparse.csr_array:
    """Multiply each row by its factor, in place.

    A tiny weight needs a factor beyond float32, and only then is the product taken in float64.
    """
    precision = np.float32 if factors.max(initial=0) < 1e30 else np.float64
    block.data *= np.repeat(factors.astype(precision), np.diff(block.indptr))
    return block


def row_sums(offsets: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return each row's sum. An empty row gets 1, so that the sums can be divided by."""
    sums = np.zeros(len(offsets) - 1)
    if len(values):
        used = np.diff(offsets) > 0
        sums[used] = np.add.reduceat(values, offsets[:-1][used], dtype=np.float64)
    return np.where(sums > 0, sums, 1)


def unit_rows(block: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    return scale_rows(block, row_sums(block.indptr, np.square(block.data, dtype=np.float64)) ** -0.5)


def share_rows(block: scipy.sparse.csr_array, total: float = 1) -> scipy.sparse.csr_array:
    """Scale each row so that it sums to `total`."""
    return scale_rows(block, total / row_sums(block.indptr, block.data))


def rarity(entities: int, sizes: np.ndarray, power: float) -> np.ndarray:
    """Return idf ** power, for columns that `sizes` entities have."""
    idf = np.log((entities + 1) / np.maximum(sizes, 1)).astype(np.float32)
    return idf**power


def trusted_rarity(entities: int, sizes: np.ndarray, weighting: Weighting) -> np.ndarray:
    """Return the rarity times n / (n + few_entities), since vectors learn little from a column that few have."""
    holders = np.maximum(sizes, 1).astype(np.float32)
    return rarity(entities, sizes, weighting.idf_power) * holders / (holders + weighting.few_entities)


def damping(degrees: np.ndarray, weighting: Weighting) -> np.ndarray:
    return (degrees.astype(np.float32) + 1) ** -weighting.hub_damping


def with_names(
    counts: scipy.sparse.csr_array, name_words: scipy.sparse.csr_array, times: float
) -> scipy.sparse.csr_array:
    """Add the words of each entity's name to its counts.

    A name alone is no evidence, so an entity without text gets nothing.
    """
    has_text = np.diff(counts.indptr) > 0
    return counts + scale_rows(name_words, times * has_text)


def with_ancestors(labels: scipy.sparse.csr_array, up: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    """Return the labels spread two levels up the hierarchy, so that cousins have something in common."""
    above = labels @ up
    return labels + above + above @ up


def word_frequencies(span: slice, counts: BlockMatrix, name_words: BlockMatrix, times: float, out: BlockMatrix) -> None:
    """Write log(1 + tf) for one block of word counts, with the words of the names added."""
    block = with_names(counts.block(span), name_words.block(span), times)
    block.data = np.log1p(block.data)
    out.write(span, block)


def store_parent_shares(parents: BlockMatrix, weighting: Weighting, folder: Path) -> None:
    """Store each label's shares of its parents in one piece, since any block of entities may need any label."""
    shares = share_rows(parents.whole(), weighting.parent_share)
    for part in _CSR_PARTS:
        save_array(folder / f"{part}.npy", getattr(shares, part))


def label_frequencies(span: slice, labels: BlockMatrix, shares: Path, out: BlockMatrix) -> None:
    arrays = tuple(load_array(shares / f"{part}.npy") for part in _CSR_PARTS)
    up = scipy.sparse.csr_array(arrays, shape=(labels.columns, labels.columns))
    out.write(span, with_ancestors(labels.block(span), up))


def keep_best(block: scipy.sparse.csr_array, count: int) -> None:
    for row in np.flatnonzero(np.diff(block.indptr) > count):
        values = block.data[block.indptr[row] : block.indptr[row + 1]]
        values[np.argpartition(-values, count)[count:]] = 0
    block.eliminate_zeros()


def _on_columns(block: scipy.sparse.csr_array, kept: np.ndarray, columns: int) -> scipy.sparse.csr_array:
    """Return the kept columns, renumbered from 0."""
    block.data *= kept[block.indices]
    block.eliminate_zeros()
    numbers = np.cumsum(kept, dtype=np.int32) - 1
    return scipy.sparse.csr_array((block.data, numbers[block.indices], block.indptr), shape=(block.shape[0], columns))


def common_columns(span: slice, matrix: BlockMatrix, sizes: Path, min_entities: int, out: BlockMatrix) -> None:
    out.write(span, _on_columns(matrix.block(span), load_array(sizes / SIZES) >= min_entities, out.columns))


def tf_idf(
    span: slice,
    matrix: BlockMatrix,
    sizes: Path,
    min_entities: int,
    top_cells: int | None,
    weighting: Weighting,
    out: BlockMatrix,
) -> None:
    """Write each entity's best cells by value * rarity, at unit length."""
    holders = load_array(sizes / SIZES)
    kept = holders >= min_entities
    block = _on_columns(matrix.block(span), kept, out.columns)
    block.data *= trusted_rarity(matrix.rows, holders[kept], weighting)[block.indices]
    if top_cells:
        keep_best(block, top_cells)
    out.write(span, unit_rows(block))


def raised(span: slice, matrix: BlockMatrix, power: float, out: BlockMatrix) -> None:
    out.write(span, matrix.block(span).power(power))


def undirected(span: slice, forward: BlockMatrix, backward: BlockMatrix, out: BlockMatrix) -> None:
    out.write(span, forward.block(span, copy=False) + backward.block(span, copy=False))


def neighbour_shares(span: slice, links: BlockMatrix, degrees: Path, weighting: Weighting, out: BlockMatrix) -> None:
    """Write rows that sum to 1, in which a hub counts for less."""
    block = share_rows(links.block(span))  # first, or damping could take a tiny weight to zero
    block.data *= damping(load_array(degrees / SIZES)[block.indices], weighting)
    out.write(span, share_rows(block))


def link_rows(
    span: slice,
    walks: BlockMatrix,
    forward: BlockMatrix,
    backward: BlockMatrix,
    sizes: Path,
    boxed: float,
    weighting: Weighting,
    out: BlockMatrix,
) -> None:
    """Write rows of what walks from an entity meet, and of who links to it, in equal parts.

    Walks alone miss most links of a dense graph.
    As far as the graph is `boxed`, mutual links give way to those that go one way, and a row's length to those that
    come in.
    """
    outgoing, incoming = forward.block(span), backward.block(span)
    mutual_out, mutual_in = outgoing.multiply(incoming.sign()), incoming.multiply(outgoing.sign())
    direct = share_rows(scipy.sparse.csr_array(incoming + np.float32(boxed) * (outgoing - mutual_out - mutual_in)))
    degrees = load_array(sizes / SIZES)
    direct.data *= damping(degrees[direct.indices], weighting)
    block = unit_rows(unit_rows(walks.block(span)) + unit_rows(direct))
    only_in = degrees[span] - np.diff(outgoing.indptr)
    standing = (degrees[span] + 1 + only_in * boxed / (1 - boxed)) / degrees.mean()
    out.write(span, scale_rows(block, standing**weighting.degree_power))
