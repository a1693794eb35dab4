"""Step 1: each field becomes a matrix whose rows have about unit length, and its weight is learned."""

from dataclasses import dataclass, replace

import numpy as np

from cmf.corpus.kinds import MENTIONS, NAMES, Kind
from cmf.corpus.relation import Relation
from cmf.matrices.recipes import Walking
from cmf.models.cmf import evidence
from cmf.models.cmf.weighing import Field, Worth, worths
from cmf.models.fitting import Fitting
from cmf.models.recipes import CmfRecipe
from cmf.models.settings import CmfSettings
from cmf.sources.anonymous import are_anonymous
from cmf.storage.blocks import BlockMatrix

CmfFitting = Fitting[CmfSettings, CmfRecipe]


@dataclass(frozen=True)
class Part:
    relation: Relation  # It has its learned direction and damping.
    cells: BlockMatrix  # Where labels are likened by their words, those have further columns.
    worth: Worth

    @property
    def say(self) -> float:
        """Return its weight in the shared space. It is never 0, so an entity that has nothing else gets a vector."""
        return max(self.worth.weight, 0.01)

    @property
    def overlap_weight(self) -> float:
        return max(self.worth.in_overlap, 0.001)


def min_shared(settings: CmfSettings, relation: Relation) -> int:
    """Return how many entities must have a column for it to be kept.

    It is at least 2, since a column that one entity has relates it to no other.
    """
    return max(settings.min_entities(relation.kind), 2)


def cells_of(fitting: CmfFitting, relation: Relation) -> BlockMatrix:
    settings = fitting.settings
    if relation.kind is Kind.GRAPH:
        walking = Walking(settings.walks, settings.walk_length, settings.seed)
        walks = fitting.matrices.ppmi(relation, walking, settings.window, fitting.recipe.counting)
        return fitting.matrices.link_rows(relation, walks)
    return fitting.matrices.tf_idf(relation, min_shared(settings, relation), settings.top_cells)


def _learned_form(fitting: CmfFitting, relation: Relation) -> dict[str, object]:
    """Learn how far to damp a field's weights, whether its links have a direction, and whether names count in it."""
    corpus = fitting.corpus
    form: dict[str, object] = {}
    if relation.kind is Kind.TEXT:
        is_main = relation.name != NAMES and relation.name == corpus.of_kind(Kind.TEXT)[0].name
        form["takes_names"] = is_main and corpus.names_are_topics
    if relation.weighted:
        form["power"] = evidence.best_damping(relation)
    if relation.kind is Kind.GRAPH and relation.name != MENTIONS:
        # Where links have a direction, some come back. A list that gives each pair once has none that do.
        mutual = 2 * relation.cells - fitting.matrices.undirected(relation).cells
        form["both_ways"] = mutual <= relation.cells // 1000
    return form


def _plain(fitting: CmfFitting, relation: Relation) -> Field:
    cells = cells_of(fitting, relation)
    return Field(relation, relation, cells, cells)


def _worded(fitting: CmfFitting, plain: Field) -> Field | None:
    """Return a field of labels with their words, if those could liken any.

    A hierarchy already says which labels are alike, and the pieces of an id or of a user's name say nothing.
    """
    relation = plain.relation
    if relation.kind is not Kind.LABELS or relation.parents or are_anonymous(fitting.corpus, relation):
        return None
    source = fitting.matrices.with_words(relation)
    return (
        Field(replace(relation, takes_words=True), source, cells_of(fitting, source), plain.cells) if source else None
    )


def _fields(fitting: CmfFitting, relations: list[Relation]) -> tuple[list[Field], evidence.Agreements]:
    """Return the fields in the forms that the vectors learn from, and how well they agree.

    Labels come with their words, if the other fields bear that out.
    """
    fields = [_plain(fitting, relation) for relation in relations]
    worded = {plain.relation: field for plain in fields if (field := _worded(fitting, plain))}
    fitting.progress.begin("Learning what each field is worth")
    found = evidence.Agreements([field.cells for field in [*fields, *worded.values()]])

    def best_form(plain: Field) -> Field:
        if not (offered := worded.get(plain.relation)):
            return plain
        others = [other.cells for other in fields if other is not plain]
        unshared = np.count_nonzero(plain.relation.sizes == 1) / plain.relation.cells
        return offered if evidence.words_help(found, plain.cells, offered.cells, others, unshared) else plain

    return list(map(best_form, fields)), found


def parts_of(fitting: CmfFitting) -> list[Part]:
    """Return a part for each field, and record what was learned of the fields.

    Relations of vectors are left out, since they join in step 5. So is a field to which the user gives the weight 0.
    """
    given = fitting.settings.weights
    own = (fitting.corpus.relations[name] for name in fitting.settings.relations)
    sparse = [relation for relation in own if relation.kind is not Kind.VECTORS]
    record = fitting.facts["fields"] = {relation.name: _learned_form(fitting, relation) for relation in sparse}
    formed = [fitting.matrices.formed(relation.as_learned(record)) for relation in sparse]
    fields, found = _fields(fitting, [relation for relation in formed if given.get(relation.name, 1)])
    shared = [field for field in fields if field.cells.cells]
    # A field in which no two entities share anything is worth nothing, though names may still be spelt alike.
    worth = {name: Worth(0, float(name == NAMES)) if shared else Worth() for name in record}
    worth |= worths(fitting, shared, found) | {name: Worth.given(weight) for name, weight in given.items()}
    for name, form in record.items():
        form |= {"weight": worth[name].weight, "is_given": name in given}
    for field in fields:
        if field.relation.takes_words:
            record[field.relation.name]["takes_words"] = True
    return [Part(field.relation, field.cells, worth[field.relation.name]) for field in fields]
