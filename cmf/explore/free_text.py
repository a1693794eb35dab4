"""Entities for free text. docs/questions.md gives the score; perf/everyday.py measures it."""

import re

import numpy as np
import pandas as pd
from scipy import sparse

from cmf.corpus.corpus import Corpus
from cmf.corpus.kinds import ENTITY, Kind
from cmf.corpus.relation import Relation
from cmf.errors import CmfError
from cmf.explore.clues import Clues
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
NEAR_FLOOR = 0.1  # under the logarithm of a cosine
# Fitted to perf/queries/tuning.tsv, for both corpora at once, and rounded. docs/questions.md says what each weighs.
COVERAGE, NEARNESS, PROMINENCE = 15, 5.5, 4.5
TOGETHER, NEIGHBOURS, SUMMARY, OPENING, LINKED, KIND, OWN_WORDS = 3.5, 5, 3, 2, 1, 1, -2.5
MEANING = 12  # of the cosine by the encoder, where the run has one
NAMED = 0.5  # what the query names comes first, by this much
BEST = COVERAGE + NEARNESS * np.log(1 + 1 / NEAR_FLOOR) + PROMINENCE
BEST += TOGETHER + NEIGHBOURS + SUMMARY + OPENING + LINKED + KIND
_BETWEEN_NAMES = re.compile(r",|&| and | or ", re.IGNORECASE)


def _text_of(run: Run) -> Relation | None:
    """The run's own, so that its space can place the query; else the corpus's."""
    own = (relation for relation in run.fitted.relations if relation.kind is Kind.TEXT)
    return next(own, run.corpus.main(Kind.TEXT))


def _rarest(text: Relation, terms: list[Term]) -> tuple[list[Term], np.ndarray]:
    """In the query's order, with their shares of its idf."""
    sizes = np.array([text.sizes[list(term.columns)].max() for term in terms])
    idf = np.log(1 + (text.matrix.rows - sizes + 0.5) / (sizes + 0.5))
    kept = np.sort(np.argsort(-idf, kind="stable")[:MOST_TERMS])
    return [terms[place] for place in kept], (idf[kept] / idf[kept].sum()).astype(np.float32)


def _cosines(run: Run, text: Relation, terms: list[Term]) -> np.ndarray:
    """Of every entity with where the run places each term's commonest form and, in the last row, all of them."""
    if not run.has_vectors or text.name not in run.placers:
        return np.zeros((len(terms) + 1, run.corpus.size), np.float32)
    forms = [max(term.columns, key=lambda column: (term.columns[column], text.sizes[column])) for term in terms]
    singly = sparse.csr_array((np.ones(len(forms)), forms, np.arange(len(forms) + 1)), (len(forms), text.columns))
    rows = sparse.vstack([singly, sparse.csr_array(np.ones((1, len(forms)))) @ singly], format="csr")
    return placement.transform(run.placers, {text.name: rows}) @ run.vectors.T


def _prominence(run: Run) -> np.ndarray:
    """The share of entities that are less well known."""
    popularity = run.corpus.popularity

    def build() -> np.ndarray:
        return (np.searchsorted(np.sort(popularity), popularity) / len(popularity)).astype(np.float32)

    return run.corpus.memo.get("prominence", build)


def _by_words(run: Run, vocabulary: Vocabulary, used: list[Term], count: int) -> np.ndarray:
    corpus = run.corpus
    terms, shares = _rarest(vocabulary.text, used)
    flatter = np.sqrt(shares) / np.sqrt(shares).sum()  # a word that is merely unusual must not decide
    clues = Clues(corpus, vocabulary, terms)
    cosines = _cosines(run, vocabulary.text, terms)
    nearness, together = np.maximum(cosines[:-1], 0), cosines[-1]
    covered = np.maximum(clues.in_text, INDIRECT * np.maximum(clues.in_name, nearness))
    # The logarithm asks an entity to be near all the words, where a sum would settle for one.
    rough = NEARNESS * np.log1p(nearness / np.float32(NEAR_FLOOR)).mean(axis=0) + PROMINENCE * _prominence(run)
    coverage = flatter @ covered
    best = best_rows(np.where(coverage > 0, rough + COVERAGE * coverage, np.nan), max(CANDIDATES, count))
    is_one, in_neighbours = clues.is_one(best), clues.in_neighbours(best)
    covered = np.maximum(covered[:, best], INDIRECT * np.maximum(is_one, in_neighbours))
    in_summary, _ = clues.in_phrases([f"{corpus.names[row]} {corpus.summaries[row]}" for row in best])
    _, own_words = clues.in_phrases([corpus.names[row].split(" (")[0] for row in best])
    scores = np.full(corpus.size, np.nan)
    scores[best] = rough[best] + TOGETHER * together[best]
    scores[best] += flatter @ (COVERAGE * covered + NEIGHBOURS * in_neighbours)
    scores[best] += shares @ (
        SUMMARY * in_summary + OPENING * clues.in_opening(best) + LINKED * clues.linked_to_it(best)
    )
    scores[best] += KIND * is_one[0] + OWN_WORDS * own_words  # a description is seldom answered by one of its own words
    return scores


def _with_meaning(run: Run, text: str, by_words: np.ndarray) -> np.ndarray:
    """The encoder reads the whole query, with its unknown words. What it alone finds ranks below the words' finds."""
    assert run.encoder
    row = run.encoder.of_texts([text])
    in_space = run.vectors @ placement.transform(run.placers, {ENCODER: row})[0]
    by_words_alone = np.flatnonzero(~np.isnan(by_words))
    candidates = np.union1d(by_words_alone, best_rows(np.where(run.space().trained, in_space, np.nan), CANDIDATES))
    least = by_words[by_words_alone].min() if len(by_words_alone) else 0
    cosines = run.placers[ENCODER].own_rows(candidates).astype(np.float32) @ row[0]
    scores = np.full_like(by_words, np.nan)
    scores[candidates] = np.fmax(by_words[candidates], least) + MEANING * cosines
    return scores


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
    scores, terms = np.full(corpus.size, np.nan), Terms([], [], [])
    if relation:
        vocabulary = corpus.memo.get(("vocabulary", relation.name), lambda: Vocabulary(relation, corpus.language))
        terms = vocabulary.read(text)
        if terms.used:
            scores = _by_words(run, vocabulary, terms.used, count)
    best = BEST
    says_nothing = not text.strip() or (terms.ignored and not terms.used and not terms.unknown)
    if run.encoder and not says_nothing:
        scores, best = _with_meaning(run, text, scores), BEST + MEANING
    for entity in reversed(_named(corpus, text, terms, count)):
        scores[entity] = np.nanmax(scores, initial=0) + NAMED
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
