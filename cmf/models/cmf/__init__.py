"""`cmf`, the default model: one file for each of the six steps in docs/method.md."""

from cmf.corpus.kinds import Kind
from cmf.models import vectors
from cmf.models.cmf.blend import blend
from cmf.models.cmf.columns import place_columns
from cmf.models.cmf.exact import store_overlap
from cmf.models.cmf.factorize import factorize
from cmf.models.cmf.join import join
from cmf.models.cmf.parts import CmfFitting, Part, names_are_topics, parts_of
from cmf.models.cmf.propagate import propagate
from cmf.models.cmf.structure import islands_of, merge_twins
from cmf.models.encoder.encoding import Encoding
from cmf.storage.pool import DenseMatrix


def _from_cells(fitting: CmfFitting, parts: list[Part]) -> DenseMatrix:
    entities = join(fitting, factorize(fitting, parts), islands_of(fitting, parts))
    for _ in range(fitting.recipe.rounds):
        entities = propagate(fitting, parts, entities)
    merge_twins(fitting, entities)
    return entities


def _overlap_weight(fitting: CmfFitting, part: Part) -> float:
    """Among topics, to share a category says little that the links and the words do not say better."""
    is_coarse = part.relation.kind is Kind.LABELS and part.relation.name not in fitting.settings.weights
    has_finer = any(relation.kind in (Kind.GRAPH, Kind.TEXT) for relation in fitting.relations)
    is_coarse = is_coarse and has_finer and names_are_topics(fitting.corpus)
    return part.weight**0.5 * (fitting.recipe.topic_label_overlap if is_coarse else 1)


def fit(fitting: CmfFitting) -> None:
    encoding = None
    if source := fitting.settings.encoder_source:
        encoding = Encoding(fitting, source, fitting.recipe.encoding)
        encoding.store()
    fields = parts_of(fitting)
    parts = [part for part in fields if part.cells.cells]
    entities = blend(fitting, parts, _from_cells(fitting, parts) if parts else None, encoding)
    fitting.report_dimensions(entities.read().shape[1])
    vectors.store(fitting, entities.read())
    place_columns(fitting, entities)
    if fields:
        # Vectors that outweigh the corpus's own fields outweigh their overlap too.
        usual = fitting.recipe.overlap / max([1, *fitting.facts["vector_weights"].values()])
        fitting.facts["overlap_weight"] = usual if fitting.settings.overlap is None else fitting.settings.overlap
        weights = {part.relation: _overlap_weight(fitting, part) for part in fields}
        fitting.facts["overlap"] = store_overlap(fitting.matrices, weights, fitting.settings.top_cells, fitting.folder)
