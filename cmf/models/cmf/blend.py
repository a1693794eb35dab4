"""Step 5: relations of vectors join, as far as the corpus shows that they know something of it.

V <- unit(V + need * pull * the direction of those that link to it)
E <- unit([E, weight * need ** (1 / 3) * V] on its leading directions)
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.errors import CmfError
from cmf.models.cmf.evidence import by_chance
from cmf.models.cmf.parts import CmfFitting, Part, names_are_topics
from cmf.models.cmf.propagate import Pull, need_of, pull_of
from cmf.models.cmf.subspace import leading
from cmf.models.encoder.encoding import Encoding
from cmf.models.joined import ENCODER
from cmf.models.products import Operand
from cmf.models.recipes import CmfRecipe
from cmf.models.space import unit
from cmf.models.vectors import NOTHING_SHARED
from cmf.storage.arrays import load_array
from cmf.storage.blocks import BlockMatrix, spans
from cmf.storage.pool import DenseMatrix

FEWEST_TESTED, MOST_TESTED = 30, 400  # Vectors are tested against the corpus on this many entities.


def fit_with(given: np.ndarray, own: np.ndarray) -> float:
    """The correlation, over all pairs of rows, of their cosines in the two spaces.

    Among our `own` vectors, a cosine below 0 says no more than one of 0 does.
    """
    pairs = np.triu_indices(len(own), 1)
    centred = unit(unit(given) - unit(given).mean(axis=0))
    cosines = np.stack([(centred @ centred.T)[pairs], (own @ own.T)[pairs].clip(0)]).astype(np.float64)
    deviations = unit(cosines - cosines.mean(axis=1, keepdims=True))
    return float(deviations[0] @ deviations[1])


def _trust(fitting: CmfFitting, relation: Relation, entities: DenseMatrix, encoding: Encoding | None) -> float:
    """From 0 to 1. An encoder must agree with the corpus better than it does by spelling alone."""
    recipe = fitting.recipe
    both = np.flatnonzero((relation.lengths > 0) & entities.read().any(axis=1))
    if len(both) < FEWEST_TESTED:
        return float(relation.lengths.any())  # too few to tell, and the user asked for them
    sample = np.sort(np.random.default_rng(0).permutation(both)[:MOST_TESTED])
    own = entities.read()[sample]
    chance = by_chance(len(sample))
    margin = fit_with(relation.vectors()[sample].astype(np.float32), own) - chance
    if encoding and margin > 0:
        margin -= recipe.spelling_margin * max(fit_with(encoding.enciphered(sample), own), 0)
    return float(np.clip(margin / recipe.clear_agreement, 0, 1))


def _weights(fitting: CmfFitting, entities: DenseMatrix | None, encoding: Encoding | None) -> dict[Relation, float]:
    weights = {}
    for relation in fitting.relations:
        if relation.kind is not Kind.VECTORS:
            continue
        encodes = encoding is not None and relation.name == ENCODER
        knows_names = encodes and names_are_topics(fitting.corpus)
        trust = _trust(fitting, relation, entities, encoding if knows_names else None) if entities else 1
        full = fitting.recipe.encoder_weight if knows_names else fitting.recipe.catalogue_encoder if encodes else 1
        weights[relation] = trust = fitting.settings.weights.get(relation.name, trust * full)
        if trust:
            fitting.progress.note(f"The vectors of '{relation.name}' join with weight {weights[relation]:.2g}.")
        elif encodes:
            fitting.progress.note(
                "The encoder knows nothing of this corpus, so it was given no weight: what it reads in the names and "
                "texts fits the corpus no better than their spelling does. For another language, try --encoder-model."
            )
        else:
            fitting.progress.note(
                f"The vectors of '{relation.name}' fit the corpus by chance only, and have no weight."
            )
    fitting.facts["vector_weights"] = {relation.name: weight for relation, weight in weights.items()}
    return {relation: weight for relation, weight in weights.items() if weight}


def _unit_sum(span: slice, rows: Path) -> np.ndarray:
    return unit(load_array(rows)[span].astype(np.float64)).sum(axis=0)


def _centre(span: slice, rows: Path, mean: np.ndarray, out: DenseMatrix) -> None:
    block = unit(load_array(rows)[span].astype(np.float64))
    out.write(span, unit((block - mean) * block.any(axis=1, keepdims=True)))


@dataclass(frozen=True)
class Joining:
    weight: float
    rows: DenseMatrix
    pulls: list[Pull]


@dataclass(frozen=True)
class Blend:
    entities: DenseMatrix | None
    sources: list[Joining]
    evidence: list[BlockMatrix]  # the corpus's own cells
    recipe: CmfRecipe

    def rows(self, span: slice) -> np.ndarray:
        need = need_of(span, self.evidence, self.recipe.few_cells)
        blocks = [self.entities.read()[span]] if self.entities else []
        for source in self.sources:
            pulled = sum(need * pull.direction(span) for pull in source.pulls)
            weight = np.float32(source.weight) * need**self.recipe.vector_need_power
            blocks.append(weight * unit(source.rows.read()[span] + pulled))
        return np.hstack(blocks)


def _source(fitting: CmfFitting, parts: list[Part], relation: Relation, weight: float) -> Joining:
    pool, blocks, path = fitting.pool, spans(fitting.corpus.size), relation.parts["vectors"]()
    mean = np.sum(pool.run(_unit_sum, blocks, path), axis=0) / (np.count_nonzero(relation.lengths) + 1)
    rows = pool.dense(fitting.corpus.size, relation.columns)
    pool.run(_centre, blocks, path, mean, rows)
    graphs = [part for part in parts if part.relation.kind is Kind.GRAPH]
    strength = fitting.recipe.vector_pull / fitting.recipe.link_pull
    table = Operand.of(pool, rows)
    pulls = [
        Pull(
            strength * pull_of(part, parts, fitting.recipe),
            fitting.matrices.neighbour_shares(part.relation, True),
            table,
        )
        for part in graphs
    ]
    return Joining(weight, rows, pulls)


def _gram(span: slice, blended: Blend) -> np.ndarray:
    rows = blended.rows(span)
    return (rows.T @ rows).astype(np.float64)


def _project(span: slice, blended: Blend, axes: np.ndarray, out: DenseMatrix) -> None:
    out.write(span, unit(blended.rows(span) @ axes))


def blend(
    fitting: CmfFitting, parts: list[Part], entities: DenseMatrix | None, encoding: Encoding | None
) -> DenseMatrix:
    """`entities` is None if vectors are all that there is to learn from."""
    pool, blocks = fitting.pool, spans(fitting.corpus.size)
    weights = _weights(fitting, entities, encoding)
    if not weights:
        if entities is None:
            raise CmfError(NOTHING_SHARED)
        return entities
    sources = [_source(fitting, parts, relation, weight) for relation, weight in weights.items()]
    evidence = [
        fitting.matrices.undirected(part.relation, summed=True) if part.relation.kind is Kind.GRAPH else part.cells
        for part in parts
    ]
    blended = Blend(entities, sources, evidence, fitting.recipe)
    pool.progress.begin("Blending in the vectors")
    grams = pool.map(_gram, blocks, blended)
    axes = leading(sum(grams, next(grams)), 1e-6)[1][:, : fitting.settings.dimensions].astype(np.float32)
    if not axes.size:
        raise CmfError(NOTHING_SHARED)
    out = pool.dense(fitting.corpus.size, axes.shape[1])
    pool.run(_project, blocks, blended, axes, out)
    return out
