"""Names as people type them: any word of a name, in either number, begun or mistyped."""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmf.corpus.spelling import fold, near_misses, other_numbers

MOST_LINES = 2000  # looked at for one word of a query; they come best known first
PART_OF_NAME = 0.03  # People type a part of a name this much less often than all of it.
PROMINENCE_POWER = 0.5
FAR_FETCHED = 0.01  # a guess less likely than this share of the best one is not offered
OTHER_SPACING = 0.3  # This is the chance of a slip such as "xmen".
_MARKS = re.compile("[¡©«®·»¿\u2010-\u2022™、。・]")  # Keyboards lack these, or type them as ASCII's.
_LETTERED_SIGNS = {"++": " plusplus", "#": " sharp"}  # C, C++ and C# are three names.
_BLANKS = bytes(byte if byte > 127 or chr(byte).isalnum() or byte == 10 else 32 for byte in range(256))


class Fit(IntEnum):
    """These are the ways in which a query fits a name, the best first."""

    WHOLE = 0
    WHOLE_IN_OTHER_NUMBER = 1
    WORDS = 2  # each of its words is one of the name's
    BEGINNING = 3  # but the last, which begins one
    INSIDE = 4
    MISTYPED = 5


# This is how likely a person who means a name is to type what fits it so.
_CHANCES = {Fit.WORDS: 0.1, Fit.BEGINNING: 0.03, Fit.INSIDE: 0.001}


@dataclass(frozen=True)
class Found:
    row: int
    fit: Fit


def _highest_first(values: np.ndarray) -> np.ndarray:
    """Return the rows from the highest value down, keeping ties in order.

    A plain sort is enough: a float32 of 0 or more sorts as its bits do, and the row can follow them.
    """
    keys = (~values.astype(np.float32).view(np.uint32)).astype(np.uint64) << 32
    return (np.sort(keys | np.arange(len(keys), dtype=np.uint64)) & 0xFFFFFFFF).astype(np.int64)


def _as_lines(names: pa.ChunkedArray) -> str:
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(names)], names.combine_chunks()), " \n ")[0].as_py()
    has_breaks = joined.count("\n") >= max(len(names), 1)
    return _as_lines(pc.replace_substring(names, "\n", " ")) if has_breaks else joined


