"""This gathers the evidence that an entity fits a query. Each kind gives every entity a number, mostly from 0 to 1."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.kinds import Kind
from cmf.models.overlap import taken
from cmf.query.neighbors import best_rows
from cmf.query.text.index import Index
from cmf.query.text.saturation import ANY_USE, MANY_USES, presence_of, saturated
from cmf.query.text.terms import Term, names_with_all
from cmf.run.stored import StoredRun

FEW_NEIGHBOURS = 0.15  # A word's mean use in an entity's links counts by half at this value.
NEAR_STEMS = 20  # This many near stems stand in for a word that a text lacks.
INDIRECT = 0.5  # A near word and a link each count this much beside an entity's own use.
BESIDE_SENSE = 0.2  # A link with an entity that the word names counts this much more.
NEARNESS = 1.5  # A cosine in the run's space counts this much beside an entity's own use.
NAMED = 2  # A name that has all the words fits each this well, whatever lies near it, so that prominence decides.
MINOR_SENSE = 0.35  # "tiger (person)" is this much less prominent, where another entity is plainly "tiger".
FULL_MEANING = 8  # A cosine that is this many standard deviations above the mean counts as 1.
FLOOR = 0.2  # It is added to each word's evidence before the logarithm is taken.


def _phrases(index: Index, terms: list[Term], shares: np.ndarray, stop_stems: list[int]) -> dict[str, np.ndarray]:
    """Return how well each entity's best name and best label fit the query.

    A name or a label fits by its share of the query, to the fourth power, times the query's share of it.
    A name that also has the query's stop words fits twice as well, as "Black Hawk Down" fits "black down".
    """
    has = taken(index.phrases, np.array([term.stem for term in terms]), len(index.sizes))
    phrases = np.unique(has.indices)
    fits = (shares @ has)[phrases] ** 4 * np.minimum(has.sum(axis=0)[phrases] / np.maximum(index.sizes[phrases], 1), 1)
    fits *= 1 + np.isin(phrases, names_with_all(index, stop_stems))
    found = {}
    for name, chosen in {"name": phrases < index.names, "label": phrases >= index.names}.items():
        holders = taken(index.holders, phrases[chosen], index.entities).tocoo()
        found[name] = np.zeros(index.entities, np.float32)
        np.maximum.at(found[name], holders.col, (fits[chosen][holders.row] * holders.data).astype(np.float32))
    return found


def _in_other_words(index: Index, stems: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    """Return each entity's best evidence from the stems that are most like a term."""
    found = np.zeros(index.entities, np.float32)
    for place in best_rows(likeness, NEAR_STEMS):
        holders, uses = index.uses_of(stems[place])
        np.maximum.at(found, holders, likeness[place] * presence_of(uses))
    return found


def _in_near_words(index: Index, term: Term, place: np.ndarray) -> np.ndarray:
    """Return the evidence of words that lie near a term. A text that lacks "poisonous" may have "venomous"."""
    cosines = index.common_places @ place * (index.common_stems != term.stem)
    return _in_other_words(index, index.common_stems, cosines.clip(0) ** 2)


def _in_synonyms(index: Index, term: Term, senses: np.ndarray) -> np.ndarray:
    """Return the evidence of the other names of a term's senses. The aliases show that a "film" is a "movie".

    Each counts by the share of the senses that it names too.
    """
    names = taken(index.calling, senses, len(index.uses[0]) - 1).indices
    stems, times = np.unique(names[names != term.stem], return_counts=True)
    return _in_other_words(index, stems, (times / max(len(senses), 1)).astype(np.float32))


def _in_links(index: Index, holders: np.ndarray, uses: np.ndarray) -> np.ndarray:
    """Return how much the entities that each one is linked with use a word.

    An elephant's text may lack "trunk", but it is linked with the trunk's.
    """
    sums = presence_of(uses) @ taken(index.links, holders, index.entities)
    return saturated(sums / np.maximum(np.diff(index.links[0]), 1), FEW_NEIGHBOURS)


