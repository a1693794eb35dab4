"""Step 5: relations of vectors join, as far as the corpus shows that they know something of it.

V <- unit(V + need * pull * (1 + brevity) / 2 * (in + out / max(weight, 1)^2)), with `in` and `out` as in step 4
E <- unit([E, weight * V] on its leading directions), in which each entity counts by how well known it is
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cmf.corpus.kinds import NAMES, Kind
from cmf.corpus.relation import Relation
from cmf.errors import CmfError
from cmf.models.cmf.evidence import standard_error
from cmf.models.cmf.parts import CmfFitting, Part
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
    """Return the correlation, over all pairs of rows, of their cosines in the two spaces.

    Among our `own` vectors, a cosine below 0 says no more than one of 0 does.
    """
    pairs = np.triu_indices(len(own), 1)
    centred = unit(unit(given) - unit(given).mean(axis=0))
    cosines = np.stack([(centred @ centred.T)[pairs], (own @ own.T)[pairs].clip(0)]).astype(np.float64)
    deviations = unit(cosines - cosines.mean(axis=1, keepdims=True))
    return float(deviations[0] @ deviations[1])


def _tested(fitting: CmfFitting, both: np.ndarray) -> np.ndarray:
    """Choose the best known entities. A wiki's stubs follow a few patterns, which spelling alone tells apart."""
    shuffled = np.random.default_rng(0).permutation(both)
    best_known = np.argsort(-np.asarray(fitting.corpus.popularity)[shuffled], kind="stable")
    return np.sort(shuffled[best_known[:MOST_TESTED]])


def _earned(
    fitting: CmfFitting, relation: Relation, entities: DenseMatrix | None, encoding: Encoding | None, brevity: float
) -> float:
    """Return the weight that a relation of vectors earns by agreeing with the corpus beyond chance.

    An encoder earns more where it knows what the names mean, and up to twice that where the texts are brief.
    """
    recipe = fitting.recipe
    usual = recipe.catalogue_encoder if encoding else 1
    most = recipe.encoder_weight * (1 + brevity) if encoding and fitting.corpus.names_are_topics else usual
    both = np.flatnonzero((relation.lengths > 0) & entities.read().any(axis=1)) if entities else np.zeros(0)
    if not entities or len(both) < FEWEST_TESTED:
        return most * bool(relation.lengths.any())  # There are too few to tell, and the user asked for them.
    sample = _tested(fitting, both)
    own = entities.read()[sample]
    chance = 3 * standard_error(len(sample) * (len(sample) - 1) / 2)
    margin = fit_with(relation.vectors()[sample].astype(np.float32), own) - chance
    weight = usual * np.clip(margin / recipe.clear_agreement, 0, 1)
    if encoding and most > usual and margin > 0:
        meaning, spelling = (fit_with(names, own) for names in encoding.of_names(sample))
        margin = meaning - chance - recipe.spelling_margin * max(spelling, 0)
        weight = max(weight, most * min(margin / recipe.clear_agreement, 1))
        if margin <= 0:
            fitting.progress.note(
                "What the encoder reads in the names fits the corpus little better than their spelling does, "
                "so it has a small weight. For another language, try --encoder-model."
            )
    return float(weight)


def _weights(
    fitting: CmfFitting, entities: DenseMatrix | None, encoding: Encoding | None, brevity: float
) -> dict[Relation, float]:
    weights, given = {}, fitting.settings.weights
    for relation in fitting.relations:
        if relation.kind is not Kind.VECTORS:
            continue
        name = relation.name
        own_encoding = encoding if name == ENCODER else None
        if name in given:
            weights[relation] = given[name]
        else:
            weights[relation] = _earned(fitting, relation, entities, own_encoding, brevity)
        if weights[relation]:
            fitting.progress.note(f"The vectors of '{name}' join with weight {weights[relation]:.2g}.")
        elif name not in given:
            fitting.progress.note(f"The vectors of '{name}' fit the corpus by chance only, and have no weight.")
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
    evidence: list[BlockMatrix]  # These are the corpus's own cells.
    recipe: CmfRecipe

    def rows(self, span: slice) -> np.ndarray:
        need = need_of(span, self.evidence, self.recipe.few_cells)
        blocks = [self.entities.read()[span]] if self.entities else []
        for source in self.sources:
            pulled = sum(need * pull.direction(span) for pull in source.pulls)
            blocks.append(np.float32(source.weight) * unit(source.rows.read()[span] + pulled))
        return np.hstack(blocks)


