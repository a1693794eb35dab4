"""This ranks entities for free text. docs/questions.md gives the score, and perf/search.py fits and measures it."""

from pathlib import Path

import numpy as np
import pandas as pd

from cmf.corpus.conditions import Where, fitting
from cmf.corpus.finder import without_qualifier
from cmf.corpus.kinds import ENTITY
from cmf.corpus.rows import with_columns
from cmf.corpus.tokens import words_of
from cmf.errors import CmfError
from cmf.models.encoder.entities import Encoder
from cmf.models.encoder.files import EncoderUnavailable
from cmf.query.names import LONGEST_QUERY
from cmf.query.neighbors import best_rows
from cmf.query.text import evidence
from cmf.query.text.index import REVISION, Index
from cmf.query.text.terms import Term, Terms, read
from cmf.run.stored import StoredRun

LONGEST_TEXT = 10_000
MOST_TERMS = 64  # In a text with more words than this, only the rarest count.
WEIGHTS = {
    "words": 4.6,
    "name": 2.4,
    "label": 5.2,
    "every word": 18.2,
    "every word, beside meaning": 10.7,
    "in order": 1.5,
    "prominence": 4.2,
    "meaning": 9.1,
}
BEST_UNNAMED = 0.99  # What the whole query names scores 1, and nothing else may pass it.
BEST_GUESS = 0.9  # This is the score of the name that is most like a query of unknown words.
_LIKE = "its name is like the query"
WITHOUT_ENCODER = "The files of this run's encoder are missing or changed, so the search did without it."


def place_of(run: StoredRun, with_columns: bool = True) -> Path:
    """Return the folder of a run's index. A visitor's search has its own, without the owner's columns."""
    return run.folder / f"search-{REVISION}{'' if with_columns or not run.corpus.attributes else '-public'}"


def index_of(run: StoredRun, with_columns: bool = True) -> Index:
    place = place_of(run, with_columns)
    return run.memo.get(("search", place.name), lambda: Index(place, run.corpus.size))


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


def evidence_for(run: StoredRun, index: Index, text: str, terms: Terms) -> dict[str, np.ndarray]:
    """Return each kind of evidence for a query, by its name.

    An encoder reads the whole query, unknown words too. Beside it, the known words count by their share of the query,
    so that "martial arts" is not taken for "arts".
    """
    rarest = sorted(terms.used, key=lambda term: index.holding(term.stem))[:MOST_TERMS]
    kept = [term for term in terms.used if term in rarest]
    found = evidence.gather(run, index, kept, terms.stop_stems) if kept else {}
    if (terms.used or terms.unknown) and (encoder := _encoder_at_hand(run)):
        known = len(terms.used) / (len(terms.used) + len(terms.unknown))
        found = {name: values * np.float32(known) for name, values in found.items()}
        found["meaning"] = evidence.meaning(encoder.cosines_with(text))
        if "every word" in found:  # It stands in for meaning, so it has another weight beside the real thing.
            found["every word, beside meaning"] = found.pop("every word")
    return found | {"prominence": evidence.prominence(index, terms.used)} if found else {}


def _scores(found: dict[str, np.ndarray]) -> np.ndarray:
    """Return the weighted mean of the evidence, or NaN for an entity that has none but its prominence."""
    scores = np.average(list(found.values()), axis=0, weights=np.array([WEIGHTS[name] for name in found], np.float32))
    has_any = np.any([values > 0 for name, values in found.items() if name != "prominence"], axis=0)
    has_any |= "meaning" in found  # An encoder says something of every entity.
    return np.where(has_any, scores / max(scores.max() / BEST_UNNAMED, 1), np.nan)


def _named(run: StoredRun, text: str, terms: Terms, count: int) -> dict[int, tuple[float, str]]:
    """Return what the whole query names, with its score and reason. If none of its words is known, guess.

    A number that the corpus has as a word is taken as that, and not as an id.
    """
    lookup, text = run.corpus.lookup, text.strip()
    if len(text) <= LONGEST_QUERY and (entity := lookup.whole(text)) is not None:
        if not lookup.is_only_an_id(text):
            return {entity: (1, "it is called so")}
        if not (text.isdigit() and terms.used):
            return {entity: (1, "it has this id")}
    may_have_a_slip = terms.used and (terms.unknown or terms.corrected)
    if may_have_a_slip and len(text) <= LONGEST_QUERY:
        for near in lookup.near(text, 1):
            name = without_qualifier(near.alias or run.corpus.name_column[near.entity])
            if len(words_of(name)) == len(words_of(text)):
                return {near.entity: (BEST_UNNAMED, _LIKE)}
        return {}
    is_too_short = text.isascii() and sum(map(str.isalnum, text)) < 3  # Nearly any name is like one letter.
    guesses = [] if terms.used or terms.stop_stems or is_too_short else lookup.near(text[:LONGEST_QUERY], count)
    return {near.entity: (BEST_GUESS - place / 1000, _LIKE) for place, near in enumerate(guesses)}


def _why(index: Index, terms: list[Term], entity: int) -> str:
    """Say which of the query's words stand in which of an entity's fields."""
    found: dict[str, list[str]] = {}
    for term in terms:
        span = index.span(term.stem)
        cell = span.start + np.searchsorted(index.uses[1][span], entity)
        if cell < span.stop and index.uses[1][cell] == entity:
            for field in {name: 0 for place, name in enumerate(index.fields) if int(index.places[cell]) >> place & 1}:
                found.setdefault(field, []).append(term.word)
    return "; ".join(f"{field}: {', '.join(words)}" for field, words in found.items()) or "near in meaning"


def search(
    run: StoredRun, text: str, count: int = 10, where: Where = (), show: Where = (), sees_columns: bool = True
) -> pd.DataFrame:
    """Rank the entities for a text. `attrs` lists the words that were `used`, `ignored`, `unknown` and `corrected`."""
    corpus = run.corpus
    if not isinstance(text, str) or len(text) > LONGEST_TEXT or count < 1:
        raise CmfError(f"A search takes a text of up to {LONGEST_TEXT:,} characters, and a count of at least 1.")
    index, allowed = index_of(run, sees_columns), fitting(corpus, where)
    terms = read(index, text, corpus.language)
    found, named = evidence_for(run, index, text, terms), _named(run, text, terms, count)
    scores = _scores(found) if found else np.full(corpus.size, np.nan)
    scores[list(named)] = [score for score, _ in named.values()]
    if allowed is not None:
        scores[~allowed] = np.nan
    rows = best_rows(scores, count)
    if not len(rows) and (allowed is None or not found):
        unknown = f" Unknown: {', '.join(terms.unknown)}." if terms.unknown else ""
        ignored = f" Too common or too short to count: {', '.join(terms.ignored)}." if terms.ignored else ""
        cause = f"No name, text or label in corpus '{corpus.name}' fits these words.{unknown}{ignored}"
        raise CmfError(f"{cause} Try others. {caveat(run)}".strip())
    as_found = [Term(index.form_of(term.word, term.stem), term.stem) for term in terms.used]
    answer = {
        "rank": np.arange(1, len(rows) + 1),
        "id": corpus.id_column.take(rows).texts,
        "name": corpus.name_column.take(rows).texts,
        "score": scores[rows].clip(0),
        "kind": ENTITY,
        "query": text,
        "reason": [named[row][1] if row in named else _why(index, as_found, row) for row in rows],
    }
    table = with_columns(corpus, pd.DataFrame(answer, index=rows), rows, show)
    table.attrs = {"used": [term.word for term in terms.used], "ignored": terms.ignored, "unknown": terms.unknown}
    table.attrs["corrected"] = terms.corrected
    return table
