"""What each field is worth, as the corpus itself shows. docs/method.md gives the equations."""

from dataclasses import dataclass

import numpy as np

from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.models.cmf import evidence
from cmf.models.cmf.subspace import Subspace
from cmf.models.fitting import Fitting
from cmf.storage.blocks import BlockMatrix


@dataclass(frozen=True)
class Worth:
    weight: float = 1  # This is its weight in the shared space. The largest is 1, unless the user says otherwise.
    exactness: float = 1  # Its weight in the overlap is this times the root of that.


def fineness(relation: Relation, entities: int) -> float:
    """Return a row's bits, as a share of those that single out a pair of entities. It is at most 1.

    A genre or a country is coarse: two entities that share one are still two among hundreds.
    """
    sizes = relation.sizes[relation.sizes > 0].astype(np.float64)
    bits = sizes @ np.log2((entities + 1) / sizes) / np.count_nonzero(relation.lengths)
    sides = 2 if relation.kind is Kind.GRAPH else 1  # An entity has links in, as well as out.
    return min(sides * bits / (2 * np.log2(entities + 1)), 1)


def _sketch(fitting: Fitting, cells: BlockMatrix, sample: np.ndarray) -> np.ndarray:
    """Return the sample's rows in a quick factorization of few dimensions."""
    subspace = Subspace(cells, fitting.matrices.transposed(cells), evidence.SKETCH_RANK, fitting.pool)
    subspace.start(0)
    for _ in range(2):
        subspace.iterate()
    return subspace.basis.read()[sample, : len(subspace.roots)] * subspace.roots


def _agreements(sketches: list[np.ndarray], chance: float) -> np.ndarray:
    found = np.zeros((len(sketches), len(sketches)))
    for first, second in zip(*np.triu_indices(len(sketches), 1), strict=True):
        found[first, second] = max(evidence.agreement(sketches[first], sketches[second]) - chance, 0)
    return found + found.T


def worths(fitting: Fitting, fields: dict[Relation, BlockMatrix]) -> dict[str, Worth]:
    """A field's merit is how well it foretells the others, and a little how well it foretells itself.

    That little decides where the fields have nothing in common, as users and the names of artists have not. An
    agreement counts by the fineness of its two fields, so that coarse columns which repeat each other gain nothing.
    """
    if len(fields) < 2:
        return {}
    fitting.progress.begin("Learning what each field is worth")
    entities, recipe = fitting.corpus.size, fitting.recipe
    sample = np.sort(evidence.sample_of(entities, evidence.SAMPLE))
    chance = evidence.by_chance(len(sample))
    agreements = _agreements([_sketch(fitting, cells, sample) for cells in fields.values()], chance)
    fine = np.array([fineness(relation, entities) for relation in fields])
    say = fine**recipe.fineness_power
    own = np.array([evidence.consistency(evidence.some_rows(cells)) for cells in fields.values()])
    cover = np.array([np.count_nonzero(cells.row_lengths()) / entities for cells in fields.values()])
    doubt = 10 * chance**2  # A small corpus shows little, and its fields stay nearly equal.
    support = agreements * (1 - agreements)  # A copy, such as the ids of a column of names, is no witness.
    told = support @ say
    # Agreement is a fair test only between fine fields. Where a field is coarse, or its witnesses are, its own
    # consistency counts for more.
    witnesses = (told + recipe.clear_agreement) / (support.sum(axis=1) + recipe.clear_agreement)
    of_its_own = own * cover * recipe.own_share ** (fine * witnesses)
    merits = (told + say * support.sum(axis=1) + of_its_own + doubt) * np.sqrt(fine)
    # To share a coarse value says little more, where finer fields foretell it.
    exactness = fine ** (0.25 + recipe.foretold_discount * agreements @ say)
    return {
        relation.name: Worth(round(float(merit / merits.max()), 3), round(float(share), 4))
        for relation, merit, share in zip(fields, merits, exactness, strict=True)
    }
