"""Step 1: each relation becomes a matrix whose rows have about unit length, and gets its share of the model."""

from dataclasses import dataclass

from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.matrices.recipes import Walking
from cmf.models.fitting import Fitting
from cmf.models.recipes import CmfRecipe
from cmf.models.settings import CmfSettings
from cmf.storage.blocks import BlockMatrix

CmfFitting = Fitting[CmfSettings, CmfRecipe]


@dataclass(frozen=True)
class Part:
    relation: Relation
    cells: BlockMatrix
    weight: float  # in the shared space; the largest is 1
    pull: float  # how hard it draws its entities together


def min_shared(settings: CmfSettings, relation: Relation) -> int:
    """A column that one entity has relates it to no other."""
    return max(settings.min_entities(relation.kind), 2)


def cells_of(fitting: CmfFitting, relation: Relation) -> BlockMatrix:
    settings = fitting.settings
    if relation.kind is Kind.GRAPH:
        walking = Walking(settings.walks, settings.walk_length, settings.seed)
        walks = fitting.matrices.ppmi(relation, walking, settings.window, fitting.recipe.counting)
        return fitting.matrices.link_rows(relation, walks)
    return fitting.matrices.tf_idf(relation, min_shared(settings, relation), settings.top_cells)


def _weight(fitting: CmfFitting, relation: Relation) -> float:
    """A few labels say little; as many as a film has viewers say as much as links do."""
    if relation.kind is not Kind.LABELS:
        return 1
    labels_each = relation.cells / fitting.corpus.size
    return min(max(labels_each / fitting.recipe.full_label_cells, fitting.recipe.min_label_weight), 1)


def _share(relation: Relation, relations: list[Relation]) -> float:
    """The first relation of a kind counts in full. The others of that kind share one relation's worth."""
    first, *others = (other for other in relations if other.kind is relation.kind)
    return 1 if relation is first else 1 / len(others)


def parts_of(fitting: CmfFitting) -> list[Part]:
    """Relations of vectors are no parts: they join in step 5."""
    recipe = fitting.recipe
    matrices = {one: cells_of(fitting, one) for one in fitting.relations if one.kind is not Kind.VECTORS}
    relations = [relation for relation, cells in matrices.items() if cells.cells]
    weights = [_weight(fitting, relation) * _share(relation, relations) ** recipe.share_power for relation in relations]
    pulls = {Kind.GRAPH: recipe.link_pull, Kind.LABELS: recipe.label_pull, Kind.TEXT: recipe.word_pull}
    return [
        Part(relation, matrices[relation], weight / max(weights), pulls[relation.kind] * _share(relation, relations))
        for relation, weight in zip(relations, weights, strict=True)
    ]
