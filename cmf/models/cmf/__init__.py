"""`cmf`, the default model: one file for each of the six steps in docs/method.md."""

from cmf.models import vectors
from cmf.models.cmf.blend import blend
from cmf.models.cmf.columns import place_columns
from cmf.models.cmf.factorize import factorize
from cmf.models.cmf.join import join
from cmf.models.cmf.parts import CmfFitting, Part, parts_of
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


def fit(fitting: CmfFitting) -> None:
    encoding = None
    if source := fitting.settings.encoder_source:
        encoding = Encoding(fitting, source, fitting.recipe.encoding)
        encoding.store()
    parts = parts_of(fitting)
    entities = blend(fitting, parts, _from_cells(fitting, parts) if parts else None, encoding)
    fitting.report_dimensions(entities.read().shape[1])
    vectors.store(fitting, entities.read())
    place_columns(fitting, entities)
