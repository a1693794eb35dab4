"""This reads a query's words as the index knows them. Each is used, ignored or unknown."""

from dataclasses import dataclass, field

import numpy as np
import regex

from cmf.corpus.spelling import near_misses, other_numbers
from cmf.corpus.tokens import is_a_letter, words_of
from cmf.models.overlap import taken
from cmf.query.text.index import Index

# Most words that a corpus lacks are spelled rightly, and a short one lies near some other word by chance. So a word is
# corrected only if the slip's chance times 3 ** letters reaches this, as a swap does from six letters.
SURE_SLIP = 100
LONGEST_RESPACED = 60  # characters; in a longer text, words stand together by chance.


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


def _as_typed(index: Index, word: str) -> Term | None:
    """Return a word that some entity has, in either number."""
    for form in (word, *other_numbers(word)):
        if (stem := index.stem_of(form)) is not None and index.holding(stem):
            return Term(word, stem)
    return None


def _known(index: Index, word: str) -> Term | None:
    if term := _as_typed(index, word):
        return term
    least = SURE_SLIP / 3 ** len(word)
    slips = {meant: chance for meant, chance in near_misses(word, index.words).items() if chance >= least}
    terms = [Term(meant, stem) for meant in slips if (stem := index.stem_of(meant)) is not None and index.holding(stem)]
    return max(terms, key=lambda term: slips[term.word] * index.holding(term.stem), default=None)


def _phrases_with_all(index: Index, stems: list[int]) -> np.ndarray:
    phrases, times = np.unique(taken(index.phrases, np.array(stems, int), len(index.sizes)).indices, return_counts=True)
    return phrases[times == len(stems)]


def names_with_all(index: Index, stems: list[int]) -> np.ndarray:
    """Return the phrases that are names, and hold every one of some stems."""
    phrases = _phrases_with_all(index, stems)
    return phrases[phrases < index.names]


def _holders(index: Index, word: str) -> np.ndarray:
    stem = index.stem_of(word)
    return np.zeros(0, int) if stem is None else index.uses_of(stem)[0]


def _is_meant_as_one(index: Index, first: str, second: str) -> bool:
    """Tell whether no entity has both of two words, and their join is no rarer than the rarer, as with "mac book"."""
    joined, one, other = (_holders(index, word) for word in (first + second, first, second))
    return len(joined) >= max(min(len(one), len(other)), 1) and not len(np.intersect1d(one, other))


def _parted(index: Index, word: str) -> list[str]:
    """Return an unknown word as two that a name or a label has, as with "spiderman", or else as it is."""
    if word in index.stop_words or word in index.own_nouns or _as_typed(index, word):
        return [word]
    ways = {(word[:cut], word[cut:]): 0 for cut in range(2, len(word) - 1)}
    for way in ways:
        stems = {stem for stem in map(index.stem_of, way) if stem is not None}
        ways[way] = len(_phrases_with_all(index, list(stems))) if len(stems) == 2 else 0
    return list(max(ways, key=ways.__getitem__)) if any(ways.values()) else [word]


def _respaced(index: Index, words: list[str]) -> tuple[list[str], list[str]]:
    """Return the words as the corpus spaces them, and the changes."""
    found: list[str] = []
    changes = []
    for word in words:
        joined = found[-1] + word if found and index.stop_words.isdisjoint([found[-1], word]) else ""
        if joined and _is_meant_as_one(index, found[-1], word):
            changes.append(f"{found[-1]} {word} to {joined}")
            found[-1] = joined
        else:
            found.append(word)
    parts = [_parted(index, word) for word in found]
    changes += [f"{''.join(own)} to {' '.join(own)}" for own in parts if len(own) > 1]
    return [word for own in parts for word in own], changes


def _are_one_name(index: Index, found: dict[str, Term | None]) -> bool:
    """Tell whether some name has all of several known words, as "Scary Movie" does."""
    stems = {term.stem for term in found.values() if term and not term.word.isdigit()}
    return len(stems) > 1 and len(names_with_all(index, list(stems))) > 0


def _phrases_of_letter(index: Index, letter: str) -> np.ndarray:
    """Return the names and labels that have a letter, and no word that counts."""
    stem = index.stem_of(letter)
    phrases = np.zeros(0, int) if stem is None else _phrases_with_all(index, [stem])
    return phrases[index.sizes[phrases] == 0]


def _is_a_label(index: Index, letter: str) -> bool:
    """Tell whether a letter is a whole label, as the size M is. Then it is no stop word."""
    return bool((_phrases_of_letter(index, letter) >= index.names).any())


def _is_meant(index: Index, letter: str, words: list[str]) -> bool:
    """Tell whether a letter is a whole name or label, as R is, or stands in one with its neighbour: "vitamin C"."""
    if (stem := index.stem_of(letter)) is None:
        return False
    if len(_phrases_of_letter(index, letter)):
        return True
    place = words.index(letter)
    near = words[max(place - 1, 0) : place + 2]
    beside = {index.stem_of(word) for word in near if word not in index.stop_words or is_a_letter(word)}
    return any(len(_phrases_with_all(index, [stem, other])) for other in beside - {stem} if other is not None)


def read(index: Index, query: str, language: str) -> Terms:
    words = words_of(query, language, with_letters=True)
    idle = {word for word in filter(is_a_letter, words) if not _is_meant(index, word, words)}
    words = [word for word in words if word not in idle]
    words, respaced = _respaced(index, words) if len(query) <= LONGEST_RESPACED else (words, [])
    words = list(dict.fromkeys(words))
    dropped = [piece.lower() for piece in regex.findall(r"[\p{L}\p{N}]+[+#]*", query) if not words_of(piece, language)]
    dropped = [piece for piece in dropped if piece not in words]
    headings = set(words_of(" ".join(index.fields), language)) if len(words) > 1 else set()  # as in "16GB RAM"
    lone_letters = regex.findall(r"(?<!\S)[a-z](?!\S)", query.lower())  # The s of "men's" is none.
    sizes = [letter for letter in lone_letters if letter != "a" and _is_a_label(index, letter)]
    telling = [word for word in words if word not in index.stop_words or word in sizes]
    found = {word: _known(index, word) for word in telling if word not in headings or _as_typed(index, word)}
    if found.keys() & index.own_nouns and found.keys() - index.own_nouns and not _are_one_name(index, found):
        found = {word: term for word, term in found.items() if word not in index.own_nouns}
    stops = {stem: word for word in words if word not in found and (stem := index.stem_of(word)) is not None}
    if not found and len(stops) == len(words) > 1 and len(names_with_all(index, list(stops))):
        return Terms([Term(word, stem) for stem, word in stops.items()], dropped, [], [])  # as in "out there"
    used = {term.stem: term for term in found.values() if term}
    ignored = dict.fromkeys([*(word for word in words if word not in found), *dropped])
    unknown = [word for word, term in found.items() if not term]
    corrected = [f"{word} to {term.word}" for word, term in found.items() if term and term.word != word]
    return Terms(list(used.values()), list(ignored), unknown, list(stops), respaced + corrected)