def _in_order(index: Index, terms: list[Term]) -> np.ndarray:
    """Return the share of the query's pairs of neighbouring words that are neighbours in each text's opening."""
    found = np.zeros(index.entities, np.float32)
    for first, second in pairwise(terms):
        both = np.intersect1d(index.uses_of(first.stem)[0], index.uses_of(second.stem)[0], assume_unique=True)
        words = index.openings[both]
        found[both] += ((words[:, :-1] == first.stem) & (words[:, 1:] == second.stem)).any(axis=1)
    return found / max(len(terms) - 1, 1)


def meaning(cosines: np.ndarray) -> np.ndarray:
    """Return how far each cosine stands above the mean. Each encoder has its own range, which must not matter."""
    return (cosines - cosines.mean()) / (FULL_MEANING * cosines.std() + np.float32(1e-9))


def prominence(index: Index, terms: list[Term]) -> np.ndarray:
    """Return how likely each entity is to be meant, whatever it says.

    A word or two usually mean something well known, and a long description seldom does. A minor sense is seldom
    meant, unless the query has a word of its qualifier.
    """
    is_unasked = index.is_minor.copy()
    is_unasked[taken(index.qualifiers, np.array([term.stem for term in terms], int), index.entities).indices] = False
    return index.fame / max(len(terms), 1) - np.float32(MINOR_SENSE) * is_unasked


def _shares(uses: scipy.sparse.csr_array) -> np.ndarray:
    """Return each word's share of the query. `uses` is word by entity.

    A word counts more if it is rare, and if the texts that have it repeat it, as they do their topics. Each word of a
    short query is meant, so rarity matters little there. In a long one, the rare words are the ones that tell.
    """
    words, entities = uses.shape
    holding = np.diff(uses.indptr)
    rarity = np.log(1 + (entities - holding + 0.5) / (holding + 0.5))
    repetition = uses.sum(axis=1) / holding
    worths = rarity ** (1.5 - 2.5 / words) * repetition**0.25
    return (worths / worths.sum()).astype(np.float32)


def gather(run: StoredRun, index: Index, terms: list[Term], stop_stems: list[int]) -> dict[str, np.ndarray]:
    """Return each kind of evidence that the query's words give, by its name.

    The logarithm in "every word" asks an entity to fit all the words in some way, where a plain sum would settle for
    one.
    """
    uses = taken(index.uses, np.array([term.stem for term in terms]), index.entities)
    shares = _shares(uses)
    fits = np.zeros((len(terms), index.entities), np.float32)
    if run.has_vectors:
        places = index.lens.places(uses, run.vectors)
        np.maximum(np.float32(NEARNESS) * places @ index.entity_places.T, 0, out=fits)
        for term, place, fit in zip(terms, places, fits, strict=True):
            fit += INDIRECT * _in_near_words(index, term, place)
    words = np.zeros(index.entities, np.float32)
    for term, share, fit in zip(terms, shares, fits, strict=True):
        holders, own = index.uses_of(term.stem)
        words[holders] += share * saturated(own, MANY_USES)
        fit[holders] += saturated(own, ANY_USE)
        senses = taken(index.called, np.array([term.stem]), index.entities).indices
        fit += _in_synonyms(index, term, senses) + INDIRECT * _in_links(index, holders, own)
        fit[taken(index.links, senses, index.entities).indices] += BESIDE_SENSE
    fits[:, taken(index.holders, names_with_all(index, [term.stem for term in terms]), index.entities).indices] = NAMED
    every_word = shares @ np.log1p(fits / FLOOR) / np.log1p(1 / FLOOR)
    found = {"words": words, "every word": every_word} | _phrases(index, terms, shares, stop_stems)
    return found | ({"in order": _in_order(index, terms)} if run.corpus.main(Kind.TEXT) else {})
