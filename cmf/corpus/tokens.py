"""Text to lower-case words, in any script."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
import scipy  # It loads scipy.sparse on first use.

from cmf.storage.arrays import load_array, offsets_of

MENTION = "\x01"  # stands in a text, between spaces, where a link is
LONGEST_WORD = 40
_LONGEST_RUN = 2000  # characters handed to ICU at once; its dictionary search is not linear in one run

_ASCII = bytes(
    byte if byte > 127 or chr(byte) in f"{MENTION}+#" else ord(chr(byte).lower() if chr(byte).isalnum() else " ")
    for byte in range(256)
)
_WORD = regex.compile(
    r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u200c\u200d]*(?:(?<=\p{L})(?:\+\+|#)(?![\p{L}\p{N}]))?"
)  # as in C++
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_TIMES = regex.compile(r"(?<=\d)×(?=\d)")  # People type 1920×1080 with an x.
_HAN = regex.compile(r"\p{Han}")
CHINESE = {"zh", "yue", "wuu", "gan", "lzh"}


@dataclass
class Tokens:
    """Tokens are texts as numbers.

    `ids[offsets[i]:offsets[i + 1]]` is text i: an index into `words`, or negative at a link.
    """

    words: list[str]
    ids: np.ndarray
    offsets: np.ndarray

    def keep(self, wanted: np.ndarray) -> Tokens:
        """Return only the tokens that are wanted."""
        dropped_before = np.searchsorted(np.flatnonzero(~wanted), self.offsets)
        return Tokens(self.words, self.ids[wanted], self.offsets - dropped_before)

    def relinked(self, targets: np.ndarray) -> Tokens:
        """Return the tokens with each link in turn leading to one of `targets`, or dropped where that is -1.

        It also changes these tokens in place.
        """
        places, wanted = np.flatnonzero(self.ids < 0), np.ones(len(self.ids), bool)
        self.ids[places], wanted[places] = ~targets, targets >= 0
        return self.keep(wanted)

    def select(self, texts: np.ndarray) -> Tokens:
        lengths = np.diff(self.offsets)[texts]
        pieces = [
            self.ids[start:stop] for start, stop in zip(self.offsets[texts], self.offsets[texts + 1], strict=True)
        ]
        return Tokens(self.words, np.concatenate([self.ids[:0], *pieces]), offsets_of(lengths))

    def renumbered(self, numbers: np.ndarray) -> Tokens:
        """Return the tokens with word i as `numbers[i]`, and without those for which that is negative."""
        is_link = self.ids < 0
        ids = numbers.take(self.ids, mode="clip") if len(numbers) else self.ids.copy()
        is_kept = (ids >= 0) | is_link
        np.copyto(ids, self.ids, where=is_link)
        renumbered = Tokens([], ids, self.offsets)
        return renumbered if is_kept.all() else renumbered.keep(is_kept)

    def in_vocabulary(self, vocabulary: dict[str, int]) -> Tokens:
        """Return the tokens numbered as a vocabulary numbers them, and without the words that it lacks."""
        return self.renumbered(np.fromiter(map(vocabulary.get, self.words, repeat(-1)), np.int32))

    def counts(self, words: int) -> scipy.sparse.csr_array:
        """Return the counts as a matrix of text by word."""

        plain = self.keep(self.ids >= 0) if (self.ids < 0).any() else self
        cells = (np.ones(len(plain.ids), np.float32), plain.ids, plain.offsets)
        # Transposing is a counting sort, which brings a word's repeats together in linear time.
        by_word = scipy.sparse.csr_array(cells, shape=(len(plain.offsets) - 1, words)).tocsc()
        by_word.sum_duplicates()
        return by_word.tocsr()


def tokens_in(path: Path, offsets: np.ndarray, span: slice) -> Tokens:
    """Read some texts from a file of tokens. It is mapped anew, so that the pages that are read do not add up."""
    own = offsets[span.start : span.stop + 1]
    return Tokens([], np.array(load_array(path)[own[0] : own[-1]]), own - own[0])


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def simplified(text: str) -> str:
    """Return a text with its Chinese in simplified script, so that 數學 and 数学 meet."""
    return text if text.isascii() or not _HAN.search(text) else _converter().convert(text)


def is_chinese(language: str) -> bool:
    return language.split("-")[0] in CHINESE


def _words_in(piece: str, language: str, shortest: int) -> list[str]:
    """Return the words of a stretch that holds no space and no ASCII punctuation."""
    if not piece.isascii():
        piece = unicodedata.normalize("NFKC", piece).replace("İ", "i").replace("\u00ad", "").lower()
        piece = _TIMES.sub("x", piece)
        if _UNSPACED.search(piece):
            from icu4py.breakers import WordBreaker

            piece = piece.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")  # NFKC splits AM
            piece = simplified(piece) if is_chinese(language) else piece
            runs = (piece[start : start + _LONGEST_RUN] for start in range(0, len(piece), _LONGEST_RUN))
            piece = " ".join(word for run in runs for word in WordBreaker(run, "und"))
    found = (word for word in _WORD.findall(piece) if len(word) <= LONGEST_WORD)
    return [word for word in found if len(word) >= shortest or word.isdigit() or not word.isascii()]


def _shared(numbers: np.ndarray) -> pa.Array:
    """Return an Arrow array that shares the numbers' memory.

    `pa.array` and `to_numpy` import pandas, which takes as long as cutting 20 MB into words.
    """
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(numbers)])


def _numbers(array: pa.Array) -> np.ndarray:
    return np.from_dlpack(array)


def _truths(array: pa.Array) -> np.ndarray:
    return _numbers(array.cast(pa.uint8())).view(bool)


def _as_arrow(texts: list[bytes]) -> pa.Array:
    offsets = offsets_of(np.array(list(map(len, texts)), np.int64))
    return pa.LargeStringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(texts)))


def _words_of_pieces(pieces: pa.Array, language: str, shortest: int) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return the distinct words, each piece's words in turn as numbers, and how many each has. A link is -1."""
    lengths = _numbers(pc.binary_length(pieces))
    is_simple = _truths(pc.ascii_is_alnum(pieces))
    is_number = _truths(pc.ascii_is_decimal(pieces))
    is_word = is_simple & (is_number | (lengths >= shortest)) & (lengths <= LONGEST_WORD)
    others = np.flatnonzero(~is_simple)
    found = [
        [MENTION] if piece == MENTION else _words_in(piece.replace(MENTION, ""), language, shortest)
        for piece in pieces.take(_shared(others)).to_pylist()
    ]
    sizes = is_word.astype(np.int32)
    sizes[others] = list(map(len, found))
    from_others = _as_arrow([word.encode() for words in found for word in words])
    words = pa.concat_arrays([pieces.take(_shared(np.flatnonzero(is_word))), from_others])
    is_link = pc.starts_with(words, MENTION)
    numbered = words.filter(pc.invert(is_link)).dictionary_encode()
    numbers = np.full(len(words), -1, np.int32)
    numbers[~_truths(is_link)] = _numbers(numbered.indices)
    owners = np.concatenate([np.flatnonzero(is_word), np.repeat(others, sizes[others])])
    return numbered.dictionary.to_pylist(), numbers[np.argsort(owners, kind="stable")], sizes


