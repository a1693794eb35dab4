"""Entities for free text. docs/questions.md gives the score; perf/everyday.py measures it."""

import re

import numpy as np
import pandas as pd

from cmf.corpus.corpus import Corpus
from cmf.corpus.kinds import ENTITY, Kind
from cmf.corpus.relation import Relation
from cmf.errors import CmfError
from cmf.explore.clues import Clues
from cmf.explore.nearness import Nearness
from cmf.explore.neighbors import best_rows
from cmf.explore.run import Run
from cmf.explore.search import LONGEST_QUERY
from cmf.explore.terms import Term, Terms, Vocabulary
from cmf.models import placement
from cmf.models.joined import ENCODER

LONGEST_TEXT = 10_000
MOST_TERMS = 16  # the rarest
CANDIDATES = 200  # whose names, summaries, labels and links are looked at
INDIRECT = 0.8  # what any other clue to a word is worth, beside many uses of it in the text
DEFINING_WORDS = 12  # the first of a text, which may put a term in other words
NEAR_FLOOR = 0.15  # under the logarithm of a cosine
# Fitted to perf/queries/tuning.tsv, for both corpora at once, and rounded. docs/questions.md says what each weighs.
COVERAGE, NEARNESS, PROMINENCE = 15, 6, 3
NEAR_NAMED, NEIGHBOURS, KIND, SUMMARY, OPENING, LINKED, OWN_WORDS = 5, 4, 2.5, 1.5, 1.5, 1.2, -2.6
IN_ORDER = 2.3
BESIDE_NAMED = 4  # of a link with what the whole query names
MEANING = 18  # of the cosine by the encoder, where the run has one
NAMED = 0.5  # what the query names comes first, by this much
BEST = COVERAGE + NEARNESS * np.log(1 + 1 / NEAR_FLOOR) + PROMINENCE
BEST += NEAR_NAMED + NEIGHBOURS + KIND + SUMMARY + OPENING + LINKED + IN_ORDER
_BETWEEN_NAMES = re.compile(r",|&| and | or ", re.IGNORECASE)


def _text_of(run: Run) -> Relation | None:
    """The run's own, so that its space can place the query; else the corpus's."""
    own = (relation for relation in run.fitted.relations if relation.kind is Kind.TEXT)
    return next(own, run.corpus.main(Kind.TEXT))


def _rarest(text: Relation, terms: list[Term]) -> tuple[list[Term], np.ndarray]:
    """In the query's order, with their shares of its weight."""
    sizes = np.array([text.sizes[list(term.columns)].max() for term in terms])
    idf = np.log(1 + (text.matrix.rows - sizes + 0.5) / (sizes + 0.5))
    kept = np.sort(np.argsort(-idf, kind="stable")[:MOST_TERMS])
    weights = idf[kept] ** 0.75  # a word that is merely unusual must not decide
    return [terms[place] for place in kept], (weights / weights.sum()).astype(np.float32)


def _prominence(run: Run) -> np.ndarray:
    """The share of entities that are less well known."""
    popularity = run.corpus.popularity

    def build() -> np.ndarray:
        return (np.searchsorted(np.sort(popularity), popularity) / len(popularity)).astype(np.float32)

    return run.corpus.memo.get("prominence", build)


def _by_words(
    run: Run, vocabulary: Vocabulary, query: Terms, named: list[int], proposed: np.ndarray, count: int
) -> np.ndarray:
    """Of the likeliest entities, and of those that are `proposed`."""
    corpus = run.corpus
    terms, shares = _rarest(vocabulary.text, query.used)
    clues, space = Clues(corpus, vocabulary, terms), Nearness(run, vocabulary.text, terms)
    nearness = space.to_entities()
    covered = np.maximum(clues.in_text, INDIRECT * np.maximum(clues.in_name, nearness))
    # The logarithm asks an entity to be near all the words, where a sum would settle for one.
    rough = NEARNESS * shares @ np.log1p(nearness / np.float32(NEAR_FLOOR)) + PROMINENCE * _prominence(run)
    coverage = shares @ covered
    best = best_rows(np.where(coverage > 0, rough + COVERAGE * coverage, np.nan), max(CANDIDATES, count))
    best = np.union1d(best, proposed)
    is_one, in_neighbours, openings = clues.is_one(best), clues.in_neighbours(best), clues.openings(best)
    indirect = np.max([is_one, in_neighbours, space.to_words(openings[:, :DEFINING_WORDS])], axis=0)
    in_summary, _ = clues.in_phrases([f"{corpus.names[row]} {corpus.summaries[row]}" for row in best])
    _, own_words = clues.in_phrases([corpus.names[row].split(" (")[0] for row in best])
    by_term = COVERAGE * np.maximum(covered[:, best], INDIRECT * indirect)
    by_term += NEAR_NAMED * space.of_groups(clues.named, best) + LINKED * clues.linked_with(clues.named, best)
    in_opening, in_order = clues.among(openings)
    by_term += SUMMARY * in_summary + OPENING * in_opening
    scores = np.full(corpus.size, np.nan)
    scores[best] = rough[best] + shares @ by_term + NEIGHBOURS * in_neighbours.min(axis=0) + IN_ORDER * in_order
    scores[best] += BESIDE_NAMED * clues.linked_with([named], best)[0]
    scores[best] += OWN_WORDS * own_words  # a description is seldom answered by one of its own words
    if query.head in terms:
        scores[best] += KIND * is_one[terms.index(query.head)]
    return scores


