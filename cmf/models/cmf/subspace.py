"""This finds a truncated SVD by subspace iteration, as tasks over blocks. Partial sums are added in block order."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cmf.models.products import Operand, multiply
from cmf.storage.blocks import BlockMatrix, spans
from cmf.storage.pool import DenseMatrix, Pool

NOISE = 1e-11  # In the Gram matrix of a float32 table, an eigenvalue below this share of the largest adds no rank.


def leading(gram: np.ndarray, floor: float = NOISE) -> tuple[np.ndarray, np.ndarray]:
    """Return the eigenvalues from the largest down to the noise, and their eigenvectors.

    The sign of an eigenvector is fixed here, so that it does not depend on LAPACK.
    """
    values, vectors = np.linalg.eigh(gram)
    kept = np.flatnonzero(values > floor * max(values[-1], 0))[::-1]
    values, vectors = values[kept], vectors[:, kept]
    return values, vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(kept))])


def _gram(block: np.ndarray) -> np.ndarray:
    # This needs float64, since the eigenvalues are singular values to the fourth power.
    precise = block.astype(np.float64)
    return precise.T @ precise


def _random(span: slice, seed: int, width: int, out: DenseMatrix) -> np.ndarray:
    block = np.random.default_rng([seed, span.start]).random((span.stop - span.start, width), np.float32)
    block -= 0.5
    out.write(span, block)
    return block.T @ block


def _product(span: slice, matrix: BlockMatrix, table: Operand, out: Operand, measured: bool) -> float:
    out.write(span, block := multiply(span, matrix, table))
    return float(np.vdot(block, block)) if measured else 0.0


def _shifted_product(
    span: slice, matrix: BlockMatrix, table: Operand, basis: DenseMatrix, shift: float, out: DenseMatrix
) -> np.ndarray:
    block = multiply(span, matrix, table, out.room(span))
    block -= np.float32(shift) * basis.read()[span]
    out.write(span, block)
    return _gram(block)


def _rotate(span: slice, table: DenseMatrix, rotation: np.ndarray, out: DenseMatrix) -> None:
    out.write(span, np.matmul(table.read()[span], rotation, out=out.room(span)))


@dataclass
class Subspace:
    """These are the leading left singular vectors of a matrix A."""

    matrix: BlockMatrix
    transpose: BlockMatrix
    rank: int
    pool: Pool
    basis: DenseMatrix = field(init=False)  # This is Q, whose columns are orthonormal.
    # This is S^2, with a value for each of Q's columns.
    squares: np.ndarray = field(default_factory=lambda: np.zeros(0))
    energy: float = 0.0  # |A|^2

    @property
    def rows(self) -> int:
        return self.matrix.rows

    @property
    def roots(self) -> np.ndarray:
        """Return sqrt(S) for the wanted columns."""
        return (self.squares[: self.rank] ** 0.25).astype(np.float32)

    def scaled(self, span: slice = slice(None)) -> np.ndarray:
        """Return some rows of U S."""
        return self.basis.read()[span, : len(self.roots)] * self.roots**2

    def _orthonormalize(self, table: DenseMatrix, gram: np.ndarray) -> np.ndarray:
        """Set the basis to Q = Y V / sqrt(L), where Y is the table and Y'Y = V L V'. Return the eigenvalues L."""
        values, vectors = leading(gram)
        self.basis = self.pool.dense(self.rows, len(values))
        self.pool.run(_rotate, spans(self.rows), table, (vectors / np.sqrt(values)).astype(np.float32), self.basis)
        return values

    def start(self, seed: int) -> None:
        """Start from a random basis. It has a few spare columns, which make the last wanted ones converge."""
        width = min(self.rank + max(8, self.rank // 8), self.rows)
        table = self.pool.dense(self.rows, width)
        grams = self.pool.map(_random, spans(self.rows), seed, width, table)
        self._orthonormalize(table, sum(gram.astype(np.float64) for gram in grams))  # type: ignore[arg-type]

    def resume(self, basis: np.ndarray, squares: list[float], energy: float) -> None:
        self.basis = self.pool.dense(*basis.shape)
        self.basis.write(slice(0, len(basis)), basis)
        self.squares = np.array(squares)
        self.energy = energy

    def iterate(self) -> float:
        """Set Q to orthonormalize((A A' - shift) Q). Return the loss over all cells, zeros too, as a share of |A|^2.

        The unwanted eigenvalues lie between 0 and the least of Q's. Centring them on 0 makes them fade sooner.
        """
        pool, matrix, transpose = self.pool, self.matrix, self.transpose
        width = self.basis.read().shape[1]
        shift = self.squares[-1] / 2 if len(self.squares) else 0.0
        columns = Operand.empty(pool, transpose.rows, width)  # A'Q
        basis = Operand.of(pool, self.basis)
        energy = sum(pool.map(_product, transpose.spans, transpose, basis, columns, not self.energy))
        del basis
        # A random subspace holds its share, width / rows, of |A|^2.
        self.energy = self.energy or energy * self.rows / width
        pool.progress.advance(matrix.cells * self.rank)
        out = pool.dense(self.rows, width)
        gram: Any = sum(pool.map(_shifted_product, matrix.spans, matrix, columns, self.basis, shift, out))
        del columns, self.basis  # This makes room for the next basis.
        pool.progress.advance(matrix.cells * self.rank)
        self.squares = np.sqrt(self._orthonormalize(out, gram)) + shift
        return max(0.0, 1 - float(self.squares[: self.rank].sum()) / self.energy)