class NameIndex:
    """The index holds all names in one string, best known first, so that a scan can stop at the first few hits."""

    def __init__(self, names: pa.ChunkedArray, prominence: np.ndarray, language: str) -> None:
        self.language = language
        self.rows = _highest_first(prominence)
        self.prominence = prominence[self.rows]
        joined = _as_lines(names.take(self.rows))
        letters = np.frombuffer(b"\n " + self._plain(joined) + b" \n", np.uint8)
        is_blank = letters == ord(" ")
        letters = letters[~(is_blank & np.roll(is_blank, 1))]  # One blank stands between words, however they were set.
        self.text, self.breaks = letters.tobytes(), np.flatnonzero(letters == ord("\n"))

    def _plain(self, text: str) -> bytes:
        text = text if text.isascii() else _MARKS.sub(" ", text)
        for sign, spelled in _LETTERED_SIGNS.items():
            if sign in text:
                text = re.sub(rf"{re.escape(sign)}(?<=[A-Za-z]{re.escape(sign)})(?!\w)", spelled, text)
        return fold(text, self.language).encode(errors="replace").translate(_BLANKS)

    @cached_property
    def vocabulary(self) -> list[str]:
        return list(dict.fromkeys(self.text.decode().split()))

    @cached_property
    def _unspaced(self) -> bytes:
        return self.text.replace(b" ", b"")

    def _spaced_otherwise(self, query: list[str]) -> dict[int, float]:
        """Return the best-known name that has just the query's letters, with the chance of that slip."""
        position = self._unspaced.find(f"\n{''.join(query)}\n".encode())
        return {self._unspaced.count(b"\n", 0, position): OTHER_SPACING} if position >= 0 else {}

    def _containing(self, pattern: str) -> Iterator[int]:
        wanted, position = pattern.encode(), 0
        while (position := self.text.find(wanted, position)) >= 0:
            line = int(np.searchsorted(self.breaks, position, side="right")) - 1
            yield line
            position = self.breaks[line + 1]

    def _words(self, line: int) -> list[str]:
        return self.text[self.breaks[line] : self.breaks[line + 1]].decode().split()

    def _candidates(self, patterns: list[str]) -> list[int]:
        lines = heapq.merge(*map(self._containing, patterns))
        return list(dict.fromkeys(islice(lines, MOST_LINES)))

    def _fit(self, query: list[str], forms: list[set[str]], line: int) -> Fit | None:
        name = self._words(line)
        if name == query:
            return Fit.WHOLE
        if len(name) == len(query) and all(word in own for word, own in zip(name, forms, strict=True)):
            return Fit.WHOLE_IN_OTHER_NUMBER
        if not any(own.isdisjoint(name) for own in forms[:-1]):
            if not forms[-1].isdisjoint(name):
                return Fit.WORDS
            if any(word.startswith(query[-1]) for word in name):
                return Fit.BEGINNING
        return Fit.INSIDE if " ".join(query) in " ".join(name) else None

    def _literal(self, query: list[str], forms: list[set[str]], limit: int) -> dict[int, Fit]:
        longest = max(range(len(query)), key=lambda place: len(query[place]))
        phrase = " ".join(query)
        lines, patterns = list(islice(self._containing(phrase), limit)), [f" {form} " for form in forms[longest]]
        if len(lines) < limit:  # those are all that hold the phrase, and each scan reads every name
            patterns = [pattern for pattern in patterns if phrase not in pattern]
        else:
            for pattern in (f"\n {phrase} \n", f" {phrase}"):
                lines += islice(self._containing(pattern), limit)
        lines += self._candidates(patterns)
        if len(query) > 1:
            lines += self._candidates([f" {query[-1]}"])
        fits = {line: self._fit(query, forms, line) for line in lines}
        return {line: fit for line, fit in fits.items() if fit is not None}

    def _mistyped(self, query: list[str], forms: list[set[str]]) -> dict[int, float]:
        """Return the names that may have been meant, each with how likely the slips are."""
        options = [
            near_misses(word, self.vocabulary) | dict.fromkeys(own, 1.0) for word, own in zip(query, forms, strict=True)
        ]
        longest = max(range(len(query)), key=lambda place: len(query[place]))
        likeliest = sorted(options[longest], key=options[longest].__getitem__, reverse=True)[:8]
        chances = {}
        for line in self._candidates([f" {form} " for form in likeliest]):
            name = self._words(line)
            chance = np.prod([max(own.get(word, 0) for word in name) for own in options])
            if chance:
                chances[line] = chance * (1 if len(name) == len(query) else PART_OF_NAME)
        return chances

    def whole(self, query: str) -> int | None:
        """Return the row of the best-known name that is the query, with up to one word in the other number."""
        words = self._plain(query).decode().split()
        spellings = [words]
        for place, word in enumerate(words):
            spellings += [[*words[:place], other, *words[place + 1 :]] for other in other_numbers(word)]
        lines = (line for spelling in spellings if words for line in self._containing(f"\n {' '.join(spelling)} \n"))
        return next((int(self.rows[line]) for line in lines), None)

    def find(self, query: str, limit: int, typos: bool = True) -> list[Found]:
        """Return the names that fit a query, with whole names first.

        The others rank by likeness and prominence together, so no kind shuts out another.
        """
        words = self._plain(query).decode().split()
        if not words:
            return []
        forms = [{word, *other_numbers(word)} for word in words]
        fits = self._literal(words, forms, limit)
        lines = sorted(fits, key=lambda line: (fits[line], line))
        if typos and min(fits.values(), default=Fit.INSIDE) >= Fit.WORDS:
            chances = self._mistyped(words, forms) | self._spaced_otherwise(words)
            for line, fit in fits.items():
                covered = len(" ".join(words)) / len(" ".join(self._words(line)))
                chances[line] = max(chances.get(line, 0), _CHANCES[fit] * min(covered, 1))
            merits = {
                line: chance * (self.prominence[line] + 1) ** PROMINENCE_POWER for line, chance in chances.items()
            }
            least = FAR_FETCHED * max(merits.values(), default=0)
            lines = sorted(
                (line for line in merits if line in fits or merits[line] >= least), key=lambda line: -merits[line]
            )
        return [Found(int(self.rows[line]), fits.get(line, Fit.MISTYPED)) for line in lines[:limit]]