def _nearest(run: Run, vector: np.ndarray, count: int) -> np.ndarray:
    return best_rows(run.space().cosines(vector), max(CANDIDATES // 2, count))


def _scores(run: Run, vocabulary: Vocabulary | None, text: str, terms: Terms, count: int) -> tuple[np.ndarray, float]:
    """And about the most that one can be. An encoder reads the whole query, with its unknown words."""
    corpus, proposed, meaning = run.corpus, np.zeros(0, np.int64), None
    named = _named(corpus, text, terms, count)
    says_nothing = not text.strip() or (terms.ignored and not terms.used and not terms.unknown)
    if run.encoder and not says_nothing:
        meaning = run.encoder.of_texts([text])
        proposed = _nearest(run, placement.transform(run.placers, {ENCODER: meaning})[0], count)
    elif named and terms.used and run.has_vectors:
        proposed = _nearest(run, run.vectors[named].sum(axis=0), count)
    scores = np.full(corpus.size, np.nan)
    scores[proposed] = 0
    if vocabulary and terms.used:
        scores = _by_words(run, vocabulary, terms, named, proposed, count)
    if meaning is not None:
        found = np.flatnonzero(~np.isnan(scores))
        scores[found] += MEANING * (run.placers[ENCODER].own_rows(found).astype(np.float32) @ meaning[0])
    for entity in reversed(named):
        scores[entity] = np.nanmax(scores, initial=0) + NAMED
    return scores, BEST + (0 if meaning is None else MEANING)


def _named(corpus: Corpus, text: str, terms: Terms, count: int) -> list[int]:
    """What the query names as a whole, or lists: "cats and dogs". If no word of it is known, what it may name."""
    if not terms.used and not terms.ignored:
        return [near.entity for near in corpus.lookup.near(text[:LONGEST_QUERY], count)]
    readings = [[text], _BETWEEN_NAMES.split(text), [" ".join(term.word for term in terms.used)]]
    for phrases in readings if len(text) <= LONGEST_QUERY and not terms.unknown else []:
        entities = [corpus.lookup.whole(phrase) for phrase in phrases]
        if None not in entities:
            return [entity for entity in entities if entity is not None]
    return []


def search(run: Run, text: str, count: int = 10) -> pd.DataFrame:
    """Indexed by entity. `attrs` lists the words that were `used`, `ignored` and `unknown`."""
    corpus, relation = run.corpus, _text_of(run)
    if not isinstance(text, str) or len(text) > LONGEST_TEXT or count < 1:
        raise CmfError(f"A search takes a text of up to {LONGEST_TEXT:,} characters, and a count of at least 1.")
    vocabulary, terms = None, Terms([], [], [])
    if relation:
        vocabulary = corpus.memo.get(("vocabulary", relation.name), lambda: Vocabulary(relation, corpus.language))
        terms = vocabulary.read(text)
    scores, best = _scores(run, vocabulary, text, terms, count)
    rows = best_rows(scores, count)
    if not len(rows):
        unknown = f" Unknown: {', '.join(terms.unknown)}." if terms.unknown else ""
        ignored = f" Too common to tell anything: {', '.join(terms.ignored)}." if terms.ignored else ""
        raise CmfError(f"No name or text in corpus '{corpus.name}' fits these words.{unknown}{ignored} Try others.")
    found = {
        "rank": np.arange(1, len(rows) + 1),
        "id": [corpus.ids[row] for row in rows],
        "name": [corpus.names[row] for row in rows],
        "score": scores[rows] / max(best, scores[rows[0]]),
        "kind": ENTITY,
        "query": text,
    }
    table = pd.DataFrame(found, index=rows)
    table.attrs = {"used": [term.word for term in terms.used], "ignored": terms.ignored, "unknown": terms.unknown}
    return table
