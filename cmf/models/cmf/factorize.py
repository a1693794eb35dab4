"""Step 2: each matrix's leading singular vectors, which minimise its squared error over all cells."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cmf.corpus.kinds import Kind
from cmf.models.cmf.parts import CmfFitting, Part
from cmf.models.cmf.subspace import Subspace, leading
from cmf.models.vectors import unit
from cmf.storage.arrays import load_array
from cmf.storage.blocks import BlockMatrix, spans
from cmf.storage.pool import DenseMatrix


@dataclass(frozen=True)
class Factor:
    """U sqrt(S) of one relation."""

    basis: DenseMatrix  # U, and perhaps further columns
    roots: np.ndarray  # sqrt(S)
    weight: float
    truncated: bool  # the matrix may have further directions

    def rows(self, span: slice) -> np.ndarray:
        return np.float32(self.weight) * unit(self.basis.read()[span, : len(self.roots)] * self.roots)


def _rank(fitting: CmfFitting, part: Part) -> int:
    return math.ceil(fitting.settings.dimensions * part.weight)


def _subspace(fitting: CmfFitting, part: Part, cells: BlockMatrix) -> Subspace:
    """A text borrows along the first graph."""
    matrices = fitting.matrices
    graphs = [relation for relation in fitting.relations if relation.kind is Kind.GRAPH]
    chain = [matrices.borrowing(graphs[0], cells), cells] if graphs and part.relation.kind is Kind.TEXT else [cells]
    return Subspace(chain, [matrices.transposed(matrix) for matrix in chain], _rank(fitting, part), fitting.pool)


def _start(fitting: CmfFitting, subspaces: list[Subspace]) -> list[float]:
    """From the last checkpoint, or else at random. Returns the losses of the passes that are done."""
    saved = fitting.checkpoints.latest()
    if saved is None:
        for subspace in subspaces:
            subspace.start(fitting.settings.seed, fitting.recipe.spare_columns)
        return []
    for index, subspace in enumerate(subspaces):
        subspace.resume(saved.arrays[index], saved.state["squares"][index], saved.state["energy"][index])
    fitting.progress.note(f"Resumed after pass {len(saved.losses)}.")
    return saved.losses


def _iterate(fitting: CmfFitting, subspaces: list[Subspace], weights: list[float]) -> None:
    passes = fitting.settings.epochs
    work_of_a_pass = sum(2 * subspace.cells * subspace.rank for subspace in subspaces)
    fitting.progress.begin("Factorizing", passes * work_of_a_pass)
    losses = _start(fitting, subspaces)
    fitting.progress.advance(len(losses) * work_of_a_pass)
    fitting.report_losses(losses)
    while len(losses) < passes:
        unexplained = [subspace.iterate() for subspace in subspaces]
        losses.append(float(np.average(unexplained, weights=np.square(weights))))
        fitting.report_losses(losses)
        fitting.checkpoints.offer(
            losses,
            (subspace.basis.read() for subspace in subspaces),
            squares=[subspace.squares.tolist() for subspace in subspaces],
            energy=[subspace.energy for subspace in subspaces],
        )


def _dense_gram(span: slice, vectors: Path) -> np.ndarray:
    rows = unit(load_array(vectors)[span].astype(np.float64))
    return rows.T @ rows


def _dense_basis(span: slice, vectors: Path, rotation: np.ndarray, out: DenseMatrix) -> None:
    out.write(span, unit(load_array(vectors)[span].astype(np.float64)) @ rotation)


def _dense_factor(fitting: CmfFitting, part: Part) -> Factor:
    """With A'A = V S^2 V', U = A V / S."""
    pool, blocks, vectors = fitting.pool, spans(fitting.corpus.size), part.relation.parts["vectors"]()
    squares, axes = leading(np.sum(pool.run(_dense_gram, blocks, vectors, stage="Factorizing"), axis=0))
    rank = min(_rank(fitting, part), len(squares))
    basis = pool.dense(fitting.corpus.size, rank)
    pool.run(_dense_basis, blocks, vectors, axes[:, :rank] / np.sqrt(squares[:rank]), basis)
    return Factor(basis, (squares[:rank] ** 0.25).astype(np.float32), part.weight, rank < len(squares))


def factorize(fitting: CmfFitting, parts: list[Part]) -> list[Factor]:
    subspaces = {part: _subspace(fitting, part, part.cells) for part in parts if part.cells}
    if subspaces:
        _iterate(fitting, list(subspaces.values()), [part.weight for part in subspaces])
    factors = [
        Factor(subspace.basis, subspace.roots, part.weight, subspace.rank < len(subspace.squares))
        for part, subspace in subspaces.items()
    ]
    return factors + [_dense_factor(fitting, part) for part in parts if part.cells is None]
