"""Every entity's neighbours by the whole score, of which a part is the exact overlap.

A small corpus is scored in full. In a large one, the candidates are the nearest vectors, and those that gain most by
a link and by the query's rare columns. Only they are scored in full.
"""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.matrices.compiling import kernel
from cmf.models.bonds import raised
from cmf.models.space import CosineScorer
from cmf.query.closest import NOBODY, Closest, closest
from cmf.query.nearby import nearby
from cmf.storage.pool import in_order, usable_cores

MOST_SCORED_IN_FULL = 20_000  # entities
MOST_COMPARED_IN_FULL, MOST_NEARBY = 30_000, 25  # Past the first, up to that many neighbours come from `nearby`.
TOGETHER = 256  # queries
CELLS_READ = 6000  # for each query, from its rarest columns
CANDIDATES = 6  # There are this many from each source, for each neighbour that is wanted.


def _rescore(
    queries: np.ndarray,
    nearest: np.ndarray,
    bonds: tuple[np.ndarray, np.ndarray, np.ndarray],
    vectors: np.ndarray,
    by_entity: tuple[np.ndarray, np.ndarray, np.ndarray],
    by_column: tuple[np.ndarray, np.ndarray, np.ndarray],
    fields: tuple[np.ndarray, np.ndarray, np.ndarray],
    allowed: np.ndarray,
    rows: np.ndarray,
    cosines: np.ndarray,
    overlaps: np.ndarray,
) -> None:
    """Fill `rows` with each query's candidates, and `cosines` and `overlaps` with the two parts of their scores.

    `bonds` has a sparse row for each query, in the units of the weighted sum of what two entities share.
    """
    first_links, linked, gains = bonds
    offsets, columns, values = by_entity
    starts, holders, cells = by_column
    bounds, weights, amounts = fields
    own = np.zeros(bounds[-1], np.float32)
    sums, touched = np.zeros(len(vectors), np.float32), np.empty(len(vectors), np.int32)
    for place, query in enumerate(queries):
        held = columns[offsets[query] : offsets[query + 1]]
        own[held] = values[offsets[query] : offsets[query + 1]] * weights[np.searchsorted(bounds, held, "right") - 1]
        sizes = starts[held + 1] - starts[held]
        count, left = 0, CELLS_READ
        for link in range(first_links[place], first_links[place + 1]):
            touched[count], sums[linked[link]] = linked[link], gains[link]
            count += 1
        for column in held[np.argsort(sizes / (own[held] + 1e-30))]:
            if own[column] > 0 and starts[column + 1] - starts[column] <= left:
                left -= starts[column + 1] - starts[column]
                for cell in range(starts[column], starts[column + 1]):
                    touched[count] = holders[cell]
                    count += sums[holders[cell]] == 0 and count < len(touched) - 1
                    sums[holders[cell]] += own[column] * cells[cell] + np.float32(1e-20)
        filled = nearest.shape[1]
        rows[place, :filled] = nearest[place]
        for other in nearest[place]:
            sums[other] *= other < 0
        partial = sums[touched[:count]] * allowed[touched[:count]]
        room = rows.shape[1] - filled
        for index in np.argpartition(-partial, room)[:room] if count > room else np.arange(count):
            if partial[index] > 0:
                rows[place, filled] = touched[index]
                filled += 1
        sums[touched[: count + 1].clip(0, len(sums) - 1)] = 0
        for slot in range(filled):
            other = rows[place, slot]
            if other >= 0:
                shared, total, cosine = np.float32(0), np.float32(1e-30), np.float32(0)
                for cell in range(offsets[other], offsets[other + 1]):
                    shared += own[columns[cell]] * values[cell]
                for field in range(len(weights)):
                    total += weights[field] * max(amounts[query, field], amounts[other, field])
                for axis in range(vectors.shape[1]):
                    cosine += vectors[query, axis] * vectors[other, axis]
                cosines[place, slot], overlaps[place, slot] = cosine, shared / total
        own[held] = 0


@cache
def _compiled_rescore() -> Any:
    """Load Numba only now, since a small corpus does without it."""
    return kernel(_rescore)


