"""`cmf` is the default model. It has a file for each of the steps in docs/method.md."""

from cmf.corpus.kinds import MENTIONS, Kind
from cmf.models import vectors
from cmf.models.cmf.alike import drawn_to_their_like
from cmf.models.cmf.blend import blend
from cmf.models.cmf.columns import place_columns
from cmf.models.cmf.earning import name_weight
from cmf.models.cmf.exact import ExactRows, store_overlap
from cmf.models.cmf.factorize import factorize
from cmf.models.cmf.join import join
from cmf.models.cmf.parts import CmfFitting, Part, parts_of
from cmf.models.cmf.propagate import propagate
from cmf.models.cmf.structure import islands_of, merge_twins
from cmf.models.encoder.encoding import Encoding
from cmf.storage.pool import DenseMatrix


def _exact_rows(fitting: CmfFitting, fields: list[Part]) -> ExactRows:
    weights = {part.relation: part.overlap_weight for part in fields}
    exact = store_overlap(fitting.matrices, weights, fitting.settings.top_cells, fitting.folder)
    fitting.facts["overlap"] = exact.record
    fitting.facts["bonds"] = _bonds(fitting, fields)
    return exact


def _bonds(fitting: CmfFitting, fields: list[Part]) -> dict[str, float]:
    """Return each graph's share of the bond, which goes by its weight in the overlap, as far as it is trusted.

    Where names are no topics, a text often has one by accident, so a mention is no bond.
    """
    graphs = [part for part in fields if part.relation.kind is Kind.GRAPH]
    sure = [part for part in graphs if part.relation.name != MENTIONS or fitting.corpus.names_are_topics]
    total = sum(part.overlap_weight for part in sure)
    shares = {part.relation.name: min(part.worth.weight, 1) * part.overlap_weight / total for part in sure}
    return {part.relation.name: shares.get(part.relation.name, 0) for part in graphs}


def _from_cells(fitting: CmfFitting, parts: list[Part], exact: ExactRows) -> DenseMatrix:
    entities = join(fitting, factorize(fitting, parts), islands_of(fitting, parts))
    for _ in range(fitting.recipe.rounds):
        entities = propagate(fitting, parts, entities)
    entities = drawn_to_their_like(fitting, parts, exact, entities)
    merge_twins(fitting, entities)
    return entities


def fit(fitting: CmfFitting) -> None:
    source = fitting.settings.encoder_source
    encoding = Encoding(fitting, source, fitting.recipe.encoding) if source else None
    fields = parts_of(fitting)
    if encoding:
        encoding.store(name_weight(fitting, fields))
    parts = [part for part in fields if part.cells.cells]
    exact = _exact_rows(fitting, fields) if fields else None
    entities = blend(fitting, parts, _from_cells(fitting, parts, exact) if exact and parts else None, encoding)
    fitting.report_dimensions(entities.read().shape[1])
    outweighed = max([1, *fitting.facts["vector_weights"].values()])
    place_columns(fitting, parts, entities, outweighed)
    vectors.store(fitting, entities.read())
    if fields:
        # Vectors that outweigh the corpus's own fields outweigh their overlap too, by the square, as in a cosine.
        usual = fitting.recipe.overlap / outweighed**2
        fitting.facts["overlap_weight"] = usual if fitting.settings.overlap is None else fitting.settings.overlap
