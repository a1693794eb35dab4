"""Entities for free text. docs/questions.md gives the score; perf/search.py measures it."""

import re

import numpy as np
import pandas as pd

from cmf.corpus.conditions import Where, fitting
from cmf.corpus.kinds import ENTITY, Kind
from cmf.corpus.rows import with_columns
from cmf.corpus.spelling import with_numeral
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.models import placement
from cmf.models.encoder.entities import Encoder
from cmf.models.encoder.files import EncoderUnavailable
from cmf.models.joined import ENCODER
from cmf.query.names import LONGEST_QUERY
from cmf.query.neighbors import best_rows
from cmf.query.text import evidence
from cmf.query.text.terms import Terms, Vocabulary
from cmf.run.stored import StoredRun

LONGEST_TEXT = 10_000
CANDIDATES = 200  # whose names, summaries, labels and links are looked at
# For a run without an encoder, and for one with it. `perf/search.py weights` fits them, to both corpora at once.
WEIGHTS = {
    "coverage": (15.3, 14.1),
    "nearness": (8.6, 2.9),
    "many uses": (13.0, 6.9),
    "in summary": (2.4, 0.1),
    "in order": (1.7, 1.8),
    "cited": (3.9, 2.6),
    "near the named": (9.2, 3.9),
    "all in neighbours": (3.2, 1.5),
    "of the kind": (1.7, 1.6),
    "named for the kind": (0.9, 0.4),
    "of the implied kind": (6.6, 5.6),
    "prominence": (2.2, 1.5),
    "central": (-2.4, -4.4),
    "too well known": (-4.8, -3.5),
    "lesser sense": (-1.5, -1.2),
    "own words": (-3.2, -6.3),
    "meaning": (0, 17.1),
}
NAMED = 0.5  # what the query names comes first, by this much
WITHOUT_ENCODER = "The files of this run's encoder are missing or changed, so the search did without it."
_BETWEEN_NAMES = re.compile(r",|&| and | or ", re.IGNORECASE)


def vocabulary_of(run: StoredRun) -> Vocabulary | None:
    """Return the vocabulary of the run's own text, which its space can place, or else of the corpus's."""
    corpus = run.corpus
    own = (relation for relation in run.fitted.relations if relation.kind is Kind.TEXT)
    text = next(own, corpus.main(Kind.TEXT))
    return corpus.memo.get(("vocabulary", text.name), lambda: Vocabulary(text, corpus.language)) if text else None


def _encoder_at_hand(run: StoredRun) -> Encoder | None:
    """Return the run's encoder, unless its files are missing. They are looked for once."""

    def look() -> Encoder | None:
        try:
            return run.encoder
        except EncoderUnavailable:
            return None

    return run.memo.get("encoder at hand", look)


def caveat(run: StoredRun) -> str:
    """Return what a user should be told beside any answer of this run, if anything."""
    return WITHOUT_ENCODER if run.uses_encoder and not _encoder_at_hand(run) else ""


def _nearest(run: StoredRun, vector: np.ndarray, count: int) -> np.ndarray:
    return best_rows(run.space().cosines(vector), max(CANDIDATES // 2, count))


def candidates(
    run: StoredRun, vocabulary: Vocabulary | None, text: str, terms: Terms, named: list[int], count: int
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return some entities, and the evidence for each. An encoder reads the whole query, with its unknown words."""
    rows, meaning = np.zeros(0, np.int64), None
    found: dict[str, np.ndarray] = {}
    says_nothing = not text.strip() or (terms.ignored and not terms.used and not terms.unknown)
    if (encoder := _encoder_at_hand(run)) and not says_nothing:
        meaning = encoder.of_texts([text])
        rows = _nearest(run, placement.transform(run.placers, {ENCODER: meaning})[0], count)
    elif named and terms.used and run.has_vectors:
        rows = _nearest(run, run.vectors[named].sum(axis=0), count)
    if vocabulary and terms.used:
        rows, found = evidence.gather(run, vocabulary, terms, rows, max(CANDIDATES, count))
    if meaning is not None:
        found["meaning"] = run.placers[ENCODER].own_rows(rows).astype(np.float32) @ meaning[0]
    return rows, found


def _scores(
    run: StoredRun, vocabulary: Vocabulary | None, text: str, terms: Terms, count: int
) -> tuple[np.ndarray, float]:
    """Return every entity's score, and the highest score that is possible."""
    named = named_by(run.corpus, text, terms, count)
    rows, found = candidates(run, vocabulary, text, terms, named, count)
    weights = {name: both["meaning" in found] for name, both in WEIGHTS.items()}
    scores = np.full(run.corpus.size, np.nan)
    scores[rows] = sum(weights[name] * values for name, values in found.items())
    for entity in reversed(named):
        scores[entity] = np.nanmax(scores, initial=0) + NAMED
    return scores, sum(max(weight, 0) for weight in weights.values())


def named_by(corpus: StoredCorpus, text: str, terms: Terms, count: int) -> list[int]:
    """Return what the query names or lists, as in "cats and dogs". If no word is known, guess what it names."""
    if not terms.used and not terms.ignored:
        return [near.entity for near in corpus.lookup.near(text[:LONGEST_QUERY], count)]
    used = [term.word for term in terms.used]
    readings = [[text], [with_numeral(text)], _BETWEEN_NAMES.split(text), [" ".join(used)], [text.replace(" ", "")]]
    for phrases in readings if len(text) <= LONGEST_QUERY and not terms.unknown else []:
        entities = [corpus.lookup.whole(phrase) for phrase in phrases]
        if None not in entities:
            return [entity for entity in entities if entity is not None]
    return []


def search(run: StoredRun, text: str, count: int = 10, where: Where = (), show: Where = ()) -> pd.DataFrame:
    """Rank the entities for a text. `attrs` lists the words that were `used`, `ignored` and `unknown`."""
    corpus = run.corpus
    if not isinstance(text, str) or len(text) > LONGEST_TEXT or count < 1:
        raise CmfError(f"A search takes a text of up to {LONGEST_TEXT:,} characters, and a count of at least 1.")
    vocabulary = vocabulary_of(run)
    terms = vocabulary.read(text) if vocabulary else Terms([], [], [])
    allowed = fitting(corpus, where)
    scores, best = _scores(run, vocabulary, text, terms, count if allowed is None else corpus.size)
    if allowed is not None:
        scores[~allowed] = np.nan
    rows = best_rows(scores, count)
    if not len(rows):
        unknown = f" Unknown: {', '.join(terms.unknown)}." if terms.unknown else ""
        ignored = f" Too common to tell anything: {', '.join(terms.ignored)}." if terms.ignored else ""
        cause = f"No name or text in corpus '{corpus.name}' fits these words.{unknown}{ignored}"
        raise CmfError(f"{cause} Try others. {caveat(run)}".strip())
    found = {
        "rank": np.arange(1, len(rows) + 1),
        "id": [corpus.ids[row] for row in rows],
        "name": [corpus.names[row] for row in rows],
        "score": np.maximum(scores[rows], 0) / max(best, scores[rows[0]]),
        "kind": ENTITY,
        "query": text,
    }
    table = with_columns(corpus, pd.DataFrame(found, index=rows), rows, show)
    table.attrs = {"used": [term.word for term in terms.used], "ignored": terms.ignored, "unknown": terms.unknown}
    return table
