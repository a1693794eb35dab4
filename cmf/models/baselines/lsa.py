"""`lsa` is latent semantic analysis. An entity is its row of U S, in the truncated SVD of log(1 + tf) * idf."""

from cmf.errors import CmfError
from cmf.models import vectors
from cmf.models.cmf.propagate import group_means
from cmf.models.cmf.subspace import Subspace
from cmf.models.fitting import Fitting
from cmf.models.recipes import LsaRecipe
from cmf.models.settings import LsaSettings


def fit(fitting: Fitting[LsaSettings, LsaRecipe]) -> None:
    settings, matrices, pool = fitting.settings, fitting.matrices, fitting.pool
    (text,) = fitting.relations
    min_entities = max(settings.min_word_entities, 2)
    cells = matrices.tf_idf(text, min_entities)
    if not cells.cells:
        raise CmfError(vectors.NOTHING_SHARED)
    subspace = Subspace(cells, matrices.transposed(cells), settings.dimensions, pool)
    fitting.progress.begin("Factorizing", settings.epochs * 2 * cells.cells * subspace.rank)
    subspace.start(settings.seed)
    fitting.report_losses([subspace.iterate() for _ in range(settings.epochs)])
    entities = pool.dense(cells.rows, len(subspace.roots))
    for span in cells.spans:
        entities.write(span, subspace.scaled(span))
    fitting.report_dimensions(len(subspace.roots))
    vectors.store(fitting, entities.read())
    words = group_means(subspace.transpose, entities, pool)
    vectors.store(fitting, words.read(), text, matrices.columns(matrices.frequencies(text), min_entities))
