"""Step 3: one more truncated SVD, of the relations' factors side by side, gives the shared space.

Islands share no evidence, so they must share no direction. A large one wins directions of its own, and is centred by
itself. A small one may win none, and would lie on the noise beside other small ones: it is turned at random.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cmf.models.centring import PRIOR
from cmf.models.cmf.factorize import Factor
from cmf.models.cmf.parts import CmfFitting
from cmf.models.cmf.subspace import leading
from cmf.models.space import unit
from cmf.storage.arrays import load_array, save_array
from cmf.storage.blocks import spans
from cmf.storage.folders import new_folder
from cmf.storage.pool import DenseMatrix


@dataclass(frozen=True)
class Stack:
    """This is F, which has w unit(U sqrt(S)) of each relation side by side, where w is the relation's weight."""

    factors: list[Factor]
    islands: Path  # This file holds each entity's island.
    large_islands: np.ndarray

    def rows(self, span: slice) -> np.ndarray:
        return np.hstack([factor.rows(span) for factor in self.factors])

    def members(self, span: slice, rows: np.ndarray) -> np.ndarray:
        """Return a matrix of large island by entity, with 1 where the entity lies there and its row is not zero."""
        return ((load_array(self.islands)[span] == self.large_islands[:, None]) & rows.any(axis=1)).astype(np.float32)


@dataclass(frozen=True)
class Moments:
    gram: np.ndarray  # F'F
    sums: np.ndarray  # These are the sums of each large island's rows.
    counts: np.ndarray

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(**{name: value + getattr(other, name) for name, value in vars(self).items()})


def _moments(span: slice, stack: Stack) -> Moments:
    rows = stack.rows(span)
    members = stack.members(span, rows)
    return Moments((rows.T @ rows).astype(np.float64), members @ rows, members.sum(axis=1))


def _turn(vectors: np.ndarray, islands: np.ndarray, rotation: np.ndarray, seed: int) -> np.ndarray:
    """Return the vectors turned at random, in another way for each island.

    One rotation spreads each vector over all the axes, and each island then flips axes of its own.
    """
    distinct, which = np.unique(islands, return_inverse=True)
    flips = [np.random.default_rng([seed, island]).random(len(rotation)) < 0.5 for island in distinct.tolist()]
    return vectors @ rotation * np.where(flips, np.float32(-1), np.float32(1))[which]


def _project(
    span: slice,
    stack: Stack,
    centres: np.ndarray,
    axes: np.ndarray,
    rotation: np.ndarray | None,
    seed: int,
    out: DenseMatrix,
) -> None:
    rows = stack.rows(span)
    members = stack.members(span, rows)
    vectors = unit(rows @ axes - members.T @ (centres @ axes))
    adrift = rows.any(axis=1) & ~members.any(axis=0)
    if rotation is not None and adrift.any():
        vectors[adrift] = _turn(vectors[adrift], load_array(stack.islands)[span][adrift], rotation, seed)
    out.write(span, vectors)


def join(fitting: CmfFitting, factors: list[Factor], islands: np.ndarray) -> DenseMatrix:
    pool, recipe, settings, entities = fitting.pool, fitting.recipe, fitting.settings, fitting.corpus.size
    pool.progress.begin("Joining the relations")
    sizes = np.bincount(islands)
    large = np.flatnonzero((sizes > 1) & (sizes >= recipe.large_island * sizes[sizes > 1].sum()))
    stack = Stack(factors, new_folder(pool.scratch) / "islands.npy", large)
    save_array(stack.islands, islands)
    blocks = pool.map(_moments, spans(entities), stack)
    moments = sum(blocks, next(blocks))
    centres = moments.sums / (moments.counts[:, None] + np.float32(PRIOR))
    # (F - c)'(F - c) = F'F - s c' - c s' + n c c' on each large island, where s is the sum of its n rows
    cross = moments.sums.T.astype(np.float64) @ centres
    gram = moments.gram - cross - cross.T + (centres.T.astype(np.float64) * moments.counts) @ centres
    axes = leading(gram, 1e-6)[1]
    dimensions = min(settings.dimensions, entities, axes.shape[1])
    rotation = None  # If no direction was left out, the islands are at right angles already.
    if dimensions < axes.shape[1] or any(factor.truncated for factor in factors):
        gaussian = np.random.default_rng(settings.seed).standard_normal((dimensions, dimensions))
        rotation = np.linalg.qr(gaussian)[0].astype(np.float32)
    out = pool.dense(entities, dimensions)
    kept_axes = axes[:, :dimensions].astype(np.float32)
    pool.run(_project, spans(entities), stack, centres, kept_axes, rotation, settings.seed, out)
    return out
