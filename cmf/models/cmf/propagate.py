"""Step 4: each entity moves towards its neighbours, those that share its labels and words, and its name.

E <- unit(E + min(1, sqrt(few_cells / cells)) * sum of pull * mean + name_pull * unit(name))
"""

from dataclasses import dataclass

import numpy as np

from cmf.corpus.kinds import Kind
from cmf.models.cmf.parts import CmfFitting, Part, min_shared
from cmf.models.products import multiply, row_means
from cmf.models.vectors import unit
from cmf.storage.blocks import BlockMatrix, spans
from cmf.storage.pool import DenseMatrix, Pool


@dataclass(frozen=True)
class Pull:
    strength: float
    cells: BlockMatrix  # each entity's
    towards: DenseMatrix  # a vector for each column


def _shrinking(sizes: np.ndarray, small: int) -> np.ndarray:
    """min(1, sqrt(small / size)), as a column."""
    return np.sqrt(small / np.maximum(sizes, small)).astype(np.float32)[:, None]


def _group_means(
    span: slice, members: BlockMatrix, entities: DenseMatrix, small_group: int | None, out: DenseMatrix
) -> None:
    means = row_means(span, members, entities)
    if small_group:
        means *= _shrinking(np.diff(members.arrays(span)[0]), small_group)
    out.write(span, means)


def group_means(members: BlockMatrix, entities: DenseMatrix, pool: Pool, small_group: int | None = None) -> DenseMatrix:
    """The weighted mean of each column's entities; with `small_group`, shorter for the larger ones."""
    out = pool.dense(members.rows, entities.read().shape[1])
    pool.run(_group_means, members.spans, members, entities, small_group, out)
    return out


def _move(
    span: slice, entities: DenseMatrix, pulls: list[Pull], name_pulls: list[Pull], few_cells: int, out: DenseMatrix
) -> None:
    own = entities.read()[span]
    movement = np.zeros_like(own)
    cells = np.zeros(len(own))
    for pull in pulls:
        movement += np.float32(pull.strength) * row_means(span, pull.cells, pull.towards)
        cells += np.diff(pull.cells.arrays(span)[0])
    movement *= _shrinking(cells, few_cells)
    for pull in name_pulls:
        has_vector = own.any(axis=1, keepdims=True)  # a name alone is no evidence, so it gives no first vector
        movement += np.float32(pull.strength) * unit(multiply(span, pull.cells, pull.towards)) * has_vector
    out.write(span, unit(own + movement))


def propagate(fitting: CmfFitting, parts: list[Part], entities: DenseMatrix) -> DenseMatrix:
    matrices, pool, recipe = fitting.matrices, fitting.pool, fitting.recipe
    pulls: list[Pull] = []
    name_pulls: list[Pull] = []
    for part in parts:
        relation = part.relation
        if relation.kind is Kind.GRAPH:
            pulls.append(Pull(part.pull, matrices.neighbour_shares(relation), entities))
        elif part.cells:
            members = matrices.transposed(part.cells)
            pool.progress.begin("Propagating")
            means = group_means(members, entities, pool, recipe.small_group if relation.kind is Kind.LABELS else None)
            pulls.append(Pull(part.pull, part.cells, means))
            if relation.kind is Kind.TEXT and not name_pulls:
                name_words = matrices.name_words(relation, min_shared(fitting.settings, relation))
                name_pulls.append(Pull(recipe.name_pull, name_words, means))
    out = pool.dense(*entities.read().shape)
    pool.run(_move, spans(fitting.corpus.size), entities, pulls, name_pulls, recipe.few_cells, out, stage="Propagating")
    return out
