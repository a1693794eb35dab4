"""Step 5: relations of vectors join, as far as the corpus shows that they know something of it.

V <- unit(V + need * pull * (1 + brevity) / 2 * (in + out / max(weight, 1)^2)), with `in` and `out` as in step 4
E <- unit([E, weight * V] on its leading directions), in which each entity counts by how well known it is
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cmf.corpus.kinds import NAMES, Kind
from cmf.corpus.relation import Relation
from cmf.errors import CmfError
from cmf.models.cmf.earning import vector_weights
from cmf.models.cmf.parts import CmfFitting, Part
from cmf.models.cmf.propagate import Pull, need_of, pull_of
from cmf.models.cmf.subspace import leading
from cmf.models.encoder.encoding import Encoding
from cmf.models.products import Operand
from cmf.models.recipes import CmfRecipe
from cmf.models.space import unit
from cmf.models.vectors import NOTHING_SHARED
from cmf.storage.arrays import load_array
from cmf.storage.blocks import BlockMatrix, spans
from cmf.storage.pool import DenseMatrix


def _unit_sum(span: slice, rows: Path) -> np.ndarray:
    return unit(load_array(rows)[span].astype(np.float64)).sum(axis=0)


def _centre(span: slice, rows: Path, mean: np.ndarray, out: DenseMatrix) -> None:
    block = unit(load_array(rows)[span].astype(np.float64))
    out.write(span, unit((block - mean) * block.any(axis=1, keepdims=True)))


@dataclass(frozen=True)
class Joining:
    weight: float
    rows: DenseMatrix
    pulls: list[Pull]


@dataclass(frozen=True)
class Blend:
    entities: DenseMatrix | None
    sources: list[Joining]
    evidence: list[BlockMatrix]  # These are the corpus's own cells.
    recipe: CmfRecipe

    def rows(self, span: slice) -> np.ndarray:
        need = need_of(span, self.evidence, self.recipe.few_cells)
        blocks = [self.entities.read()[span]] if self.entities else []
        for source in self.sources:
            pulled = sum(need * pull.direction(span) for pull in source.pulls)
            blocks.append(np.float32(source.weight) * unit(source.rows.read()[span] + pulled))
        return np.hstack(blocks)


def _source(fitting: CmfFitting, parts: list[Part], relation: Relation, weight: float, brevity: float) -> Joining:
    pool, blocks, path = fitting.pool, spans(fitting.corpus.size), relation.parts["vectors"]()
    mean = np.sum(pool.run(_unit_sum, blocks, path), axis=0) / (np.count_nonzero(relation.lengths) + 1)
    rows = pool.dense(fitting.corpus.size, relation.columns)
    pool.run(_centre, blocks, path, mean, rows)
    graphs = [part for part in parts if part.relation.kind is Kind.GRAPH]
    table = Operand.of(pool, rows)
    # Vectors that outweigh the corpus know their entities better than what those link to does.
    ways = {True: 1, False: 1 / max(weight, 1) ** 2}  # The key tells whether links come in.
    pulls = [
        Pull(
            pull_of(part, parts, fitting.recipe) * (1 + brevity) / 2 * share,
            fitting.matrices.neighbour_shares(part.relation, incoming),
            table,
        )
        for part in graphs
        for incoming, share in ways.items()
    ]
    return Joining(weight, rows, pulls)


def _gram(span: slice, blended: Blend, popularity: DenseMatrix) -> np.ndarray:
    """Each entity counts by its popularity. A wiki's many stubs would otherwise take most of the directions."""
    rows = blended.rows(span) * np.sqrt(1 + popularity.read()[span])
    return (rows.T @ rows).astype(np.float64)


def _project(span: slice, blended: Blend, axes: np.ndarray, out: DenseMatrix) -> None:
    out.write(span, unit(blended.rows(span) @ axes))


def _known_by(fitting: CmfFitting, part: Part) -> BlockMatrix:
    return fitting.matrices.undirected(part.relation) if part.relation.kind is Kind.GRAPH else part.cells


def _brevity(fitting: CmfFitting, parts: list[Part]) -> float:
    """Return the mean of min(1, few_cells / words), in which an entity without a text counts as 0.

    An encoder reads a brief text whole, and so knows most of what the corpus does. Of a long text it reads only the
    start, and of links nothing, so there the corpus's own vectors have more to add.
    """
    texts = (part.cells for part in parts if part.relation.kind is Kind.TEXT and part.relation.name != NAMES)
    words = sum((cells.row_lengths() for cells in texts), np.zeros(fitting.corpus.size))
    return float(np.mean((words > 0) * fitting.recipe.few_cells / np.maximum(words, fitting.recipe.few_cells)))


def blend(
    fitting: CmfFitting, parts: list[Part], entities: DenseMatrix | None, encoding: Encoding | None
) -> DenseMatrix:
    """Return the entities' vectors with the relations of vectors blended in.

    `entities` is None if those relations are all that there is to learn from.
    """
    pool, blocks = fitting.pool, spans(fitting.corpus.size)
    brevity = _brevity(fitting, parts)
    weights = vector_weights(fitting, parts, entities, encoding, brevity)
    if not weights:
        if entities is None:
            raise CmfError(NOTHING_SHARED)
        return entities
    sources = [_source(fitting, parts, relation, weight, brevity) for relation, weight in weights.items()]
    blended = Blend(entities, sources, [_known_by(fitting, part) for part in parts], fitting.recipe)
    popularity = pool.dense(fitting.corpus.size, 1)
    for span in blocks:
        popularity.write(span, fitting.corpus.popularity[span, None].astype(np.float32))
    pool.progress.begin("Blending in the vectors")
    grams = pool.map(_gram, blocks, blended, popularity)
    axes = leading(sum(grams, next(grams)), 1e-6)[1][:, : fitting.settings.dimensions].astype(np.float32)
    if not axes.size:
        raise CmfError(NOTHING_SHARED)
    out = pool.dense(fitting.corpus.size, axes.shape[1])
    pool.run(_project, blocks, blended, axes, out)
    return out
