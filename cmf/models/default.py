"""`cmf`, the default model. docs/method.md gives the same five steps as equations."""

from dataclasses import dataclass

import numpy as np

from cmf.errors import CmfError
from cmf.matrices.counts import Counting
from cmf.matrices.library import Library
from cmf.matrices.walks import Walking
from cmf.models import vectors
from cmf.models.products import multiply, row_means
from cmf.models.run import Fitting
from cmf.models.settings import Settings
from cmf.models.subspace import Subspace, leading
from cmf.models.vectors import unit
from cmf.storage.blocks import BlockMatrix, spans
from cmf.storage.pool import Pool, Table

load = vectors.Vectors

# A relation's weight in the shared space, and how hard it then pulls its entities together.
# A user's further relations share one relation's worth of each.
WEIGHTS = {"links": 1.0, "categories": 0.2, "words": 1.0}
PULLS = {"links": 0.35, "categories": 0.35, "words": 1.2}
FEW_CELLS = 150  # an entity with n cells is pulled with sqrt(FEW_CELLS / n), at most 1: it needs less help
NAME_PULL = 0.1  # towards the texts that use the words of an entity's name
ROUNDS = 2  # of pulling
CENTRING = 0.8  # share of the mean vector that is taken away
OBSCURITY = 0.5  # in that mean, an entity with n links counts (n + 1) ** -this: little is known of it but the average
VISITS_POWER = 0.2  # a row of X that walks visit more often is less noisy, and is this much longer
SMALL_GROUP = 10  # a category of n members pulls with sqrt(SMALL_GROUP / n), at most 1

Factors = list[tuple[Table, np.ndarray, float]]  # U, sqrt(S) and the weight of each relation
Pull = tuple[float, BlockMatrix, Table]  # how hard, each entity's cells, and a vector for each column


@dataclass
class Part:
    """One relation's share of the model."""

    name: str
    weight: float
    pull: float
    cells: BlockMatrix
    subspace: Subspace


def counting_for(settings: Settings) -> Counting:
    return Counting(settings["window"], least=2, smoothing=0.75, link_bonus=6, length_power=VISITS_POWER)


def _least_shared(settings: Settings, name: str) -> int:
    """A column that one entity has relates it to no other."""
    return max(settings.least(name), 2)


def cells_of(library: Library, settings: Settings, name: str) -> BlockMatrix:
    """Step 1: a relation as a matrix whose rows have about unit length."""
    if library.corpus.relations[name].kind == "graph":
        walking = Walking(settings["walks"], settings["walk_length"], settings.seed)
        return library.ppmi(name, walking, counting_for(settings))
    return library.tf_idf(name, _least_shared(settings, name), settings.top_cells)


def weights_of(relations: tuple[str, ...]) -> dict[str, float]:
    further = sum(name not in WEIGHTS for name in relations)
    weights = {name: WEIGHTS.get(name) or further**-0.5 for name in relations}
    return {name: weight / max(weights.values()) for name, weight in weights.items()}


def _parts(library: Library, settings: Settings) -> list[Part]:
    matrices = {name: cells_of(library, settings, name) for name in settings.relations}
    if not (names := tuple(name for name, cells in matrices.items() if cells.cells)):
        raise CmfError("There is nothing to learn from: no two entities share anything in these relations.")
    parts = []
    for name, weight in weights_of(names).items():
        factors = [matrices[name]]
        if name == "words" and "links" in settings.relations:
            factors.insert(0, library.borrowing(matrices[name]))
        rank = int(np.ceil(settings["dimensions"] * weight))
        subspace = Subspace([(matrix, library.transposed(matrix)) for matrix in factors], rank, library.pool)
        pull = PULLS.get(name) or PULLS["links"] / sum(other not in PULLS for other in names)
        parts.append(Part(name, weight, pull, matrices[name], subspace))
    return parts


def _factorize(parts: list[Part], fitting: Fitting) -> None:
    """Step 2: each matrix's leading singular vectors, which minimise its squared error over all cells."""
    progress, passes, subspaces = fitting.progress, fitting.settings["epochs"], [part.subspace for part in parts]
    progress.begin("Factorizing", passes * sum(2 * subspace.cells * subspace.rank for subspace in subspaces))
    if saved := fitting.checkpoints.latest():
        state, bases = saved
        for subspace, basis, squares, energy in zip(subspaces, bases, state["squares"], state["energy"], strict=True):
            subspace.basis, subspace.squares, subspace.energy = (
                fitting.pool.table(*basis.shape),
                np.array(squares),
                energy,
            )
            subspace.basis.write(slice(0, len(basis)), basis)
        progress.losses = list(state["losses"])
        progress.note(f"Resumed after pass {len(progress.losses)}.")
        progress.advance((progress.total or 0) * len(progress.losses) / passes)
        bases.clear()
    else:
        for subspace in subspaces:
            subspace.start(fitting.settings.seed)
    while len(progress.losses) < passes:
        losses = [subspace.iterate() for subspace in subspaces]
        progress.loss(float(np.average(losses, weights=[part.weight**2 for part in parts])))
        fitting.checkpoints.offer(
            progress.losses,
            (subspace.basis.read() for subspace in subspaces),
            squares=[subspace.squares.tolist() for subspace in subspaces],
            energy=[subspace.energy for subspace in subspaces],
        )


