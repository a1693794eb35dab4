"""`cmf-paper`: Zhao, Liu and Sun's model, with SGD on the non-zero cells.

J = sum (X_ij - E_H[i].E_L[j])^2 + sum (Y_ij - C_H[i].E_H[j])^2 + sum (Z_ij - W_H[i].E_H[j])^2
    + lambda (|E_H|^2 + |E_L|^2) + gamma |C_H|^2 + delta |W_H|^2

Every matrix is held with entities as rows, so each cell joins a row of E_H to a row of its relation's table.
"""

from dataclasses import dataclass

import numpy as np

from cmf.errors import CmfError
from cmf.matrices.counts import Counting
from cmf.matrices.jit import FLOATS_PER_LINE, kernel, prefetch, prefetch_row
from cmf.matrices.library import Library
from cmf.matrices.walks import Walking
from cmf.models import vectors
from cmf.models.run import Fitting
from cmf.models.settings import Settings
from cmf.storage.blocks import BlockMatrix
from cmf.storage.pool import Pool

load = vectors.Vectors

AHEAD = 5  # cells between asking for a row and using it
START_SCALE = 0.01  # standard deviation of the first values
TURN = 16  # cells that a row takes in a turn. Longer is faster, but at 32 the loss is 2% above a full shuffle's.


@kernel
def descend(
    columns: np.ndarray,
    values: np.ndarray,
    turns: np.ndarray,
    entities: np.ndarray,
    entity_decay: np.ndarray,
    others: np.ndarray,
    other_decay: np.ndarray,
    rate: np.float32,
) -> float:
    """SGD on the cells `first:stop` of `row`, for each turn (row, first, stop). Returns their squared error."""
    width, loss = entities.shape[1], 0.0
    next_turn, next_cell = 0, turns[0, 1]  # the cell to prefetch for, which runs AHEAD of the one in hand
    lead = 0
    for turn in range(len(turns)):
        e = entities[turns[turn, 0]]
        keep_e = np.float32(1) - rate * entity_decay[turns[turn, 0]]
        for cell in range(turns[turn, 1], turns[turn, 2]):
            while lead <= AHEAD and next_turn < len(turns):
                prefetch_row(others, columns[next_cell])
                prefetch(other_decay, np.int64(columns[next_cell]))
                lead, next_cell = lead + 1, next_cell + 1
                if next_cell == turns[next_turn, 2]:
                    next_turn += 1
                    next_cell = turns[min(next_turn, len(turns) - 1), 1]
                    prefetch_row(entities, turns[min(next_turn, len(turns) - 1), 0])
                    later = turns[min(next_turn + 1, len(turns) - 1), 1]
                    for k in range(0, TURN + 1, FLOATS_PER_LINE):
                        prefetch(columns, later + k)
                        prefetch(values, later + k)
            lead -= 1
            o = others[columns[cell]]
            error = values[cell]
            for k in range(width):
                error -= e[k] * o[k]
            loss += error * error
            # e += rate (error o - penalty / cells(e) e), and likewise o: half the cell's share of -grad J
            step, keep_o = rate * error, np.float32(1) - rate * other_decay[columns[cell]]
            for k in range(width):
                e[k], o[k] = keep_e * e[k] + step * o[k], keep_o * o[k] + step * e[k]
    return loss


@dataclass
class Factor:
    """E_H, E_L, C_H or W_H."""

    table: np.ndarray
    penalty: float
    decay: np.ndarray  # the penalty over each row's number of cells, so that a pass applies it once

    @classmethod
    def start(cls, cells: np.ndarray, penalty: float, width: int, random: np.random.Generator) -> "Factor":
        table = random.standard_normal((len(cells), width), np.float32)
        table *= (np.float32(START_SCALE) * (cells > 0))[:, None]  # a row with no cell stays zero: untrained
        return cls(table, penalty, (penalty / np.maximum(cells, 1)).astype(np.float32))


