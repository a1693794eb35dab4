"""Step 2 finds each matrix's leading singular vectors, which minimise its squared error over all cells."""

import math
from dataclasses import dataclass

import numpy as np

from cmf.models.cmf.parts import CmfFitting, Part
from cmf.models.cmf.subspace import Subspace
from cmf.models.space import unit
from cmf.storage.pool import DenseMatrix


@dataclass(frozen=True)
class Factor:
    """This is U sqrt(S) of one relation."""

    basis: DenseMatrix  # This is U, perhaps with further columns.
    roots: np.ndarray  # This is sqrt(S), scaled down as far as a direction is noise.
    weight: float
    truncated: bool  # If so, the matrix may have further directions.

    def rows(self, span: slice) -> np.ndarray:
        return np.float32(self.weight) * unit(self.basis.read()[span, : len(self.roots)] * self.roots)


def _rank(fitting: CmfFitting, part: Part) -> int:
    return math.ceil(fitting.settings.dimensions * min(part.say, 1))


def _subspace(fitting: CmfFitting, part: Part) -> Subspace:
    return Subspace(part.cells, fitting.matrices.transposed(part.cells), _rank(fitting, part), fitting.pool)


def _start(fitting: CmfFitting, subspaces: list[Subspace]) -> list[float]:
    """Start from the last checkpoint, or else at random. Return the losses of the passes that are done."""
    saved = fitting.checkpoints.latest()
    if saved is None:
        for subspace in subspaces:
            subspace.start(fitting.settings.seed)
        return []
    for index, subspace in enumerate(subspaces):
        subspace.resume(saved.arrays[index], saved.state["squares"][index], saved.state["energy"][index])
    fitting.progress.note(f"Resumed after pass {len(saved.losses)}.")
    return saved.losses


def _iterate(fitting: CmfFitting, subspaces: list[Subspace], weights: list[float]) -> None:
    passes = fitting.settings.epochs
    work_of_a_pass = sum(2 * subspace.matrix.cells * subspace.rank for subspace in subspaces)
    fitting.progress.begin("Factorizing", passes * work_of_a_pass)
    losses = _start(fitting, subspaces)
    fitting.progress.advance(len(losses) * work_of_a_pass)
    fitting.report_losses(losses)
    while len(losses) < passes:
        unexplained = [subspace.iterate() for subspace in subspaces]
        losses.append(float(np.average(unexplained, weights=np.square(weights))))
        fitting.report_losses(losses)
        if len(losses) == passes:
            break
        fitting.checkpoints.offer(
            losses,
            (subspace.basis.read() for subspace in subspaces),
            squares=[subspace.squares.tolist() for subspace in subspaces],
            energy=[subspace.energy for subspace in subspaces],
        )


def _trust(fitting: CmfFitting, part: Part, roots: np.ndarray) -> np.ndarray:
    """Return how far each direction is more than noise: S^4 / (S^4 + few^2).

    With rows of unit length, S^2 is about the number of entities that a direction holds. In a small corpus, most
    hold only one or two. Long rows share columns by chance less often, and need less of this.
    """
    recipe, lengths = fitting.recipe, part.cells.row_lengths()
    few = recipe.weighting.few_entities * min(1, recipe.few_cells / lengths[lengths > 0].mean())
    held = roots.astype(np.float64) ** 4
    return (held**2 / (held**2 + few**2)).astype(np.float32)


def factorize(fitting: CmfFitting, parts: list[Part]) -> list[Factor]:
    subspaces = [_subspace(fitting, part) for part in parts]
    _iterate(fitting, subspaces, [part.say for part in parts])
    return [
        Factor(one.basis, one.roots * _trust(fitting, part, one.roots), part.say, one.rank < len(one.squares))
        for part, one in zip(parts, subspaces, strict=True)
    ]
