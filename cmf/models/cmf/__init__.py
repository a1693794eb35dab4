"""`cmf`, the default model: one file for each of the five steps in docs/method.md."""

from cmf.models import vectors
from cmf.models.cmf.columns import place_columns
from cmf.models.cmf.evidence import islands_of, merge_twins
from cmf.models.cmf.factorize import factorize
from cmf.models.cmf.join import join
from cmf.models.cmf.parts import CmfFitting, parts_of
from cmf.models.cmf.propagate import propagate

load = vectors.Vectors


def fit(fitting: CmfFitting) -> None:
    parts = parts_of(fitting)
    entities = join(fitting, factorize(fitting, parts), islands_of(fitting, parts))
    for _ in range(fitting.recipe.rounds):
        entities = propagate(fitting, parts, entities)
    merge_twins(fitting, entities)
    fitting.report_dimensions(entities.read().shape[1])
    vectors.store(fitting, entities.read())
    place_columns(fitting, entities)
