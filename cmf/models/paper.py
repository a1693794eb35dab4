"""`cmf-paper` is Zhao, Liu and Sun's model, fitted by SGD on the non-zero cells.

J = sum (X_ij - E_H[i].E_L[j])^2 + sum (Y_ij - C_H[i].E_H[j])^2 + sum (Z_ij - W_H[i].E_H[j])^2
    + lambda (|E_H|^2 + |E_L|^2) + gamma |C_H|^2 + delta |W_H|^2

Every matrix is held with entities as rows, so each cell joins a row of E_H to a row of its relation's table.
"""

from dataclasses import dataclass

import numpy as np

from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.errors import CmfError
from cmf.matrices.compiling import kernel
from cmf.matrices.jit import FLOATS_PER_LINE, prefetch, prefetch_row
from cmf.matrices.recipes import Walking
from cmf.models import vectors
from cmf.models.centring import without_common_direction
from cmf.models.fitting import Fitting
from cmf.models.recipes import PaperRecipe
from cmf.models.settings import PaperSettings
from cmf.models.space import unit
from cmf.storage.blocks import BlockMatrix
from cmf.storage.pool import Pool

THRESHOLD_TRIALS = 4

PaperFitting = Fitting[PaperSettings, PaperRecipe]

AHEAD = 5  # A row is prefetched this many cells before it is used.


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
    """Run SGD on the cells `first:stop` of `row`, for each turn (row, first, stop). Return their squared error."""
    width, loss = entities.shape[1], 0.0
    # This is the cell to prefetch for, which runs AHEAD cells in front of the one in hand.
    next_turn, next_cell = 0, turns[0, 1]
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
                    for k in (0, FLOATS_PER_LINE):
                        prefetch(columns, later + k)
                        prefetch(values, later + k)
            lead -= 1
            o = others[columns[cell]]
            error = values[cell]
            for k in range(width):
                error -= e[k] * o[k]
            loss += error * error
            # The step is e += rate (error o - penalty / cells(e) e), and likewise for o. It follows half of the cell's
            # share of -grad J.
            step, keep_o = rate * error, np.float32(1) - rate * other_decay[columns[cell]]
            for k in range(width):
                e[k], o[k] = keep_e * e[k] + step * o[k], keep_o * o[k] + step * e[k]
    return loss


@dataclass
class Factor:
    """This is one of the tables E_H, E_L, C_H and W_H, with its penalty."""

    table: np.ndarray
    penalty: float
    decay: np.ndarray  # This is the penalty divided by each row's number of cells, so that a pass applies it once.

    @classmethod
    def start(
        cls, cells: np.ndarray, penalty: float, width: int, scale: float, random: np.random.Generator
    ) -> "Factor":
        table = random.standard_normal((len(cells), width), np.float32)
        # A row with no cell stays zero, which marks it as untrained.
        table *= (np.float32(scale) * (cells > 0))[:, None]
        return cls(table, penalty, (penalty / np.maximum(cells, 1)).astype(np.float32))


def shuffled_turns(offsets: np.ndarray, turn: int, random: np.random.Generator) -> np.ndarray:
    """Return a block's cells as runs (row, first, stop) of up to `turn` cells, in random order.

    A run keeps its entity's row in the CPU's cache.
    """
    counts = -(-np.diff(offsets) // turn)
    rows = np.repeat(np.arange(len(counts)), counts)
    first = offsets[rows] + turn * (np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows])
    turns = np.stack([rows, first, np.minimum(first + turn, offsets[rows + 1])], axis=1)
    return turns.take(random.permutation(len(turns)), axis=0)


@dataclass(frozen=True)
class Visit:
    """This is one block's part in a pass."""

    span: slice
    matrix: BlockMatrix
    others: Factor
    seed: int


def _descend_block(visit: Visit, entities: Factor, rate: float, turn: int) -> float:
    offsets, columns, values = visit.matrix.arrays(visit.span)
    turns = shuffled_turns(offsets, turn, np.random.default_rng(visit.seed))
    if not len(turns):
        return 0.0
    own = entities.table[visit.span], entities.decay[visit.span]
    return descend(columns, values, turns, *own, visit.others.table, visit.others.decay, np.float32(rate))


def one_pass(
    entities: Factor, others: dict[BlockMatrix, Factor], rate: float, turn: int, random: np.random.Generator, pool: Pool
) -> float:
    """Take a step on every cell once, and return the loss J.

    Threads update the tables without locks, so the result repeats exactly only with one thread.
    """
    visits = [
        Visit(span, matrix, factor, int(random.integers(2**62)))
        for matrix, factor in others.items()
        for span in matrix.spans
    ]
    shuffled = [visits[index] for index in random.permutation(len(visits))]
    loss = 0.0
    for error in pool.map(_descend_block, shuffled, entities, rate, turn):
        loss += error
        pool.progress.advance(1 / len(visits))
    factors = [entities, *others.values()]
    return loss + sum(factor.penalty * float(np.vdot(factor.table, factor.table)) for factor in factors)


