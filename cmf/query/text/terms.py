"""A query's words, as a corpus's text knows them."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy  # It loads scipy.sparse on first use.
import Stemmer

from cmf.corpus.relation import Relation
from cmf.corpus.spelling import fold, near_misses, other_numbers
from cmf.corpus.tokens import words_of

DERIVED = 0.6  # what a use of "swimming" is worth for "swim"; a plural or an accent changes nothing
# A text that was stripped of these, or is very short, makes them look rare. In other languages their idf serves.
FUNCTION_WORDS = frozenset(
    """about after all also am an and any anything are as at be because been before being between both but by can
    could did do does during each ever for from had has have he her here him his how if in into is it its me my
    of on only onto or our she should so some something such than that the their them themselves then there
    these they thing things this those through to too until up upon us very was we were what when where which
    while who whom whose why will with would you your
    aren couldn didn doesn don hasn haven isn ll re shouldn ve wasn weren wouldn
    """.split()  # noqa: SIM905
)
_QUESTION_WORDS = ("what", "who", "where", "when", "why", "how")
# How a query opens, and the words by which labels call the kind of thing that it then asks for.
_ASKED_FOR = {
    r"(who|someone|somebody|(a |the )?(person|people) who) ": "person people",
    r"(where|somewhere|(a |the )?place) ": "place location structure facility building",
    r"(something|things?|for|used|what .*\b(use|wear)) ": "artifact",
}
_WITH_SUBJECT = re.compile(r"what (do|does) (?!(you|i|we) )")
# Says how a thing is asked for, and nothing of it: "kinds of bread", "stuff to spread on toast".
_FRAME = re.compile(
    r"(what are )?(the |some |all )?(different |various )?((kind|type|sort|example)s? of|words? for) "
    r"|(different|various|stuff) "
)


@dataclass(frozen=True)
class Term:
    word: str  # as typed, or as corrected
    columns: dict[int, float]  # its forms in the vocabulary, and what each is worth


@dataclass(frozen=True)
class Terms:
    used: list[Term]
    ignored: list[str]  # function words
    unknown: list[str]
    head: Term | None = None  # says what kind of thing is wanted
    asked_for: str = ""  # the same, where a word such as "who" only implies it
    has_subject: bool = False  # its first term is asked about, not for: "what do bees make"


def _head(words: list[str], terms: dict[str, Term]) -> Term | None:
    """Return the last word of the opening noun phrase, as "boat" in "small boat with oars". A question has none."""
    head = None
    for word in words if words and words[0] not in _QUESTION_WORDS else []:
        if head and (word not in terms or word.endswith(("ed", "ing"))):
            break
        head = terms.get(word)
    return head


class Vocabulary:
    """A vocabulary finds a text's words by their stems, and its entities by their words."""

    def __init__(self, text: Relation, language: str) -> None:
        self.text = text
        self.language = language
        self.folded = fold("\n".join(text.labels), language).split("\n")
        code = language.split("-")[0] or "en"
        try:
            self._stemmer = Stemmer.Stemmer("no" if code in ("nb", "nn") else code, 0)
        except KeyError:  # Snowball does not know the language
            self._stemmer = None
        self._function_words = FUNCTION_WORDS if code == "en" else frozenset()
        self._by_stem: dict[str, list[int]] = defaultdict(list)
        for column, stem in enumerate(self._stems(self.folded)):
            self._by_stem[stem].append(column)

    def _stems(self, words: list[str]) -> list[str]:
        return self._stemmer.stemWords(words) if self._stemmer else words

    @cached_property
    def holders(self) -> scipy.sparse.csr_array:
        """This matrix of word by entity holds the counts."""
        return self.text.matrix.whole().T.tocsr()

    @cached_property
    def named(self) -> scipy.sparse.csr_array:
        """This matrix of word by entity tells whether the name or an alias has the word."""
        return self.text.name_words.whole().T.tocsr()

    @cached_property
    def lengths(self) -> np.ndarray:
        """Each text's length is given as a multiple of the mean."""
        lengths = np.diff(self.text.tokens()[1]).astype(np.float32)
        return lengths / max(lengths.mean(), 1)

    def _forms(self, word: str) -> dict[int, float]:
        same = [word, *other_numbers(word)]
        stem, *other_stems = self._stems(same)
        forms = dict.fromkeys(self._by_stem.get(stem, ()), DERIVED)
        for column in (column for one in (stem, *other_stems) for column in self._by_stem.get(one, ())):
            if self.folded[column] in same:
                forms[column] = 1
        best = max(forms.values(), default=1)
        return {column: worth / best for column, worth in forms.items()}

    def _corrected(self, word: str) -> str:
        """Return the likeliest word that was meant, if the slip is a common one."""
        slips = {meant: chance for meant, chance in near_misses(word, self.folded).items() if chance >= 0.1}
        sizes = {meant: self.text.sizes[list(self._forms(meant))].sum() for meant in slips}
        return max(slips, key=lambda meant: slips[meant] * (sizes[meant] + 1), default=word)

    def known(self, words: str) -> list[Term]:
        """Return those of some plain words that the text has."""
        return [Term(word, forms) for word in words.split() if (forms := self._forms(word))]

    def read(self, query: str) -> Terms:
        words, used, unknown = words_of(query, self.language), {}, []
        frame = _FRAME.match(" ".join(words))
        ignored = frame[0].split() if frame else []
        words = words[len(ignored) :]
        for word in dict.fromkeys(words):
            folded = fold(word, self.language)
            if folded in self._function_words:
                ignored.append(word)
            elif forms := self._forms(folded):
                used[word] = Term(word, forms)
            elif (meant := self._corrected(folded)) != folded:
                used[word] = Term(meant, self._forms(meant))
            else:
                unknown.append(word)
        phrase = " ".join(words) + " "
        asked_for = next((kind for opening, kind in _ASKED_FOR.items() if re.match(opening, phrase)), "")
        has_subject = bool(_WITH_SUBJECT.match(phrase))
        return Terms(
            list(used.values()), list(dict.fromkeys(ignored)), unknown, _head(words, used), asked_for, has_subject
        )