def tokenize(texts: Sequence[str], language: str = "", with_letters: bool = False) -> Tokens:
    """Cut texts into tokens. A single Latin letter is one only if that is asked for.

    Arrow cuts the texts at ASCII punctuation, so Unicode's rules run only on the distinct pieces that need them.
    """
    plain = (text.replace("I", "ı") if language in ("tr", "az") else text for text in texts)
    split = pc.ascii_split_whitespace(_as_arrow([text.encode(errors="replace").translate(_ASCII) for text in plain]))
    pieces = split.values.dictionary_encode()
    words, numbers, sizes = _words_of_pieces(pieces.dictionary, language, 1 if with_letters else 2)
    of_pieces = pa.LargeListArray.from_arrays(_shared(offsets_of(sizes)), _shared(numbers)).take(pieces.indices)
    offsets = _numbers(of_pieces.offsets)[_numbers(split.offsets)]
    return Tokens(words, np.array(_numbers(of_pieces.values)), offsets)


def words_of(text: str, language: str = "", with_letters: bool = False) -> list[str]:
    tokens = tokenize([text.replace(MENTION, " ")], language, with_letters)
    return [tokens.words[index] for index in tokens.ids]


def is_a_letter(word: str) -> bool:
    return len(word) == 1 and word.isascii() and word.isalpha()
