"""Random walks. A step depends only on the seed, the start, the walk's number and the step's."""

import numpy as np

from cmf.matrices.compiling import kernel
from cmf.matrices.graph import Graph
from cmf.matrices.jit import mix, prefetch
from cmf.matrices.recipes import Walking

END = -1  # fills a walk after a dead end


@kernel
def _walk(
    offsets: np.ndarray, neighbours: np.ndarray, shares: np.ndarray, starts: np.ndarray, seed: int, out: np.ndarray
) -> None:
    """Fill `out` (starts, walks, length). A vertex's walks advance together, so their memory waits overlap."""
    _, walks, length = out.shape
    keys, edges = np.empty(walks, np.uint64), np.empty(walks, np.int64)
    for index in range(len(starts)):
        paths = out[index]
        for walk in range(walks):
            keys[walk] = mix(mix(mix(np.uint64(0), seed), starts[index]), walk)
            paths[walk, 0] = starts[index]
        for step in range(1, length):
            for walk in range(walks):
                vertex, edges[walk] = paths[walk, step - 1], END
                if vertex == END or offsets[vertex] == offsets[vertex + 1]:
                    continue
                low, high = offsets[vertex], offsets[vertex + 1] - 1
                draw = np.int64(mix(keys[walk], step) >> np.uint64(32))  # uniform below 2^32
                if len(shares) == 0:
                    low += (draw * (high - low + 1)) >> 32
                else:
                    while low < high:  # the first edge whose running share passes the draw
                        middle = (low + high) // 2
                        low, high = (low, middle) if shares[middle] * 2.0**32 > draw else (middle + 1, high)
                edges[walk] = low
                prefetch(neighbours, low)
            for walk in range(walks):
                paths[walk, step] = END if edges[walk] == END else neighbours[edges[walk]]
                prefetch(offsets, np.int64(paths[walk, step]))


def walk_block(span: slice, graph: Graph, walking: Walking) -> np.ndarray:
    """Return the walks, as (walks, length) int32, from the vertices of a span that have a way out."""
    offsets, neighbours, shares = graph.arrays()
    starts = span.start + np.flatnonzero(np.diff(offsets[span.start : span.stop + 1]))
    out = np.empty((len(starts), walking.walks, walking.length), np.int32)
    _walk(offsets, neighbours, shares, starts, walking.seed, out)
    return out.reshape(-1, walking.length)
