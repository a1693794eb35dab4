"""The start of step 5: each relation of vectors earns its weight, by what the corpus shows that it knows."""

import numpy as np

from cmf.corpus.kinds import MENTIONS, NAMES, Kind
from cmf.corpus.relation import Relation
from cmf.models.cmf.evidence import standard_error
from cmf.models.cmf.parts import CmfFitting, Part
from cmf.models.encoder.encoding import Encoding
from cmf.models.joined import ENCODER
from cmf.models.space import unit
from cmf.sources.anonymous import are_ids
from cmf.storage.pool import DenseMatrix

FEWEST_TESTED, MOST_TESTED = 30, 400  # Vectors are tested against the corpus on this many entities.


def fit_with(given: np.ndarray, own: np.ndarray) -> float:
    """Return the correlation, over all pairs of rows, of their cosines in the two spaces.

    Among our `own` vectors, a cosine below 0 says no more than one of 0 does.
    """
    pairs = np.triu_indices(len(own), 1)
    centred = unit(unit(given) - unit(given).mean(axis=0))
    cosines = np.stack([(centred @ centred.T)[pairs], (own @ own.T)[pairs].clip(0)]).astype(np.float64)
    deviations = unit(cosines - cosines.mean(axis=1, keepdims=True))
    return float(deviations[0] @ deviations[1])


def _tested(fitting: CmfFitting, both: np.ndarray) -> np.ndarray:
    """Choose the best known entities. A wiki's stubs follow a few patterns, which spelling alone tells apart."""
    shuffled = np.random.default_rng(0).permutation(both)
    best_known = np.argsort(-np.asarray(fitting.corpus.popularity)[shuffled], kind="stable")
    return np.sort(shuffled[best_known[:MOST_TESTED]])


def _reads_topics(fitting: CmfFitting) -> bool:
    return fitting.corpus.names_are_topics and not are_ids(fitting.corpus.name_column)


def name_weight(fitting: CmfFitting, fields: list[Part]) -> float:
    """Return the weight of the name in an encoder's row, beside the description's 1.

    In a catalogue, it follows the learned weight of the names beside that of the main text.
    """
    says, text = {part.relation.name: part.say for part in fields}, fitting.corpus.main(Kind.TEXT)
    if _reads_topics(fitting) or not text or not says.keys() >= {NAMES, text.name}:
        return 1
    return min(says[NAMES] / says[text.name], 1) ** 0.5


def _by_reading(fitting: CmfFitting, parts: list[Part]) -> float:
    """Return the share of its weight that an encoder earns by what it reads, which is the names and the main text.

    It is the square of those fields' share of the space, and at least a tenth. A graph has links in as well as out.
    """
    text = fitting.corpus.main(Kind.TEXT)
    read = {NAMES, MENTIONS, text.name if text else NAMES}
    says = {part.relation.name: part.say**2 * (2 if part.relation.kind is Kind.GRAPH else 1) for part in parts}
    share = sum(say for name, say in says.items() if name in read) / sum(says.values()) if parts else 1
    return max(share**2, 0.1)


def _by_language(fitting: CmfFitting, encoding: Encoding, sample: np.ndarray) -> float:
    """Return the share of its weight that an encoder earns by knowing the language of the texts.

    To an encoder, all gibberish looks alike. A text in a language that it knows is far less like gibberish than that.
    """
    plain, enciphered = (vectors.mean(axis=0) for vectors in encoding.of_descriptions(sample))
    unrelated = encoding.cosine_of_unrelated_texts()
    of_gibberish = max(float(enciphered @ enciphered) - unrelated, 0)  # A product of means is a mean cosine.
    needed = fitting.recipe.spelling_margin * (float(plain @ enciphered) - unrelated)
    return 1 if of_gibberish >= needed else (of_gibberish / needed) ** 2


def _by_names(fitting: CmfFitting, encoding: Encoding, sample: np.ndarray, own: np.ndarray, chance: float) -> float:
    """Return the share of its weight that an encoder earns by knowing what the names mean."""
    meaning, spelling = (fit_with(names, own) for names in encoding.of_names(sample))
    margin = meaning - chance - fitting.recipe.spelling_margin * max(spelling, 0)
    if margin <= 0:
        fitting.progress.note(
            "What the encoder reads in the names fits the corpus little better than their spelling does, "
            "so it has a small weight. For another language, try --encoder-model."
        )
    return min(margin / fitting.recipe.clear_agreement, 1.0)


def _earned(
    fitting: CmfFitting,
    parts: list[Part],
    relation: Relation,
    entities: DenseMatrix | None,
    encoding: Encoding | None,
    brevity: float,
) -> float:
    """Return the weight that a relation of vectors earns by agreeing with the corpus beyond chance.

    An encoder earns most where the names are topics that it knows, and up to twice that where the texts are brief.
    """
    recipe = fitting.recipe
    usual = recipe.encoder_weight * _by_reading(fitting, parts) if encoding else 1
    most = recipe.encoder_weight * (1 + brevity) if encoding and _reads_topics(fitting) else usual
    both = np.flatnonzero((relation.lengths > 0) & entities.read().any(axis=1)) if entities else np.zeros(0)
    if not entities or len(both) < FEWEST_TESTED:
        return most * bool(relation.lengths.any())  # There are too few to tell, and the user asked for them.
    sample = _tested(fitting, both)
    own = entities.read()[sample]
    chance = 3 * standard_error(len(sample) * (len(sample) - 1) / 2)
    margin = fit_with(relation.vectors()[sample].astype(np.float32), own) - chance
    weight = usual * float(np.clip(margin / recipe.clear_agreement, 0, 1))
    if not encoding or not weight:
        return weight
    if not _reads_topics(fitting):
        return weight * _by_language(fitting, encoding, sample)
    # Half of a topic's row is its name. An encoder that does not know the names has read half, and earns a quarter.
    return max(most * _by_names(fitting, encoding, sample, own, chance), weight / 4)


def vector_weights(
    fitting: CmfFitting, parts: list[Part], entities: DenseMatrix | None, encoding: Encoding | None, brevity: float
) -> dict[Relation, float]:
    """Return the relations of vectors that have a weight, and record the weights of all."""
    weights, given = {}, fitting.settings.weights
    for relation in fitting.relations:
        if relation.kind is not Kind.VECTORS:
            continue
        name = relation.name
        own_encoding = encoding if name == ENCODER else None
        if name in given:
            weights[relation] = given[name]
        else:
            weights[relation] = _earned(fitting, parts, relation, entities, own_encoding, brevity)
        if weights[relation]:
            fitting.progress.note(f"The vectors of '{name}' join with weight {weights[relation]:.2g}.")
        elif name not in given:
            fitting.progress.note(f"The vectors of '{name}' fit the corpus by chance only, and have no weight.")
    fitting.facts["vector_weights"] = {relation.name: weight for relation, weight in weights.items()}
    return {relation: weight for relation, weight in weights.items() if weight}