def converged(losses: list[float], tolerance: float) -> bool:
    """Tell whether the change in the loss is small and shrinking. At the very start it is small too, but it grows."""
    if len(losses) < 3:
        return False
    before, last = np.abs(np.diff(losses[-3:]))
    return bool(last < tolerance * losses[-1] and last <= before and losses[-1] < 0.99 * losses[0])


def cells_of(fitting: PaperFitting, relation: Relation, min_entities: int = 1) -> BlockMatrix:
    settings = fitting.settings
    walking = Walking(settings.walks, settings.walk_length, settings.seed, settings.directed)
    return fitting.matrices.ppmi(relation, walking, settings.window, fitting.recipe.counting, min_entities)


def _word_threshold(fitting: PaperFitting, text: Relation) -> int:
    """Return how many entities must use a word, so that words have about the same share of all cells as in the paper.

    The cells grow about in proportion to the words that are kept, so a few trials from below find it.
    """
    share, sizes = fitting.recipe.word_share, np.sort(text.sizes)[::-1]
    others = sum(cells_of(fitting, one).cells for one in fitting.relations if one.kind is not Kind.TEXT)
    if not others:
        return 2
    wanted = others * share / (1 - share)
    words = wanted / fitting.corpus.size  # Even if they filled every cell, this many words would not be too many.
    for _ in range(THRESHOLD_TRIALS):
        threshold = max(int(sizes[min(int(words), len(sizes) - 1)]), 2)
        cells = cells_of(fitting, text, threshold).cells
        if abs(cells - wanted) < 0.1 * wanted:
            break
        words = np.count_nonzero(sizes >= threshold) * wanted / max(cells, 1)
    found = f"{np.count_nonzero(sizes >= threshold):,} words that {threshold:,} or more entities use"
    shares = f"{cells / (cells + others):.0%} of the cells, where the paper had {fitting.recipe.word_share:.0%}"
    fitting.progress.note(f"Kept the {found}: {shares}.")
    return threshold


def _min_entities(fitting: PaperFitting, relation: Relation) -> int:
    if relation.kind is not Kind.TEXT:
        return 1
    return fitting.settings.min_word_entities or _word_threshold(fitting, relation)


def _resume(fitting: PaperFitting, tables: list[np.ndarray]) -> list[float]:
    """Fill the tables from the last checkpoint, if there is one. Return the losses of the passes that are done."""
    saved = fitting.checkpoints.latest()
    if saved is None:
        return []
    for table, stored in zip(tables, saved.arrays, strict=True):
        table[:] = stored
    fitting.progress.note(f"Resumed after pass {len(saved.losses)}.")
    fitting.progress.advance(len(saved.losses))
    return saved.losses


def _descend_all(fitting: PaperFitting, entities: Factor, others: dict[BlockMatrix, Factor]) -> None:
    settings = fitting.settings
    fitting.progress.begin("Descending", settings.epochs)
    tables = [factor.table for factor in (entities, *others.values())]
    losses = _resume(fitting, tables)
    fitting.report_losses(losses)
    while len(losses) < settings.epochs and not converged(losses, settings.tolerance):
        rate = settings.learning_rate * (1 - len(losses) / settings.epochs)
        random = np.random.default_rng([settings.seed, len(losses)])
        losses.append(one_pass(entities, others, rate, fitting.recipe.turn, random, fitting.pool))
        if not np.isfinite(losses[-1]):
            raise CmfError("Training diverged, and nothing was stored. Lower --learning-rate, or raise the penalties.")
        fitting.report_losses(losses)
        fitting.checkpoints.offer(losses, tables)


def fit(fitting: PaperFitting) -> None:
    settings, size, scale = fitting.settings, fitting.corpus.size, fitting.recipe.start_scale
    thresholds = {relation: _min_entities(fitting, relation) for relation in fitting.relations}
    columns = {
        relation: fitting.matrices.columns(relation.matrix, thresholds[relation])
        for relation in fitting.relations
        if relation.kind is not Kind.GRAPH
    }
    usable = [relation for relation in fitting.relations if relation.kind is Kind.GRAPH or len(columns[relation])]
    matrices = {relation: cells_of(fitting, relation, thresholds[relation]) for relation in usable}
    width = min(settings.dimensions, size)
    fitting.report_dimensions(width)
    random = np.random.default_rng(settings.seed)
    own_cells = sum((matrix.row_lengths() for matrix in matrices.values()), np.zeros(size, np.int64))
    entities = Factor.start(own_cells, settings.entity_penalty, width, scale, random)
    penalties = {
        Kind.GRAPH: settings.entity_penalty,
        Kind.LABELS: settings.category_penalty,
        Kind.TEXT: settings.word_penalty,
    }
    others = {
        matrix: Factor.start(matrix.column_lengths(), penalties[relation.kind], width, scale, random)
        for relation, matrix in matrices.items()
    }
    _descend_all(fitting, entities, others)
    of_columns = [relation for relation in matrices if relation in columns]
    tables = [entities.table, *(others[matrices[relation]].table for relation in of_columns)]
    if settings.centre:
        tables = without_common_direction(list(map(unit, tables)))
    vectors.store(fitting, tables[0])
    for relation, table in zip(of_columns, tables[1:], strict=True):
        vectors.store(fitting, table, relation, columns[relation])
