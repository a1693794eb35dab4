"""Model numbers and spellings differ by a hyphen or a letter, so names are compared by their runs of characters."""

from __future__ import annotations

import numpy as np
import regex
import scipy  # It loads scipy.sparse on first use.

from cmf.storage.arrays import offsets_of

GRAM = 4  # A name's runs of this many characters are hashed into columns.
_SYLLABLE = regex.compile(r"[\p{Han}\p{Hangul}]")  # Each has a meaning by itself, so it is repeated to fill a run.


def columns_for(entities: int) -> int:
    """Return a power of two that gives each entity about 128 columns."""
    return 2 ** min(max(entities.bit_length() + 7, 14), 20)


def gram_counts(names: list[str], width: int) -> scipy.sparse.csr_array:
    """Return a matrix of name by hashed run."""
    spelt = (name if name.isascii() else _SYLLABLE.sub(r"\g<0>" * GRAM, name) for name in names)
    padded = [f" {' '.join(name.casefold().split())} ".ljust(GRAM) for name in spelt]
    letters = np.frombuffer("".join(padded).encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    counts = np.array([len(name) - GRAM + 1 for name in padded])
    starts = np.arange(counts.sum()) + np.repeat(np.arange(len(names)) * (GRAM - 1), counts)
    hashes = np.zeros(len(starts), np.uint64)
    for step in range(GRAM):
        hashes = (hashes + letters[starts + step]) * np.uint64(0x9E3779B97F4A7C15)
    columns = (hashes >> np.uint64(65 - width.bit_length())).astype(np.int32)
    grams = scipy.sparse.csr_array((np.ones(len(starts), np.float32), columns, offsets_of(counts)), (len(names), width))
    grams.sum_duplicates()
    return grams
