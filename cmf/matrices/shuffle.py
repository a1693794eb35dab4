"""Moving cells from the block that holds them to the block that needs them, through the disk."""

import shutil
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from cmf.matrices.jit import bucket_order
from cmf.storage.arrays import owners_of
from cmf.storage.blocks import BlockMatrix, block_rows, spans
from cmf.storage.folders import new_folder
from cmf.storage.pool import Pool


@dataclass(frozen=True)
class Spill:
    """A spill holds one block's int32 records on disk, sorted by the row block that each is for."""

    path: Path
    width: int
    size: int  # rows in a receiving block
    offsets: np.ndarray

    @classmethod
    def write(cls, folder: Path, keys: np.ndarray, rows: int, records: Callable[[np.ndarray], np.ndarray]) -> "Spill":
        """Store records by the rows that receive them.

        `keys` holds those rows, and `records(order)` gives a record for each position in it.
        """
        size, path = block_rows(rows), folder / uuid.uuid4().hex
        order, offsets = bucket_order(keys, size.bit_length() - 1, len(spans(rows)))
        sorted_records = records(order)
        path.write_bytes(sorted_records.data)
        return cls(path, sorted_records.shape[1], size, offsets)

    def read(self, span: slice) -> np.ndarray:
        start, stop = (self.offsets[span.start // self.size :][:2] * self.width * 4).tolist()  # bytes
        with self.path.open("rb") as file:
            file.seek(start)
            return np.frombuffer(file.read(stop - start), np.int32).reshape(-1, self.width)


def _scatter(span: slice, matrix: BlockMatrix, folder: Path) -> Spill:
    offsets, columns, values = matrix.arrays(span)
    cells = np.stack([columns, owners_of(offsets) + span.start, values.view(np.int32)], axis=1)
    return Spill.write(folder, cells[:, 0].copy(), matrix.columns, lambda order: cells.take(order, axis=0))


def _gather(span: slice, spills: list[Spill], out: BlockMatrix) -> None:
    cells, height = np.concatenate([spill.read(span) for spill in spills]), span.stop - span.start
    order, offsets = bucket_order(cells[:, 0] - np.int32(span.start), 0, height)
    block = cells[:, 2].take(order).view(np.float32), cells[:, 1].take(order), offsets.astype(np.int32)
    out.write(span, sparse.csr_array(block, shape=(height, out.columns)))


def transpose(matrix: BlockMatrix, folder: Path, pool: Pool) -> BlockMatrix:
    out, spill_folder = BlockMatrix.create(folder, matrix.columns, matrix.rows), new_folder(pool.scratch)
    pool.run(_gather, out.spans, pool.run(_scatter, matrix.spans, matrix, spill_folder), out)
    shutil.rmtree(spill_folder, ignore_errors=True)
    return out
