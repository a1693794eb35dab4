"""The likeliest entities for a query's words, and what speaks for or against each. docs/questions.md lists it."""

import math

import numpy as np

from cmf.corpus.relation import Relation
from cmf.query.neighbors import best_rows
from cmf.query.text.clues import Clues
from cmf.query.text.nearness import Nearness
from cmf.query.text.terms import Term, Terms, Vocabulary
from cmf.run.stored import StoredRun

MOST_TERMS = 16  # the rarest
INDIRECT = 0.8  # what any other clue to a word is worth, beside many uses of it in the text
DEFINING_WORDS = 12  # the first of a text, which may put a term in other words
NEAR_FLOOR = 0.15  # under the logarithm of a cosine
FULL_LENGTH = 6  # terms, from which a query counts as a whole description
ROUGH_NEARNESS, ROUGH_PROMINENCE = 0.8, 0.2  # beside coverage, in choosing the candidates
CITING, ROUGH_ORDER = 20, 0.3  # how many of those vote with their links, and what order counts in choosing them


def _rarest(text: Relation, terms: list[Term]) -> tuple[list[Term], np.ndarray]:
    """Return the rarest terms in the query's order, and their shares of its weight."""
    sizes = np.array([text.sizes[list(term.columns)].max() for term in terms])
    idf = np.log(1 + (text.matrix.rows - sizes + 0.5) / (sizes + 0.5))
    kept = np.sort(np.argsort(-idf, kind="stable")[:MOST_TERMS])
    weights = idf[kept] ** 0.75  # a word that is merely unusual must not decide
    return [terms[place] for place in kept], (weights / weights.sum()).astype(np.float32)


def _prominence(run: StoredRun) -> np.ndarray:
    """Return the share of entities that are less well known."""
    popularity = run.corpus.popularity

    def build() -> np.ndarray:
        return (np.searchsorted(np.sort(popularity), popularity) / len(popularity)).astype(np.float32)

    return run.corpus.memo.get("prominence", build)


def gather(
    run: StoredRun, vocabulary: Vocabulary, query: Terms, proposed: np.ndarray, count: int
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return `count` candidates with those `proposed`, and each kind of evidence for them, which is at most 1."""
    corpus = run.corpus
    terms, shares = _rarest(vocabulary.text, query.used)
    clues, space = Clues(corpus, vocabulary, terms), Nearness(run, vocabulary.text, terms)
    cosines = space.to_entities()
    covered = np.maximum(clues.in_name, cosines)
    covered *= INDIRECT  # in place, since each of these arrays has a cell for every term and entity
    np.maximum(covered, clues.in_text, out=covered)
    # The logarithm asks an entity to be near all the words, where a sum would settle for one.
    cosines += NEAR_FLOOR
    nearness = (shares @ np.log(cosines, out=cosines) - math.log(NEAR_FLOOR)) / math.log1p(1 / NEAR_FLOOR)
    coverage, prominence = shares @ covered, _prominence(run)
    rough = coverage + ROUGH_NEARNESS * nearness + ROUGH_PROMINENCE * prominence
    rows = np.union1d(best_rows(np.where(coverage > 0, rough, np.nan), count), proposed)

    is_one, in_neighbours, openings = clues.is_one(rows), clues.in_neighbours(rows), clues.openings(rows)
    indirect = np.max([is_one, in_neighbours, space.to_words(openings[:, :DEFINING_WORDS])], axis=0)
    names = [corpus.names[row] for row in rows]
    in_summary, _ = clues.in_phrases([f"{corpus.names[row]} {corpus.summaries[row]}" for row in rows])
    _, own_words = clues.in_phrases([name.split(" (")[0] for name in names])
    if query.has_subject:
        own_words = np.maximum(own_words, is_one[0])
    is_head = np.array([term == query.head for term in terms], np.float32)
    length = min(math.log(len(terms), FULL_LENGTH), 1)
    implied = Clues(corpus, vocabulary, vocabulary.known(query.asked_for))
    full_coverage, in_order = shares @ np.maximum(covered[:, rows], INDIRECT * indirect), clues.in_order(openings)
    best_matches = rows[best_rows(full_coverage + ROUGH_ORDER * in_order, CITING)]
    return rows, {
        "coverage": full_coverage,
        "nearness": nearness[rows],
        "many uses": clues.many_uses(rows).mean(axis=0) * min(len(terms) / FULL_LENGTH, 1),
        "in summary": shares @ in_summary,
        "in order": in_order,
        "cited": clues.cited_by(best_matches, rows),
        "near the named": shares @ np.sqrt(space.of_groups(clues.named, rows)),
        "all in neighbours": in_neighbours.min(axis=0) ** 2,
        "of the kind": is_head @ is_one,
        "named for the kind": is_head @ clues.in_name[:, rows],
        "of the implied kind": implied.is_one(rows).max(axis=0, initial=0),
        "prominence": prominence[rows],
        "central": space.centrality(rows),
        "too well known": length * prominence[rows] ** 10,  # a long description seldom means a hub
        "lesser sense": np.array([" (" in name for name in names], np.float32),
        "own words": own_words,  # a description is seldom answered by one of its own words
    }