def _source(fitting: CmfFitting, parts: list[Part], relation: Relation, weight: float, brevity: float) -> Joining:
    pool, blocks, path = fitting.pool, spans(fitting.corpus.size), relation.parts["vectors"]()
    mean = np.sum(pool.run(_unit_sum, blocks, path), axis=0) / (np.count_nonzero(relation.lengths) + 1)
    rows = pool.dense(fitting.corpus.size, relation.columns)
    pool.run(_centre, blocks, path, mean, rows)
    graphs = [part for part in parts if part.relation.kind is Kind.GRAPH]
    table = Operand.of(pool, rows)
    # Vectors that outweigh the corpus know their entities better than what those link to does.
    ways = {True: 1, False: 1 / max(weight, 1) ** 2}  # The key tells whether links come in.
    pulls = [
        Pull(
            pull_of(part, parts, fitting.recipe) * (1 + brevity) / 2 * share,
            fitting.matrices.neighbour_shares(part.relation, incoming),
            table,
        )
        for part in graphs
        for incoming, share in ways.items()
    ]
    return Joining(weight, rows, pulls)


def _gram(span: slice, blended: Blend, popularity: DenseMatrix) -> np.ndarray:
    """Each entity counts by its popularity. A wiki's many stubs would otherwise take most of the directions."""
    rows = blended.rows(span) * np.sqrt(1 + popularity.read()[span])
    return (rows.T @ rows).astype(np.float64)


def _project(span: slice, blended: Blend, axes: np.ndarray, out: DenseMatrix) -> None:
    out.write(span, unit(blended.rows(span) @ axes))


def _known_by(fitting: CmfFitting, part: Part) -> BlockMatrix:
    return fitting.matrices.undirected(part.relation) if part.relation.kind is Kind.GRAPH else part.cells


def _brevity(fitting: CmfFitting, parts: list[Part]) -> float:
    """Return the mean of min(1, few_cells / words), in which an entity without a text counts as 0.

    An encoder reads a brief text whole, and so knows most of what the corpus does. Of a long text it reads only the
    start, and of links nothing, so there the corpus's own vectors have more to add.
    """
    texts = (part.cells for part in parts if part.relation.kind is Kind.TEXT and part.relation.name != NAMES)
    words = sum((cells.row_lengths() for cells in texts), np.zeros(fitting.corpus.size))
    return float(np.mean((words > 0) * fitting.recipe.few_cells / np.maximum(words, fitting.recipe.few_cells)))


def blend(
    fitting: CmfFitting, parts: list[Part], entities: DenseMatrix | None, encoding: Encoding | None
) -> DenseMatrix:
    """Return the entities' vectors with the relations of vectors blended in.

    `entities` is None if those relations are all that there is to learn from.
    """
    pool, blocks = fitting.pool, spans(fitting.corpus.size)
    brevity = _brevity(fitting, parts)
    weights = _weights(fitting, entities, encoding, brevity)
    if not weights:
        if entities is None:
            raise CmfError(NOTHING_SHARED)
        return entities
    sources = [_source(fitting, parts, relation, weight, brevity) for relation, weight in weights.items()]
    blended = Blend(entities, sources, [_known_by(fitting, part) for part in parts], fitting.recipe)
    popularity = pool.dense(fitting.corpus.size, 1)
    for span in blocks:
        popularity.write(span, fitting.corpus.popularity[span, None].astype(np.float32))
    pool.progress.begin("Blending in the vectors")
    grams = pool.map(_gram, blocks, blended, popularity)
    axes = leading(sum(grams, next(grams)), 1e-6)[1][:, : fitting.settings.dimensions].astype(np.float32)
    if not axes.size:
        raise CmfError(NOTHING_SHARED)
    out = pool.dense(fitting.corpus.size, axes.shape[1])
    pool.run(_project, blocks, blended, axes, out)
    return out
