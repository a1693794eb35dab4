"""Entities for free text: matches on names and text, together with nearness in the run's space."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cmf.corpus.corpus import Corpus
from cmf.corpus.kinds import ENTITY, Kind
from cmf.corpus.name_index import Fit
from cmf.corpus.relation import Relation
from cmf.corpus.tokens import tokenize
from cmf.errors import CmfError
from cmf.explore.neighbors import best_rows
from cmf.explore.rows import sparse_row
from cmf.explore.run import Run
from cmf.explore.terms import Term, Terms, Vocabulary
from cmf.models import placement

LONGEST_TEXT = 10_000
MOST_TERMS = 32  # the rarest
SATURATION, LENGTH_NORM = 1.2, 0.75  # BM25's k1 and b
NAME_USES = 2  # a word of the name or an alias counts as this many uses in the text
CANDIDATES = 150  # whose summaries and names are read
WEIGHTS = {"text": 1.0, "space": 0.6, "prominence": 0.1, "summary": 0.4, "name": 0.3, "whole name": 1.0}


@dataclass
class _Query:
    corpus: Corpus
    vocabulary: Vocabulary
    terms: list[Term]

    def __post_init__(self) -> None:
        sizes = np.array([self.vocabulary.text.sizes[list(term.columns)].max() for term in self.terms])
        idf = np.log(1 + (self.corpus.size - sizes + 0.5) / (sizes + 0.5))
        rarest = np.argsort(-idf, kind="stable")[:MOST_TERMS]
        self.terms = [self.terms[place] for place in rarest]
        self.shares = (idf[rarest] / idf[rarest].sum()).astype(np.float32)

    def text_match(self) -> np.ndarray:
        """BM25, as a share of the most that it can be."""
        vocabulary, size = self.vocabulary, self.corpus.size
        lengths = vocabulary.lengths
        dilution = 1 - LENGTH_NORM + LENGTH_NORM * lengths / max(lengths.mean(), 1)
        scores = np.zeros(size, np.float32)
        for term, share in zip(self.terms, self.shares, strict=True):
            columns, worth = list(term.columns), np.array(list(term.columns.values()), np.float32)
            uses = worth @ vocabulary.holders[columns] / dilution + NAME_USES * (worth @ vocabulary.named[columns])
            scores += share * uses / (uses + SATURATION)
        return scores

    def row(self) -> placement.Rows:
        """Each term as its commonest form."""
        sizes = self.vocabulary.text.sizes
        forms = [max(term.columns, key=lambda column: (term.columns[column], sizes[column])) for term in self.terms]
        return sparse_row(dict.fromkeys(forms, 1), self.vocabulary.text.columns)

    def overlap(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """How much of the query each text holds, and how much of the text that is."""
        tokens, column_of = tokenize(texts, self.corpus.language), self.vocabulary.text.column_of
        columns = [column_of.get(word, -1) for word in tokens.words]
        worth = np.array([[term.columns.get(column, 0) for column in columns] for term in self.terms], np.float32)
        present = tokens.counts(len(columns)).sign()
        held = np.minimum(present @ worth.T, 1)
        return held @ self.shares, held.sum(axis=1) / np.maximum(present.sum(axis=1), 1)


def _text_of(run: Run) -> Relation | None:
    """The run's own, so that its space can place the query; else the corpus's."""
    own = (relation for relation in run.fitted.relations if relation.kind is Kind.TEXT)
    return next(own, run.corpus.main(Kind.TEXT))


def _nearness(run: Run, query: _Query) -> np.ndarray:
    name = query.vocabulary.text.name
    if not run.has_vectors or name not in run.placers:
        return np.zeros(run.corpus.size, np.float32)
    return run.vectors @ placement.transform(run.placers, {name: query.row()})[0]


def _by_words(run: Run, query: _Query) -> np.ndarray:
    corpus = run.corpus
    prominence = np.log1p(corpus.popularity)
    scores = WEIGHTS["text"] * query.text_match() + WEIGHTS["space"] * _nearness(run, query)
    scores[scores <= 0] = np.nan
    scores += WEIGHTS["prominence"] * prominence / max(prominence.max(), 1)
    best = best_rows(scores, CANDIDATES)
    in_summary, _ = query.overlap([f"{corpus.names[row]} {corpus.summaries[row]}" for row in best])
    in_name, of_name = query.overlap([corpus.names[row].split(" (")[0] for row in best])
    scores[best] += WEIGHTS["summary"] * in_summary + WEIGHTS["name"] * in_name * of_name
    return scores


def search(run: Run, text: str, count: int = 10) -> pd.DataFrame:
    """Indexed by entity. `attrs` lists the words that were `used`, `ignored` and `unknown`."""
    corpus, relation = run.corpus, _text_of(run)
    if not isinstance(text, str) or len(text) > LONGEST_TEXT or count < 1:
        raise CmfError(f"A search takes a text of up to {LONGEST_TEXT:,} characters, and a count of at least 1.")
    scores, terms = np.full(corpus.size, np.nan, np.float32), Terms([], [], [])
    if relation:
        vocabulary = corpus.memo.get(("vocabulary", relation.name), lambda: Vocabulary(relation, corpus.language))
        terms = vocabulary.read(text)
        if terms.used:
            scores = _by_words(run, _Query(corpus, vocabulary, terms.used))
    for place, near in enumerate(corpus.lookup.near(text[:300], count, typos=not terms.used and not terms.ignored)):
        if near.fit < Fit.WORDS or not relation:
            scores[near.entity] = np.nan_to_num(scores[near.entity]) + WEIGHTS["whole name"] / (place + 1)
    rows = best_rows(scores, count)
    if not len(rows):
        unknown = f" Unknown: {', '.join(terms.unknown)}." if terms.unknown else ""
        ignored = f" Too common to tell anything: {', '.join(terms.ignored)}." if terms.ignored else ""
        raise CmfError(f"No name or text in corpus '{corpus.name}' fits these words.{unknown}{ignored} Try others.")
    found = {
        "rank": np.arange(1, len(rows) + 1),
        "id": [corpus.ids[row] for row in rows],
        "name": [corpus.names[row] for row in rows],
        "score": scores[rows] / sum(WEIGHTS.values()),
        "kind": ENTITY,
        "query": text,
    }
    table = pd.DataFrame(found, index=rows)
    table.attrs = {"used": [term.word for term in terms.used], "ignored": terms.ignored, "unknown": terms.unknown}
    return table