def _best(span: slice, rows: np.ndarray, scores: np.ndarray, count: int, floor: float | None) -> Closest:
    scores = np.where(scores >= (-2 if floor is None else floor), scores, -np.inf)
    if count < scores.shape[1]:
        kept = np.argpartition(-scores, count)[:, :count]
        rows, scores = np.take_along_axis(rows, kept, 1), np.take_along_axis(scores, kept, 1)
    order = np.lexsort((rows, -scores))
    rows, scores = np.take_along_axis(rows, order, 1), np.take_along_axis(scores, order, 1)
    return Closest(span, np.where(scores > -np.inf, rows, NOBODY), scores)


def closest_overlapping(
    scorer: CosineScorer,
    queries: np.ndarray,
    targets: np.ndarray,
    count: int,
    floor: float | None,
    barred: scipy.sparse.csr_array,
) -> Iterator[Closest]:
    """Yield each query's nearest by the whole score.

    `queries` and `targets` are entities, and so are the rows that are found. `barred` is entity by entity.
    """
    overlap, vectors = scorer.overlap, scorer.entities.vectors
    assert overlap
    allowed = np.bincount(targets, minlength=len(vectors)) > 0

    def in_full(span: slice) -> Closest:
        asking = queries[span]
        cosines = vectors[asking] @ vectors.T
        scores = scorer.with_overlap(
            cosines, overlap.against_each(asking, overlap.weights), asking[:, None], slice(None)
        )
        bonds = scorer.bonds.of(asking).tocoo()
        scores[bonds.coords] = raised(scores[bonds.coords], bonds.data)
        scores[:, ~allowed] = scores[barred[asking].nonzero()] = -np.inf
        return _best(span, np.broadcast_to(np.arange(len(vectors)), scores.shape), scores, count, floor)

    def among_candidates(near: Closest) -> Closest:
        asking, nearest = queries[near.span], np.where(near.rows == NOBODY, NOBODY, targets[near.rows])
        rows = np.full((len(asking), nearest.shape[1] + CANDIDATES * count + 1), NOBODY, np.int32)
        cosines, overlaps = np.zeros((2, *rows.shape), np.float32)
        shared = overlap.by_entity, overlap.by_column, (overlap.bounds, overlap.weights, overlap.amounts)
        bonds = scorer.bonds.of(asking)
        gains = bonds.data * np.float32(overlap.weights.sum() / scorer.share)

        def lane(part: slice) -> None:
            own_bonds = bonds.indptr[part.start :].astype(np.int64), bonds.indices.astype(np.int32), gains
            found = rows[part], cosines[part], overlaps[part]
            rescore(asking[part], nearest[part], own_bonds, vectors, *shared, allowed, *found)

        step = -(-len(asking) // usable_cores())
        list(threads.map(lane, [slice(start, start + step) for start in range(0, len(asking), step)]))
        scores = scorer.with_overlap(cosines, overlaps, asking[:, None], rows)
        places, others = np.repeat(np.arange(len(asking)), rows.shape[1]), rows.clip(0).ravel()
        scores = raised(scores, bonds[places, others].reshape(rows.shape))
        scores[(rows == NOBODY) | (barred[asking[places], others].reshape(rows.shape) > 0)] = -np.inf
        return _best(near.span, rows, scores, count, floor)

    if len(vectors) <= MOST_SCORED_IN_FULL:
        starts = range(0, len(queries), TOGETHER)
        yield from in_order(in_full, [slice(start, min(start + TOGETHER, len(queries))) for start in starts])
        return
    with ThreadPoolExecutor(usable_cores()) as threads:
        rescore = _compiled_rescore()
        own = vectors if len(queries) == len(vectors) else vectors[queries]
        others = own if len(targets) == len(queries) else vectors[targets]
        is_unfiltered = len(queries) == len(targets) and barred.nnz <= len(vectors)
        if is_unfiltered and len(queries) > MOST_COMPARED_IN_FULL and count <= MOST_NEARBY:
            yield from map(among_candidates, nearby(own, CANDIDATES * count))
        else:
            yield from map(
                among_candidates, closest(own, others, CANDIDATES * count, None, barred[queries][:, targets])
            )
