"""This finds the structure that the relations settle by themselves, which sampling and truncation would blur.

Entities that no chain of links, labels or words joins lie on different islands. Twins have identical relations.
"""

import numpy as np
from scipy import sparse

from cmf.corpus.kinds import Kind
from cmf.matrices.compiling import kernel
from cmf.matrices.jit import mix
from cmf.models.cmf.parts import CmfFitting, Part
from cmf.models.space import unit
from cmf.storage.blocks import BlockMatrix, spans
from cmf.storage.pool import DenseMatrix


@kernel
def _root(roots: np.ndarray, entity: int) -> int:
    while roots[entity] != entity:
        roots[entity] = roots[roots[entity]]
        entity = roots[entity]
    return entity


@kernel
def _unite(offsets: np.ndarray, columns: np.ndarray, start: int, holders: np.ndarray, roots: np.ndarray) -> None:
    """Join each row's island with those of the entities that share a column with it.

    `holders[column]` is an entity that has the column, or -1 until there is one.
    """
    for row in range(len(offsets) - 1):
        own = _root(roots, start + row)
        for column in columns[offsets[row] : offsets[row + 1]]:
            if holders[column] >= 0 and holders[column] != own:
                other = _root(roots, holders[column])
                roots[max(own, other)] = min(own, other)
                own = min(own, other)
            holders[column] = own


def islands_of(fitting: CmfFitting, parts: list[Part]) -> np.ndarray:
    """Return, for each entity, the first entity of its island."""
    roots = np.arange(fitting.corpus.size, dtype=np.int32)
    for part in parts:
        is_graph = part.relation.kind is Kind.GRAPH
        matrix = part.relation.matrix if is_graph else part.cells
        holders = np.arange(matrix.columns, dtype=np.int32) if is_graph else np.full(matrix.columns, -1, np.int32)
        for span in matrix.spans:
            offsets, columns, _ = matrix.arrays(span)
            _unite(offsets, columns, span.start, holders, roots)
    while (roots != roots[roots]).any():
        roots = roots[roots]
    return roots


@kernel
def _hash_rows(offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, salt: int, out: np.ndarray) -> None:
    """Add a hash of each row to `out`. It depends neither on the order of the cells nor on the row's scale.

    The hash is a sum over the cells, each taken as a share of the row's largest.
    """
    for row in range(len(out)):
        largest = 0.0
        for cell in range(offsets[row], offsets[row + 1]):
            largest = max(largest, values[cell])
        for cell in range(offsets[row], offsets[row + 1]):
            share = np.int64(values[cell] / largest * 2**20 + 0.5)
            out[row] += mix(np.uint64(salt) << np.uint64(32) | np.uint64(share), columns[cell])


def _hash_block(span: slice, matrices: list[BlockMatrix]) -> np.ndarray:
    hashes = np.zeros(span.stop - span.start, np.uint64)
    for salt, matrix in enumerate(matrices):
        _hash_rows(*matrix.arrays(span), salt, hashes)
    return hashes


def merge_twins(fitting: CmfFitting, entities: DenseMatrix) -> None:
    """Give twins the direction of their mean vector, in place."""
    matrices = [
        fitting.matrices.undirected(relation) if relation.kind is Kind.GRAPH else relation.matrix
        for relation in fitting.relations
        if relation.kind is not Kind.VECTORS
    ]
    blocks = spans(fitting.corpus.size)
    hashes = np.concatenate(fitting.pool.run(_hash_block, blocks, matrices))
    _, family, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    twins = np.flatnonzero((sizes[family] > 1) & (hashes != 0))
    if not len(twins):
        return
    family = np.unique(family[twins], return_inverse=True)[1]
    members = sparse.csr_array(
        (np.ones(len(twins), np.float32), (family, twins)), shape=(family.max() + 1, len(hashes))
    )
    means = unit(members @ entities.read())
    for span in blocks:
        here = slice(*np.searchsorted(twins, [span.start, span.stop]))
        block = entities.read()[span].copy()
        block[twins[here] - span.start] = means[family[here]]
        entities.write(span, block)
