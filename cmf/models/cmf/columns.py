"""Step 6: a label or word lies at the weighted mean of its entities. Words then lose the direction that they share.

Where names are topics, the texts that use a name say what it means. So an entity then moves towards its name's words,
as far as the corpus bears them out. A film that is called Heat has little to do with thermodynamics.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.matrices.weights import share_rows, trusted_rarity
from cmf.models import vectors
from cmf.models.centring import evened_out
from cmf.models.cmf.parts import CmfFitting, Part
from cmf.models.cmf.propagate import group_means, pull_of
from cmf.models.space import stem_of, unit
from cmf.storage.arrays import load_array
from cmf.storage.blocks import spans
from cmf.storage.pool import DenseMatrix


@dataclass(frozen=True)
class Placed:
    columns: np.ndarray
    holders: np.ndarray  # This many entities have each of the columns.
    vectors: np.ndarray  # They are as stored, at unit length.


def _place(fitting: CmfFitting, relation: Relation, entities: DenseMatrix) -> Placed:
    """Store the vectors of a relation's columns, and return them."""
    matrices, min_entities = fitting.matrices, fitting.settings.min_entities(relation.kind)
    members = matrices.transposed(matrices.tf_idf(relation, min_entities))
    columns = matrices.columns(matrices.frequencies(relation), min_entities)
    fitting.progress.begin("Placing categories and words")
    means, holders = group_means(members, entities, fitting.pool).read(), members.row_lengths()
    if relation.kind is Kind.TEXT:
        means = evened_out(means, holders, fitting.recipe.word_evening_power)
    vectors.store(fitting, means, relation, columns)
    return Placed(columns, holders, load_array(fitting.folder / f"{stem_of(fitting.settings, relation)}.npy"))


def _agreements(shares: sparse.coo_array, entities: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Return the cosine of each word of a name with its entity, or 0 if that is more."""
    pairs = ((entities[shares.row[span]], words[shares.col[span]]) for span in spans(shares.nnz))
    return np.concatenate([np.zeros(0, np.float32), *(np.einsum("ij,ij->i", *pair) for pair in pairs)]).clip(0)


def _draw_to_names(fitting: CmfFitting, text: Relation, words: Placed, pull: float, entities: DenseMatrix) -> None:
    """Move each entity towards its name's words, in place. One without a text stays where it is.

    A word pulls by the mean of its own cosine and the usual one, so a stub still moves where names tell the truth.
    """
    weighting = fitting.recipe.weighting
    named = text.name_words.whole()[:, words.columns]
    named.data = trusted_rarity(fitting.corpus.size, words.holders, weighting)[named.indices]
    shares = share_rows(named, pull).tocoo()
    cosines = _agreements(shares, entities.read(), words.vectors)
    doubt = weighting.few_entities  # A few names are taken at their word.
    usual = (cosines.sum() + doubt) / max(len(cosines) + doubt, 1)
    shares.data *= (cosines + usual) / 2
    pulls = shares.tocsr()
    for span in spans(fitting.corpus.size):
        own = entities.read()[span]
        is_moved = own.any(axis=1) & (text.lengths[span] > 0)
        entities.write(span, unit(own + pulls[span] @ words.vectors * is_moved[:, None]))


def place_columns(fitting: CmfFitting, parts: list[Part], entities: DenseMatrix, outweighed: float) -> None:
    """Store the vectors of all labels and words. Joined vectors weigh `outweighed` times what the corpus's own do."""
    named = [part for part in parts if part.relation.kind is Kind.TEXT and part.relation.takes_names]
    for part in named:
        words = _place(fitting, part.relation, entities)
        pull = pull_of(part, parts, fitting.recipe) / outweighed
        _draw_to_names(fitting, part.relation, words, pull, entities)
    done = {part.relation.name for part in named}
    for relation in fitting.relations:
        if relation.kind in (Kind.LABELS, Kind.TEXT) and relation.name not in done:
            _place(fitting, fitting.matrices.formed(relation), entities)
