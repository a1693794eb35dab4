"""A relation as a graph to walk on. A walk can go anywhere, so the graph is one mapped file, not blocks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from cmf.storage.arrays import array_writer, load_array, offsets_of, owners_of, save_array
from cmf.storage.blocks import BlockMatrix


def _running_shares(block: sparse.csr_array) -> np.ndarray:
    """Return each edge's share of its vertex's weight, added to those of the edges before it."""
    rows = owners_of(block.indptr)
    running = np.concatenate([[0], np.cumsum(block.data / np.bincount(rows, block.data)[rows])])
    return running[1:] - running[block.indptr[:-1]][rows]


@dataclass(frozen=True)
class Graph:
    """A graph's first vertices are the entities. In a bipartite graph, the relation's columns follow them."""

    folder: Path

    @classmethod
    def write(cls, folder: Path, sides: list[BlockMatrix], weighted: bool) -> "Graph":
        """Store a graph from one square matrix, or from an entity-by-column matrix and its transpose."""
        degrees = []
        with (
            array_writer(folder / "neighbours.npy", np.int32) as add_neighbours,
            array_writer(folder / "shares.npy", np.float32) as add_shares,
        ):
            for side in sides:
                shift = side.rows if side is not sides[-1] else 0
                for block in side.blocks():
                    degrees.append(np.diff(block.indptr))
                    add_neighbours(block.indices + shift)
                    if weighted:
                        add_shares(_running_shares(block))
        save_array(folder / "offsets.npy", offsets_of(np.concatenate(degrees)))
        return cls(folder)

    def arrays(self) -> tuple[np.ndarray, ...]:
        """Return the offsets, the neighbours and the running shares of weight.

        The shares are empty if edges are equally likely.
        """
        return tuple(load_array(self.folder / f"{name}.npy") for name in ("offsets", "neighbours", "shares"))

    @property
    def vertices(self) -> int:
        return len(self.arrays()[0]) - 1
