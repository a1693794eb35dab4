"""What each field is worth, as the corpus itself shows. docs/method.md gives the equations."""

from dataclasses import dataclass

import numpy as np

from cmf.corpus.kinds import MENTIONS, NAMES, Kind
from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.matrices.builder import Matrices
from cmf.models.cmf import evidence
from cmf.models.fitting import Fitting
from cmf.sources.anonymous import are_anonymous
from cmf.storage.blocks import BlockMatrix


@dataclass(frozen=True)
class Worth:
    """These are a field's weights. The largest of each is 1, unless the user says otherwise."""

    weight: float = 1  # This is its weight in the shared space,
    in_overlap: float = 1  # and this in the exact overlap.

    @classmethod
    def given(cls, weight: float) -> "Worth":
        return cls(weight, weight**0.5)


@dataclass(frozen=True)
class Field:
    relation: Relation
    source: Relation  # The vectors learn from this. It is the relation itself, or its labels with their words.
    cells: BlockMatrix  # These are the source's cells, weighted,
    plain_cells: BlockMatrix  # and these are the relation's own.


def bits_of(sizes: np.ndarray, entities: int) -> float:
    """Return the information in some columns: log2(n / size) for each cell, where `size` entities have its column."""
    sizes = sizes[sizes > 0].astype(np.float64)
    return float(sizes @ np.log2((entities + 1) / sizes))


def _shared_bits(relation: Relation, entities: int) -> float:
    """Return the bits of the mean entity that vectors can learn from. A label or word of one entity gives none."""
    if relation.kind is Kind.GRAPH:
        return 2 * bits_of(relation.sizes, entities) / entities  # An entity has links in, as well as out.
    return bits_of(relation.sizes[relation.sizes > 1], entities) / entities


def _holders(relation: Relation) -> int:
    """Count the entities that have a field. One that is only linked to has links too."""
    return int(np.count_nonzero(relation.lengths + (relation.sizes if relation.kind is Kind.GRAPH else 0)))


def _compared_bits(relation: Relation, matrices: Matrices) -> float:
    """Return the bits that the overlap compares, for the mean entity that has the field."""
    sizes = matrices.sizes(matrices.name_runs()) if relation.name == NAMES else relation.sizes
    sides = 2 if relation.kind is Kind.GRAPH else 1
    return sides * bits_of(sizes, matrices.corpus.size) / _holders(relation)


def _must_belong(corpus: StoredCorpus, relation: Relation) -> bool:
    """Tell whether a field is doubted if it is the odd one out. Texts, links and users' choices may stand alone."""
    return relation.kind is Kind.LABELS and not are_anonymous(corpus, relation)


def _trust(
    fitting: Fitting, fields: list[Field], found: evidence.Agreements, rich: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return how far the corpus bears out that each field is no noise, and how well each two fields agree.

    The other fields bear it out if they find the same entities alike. The two halves of a rich field count too, which
    decides where the fields have nothing in common. They count for little in labels that are the odd ones out.
    """
    recipe = fitting.recipe
    cells = [field.cells for field in fields]
    chance = 1.5 * found.error  # It seldom gives more, and then very little.
    agreements = np.maximum(found.between(cells, cells) - chance, 0)
    # A copy, such as the ids of a column of names, is no witness. Two coarse fields are the sooner taken for copies.
    support = (agreements * (1 - agreements) ** (0.5 / np.maximum.outer(rich, rich))).sum(axis=1)
    # A label always comes with its words, so they are no witness for it.
    own = np.array([evidence.consistency(evidence.some_rows(field.plain_cells)) for field in fields])
    # A shuffled column is as consistent as a true one. It differs in having no support where other fields have some.
    belonging = np.minimum((support + chance) / (min(support.max(), recipe.clear_agreement) + chance), 1) ** 2
    own *= np.where([_must_belong(fitting.corpus, field.relation) for field in fields], belonging, 1)
    # A field agrees only where it is filled.
    cover = np.array([_holders(field.relation) for field in fields]) / fitting.corpus.size
    doubt = found.error / 10  # A small corpus shows little, and its fields are trusted about equally.
    witness = (support + own * rich**recipe.richness_power) / cover + doubt
    return witness / (witness + recipe.clear_agreement), agreements


def worths(fitting: Fitting, fields: list[Field], found: evidence.Agreements) -> dict[str, Worth]:
    """Weigh each field by how much it says, as far as it can be trusted."""
    relations = [field.relation for field in fields]
    if len(fields) < 2:
        return {relation.name: Worth() for relation in relations}
    entities, recipe = fitting.corpus.size, fitting.recipe
    bits = np.array(
        [[_shared_bits(one.source, entities), _compared_bits(one.relation, fitting.matrices)] for one in fields]
    )
    rich, rich_in_overlap = recipe.weighting.richness(bits).clip(1e-6).T
    trust, agreements = _trust(fitting, fields, found, rich)
    weights = trust * np.sqrt(rich)
    # A match can do no more than single an entity out, which takes log2(n) bits. An author nearly does, as a text does.
    singling = np.minimum(bits[:, 1] / np.log2(entities), 1)
    # To share a coarse value says little more, where rich fields foretell it.
    in_overlap = trust * singling**0.75 * rich_in_overlap ** (recipe.richness_power * agreements @ rich)
    # Labels that agree by more than half are partly copies, such as a town and its postcode, and share one weight.
    are_labels = np.array([relation.kind is Kind.LABELS for relation in relations])
    copies = 1 + are_labels * (np.maximum(2 * agreements - 1, 0) @ are_labels)
    weights, in_overlap = weights / np.sqrt(copies), in_overlap / copies
    in_overlap[[relation.name == MENTIONS for relation in relations]] *= 1e-3  # The texts already hold their words.
    return {
        relation.name: Worth(round(float(weight / weights.max()), 3), round(float(exact / in_overlap.max()), 4))
        for relation, weight, exact in zip(relations, weights, in_overlap, strict=True)
    }
