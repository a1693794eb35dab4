"""This finds one shortest chain of links, to show to a person."""

from __future__ import annotations

import numpy as np
import scipy  # It loads scipy.sparse on first use.

UNSEEN = -1


def shortest_path(
    links: scipy.sparse.csr_array, first: int, second: int, backward: scipy.sparse.csr_array | None = None
) -> list[int]:
    """Return a shortest path between two entities, or an empty list if there is none.

    It prefers the entities with the fewest links, since they say most. Give `backward` for directed links.
    """
    backward = links if backward is None else backward
    steps = np.full(links.shape[0], UNSEEN, np.int32)  # This is each entity's distance to the second.
    frontier = np.array([second])
    steps[second] = 0
    around_first = links.indices[links.indptr[first] : links.indptr[first + 1]]
    while first != second and (steps[around_first] == UNSEEN).all():
        distance = steps[frontier[0]] + 1
        reached = backward[frontier].indices
        steps[reached[steps[reached] == UNSEEN]] = distance
        frontier = np.flatnonzero(steps == distance)
        if not len(frontier):
            return []
    degrees = np.diff(links.indptr)
    path = [first]
    while path[-1] != second:
        around = links.indices[links.indptr[path[-1]] : links.indptr[path[-1] + 1]]
        around = around[steps[around] != UNSEEN]
        path.append(int(around[np.lexsort((degrees[around], steps[around]))[0]]))
    return path
