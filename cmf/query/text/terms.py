"""This reads a query's words as the index knows them. Each is used, ignored or unknown."""

from dataclasses import dataclass, field

import numpy as np
import regex

from cmf.corpus.spelling import near_misses, other_numbers
from cmf.corpus.tokens import words_of
from cmf.models.overlap import taken
from cmf.query.text.index import Index

# Most words that a corpus lacks are spelled rightly, and a short one lies near some other word by chance. So a word is
# corrected only if the slip's chance times 3 ** letters reaches this, as a swap does from six letters.
SURE_SLIP = 100


@dataclass(frozen=True)
class Term:
    word: str  # It is as typed, or as corrected.
    stem: int


@dataclass(frozen=True)
class Terms:
    used: list[Term]
    ignored: list[str]  # These are stop words, and what is too short or too long to be a word.
    unknown: list[str]
    stop_stems: list[int]  # These are the stems of the stop words, which still tell one name from another.
    corrected: list[str] = field(default_factory=list)  # as in "zombei to zombie"


def _known(index: Index, word: str) -> Term | None:
    for form in (word, *other_numbers(word)):
        if (stem := index.stem_of(form)) is not None and index.holding(stem):
            return Term(word, stem)
    least = SURE_SLIP / 3 ** len(word)
    slips = {meant: chance for meant, chance in near_misses(word, index.words).items() if chance >= least}
    terms = [Term(meant, stem) for meant in slips if (stem := index.stem_of(meant)) is not None and index.holding(stem)]
    return max(terms, key=lambda term: slips[term.word] * index.holding(term.stem), default=None)


def names_with_all(index: Index, stems: list[int]) -> np.ndarray:
    """Return the phrases that are names, and hold every one of some stems."""
    phrases, times = np.unique(taken(index.phrases, np.array(stems, int), len(index.sizes)).indices, return_counts=True)
    return phrases[(times == len(stems)) & (phrases < index.names)]


def read(index: Index, query: str, language: str) -> Terms:
    words = list(dict.fromkeys(words_of(query, language)))
    dropped = [piece.lower() for piece in regex.findall(r"[\p{L}\p{N}]+[+#]*", query) if not words_of(piece, language)]
    found = {word: _known(index, word) for word in words if word not in index.stop_words}
    stops = {stem: word for word in words if word not in found and (stem := index.stem_of(word)) is not None}
    if not found and len(stops) == len(words) > 1 and len(names_with_all(index, list(stops))):
        return Terms([Term(word, stem) for stem, word in stops.items()], dropped, [], [])  # as in "out there"
    used = {term.stem: term for term in found.values() if term}
    ignored = dict.fromkeys([*(word for word in words if word not in found), *dropped])
    unknown = [word for word, term in found.items() if not term]
    corrected = [f"{word} to {term.word}" for word, term in found.items() if term and term.word != word]
    return Terms(list(used.values()), list(ignored), unknown, list(stops), corrected)