def _stack(span: slice, factors: Factors) -> np.ndarray:
    """F = [w unit(U sqrt(S)) for each relation]"""
    return np.hstack([np.float32(weight) * unit(u.read()[span, : len(roots)] * roots) for u, roots, weight in factors])


def _moments(span: slice, factors: Factors, links: list[BlockMatrix]) -> tuple[np.ndarray, ...]:
    """F'F; and the sum of F's rows, then their count, both plain and weighted by obscurity."""
    stack = _stack(span, factors)
    trained, degrees = stack.any(axis=1), sum(np.diff(matrix.arrays(span)[0]) for matrix in links)
    shares = np.stack([trained, trained * (degrees + 1.0) ** -OBSCURITY]).astype(np.float32)
    return stack.T @ stack, shares @ stack, shares.sum(axis=1)


def _project(span: slice, factors: Factors, centre: np.ndarray, axes: np.ndarray, out: Table) -> None:
    stack = _stack(span, factors)
    out.write(span, unit(stack @ axes - np.outer(stack.any(axis=1), centre @ axes)))


def _share_space(parts: list[Part], dimensions: int, library: Library) -> Table:
    """Step 3: one more truncated SVD, of the relations' factors side by side, gives the shared space."""
    corpus, pool, rows = library.corpus, library.pool, library.corpus.size
    links = [library.neighbour_shares(part.name) for part in parts if corpus.relations[part.name].kind == "graph"]
    pool.progress.begin("Joining the relations")
    factors = [(part.subspace.basis, part.subspace.roots, part.weight) for part in parts]
    totals = [np.zeros(())] * 3
    for moments in pool.map(_moments, spans(rows), factors, links):
        totals = [total + moment for total, moment in zip(totals, moments, strict=True)]
    gram, (total, weighted_total), (trained, weight) = totals
    centre = CENTRING * weighted_total / weight
    # (F - c)'(F - c) = F'F - s c' - c s' + n c c', where s is the sum of F's n rows
    cross = np.outer(total, centre)
    _, axes = leading(gram - cross - cross.T + trained * np.outer(centre, centre), floor=1e-6)
    axes = axes[:, : min(dimensions, rows)].astype(np.float32)
    out = pool.table(rows, axes.shape[1])
    pool.run(_project, spans(rows), factors, centre.astype(np.float32), axes, out)
    return out


def _group_means(span: slice, members: BlockMatrix, entities: Table, damped: bool, out: Table) -> None:
    means, sizes = row_means(span, members, entities)
    if damped:
        means *= np.sqrt(SMALL_GROUP / np.maximum(sizes, SMALL_GROUP)).astype(np.float32)[:, None]
    out.write(span, means)


def _pull(span: slice, entities: Table, pulls: list[Pull], by_name: list[Pull], out: Table) -> None:
    pulled, known = np.zeros_like(own := entities.read()[span]), np.zeros(span.stop - span.start)
    for pull, matrix, table in pulls:
        means, cells = row_means(span, matrix, table)
        pulled += np.float32(pull) * means
        known += cells
    pulled *= np.sqrt(FEW_CELLS / np.maximum(known, FEW_CELLS)).astype(np.float32)[:, None]
    for pull, matrix, table in by_name:  # a name alone is no evidence, so it gives no entity its first vector
        pulled += np.float32(pull) * unit(multiply(span, matrix, table)) * own.any(axis=1, keepdims=True)
    out.write(span, unit(own + pulled))


def _means(members: BlockMatrix, entities: Table, pool: Pool, damped: bool = False) -> Table:
    out = pool.table(members.rows, entities.read().shape[1])
    pool.run(_group_means, members.spans, members, entities, damped, out)
    return out


def _propagate(parts: list[Part], entities: Table, library: Library, settings: Settings) -> Table:
    """Step 4: each entity moves towards its neighbours, those that share its categories and words, and its name."""
    pool, pulls, by_name = library.pool, [], []
    for part in parts:
        if library.corpus.relations[part.name].kind == "graph":
            pulls.append((part.pull, library.neighbour_shares(part.name), entities))
            continue
        pool.progress.begin("Propagating")
        means = _means(library.transposed(part.cells), entities, pool, part.name != "words")
        pulls.append((part.pull, part.cells, means))
        if part.name == "words" and "words" in library.corpus.relations:
            by_name.append((NAME_PULL, library.name_words(_least_shared(settings, part.name)), means))
    out = pool.table(*entities.read().shape)
    pool.run(_pull, spans(library.corpus.size), entities, pulls, by_name, out, stage="Propagating")
    return out


def fit(fitting: Fitting) -> None:
    corpus, settings, pool = fitting.corpus, fitting.settings, fitting.pool
    library = Library(corpus, fitting.cache, pool)
    parts = _parts(library, settings)
    _factorize(parts, fitting)
    entities = _share_space(parts, settings["dimensions"], library)
    for part in parts:
        del part.subspace.basis  # the largest tables are free again
    for _ in range(ROUNDS):
        entities = _propagate(parts, entities, library, settings)
    fitting.report_dimensions(entities.read().shape[1])
    vectors.store(fitting, entities.read())
    for name in settings.relations:
        if corpus.relations[name].kind != "graph":
            # Step 5: a category or word lies at the weighted mean of its entities.
            members = library.transposed(library.tf_idf(name, settings.least(name)))
            pool.progress.begin("Placing categories and words")
            columns = library.columns(library.frequencies(name), settings.least(name))
            vectors.store(fitting, _means(members, entities, pool).read(), name, columns)
