"""A truncated SVD by subspace iteration, as tasks over blocks. Partial sums are added in block order."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cmf.models.products import multiply
from cmf.storage.blocks import BlockMatrix, spans
from cmf.storage.pool import Pool, Table

SPARE = 0.12  # further columns, as a share of the rank; they make the last wanted ones converge
NOISE = 1e-11  # eigenvalues of a float32 table's Gram matrix, relative to the largest, below which it has no rank


def leading(gram: np.ndarray, floor: float = NOISE) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues from the largest down to the noise, and eigenvectors with a sign that does not depend on LAPACK."""
    values, vectors = np.linalg.eigh(gram)
    kept = np.flatnonzero(values > floor * max(values[-1], 0))[::-1]
    values, vectors = values[kept], vectors[:, kept]
    return values, vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(kept))])


def _gram(block: np.ndarray) -> np.ndarray:
    precise = block.astype(np.float64)  # the eigenvalues are singular values to the fourth power
    return precise.T @ precise


def _random(span: slice, seed: int, width: int, out: Table) -> np.ndarray:
    block = np.random.default_rng([seed, span.start]).random((span.stop - span.start, width), np.float32)
    block -= 0.5
    out.write(span, block)
    return block.T @ block


def _product(span: slice, matrix: BlockMatrix, table: Table, out: Table, measure: str) -> np.ndarray | float:
    block = multiply(span, matrix, table, out.room(span))
    out.write(span, block)
    return _gram(block) if measure == "gram" else float(np.vdot(block, block)) if measure == "energy" else 0.0


def _rotate(span: slice, table: Table, rotation: np.ndarray, out: Table) -> None:
    out.write(span, np.matmul(table.read()[span], rotation, out=out.room(span)))


@dataclass
class Subspace:
    """The leading left singular vectors of A, the product of `factors`, which is never formed."""

    factors: list[tuple[BlockMatrix, BlockMatrix]]  # each with its transpose
    rank: int
    pool: Pool
    basis: Table = field(init=False)  # Q, orthonormal
    squares: np.ndarray = field(init=False)  # the squared singular values
    energy: float = 0.0  # |A|^2

    @property
    def rows(self) -> int:
        return self.factors[0][0].rows

    @property
    def cells(self) -> int:
        return sum(matrix.cells for matrix, _ in self.factors)

    def _orthonormalize(self, table: Table, gram: np.ndarray) -> np.ndarray:
        """With Y'Y = V L V', Q = Y V / sqrt(L)."""
        values, vectors = leading(gram)
        self.basis = self.pool.table(self.rows, len(values))
        self.pool.run(_rotate, spans(self.rows), table, (vectors / np.sqrt(values)).astype(np.float32), self.basis)
        return values

    def start(self, seed: int) -> None:
        width = min(self.rank + max(8, round(SPARE * self.rank)), self.rows)
        table = self.pool.table(self.rows, width)
        grams = self.pool.map(_random, spans(self.rows), seed, width, table)
        self._orthonormalize(table, sum(gram.astype(np.float64) for gram in grams))  # type: ignore[arg-type]

    def iterate(self) -> float:
        """Q <- orthonormalize(A A' Q). Returns the loss over all cells, zeros included, as a share of |A|^2."""
        table = self.basis
        del self.basis  # so that only two tables are alive at a time
        width = table.read().shape[1]
        chain = [transposed for _, transposed in self.factors] + [matrix for matrix, _ in reversed(self.factors)]
        measures = {len(self.factors) - 1: "" if self.energy else "energy", len(chain) - 1: "gram"}
        for step, matrix in enumerate(chain):
            out = self.pool.table(matrix.rows, width)
            total: Any = sum(self.pool.map(_product, matrix.spans, matrix, table, out, measures.get(step, "")))
            table = out
            if measures.get(step) == "energy":
                self.energy = total * self.rows / width  # a random subspace holds its share of |A|^2
            self.pool.progress.advance(matrix.cells * self.rank)
        self.squares = np.sqrt(self._orthonormalize(table, total))[: self.rank]
        return max(0.0, 1 - float(self.squares.sum()) / self.energy)
