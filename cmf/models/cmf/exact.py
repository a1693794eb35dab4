"""Step 7: the fields' own rows are stored with the run, for the exact overlap."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from cmf.corpus.kinds import NAMES, Kind
from cmf.corpus.relation import Relation
from cmf.matrices import weights
from cmf.matrices.builder import Matrices
from cmf.matrices.shuffle import transpose
from cmf.models import overlap
from cmf.storage.arrays import array_writer, load_array, offsets_of, save_array
from cmf.storage.blocks import BlockMatrix
from cmf.storage.folders import new_folder


def _run_columns(earlier: overlap.Overlap | None) -> int | None:
    """Return the number of columns that the names had in an earlier run, since an extended one keeps them."""
    return int(np.diff(earlier.bounds)[earlier.fields.index(NAMES)]) if earlier else None


@dataclass(frozen=True)
class Side:
    """These are some of a field's columns. A graph has two sides: its links out and its links in."""

    field: int
    cells: BlockMatrix
    power: float  # A cell is multiplied by its column's idf to this power.

    def rows(self, span: slice, rarity: np.ndarray, top_cells: int) -> sparse.csr_array:
        """Return a block of unit rows."""
        block = self.cells.block(span)
        block.data *= rarity[block.indices]
        weights.keep_best(block, top_cells)
        return weights.unit_rows(block)


@dataclass(frozen=True)
class ExactRows:
    """These are the rows of all the fields, side by side, with the record that a run keeps of them."""

    cells: BlockMatrix
    record: dict[str, Any]

    def column_shares(self) -> np.ndarray:
        """Return, for each column, its field's share of the weights."""
        weights = np.array(self.record["weights"], np.float32)
        return np.repeat(weights / weights.sum(), np.diff(self.record["bounds"]))


def _sides(matrices: Matrices, fields: list[Relation], earlier: overlap.Overlap | None) -> list[Side]:
    sides, power = [], matrices.weighting.idf_power
    for number, field in enumerate(fields):
        if field.kind is Kind.GRAPH:
            ways = field.matrix, matrices.transposed(field.matrix)
            sides += [Side(number, cells, power) for cells in ways]
        elif field.name == NAMES:
            sides.append(Side(number, matrices.name_runs(_run_columns(earlier)), power))
        else:
            own_power = matrices.weighting.label_power if field.kind is Kind.LABELS else power
            sides.append(Side(number, matrices.frequencies(field), own_power))
    return sides


def _bits(span: slice, sides: list[Side], rarity: Path) -> np.ndarray:
    """Return the information in each entity's fields: the sum of log2(n / size) over its columns."""
    bits, start = np.zeros((span.stop - span.start, sides[-1].field + 1), np.float32), 0
    for side in sides:
        offsets, columns, _ = side.cells.arrays(span)
        of_cells = load_array(rarity)[start + columns] ** (1 / side.power) / np.log(np.float32(2))
        bits[:, side.field] += np.where(np.diff(offsets) > 0, weights.row_sums(offsets, of_cells), 0)
        start += side.cells.columns
    return bits


def _rows(span: slice, sides: list[Side], rarity: Path, amounts: Path, top_cells: int, out: BlockMatrix) -> None:
    blocks, start = [], 0
    for field in range(sides[-1].field + 1):
        own = []
        for side in (side for side in sides if side.field == field):
            own.append(side.rows(span, load_array(rarity)[start:], top_cells))
            start += side.cells.columns
        whole = weights.unit_rows(sparse.hstack(own, format="csr"))
        blocks.append(weights.scale_rows(whole, np.sqrt(load_array(amounts)[span, field])))
    joined = sparse.hstack(blocks, format="csr")
    joined.eliminate_zeros()
    out.write(span, joined.sorted_indices())


def _store_flat(matrix: BlockMatrix, folder: Path, way: str) -> None:
    save_array(folder / overlap.file_of(way, "offsets"), offsets_of(matrix.row_lengths()))
    for place, (part, kind) in enumerate({"places": np.int32, "values": np.float32}.items(), 1):
        with array_writer(folder / overlap.file_of(way, part), kind) as append:
            for span in matrix.spans:
                append(matrix.arrays(span)[place])


def _rarity(matrices: Matrices, side: Side, field: Relation) -> np.ndarray:
    if field.kind is Kind.GRAPH:
        sizes = 1 + (field.sizes if side.cells == field.matrix else field.lengths)
    else:
        sizes = matrices.sizes(side.cells)
    return weights.rarity(matrices.corpus.size, sizes, side.power)


def store_overlap(
    matrices: Matrices,
    fields: dict[Relation, float],
    top_cells: int,
    folder: Path,
    earlier: overlap.Overlap | None = None,
) -> ExactRows:
    """Store the rows, and return them. Columns that an `earlier` run had keep their rarity."""
    pool, entities = matrices.pool, matrices.corpus.size
    sides = _sides(matrices, list(fields), earlier)
    rarities = [_rarity(matrices, side, list(fields)[side.field]) for side in sides]
    if earlier:
        record, old = earlier.stored.manifest["overlap"], load_array(earlier.stored.path(overlap.RARITY))
        for rarity, start, width in zip(rarities, offsets_of(np.array(record["sides"])), record["sides"], strict=False):
            rarity[:width] = old[start : start + width]
    save_array(folder / overlap.RARITY, np.concatenate(rarities).astype(np.float32))
    widths = [side.cells.columns for side in sides]
    rows = BlockMatrix.create(new_folder(pool.scratch), entities, sum(widths))
    shared_rarity = Path(shutil.copy(folder / overlap.RARITY, rows.folder))  # Workers read the copies.
    bits = pool.run(_bits, rows.spans, sides, shared_rarity)
    amounts = matrices.weighting.richness(np.vstack(bits))
    means = record["means"] if earlier else (amounts.sum(axis=0) / np.count_nonzero(amounts, axis=0).clip(1)).tolist()
    amounts /= np.maximum(np.array(means, np.float32), 1e-30)
    save_array(folder / overlap.AMOUNTS, amounts)
    shared = shared_rarity, Path(shutil.copy(folder / overlap.AMOUNTS, rows.folder))
    pool.run(_rows, rows.spans, sides, *shared, top_cells, rows, stage="Storing what entities share")
    _store_flat(rows, folder, "entities")
    transpose(rows, columns := new_folder(pool.scratch), pool)
    _store_flat(BlockMatrix.open(columns), folder, "columns")
    bounds = offsets_of(np.bincount([side.field for side in sides], widths).astype(np.int64))
    names = [field.name for field in fields]
    usual = earlier.usual if earlier else overlap.usual_fullness(amounts, np.array(list(fields.values()), np.float32))
    record = {
        "fields": names,
        "weights": list(fields.values()),
        "bounds": bounds.tolist(),
        "sides": widths,
        "means": means,
        "usual": usual,
    }
    return ExactRows(rows, record)
