"""Step 6: a label or word lies at the weighted mean of its entities. Words then lose the direction that they share."""

from cmf.corpus.kinds import Kind
from cmf.models import vectors
from cmf.models.centring import evened_out
from cmf.models.cmf.parts import CmfFitting
from cmf.models.cmf.propagate import group_means
from cmf.storage.pool import DenseMatrix


def place_columns(fitting: CmfFitting, entities: DenseMatrix) -> None:
    matrices = fitting.matrices
    for relation in map(matrices.formed, fitting.relations):
        if relation.kind in (Kind.LABELS, Kind.TEXT):
            min_entities = fitting.settings.min_entities(relation.kind)
            members = matrices.transposed(matrices.tf_idf(relation, min_entities))
            columns = matrices.columns(matrices.frequencies(relation), min_entities)
            fitting.progress.begin("Placing categories and words")
            means = group_means(members, entities, fitting.pool).read()
            if relation.kind is Kind.TEXT:
                means = evened_out(means, members.row_lengths(), fitting.recipe.word_evening_power)
            vectors.store(fitting, means, relation, columns)
