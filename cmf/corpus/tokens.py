"""Text to lower-case words, in any script."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from scipy import sparse

from cmf.storage.arrays import offsets_of, stretches

MENTION = "\x01"  # stands in a text, between spaces, where a link is
LONGEST_WORD = 40
_LONGEST_RUN = 2000  # characters handed to ICU at once; its dictionary search is not linear in one run

_ASCII = bytes(
    byte if byte > 127 or byte == ord(MENTION) else ord(chr(byte).lower() if chr(byte).isalnum() else " ")
    for byte in range(256)
)
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u200c\u200d]*")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_HAN = regex.compile(r"\p{Han}")
CHINESE = {"zh", "yue", "wuu", "gan", "lzh"}


@dataclass
class Tokens:
    """Texts as numbers. `ids[offsets[i]:offsets[i + 1]]` is text i: an index into `words`, or negative at a link."""

    words: list[str]
    ids: np.ndarray
    offsets: np.ndarray

    def keep(self, wanted: np.ndarray) -> "Tokens":
        """Without the tokens that are not wanted."""
        return Tokens(self.words, self.ids[wanted], offsets_of(wanted)[self.offsets])

    def select(self, texts: np.ndarray) -> "Tokens":
        lengths = np.diff(self.offsets)[texts]
        return Tokens(self.words, self.ids[stretches(self.offsets[texts], lengths)], offsets_of(lengths))

    def in_vocabulary(self, vocabulary: dict[str, int]) -> "Tokens":
        """Numbered as a vocabulary numbers them, and without the words that it lacks."""
        unknown = len(vocabulary)
        numbers = np.array([*(vocabulary.get(word, unknown) for word in self.words), unknown], np.int32)
        ids = np.where(self.ids < 0, self.ids, numbers[np.maximum(self.ids, 0)])
        renumbered = Tokens([], ids, self.offsets)
        return renumbered.keep(ids != unknown) if (ids == unknown).any() else renumbered

    def counts(self, words: int) -> sparse.csr_array:
        """Text by word."""
        plain = self.keep(self.ids >= 0) if (self.ids < 0).any() else self
        cells = (np.ones(len(plain.ids), np.float32), plain.ids, plain.offsets)
        # Transposing is a counting sort, which brings a word's repeats together in linear time.
        by_word = sparse.csr_array(cells, shape=(len(plain.offsets) - 1, words)).tocsc()
        by_word.sum_duplicates()
        return by_word.tocsr()


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def simplified(text: str) -> str:
    """Chinese in one script, so that 數學 and 数学 meet."""
    return text if text.isascii() or not _HAN.search(text) else _converter().convert(text)


def is_chinese(language: str) -> bool:
    return language.split("-")[0] in CHINESE


def _words_in(piece: str, language: str) -> list[str]:
    """The words of a stretch that holds no space and no ASCII punctuation."""
    if piece.isascii():
        found = [piece]
    else:
        piece = unicodedata.normalize("NFKC", piece).replace("İ", "i").replace("\u00ad", "").lower()
        if _UNSPACED.search(piece):
            from icu4py.breakers import WordBreaker

            piece = piece.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")  # NFKC splits AM
            piece = simplified(piece) if is_chinese(language) else piece
            runs = (piece[start : start + _LONGEST_RUN] for start in range(0, len(piece), _LONGEST_RUN))
            piece = " ".join(word for run in runs for word in WordBreaker(run, "und"))
        found = _WORD.findall(piece)
    return [
        word for word in found if len(word) <= LONGEST_WORD and not word.isdigit() and (word[1:] or not word.isascii())
    ]


def _words_of_pieces(pieces: pa.Array, language: str) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct words; each piece's words in turn as numbers, -1 for a link; and how many each piece has."""
    lengths = pc.binary_length(pieces).to_numpy()
    is_simple = pc.ascii_is_alnum(pieces).to_numpy(zero_copy_only=False)
    is_number = pc.ascii_is_decimal(pieces).to_numpy(zero_copy_only=False)
    is_word = is_simple & ~is_number & (lengths > 1) & (lengths <= LONGEST_WORD)
    others = np.flatnonzero(~is_simple)
    found = [
        [MENTION] if piece == MENTION else _words_in(piece.replace(MENTION, ""), language)
        for piece in pieces.take(others).to_pylist()
    ]
    sizes = is_word.astype(np.int32)
    sizes[others] = list(map(len, found))
    from_others = pa.array([word for words in found for word in words], pa.large_string())
    words = pa.concat_arrays([pieces.filter(is_word), from_others])
    is_link = pc.equal(words, MENTION)
    numbered = words.filter(pc.invert(is_link)).dictionary_encode()
    numbers = np.full(len(words), -1, np.int32)
    numbers[~is_link.to_numpy(zero_copy_only=False)] = numbered.indices.to_numpy()
    owners = np.concatenate([np.flatnonzero(is_word), np.repeat(others, sizes[others])])
    return numbered.dictionary.to_pylist(), numbers[np.argsort(owners, kind="stable")], sizes


def tokenize(texts: Sequence[str], language: str = "") -> Tokens:
    """Arrow cuts the texts at ASCII punctuation, so Unicode's rules run only on the distinct pieces that need them."""
    plain = (text.replace("I", "ı") if language in ("tr", "az") else text for text in texts)
    blanked = pa.array([text.encode(errors="replace").translate(_ASCII) for text in plain], pa.large_binary())
    split = pc.ascii_split_whitespace(blanked.view(pa.large_string()))
    pieces = split.values.dictionary_encode()
    words, numbers, sizes = _words_of_pieces(pieces.dictionary, language)
    which = pieces.indices.to_numpy()
    lengths = sizes[which]
    ids = numbers[stretches(offsets_of(sizes)[which], lengths)]
    return Tokens(words, ids, offsets_of(lengths)[split.offsets.to_numpy()])


def words_of(text: str, language: str = "") -> list[str]:
    tokens = tokenize([text.replace(MENTION, " ")], language)
    return [tokens.words[index] for index in tokens.ids]
