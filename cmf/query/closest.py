"""The exact nearest rows of many vectors: a matrix product a tile at a time, and a heap for each query.

Where the queries are the targets, only the upper triangle is multiplied, and each tile feeds its columns' heaps too.
"""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import scipy  # It loads scipy.sparse on first use.
from threadpoolctl import threadpool_limits

from cmf.matrices.compiling import kernel
from cmf.storage.pool import usable_cores

TILE = 1024  # rows and columns; a tile of products stays in the CPU's cache while it is sifted
RUN = 64  # products that are tested at once, of which seldom any is good enough
MOST_HEAP_CELLS = 50_000_000  # the triangle needs every query's heap at once
NOBODY = -1


def _sift(
    tile: np.ndarray,
    first_query: int,
    first_target: int,
    own: tuple[np.ndarray, np.ndarray],
    mirrored: tuple[np.ndarray, np.ndarray],
    floors: np.ndarray,
    barred: tuple[np.ndarray, np.ndarray],
) -> None:
    """Offer each product to its row's heap in `own` and, if it tops its column's floor, to that heap in `mirrored`."""

    def offer(scores: np.ndarray, rows: np.ndarray, score: float, row: int, barred: np.ndarray) -> None:
        """Replace the root of a heap, which is its least, unless `row` is among the sorted `barred`."""
        low, high = 0, len(barred)
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if barred[middle] < row else (low, middle)
        if low < len(barred) and barred[low] == row:
            return
        place = 0
        while 2 * place + 1 < len(scores):
            child = 2 * place + 1
            child += child + 1 < len(scores) and scores[child + 1] < scores[child]
            if scores[child] >= score:
                break
            scores[place], rows[place] = scores[child], rows[child]
            place = child
        scores[place], rows[place] = score, row

    offsets, bars = barred
    for row in range(tile.shape[0]):
        query, scores, rows = first_query + row, own[0][row], own[1][row]
        for start in range(0, tile.shape[1], RUN):
            products, least = tile[row, start : start + RUN], floors[start : start + RUN]
            floor, good = scores[0], 0
            for step in range(len(products)):
                good += products[step] > min(floor, least[step])
            for step in range(len(products) if good else 0):
                column, product = start + step, products[step]
                target = first_target + column
                if product > scores[0]:
                    offer(scores, rows, product, target, bars[offsets[query] : offsets[query + 1]])
                if product > least[step]:
                    heap = mirrored[0][column]
                    offer(heap, mirrored[1][column], product, query, bars[offsets[target] : offsets[target + 1]])
                    least[step] = heap[0]


@cache
def _compiled_sift() -> Any:
    """Load Numba only now, since a single query does without it."""
    return kernel(_sift)


@dataclass(frozen=True)
class Closest:
    """This holds the nearest rows of some consecutive queries, the best first. An unfilled place has NOBODY."""

    span: slice
    rows: np.ndarray
    scores: np.ndarray


@dataclass
class _Search:
    queries: np.ndarray
    targets: np.ndarray
    count: int
    floor: float
    barred: scipy.sparse.csr_array

    def __post_init__(self) -> None:
        self.sift = _compiled_sift()
        self.lanes = usable_cores()
        self.triangle = self.queries is self.targets and len(self.queries) * self.count <= MOST_HEAP_CELLS
        self.waiting = self._heaps(len(self.queries) if self.triangle else 0)
        self.bars = self.barred.indptr.astype(np.int64), self.barred.indices.astype(np.int32)

    def _heaps(self, queries: int) -> tuple[np.ndarray, np.ndarray]:
        shape = (queries, self.count)
        return np.full(shape, self.floor, np.float32), np.full(shape, NOBODY, np.int32)

    def _lane(self, span: slice, lane: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the queries' heaps over one lane of targets.

        A tile of targets always goes to the same lane, so no two threads share a heap.
        """
        own = self._heaps(span.stop - span.start)
        if self.triangle:
            own[0][:] = self.waiting[0][span, :1]  # nothing below what earlier tiles found can matter
        room = np.empty(TILE * TILE, np.float32)
        for start in range(lane * TILE, len(self.targets), self.lanes * TILE):
            if self.triangle and start < span.start:
                continue
            targets = self.targets[start : start + TILE]
            tile = room[: len(own[0]) * len(targets)].reshape(-1, len(targets))
            np.matmul(self.queries[span], targets.T, out=tile)
            mirrored = self.waiting[0][start : start + TILE], self.waiting[1][start : start + TILE]
            feeds_columns = self.triangle and start > span.start
            floors = mirrored[0][:, 0].copy() if feeds_columns else np.full(len(targets), 1e30, np.float32)
            self.sift(tile, span.start, start, own, mirrored, floors, self.bars)
        return own

    def block(self, span: slice, threads: ThreadPoolExecutor) -> Closest:
        heaps = list(threads.map(self._lane, [span] * self.lanes, range(self.lanes)))
        if self.triangle:
            heaps.append((self.waiting[0][span], self.waiting[1][span]))
        rows = np.hstack([heap[1] for heap in heaps])
        scores = np.where(rows == NOBODY, -np.inf, np.hstack([heap[0] for heap in heaps]))
        order = np.lexsort((rows, -scores))[:, : self.count]
        return Closest(span, np.take_along_axis(rows, order, 1), np.take_along_axis(scores, order, 1))


def closest(
    queries: np.ndarray,
    targets: np.ndarray,
    count: int,
    min_score: float | None = None,
    barred: scipy.sparse.csr_array | None = None,
) -> Iterator[Closest]:
    """Find the nearest by inner product. `barred` is query by target, and symmetric if the two are the same."""
    floor = -1e30 if min_score is None else float(np.nextafter(np.float32(min_score), np.float32(-np.inf)))
    barred = scipy.sparse.csr_array((len(queries), len(targets))) if barred is None else barred.sorted_indices()
    search = _Search(queries, targets, max(1, min(count, len(targets))), floor, barred)
    with ThreadPoolExecutor(search.lanes) as threads, threadpool_limits(1):
        for start in range(0, len(queries), TILE):
            yield search.block(slice(start, min(start + TILE, len(queries))), threads)


def closest_at_once(queries: np.ndarray, targets: np.ndarray, count: int) -> Closest:
    blocks = list(closest(queries, targets, count))
    rows, scores = np.vstack([block.rows for block in blocks]), np.vstack([block.scores for block in blocks])
    return Closest(slice(0, len(queries)), rows, scores)