def shuffled_turns(offsets: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A block's cells in runs of up to TURN, in random order. A run keeps its entity's row in the cache."""
    counts = -(-np.diff(offsets) // TURN)
    rows = np.repeat(np.arange(len(counts)), counts)
    first = offsets[rows] + TURN * (np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows])
    turns = np.stack([rows, first, np.minimum(first + TURN, offsets[rows + 1])], axis=1)
    return turns.take(random.permutation(len(turns)), axis=0)


def _descend_block(work: tuple[slice, BlockMatrix, Factor, int], entities: Factor, rate: float) -> float:
    span, matrix, others, seed = work
    offsets, columns, values = matrix.arrays(span)
    if not len(turns := shuffled_turns(offsets, np.random.default_rng(seed))):
        return 0.0
    own = entities.table[span], entities.decay[span]
    return descend(columns, values, turns, *own, others.table, others.decay, np.float32(rate))


def one_pass(
    entities: Factor, parts: list[tuple[BlockMatrix, Factor]], rate: float, random: np.random.Generator, pool: Pool
) -> float:
    """Every cell once, and J. Threads update the tables without locks, so only one thread repeats exactly."""
    work = [(span, matrix, others, int(random.integers(2**62))) for matrix, others in parts for span in matrix.spans]
    loss = 0.0
    for error in pool.map(_descend_block, [work[index] for index in random.permutation(len(work))], entities, rate):
        loss += error
        pool.progress.advance(1 / len(work))
    factors = [entities, *(others for _, others in parts)]
    return loss + sum(factor.penalty * float(np.vdot(factor.table, factor.table)) for factor in factors)


def converged(losses: list[float], tolerance: float) -> bool:
    """The change is small and shrinking. It is also small at the very start, but there it grows."""
    if len(losses) < 3:
        return False
    before, last = np.abs(np.diff(losses[-3:]))
    return bool(last < tolerance * losses[-1] and last <= before and losses[-1] < 0.99 * losses[0])


def cells_of(library: Library, settings: Settings, name: str) -> BlockMatrix:
    walking = Walking(settings["walks"], settings["walk_length"], settings.seed, settings["directed"])
    return library.ppmi(name, walking, Counting(settings["window"]), settings.least(name))


def fit(fitting: Fitting) -> None:
    corpus, settings, progress = fitting.corpus, fitting.settings, fitting.progress
    library, passes = Library(corpus, fitting.cache, fitting.pool), settings["epochs"]
    columns = {
        name: library.columns(corpus.relations[name].matrix, settings.least(name))
        for name in settings.relations
        if corpus.relations[name].kind != "graph"
    }
    matrices = {name: cells_of(library, settings, name) for name in settings.relations if len(columns.get(name, [0]))}
    width, random = min(settings["dimensions"], corpus.size), np.random.default_rng(settings.seed)
    fitting.report_dimensions(width)
    progress.begin("Descending", passes)
    own_cells = sum((matrix.row_lengths() for matrix in matrices.values()), np.zeros(corpus.size, np.int64))
    entities, others = Factor.start(own_cells, settings["entity_penalty"], width, random), {}
    for name, matrix in matrices.items():
        kind = "category" if name == "categories" else "word" if name in columns else "entity"
        others[name] = Factor.start(matrix.column_lengths(), settings[f"{kind}_penalty"], width, random)
    tables = [factor.table for factor in (entities, *others.values())]
    if saved := fitting.checkpoints.latest():
        for table, stored in zip(tables, saved[1], strict=True):
            table[:] = stored
        progress.losses = list(saved[0]["losses"])
        progress.note(f"Resumed after pass {len(progress.losses)}.")
        progress.advance(len(progress.losses))
        saved[1].clear()
    parts = [(matrices[name], others[name]) for name in matrices]
    while (done := len(progress.losses)) < passes and not converged(progress.losses, settings["tolerance"]):
        rate = settings["learning_rate"] * (1 - done / passes)
        loss = one_pass(entities, parts, rate, np.random.default_rng([settings.seed, done]), fitting.pool)
        if not np.isfinite(loss):
            raise CmfError(vectors.DIVERGED)
        progress.loss(loss)
        fitting.checkpoints.offer(progress.losses, tables)
    vectors.store(fitting, entities.table)
    for name in columns.keys() & others.keys():
        vectors.store(fitting, others[name].table, name, columns[name])
