"""These are breadth-first searches. A graph is (offsets, neighbours), and no table of all pairs is ever made."""

import numpy as np
from scipy import sparse

from cmf.matrices.compiling import kernel

Adjacency = tuple[np.ndarray, np.ndarray]
UNREACHED = -1


def adjacency(matrix: sparse.sparray) -> Adjacency:
    rows = sparse.csr_array(matrix)
    return rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False)


@kernel
def reach(graph: Adjacency, starts: np.ndarray, steps: np.ndarray, queue: np.ndarray) -> int:
    """Search from `starts` through the vertices that are UNREACHED in `steps`, and note each one's distance there.

    Return the number of vertices visited. They are listed at the start of `queue`.
    """
    offsets, neighbours = graph
    head = tail = 0
    for start in starts:
        if steps[start] == UNREACHED:
            steps[start], queue[tail] = 0, start
            tail += 1
    while head < tail:
        vertex = queue[head]
        head += 1
        for neighbour in neighbours[offsets[vertex] : offsets[vertex + 1]]:
            if steps[neighbour] == UNREACHED:
                steps[neighbour], queue[tail] = steps[vertex] + 1, neighbour
                tail += 1
    return tail


def blank(graph: Adjacency) -> tuple[np.ndarray, np.ndarray]:
    """Return the `steps` and the `queue` of a new search."""
    return np.full(len(graph[0]) - 1, UNREACHED, np.int32), np.empty(len(graph[0]) - 1, np.int32)


def distances(graph: Adjacency, source: int) -> np.ndarray:
    steps, queue = blank(graph)
    reach(graph, np.array([source], np.int32), steps, queue)
    return steps


@kernel
def pair_distances(forward: Adjacency, backward: Adjacency, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the number of steps from each left[i] to right[i], or UNREACHED if there is no path.

    The search starts from both ends, and always grows the smaller frontier.
    """
    vertices = len(forward[0]) - 1
    steps, queues = np.full((2, vertices), UNREACHED, np.int32), np.empty((2, vertices), np.int32)
    out, heads, tails = np.full(len(left), UNREACHED, np.int32), np.zeros(2, np.int64), np.zeros(2, np.int64)
    for pair in range(len(left)):
        for side, start in enumerate((left[pair], right[pair])):
            queues[side, 0], steps[side, start], heads[side], tails[side] = start, 0, 0, 1
        found = 0 if left[pair] == right[pair] else UNREACHED
        while found == UNREACHED and heads[0] < tails[0] and heads[1] < tails[1]:
            side = 0 if tails[0] - heads[0] <= tails[1] - heads[1] else 1
            offsets, neighbours = forward if side == 0 else backward
            first, heads[side] = heads[side], tails[side]
            for vertex in queues[side, first : heads[side]]:
                for neighbour in neighbours[offsets[vertex] : offsets[vertex + 1]]:
                    if steps[1 - side, neighbour] != UNREACHED:
                        found = steps[side, vertex] + 1 + steps[1 - side, neighbour]
                        break
                    if steps[side, neighbour] == UNREACHED:
                        steps[side, neighbour], queues[side, tails[side]] = steps[side, vertex] + 1, neighbour
                        tails[side] += 1
                if found != UNREACHED:
                    break
        out[pair] = found
        for side in range(2):
            for vertex in queues[side, : tails[side]]:
                steps[side, vertex] = UNREACHED
    return out
