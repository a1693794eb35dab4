"""Step 4: each entity moves towards its neighbours, and those that share its labels and words.

E <- unit(E + need * (links + labels + words)), with need = min(1, few_cells / labels and words)
"""

from dataclasses import dataclass

import numpy as np

from cmf.corpus.kinds import Kind
from cmf.models.cmf.parts import CmfFitting, Part
from cmf.models.products import Operand, multiply, row_means
from cmf.models.recipes import CmfRecipe
from cmf.models.space import unit
from cmf.storage.blocks import BlockMatrix, spans
from cmf.storage.pool import DenseMatrix, Pool


@dataclass(frozen=True)
class Pull:
    strength: float
    cells: BlockMatrix  # It has a row for each entity.
    towards: Operand  # It has a unit vector for each column.

    def direction(self, span: slice) -> np.ndarray:
        """Return the pull at full strength, however varied the columns are. In a dense graph their mean is short."""
        return np.float32(self.strength) * unit(multiply(span, self.cells, self.towards))

    def mean(self, span: slice) -> np.ndarray:
        return np.float32(self.strength) * row_means(span, self.cells, self.towards)


@dataclass(frozen=True)
class Pulls:
    links: list[Pull]
    groups: list[Pull]  # These are the pulls of labels and words.


def need_of(span: slice, matrices: list[BlockMatrix], few_cells: int) -> np.ndarray:
    """Return min(1, few_cells / cells), as a column. The more that is known of an entity, the less help it needs."""
    cells = sum((np.diff(matrix.arrays(span)[0]) for matrix in matrices), np.zeros(span.stop - span.start))
    return (few_cells / np.maximum(cells, few_cells)).astype(np.float32)[:, None]


def _group_means(span: slice, members: BlockMatrix, entities: Operand, out: DenseMatrix | Operand) -> None:
    out.write(span, unit(row_means(span, members, entities)))


def group_means(members: BlockMatrix, entities: DenseMatrix, pool: Pool) -> DenseMatrix:
    """Return the direction of the weighted mean of each column's entities."""
    out = pool.dense(members.rows, entities.read().shape[1])
    pool.run(_group_means, members.spans, members, Operand.of(pool, entities), out)
    return out


def _move(span: slice, entities: DenseMatrix, pulls: Pulls, recipe: CmfRecipe, out: DenseMatrix) -> None:
    moved = entities.read()[span].copy()
    need = need_of(span, [pull.cells for pull in pulls.groups], recipe.few_cells)
    for pull in pulls.links:
        moved += need * pull.direction(span)
    for pull in pulls.groups:
        moved += need * pull.mean(span)
    out.write(span, unit(moved))


def pull_of(part: Part, parts: list[Part], recipe: CmfRecipe) -> float:
    """Return the strength of a field's pull. The fields of one kind share theirs by weight squared, as in a cosine."""
    kind = part.relation.kind
    ways = 2 if kind is Kind.GRAPH else 1
    rivals = sum(other.say**2 for other in parts if other.relation.kind is kind)
    return recipe.pull / ways * part.say**2 / max(rivals, 1)


def propagate(fitting: CmfFitting, parts: list[Part], entities: DenseMatrix) -> DenseMatrix:
    matrices, pool, recipe = fitting.matrices, fitting.pool, fitting.recipe
    pulls, table = Pulls([], []), Operand.of(pool, entities)
    for part in parts:
        relation, strength = part.relation, pull_of(part, parts, recipe)
        if relation.kind is Kind.GRAPH:
            for incoming in (True, False):
                pulls.links.append(Pull(strength, matrices.neighbour_shares(relation, incoming), table))
            continue
        members = matrices.transposed(part.cells)
        pool.progress.begin("Propagating")
        means = Operand.empty(pool, members.rows, table.width)
        pool.run(_group_means, members.spans, members, table, means)
        pulls.groups.append(Pull(strength, part.cells, means))
    out = pool.dense(*entities.read().shape)
    pool.run(_move, spans(fitting.corpus.size), entities, pulls, recipe, out, stage="Propagating")
    return out
