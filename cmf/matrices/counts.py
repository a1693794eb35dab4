"""Co-occurrence in walks, counted one row block at a time, and its PPMI."""

import shutil
from pathlib import Path

import numpy as np
from scipy import sparse

from cmf.matrices.compiling import kernel
from cmf.matrices.graph import Graph
from cmf.matrices.jit import bucket_order, prefetch
from cmf.matrices.recipes import Counting, Walking
from cmf.matrices.shuffle import Spill
from cmf.matrices.walks import END, walk_block
from cmf.storage.arrays import load_array, owners_of, save_array
from cmf.storage.blocks import BlockMatrix, spans
from cmf.storage.folders import new_folder
from cmf.storage.pool import Pool

AHEAD = 8  # visits between a prefetch and its use


@kernel
def _windows(walks: np.ndarray, positions: np.ndarray, window: int, out: np.ndarray) -> None:
    """Fill row i of `out` with the vertex at flat position `positions[i]`, then those up to `window` either side."""
    length = walks.shape[1]
    for index in range(len(positions)):
        prefetch(walks, np.int64(positions[min(index + AHEAD, len(positions) - 1)]))
        walk, step = divmod(np.uint32(positions[index]), np.uint32(length))
        out[index, 0] = walks[walk, step]
        for distance in range(1, window + 1):
            out[index, 2 * distance - 1] = walks[walk, step - distance] if step >= distance else END
            out[index, 2 * distance] = walks[walk, step + distance] if step + distance < length else END


@kernel
def _count(
    windows: np.ndarray,
    order: np.ndarray,
    visits: np.ndarray,
    first_column: int,
    width: int,
    min_count: int,
    out: tuple[np.ndarray, np.ndarray, np.ndarray],
    row_totals: np.ndarray,
    column_totals: np.ndarray,
) -> None:
    """Write #(a, b) as CSR in `out`. `order[visits[a]:visits[a + 1]]` are the windows round row a.

    A column's count in this row is how far its tally stands above `base`, so no tally is ever cleared.
    """
    offsets, columns, counts = out
    tally = np.zeros(width, np.uint32)
    cells, base, slots, last = 0, 0, windows.shape[1], len(order) - 1
    for row in range(len(row_totals)):
        total = 0
        for visit in range(visits[row], visits[row + 1]):
            prefetch(windows, np.int64(order[min(visit + 2 * AHEAD, last)]) * slots)
            prefetch(windows, np.int64(order[min(visit + 2 * AHEAD, last)]) * slots + slots - 1)
            here, later = windows[order[visit]], windows[order[min(visit + AHEAD // 2, last)]]
            for slot in range(1, slots):
                prefetch(tally, np.int64(later[slot] - first_column))
                column = here[slot] - first_column
                if column >= 0:
                    tally[column] = raised = max(tally[column], base) + 1
                    columns[cells] = column
                    cells += raised == base + min_count
                    total += 1
                    if len(column_totals):
                        column_totals[column] += 1
        for cell in range(offsets[row], cells):
            counts[cell] = tally[columns[cell]] - base
        offsets[row + 1], row_totals[row] = cells, total
        base += total


def _walk_and_index(span: slice, graph: Graph, walking: Walking, entities: int, folder: Path) -> Spill:
    """Store a block of walks, and beside it the positions at which each row block's entities are visited."""
    walks = walk_block(span, graph, walking)
    visited = walks.ravel() if graph.vertices == entities else np.where(walks < entities, walks, END).ravel()
    spill = Spill.write(folder, visited, entities, lambda order: order[:, None])
    save_array(spill.path.with_suffix(".npy"), walks)
    return spill


def _count_block(
    span: slice, spills: list[Spill], graph: Graph, window: int, counting: Counting, out: BlockMatrix
) -> tuple[np.ndarray, np.ndarray]:
    positions, height = [spill.read(span).ravel() for spill in spills], span.stop - span.start
    windows, filled = np.empty((sum(map(len, positions)), 2 * window + 1), np.int32), 0
    for spill, visits in zip(spills, positions, strict=True):
        _windows(load_array(spill.path.with_suffix(".npy")), visits, window, windows[filled:])
        filled += len(visits)
    order, starts = bucket_order(windows[:, 0] - np.int32(span.start), 0, height)
    room = int(np.minimum(np.diff(starts) * 2 * window, out.columns).sum()) + 1
    offsets, columns, counts = np.zeros(height + 1, np.int32), np.empty(room, np.int32), np.empty(room, np.float32)
    first_column = graph.vertices - out.columns
    totals = np.zeros(height), np.zeros(out.columns if first_column else 0)  # among entities, the counts are symmetric
    _count(windows, order, starts, first_column, out.columns, counting.min_count, (offsets, columns, counts), *totals)
    cells = counts[: offsets[-1]], columns[: offsets[-1]], offsets
    out.write(span, sparse.csr_array(cells, shape=(height, out.columns)))
    return totals


def _ppmi_block(span: slice, counts: BlockMatrix, totals: tuple[Path, Path], out: BlockMatrix) -> None:
    """Write one block of the PPMI, which is max(0, log(#(a, b) / (#a * p(b))))."""
    block, (row_totals, context_shares) = counts.block(span), map(load_array, totals)
    block.data /= row_totals[span][owners_of(block.indptr)] * context_shares[block.indices]
    block.data = np.log(block.data)
    block.data[block.data < 1e-6] = 0  # below float32's rounding of a ratio of 1
    block.eliminate_zeros()
    out.write(span, block)


def ppmi(
    graph: Graph, entities: int, walking: Walking, window: int, counting: Counting, folder: Path, pool: Pool
) -> BlockMatrix:
    """Return the PPMI of walks.

    It is entity by entity or, for a bipartite graph, entity by the vertices of the other side.
    """
    work, shape = new_folder(pool.scratch), (entities, graph.vertices - entities or entities)
    counts, out = BlockMatrix.create(work / "counts", *shape), BlockMatrix.create(folder, *shape)
    spills = pool.run(_walk_and_index, spans(graph.vertices), graph, walking, entities, work, stage="Walking")
    pool.progress.begin("Counting", len(counts.spans))
    row_totals, column_totals = [], np.zeros(graph.vertices - entities)
    for rows, columns in pool.map(_count_block, counts.spans, spills, graph, window, counting, counts):
        row_totals.append(rows)
        column_totals += columns
        pool.progress.advance()
    of_rows = np.concatenate(row_totals)
    if not len(column_totals):
        column_totals = of_rows
    totals = work / "rows.npy", work / "columns.npy"
    save_array(totals[0], of_rows.astype(np.float32))
    save_array(totals[1], (column_totals / max(column_totals.sum(), 1)).astype(np.float32))
    pool.run(_ppmi_block, counts.spans, counts, totals, out, stage="PPMI")
    shutil.rmtree(work, ignore_errors=True)
    return out
