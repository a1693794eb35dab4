"""Reading WordNet's database files, and the terms in a gloss."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import Stemmer
from gensim.parsing.preprocessing import STOPWORDS

PARTS = {"noun": "1", "verb": "2", "adj": "35", "adv": "4"}  # the part's digits in a sense key
PART_OF_LETTER = {"n": "noun", "v": "verb", "a": "adj", "s": "adj", "r": "adv"}
ENDINGS = {
    "noun": "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y",
    "verb": "s: ies:y ses:s xes:x zes:z ches:ch shes:sh oes:o ed:e ed: ing:e ing:",
    "adj": "er: est: er:e est:e",
    "adv": "",
}
FUNCTION_WORDS = frozenset(
    """about after all also am an and any anything are as at be because been before being between both but by can
    could did do does during each ever for from had has have he her here him his how if in into is it its me my
    of on only onto or our she should so some something such than that the their them themselves then there
    these they thing things this those through to too until up upon us very was we were what when where which
    while who whom whose why will with would you your
    aren couldn didn doesn don hasn haven isn ll re shouldn ve wasn weren wouldn
    """.split()  # noqa: SIM905
)
FILLER = FUNCTION_WORDS | {"having", "especially", "usually", "typically"}  # of dictionary prose; it is left out
# These stay in a text, but make no link. gensim's stop list also holds a few plain nouns.
VAGUE = FILLER | (STOPWORDS - {"computer", "system", "fire", "bill", "mill", "interest", "cry", "detail"})
_DOUBLES = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")  # strip, but stripped: so "striped" is of stripe
_STEMMER = Stemmer.Stemmer("en")
POINTERS_A_TAG = 10  # few senses were ever tagged, so this many pointers count as one tagged use


@dataclass
class Synset:
    lemmas: list[str]
    pointers: list[tuple[str, str]]  # (symbol, key of the target)
    gloss: str

    @cached_property
    def neighbours(self) -> set[str]:
        return {key for _, key in self.pointers}

    def targets(self, symbols: set[str]) -> list[str]:
        return [offset for symbol, offset in self.pointers if symbol in symbols]


def records(path: Path) -> Iterator[str]:
    """The lines of a database file, less the licence, whose lines are indented."""
    return (line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith(" "))


def read_synsets(folder: Path) -> dict[str, Synset]:
    """Every synset, keyed by its part of speech and offset."""
    synsets = {}
    for part in PARTS:
        for line in records(folder / f"data.{part}"):
            head, gloss = line.split(" | ", 1)
            fields = head.split()
            end = 4 + 2 * int(fields[3], 16)
            starts = range(end + 1, end + 1 + 4 * int(fields[end]), 4)
            pointers = [(fields[i], PART_OF_LETTER[fields[i + 2]] + fields[i + 1]) for i in starts]
            lemmas = [word.replace("_", " ") for word in fields[4:end:2]]
            synsets[part + fields[0]] = Synset(lemmas, pointers, gloss.strip())
    return synsets


class Term(NamedTuple):
    lemma: str
    part: str  # of speech; empty for a word that WordNet lacks


class Lexicon:
    """Lemmas by part of speech, each with its senses from the most prominent down."""

    def __init__(self, folder: Path, synsets: dict[str, Synset]) -> None:
        self.senses: dict[Term, list[str]] = {}
        self.irregular: dict[str, dict[str, list[str]]] = {}
        for part in PARTS:
            for fields in map(str.split, records(folder / f"index.{part}")):
                count = int(fields[2])
                self.senses[Term(fields[0].replace("_", " "), part)] = [part + offset for offset in fields[-count:]]
            self.irregular[part] = {form: bases for form, *bases in map(str.split, records(folder / f"{part}.exc"))}
        self.read = cache(self._read)
        self.tags: Counter[Term] = Counter()
        self.sense_tags: Counter[tuple[Term, str]] = Counter()
        for key, number, times in map(str.split, records(folder / "cntlist.rev")):
            lemma, code = key.split("%")
            term = Term(lemma.replace("_", " "), next(part for part in PARTS if code[0] in PARTS[part]))
            self.tags[term] += int(times)
            if int(number) <= len(self.senses.get(term, [])):
                self.sense_tags[term, self.senses[term][int(number) - 1]] += int(times)
        self.uses: dict[Term, dict[str, float]] = {}
        for term, senses in self.senses.items():
            uses = {key: self.sense_tags[term, key] + len(synsets[key].pointers) / POINTERS_A_TAG for key in senses}
            senses.sort(key=uses.__getitem__, reverse=True)
            self.uses[term] = uses

    def readings(self, form: str, part: str) -> list[Term]:
        """The terms of one part of speech that a word form can be. "Outer" is no comparative: it has an entry."""
        if part == "adj" and Term(form, part) in self.senses:
            return [Term(form, part)]
        stems = []
        for ending, base in (rule.split(":") for rule in ENDINGS[part].split()):
            stem = form.removesuffix(ending) + base
            if form.endswith(ending) and not (ending[0] in "ei" and _DOUBLES.fullmatch(stem)):
                stems.append(stem)
        candidates = [Term(lemma, part) for lemma in (form, *self.irregular[part].get(form, []), *stems)]
        return [term for term in candidates if term in self.senses]

    def _read(self, form: str) -> Term:
        """The most often tagged term that a word form can be."""
        readings = [reading for part in PARTS for reading in self.readings(form, part)]
        return max(readings, key=self.tags.__getitem__, default=Term(form, ""))

    def analyse(self, gloss: str) -> "Gloss":
        written = re.findall(r"[A-Za-z]+", gloss)
        forms = [form.lower() for form in written]
        found, covered = Gloss([], [], {}), 0
        for start, form in enumerate(forms):
            if len(form) < 3 or form in FILLER:
                continue
            term = self.read(form)
            found.text.append(term.lemma)
            if _STEMMER.stemWord(form) != _STEMMER.stemWord(term.lemma):
                found.text.append(form)  # so that a search finds both "frozen" and "freeze"
            if form in VAGUE:
                continue
            found.words.append(term.lemma)
            if start < covered:
                continue
            for stop in range(min(start + 3, len(forms)), start + 1, -1):
                if compound := self.readings(" ".join(forms[start:stop]), "noun"):
                    term, covered = compound[0], stop
                    break
            if term.part:
                found.capitalized[term] = written[start][0].isupper()
        return found


@dataclass
class Gloss:
    text: list[str]  # its words in order, as lemmas, less the filler
    words: list[str]  # those that are not vague
    capitalized: dict[Term, bool]  # each term that it mentions
