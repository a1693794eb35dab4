"""The end of step 4: a corpus with hardly any links has none to propagate along, so it finds its own.

Each entity moves towards the landmarks that it scores highest with. Those are a sample of the entities, so the cost
grows only as the corpus does. What two entities exactly share thus reaches their vectors, and those of a third that
is like one of them.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cmf.corpus.kinds import Kind
from cmf.matrices.weights import keep_best
from cmf.models.cmf import evidence
from cmf.models.cmf.exact import ExactRows
from cmf.models.cmf.parts import CmfFitting, Part
from cmf.models.space import unit
from cmf.storage.blocks import BlockMatrix
from cmf.storage.pool import DenseMatrix


@dataclass(frozen=True)
class Landmarks:
    entities: np.ndarray
    vectors: np.ndarray
    by_column: sparse.csr_array  # These are their exact rows, weighted so that a product counts as in the score.


def _landmarks(fitting: CmfFitting, exact: ExactRows, entities: DenseMatrix) -> Landmarks:
    sample = np.sort(evidence.sample_of(fitting.corpus.size, evidence.SAMPLE))
    rows = exact.cells.take(sample)
    rows.data *= np.float32(fitting.recipe.overlap) * exact.column_shares()[rows.indices]
    keep_best(rows, evidence.MOST_IN_A_ROW)
    return Landmarks(sample, entities.read()[sample], rows.T.tocsr())


def _move(
    span: slice, entities: DenseMatrix, cells: BlockMatrix, marks: Landmarks, pull: float, out: DenseMatrix
) -> None:
    """Of m landmarks, the best sqrt(m) pull, each by its lead over the next. One that shares nothing does not."""
    vectors = entities.read()[span]
    shared = (cells.block(span, copy=False) @ marks.by_column).toarray()
    scores = vectors @ marks.vectors.T
    scores += shared
    scores *= shared > 0
    own = slice(*np.searchsorted(marks.entities, [span.start, span.stop]))
    scores[marks.entities[own] - span.start, np.arange(own.start, own.stop)] = 0
    next_best = -math.isqrt(len(marks.entities)) - 1
    floors = np.partition(scores, next_best)[:, next_best].clip(0)
    rows, best = np.divmod(np.flatnonzero(scores > floors[:, None]), scores.shape[1])
    towards = sparse.csr_array((scores[rows, best] - floors[rows], (rows, best)), scores.shape) @ marks.vectors
    out.write(span, unit(vectors + np.float32(pull) * unit(towards)))


def drawn_to_their_like(fitting: CmfFitting, parts: list[Part], exact: ExactRows, entities: DenseMatrix) -> DenseMatrix:
    """Return the vectors moved, or as they are if a graph has a link for each entity."""
    if any(part.relation.kind is Kind.GRAPH and part.relation.cells >= fitting.corpus.size for part in parts):
        return entities
    arguments = entities, exact.cells, _landmarks(fitting, exact, entities), fitting.recipe.pull
    out = fitting.pool.dense(*entities.read().shape)
    fitting.pool.run(_move, exact.cells.spans, *arguments, out, stage="Propagating")
    return out
