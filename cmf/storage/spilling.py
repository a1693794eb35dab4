"""Long texts wait on disk while a table is read, so that memory does not follow them."""

import hashlib
import mmap
import tempfile
import threading
import weakref
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from cmf.storage.arrays import offsets_of

PIECE_BYTES = 2**23
_LISTING = threading.Lock()
_MAPS: "weakref.WeakSet[mmap.mmap]" = weakref.WeakSet()


class Spill:
    """A spill numbers texts as they arrive, and writes each distinct one to a file that has no name."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (It lives as long as this object.)
        weakref.finalize(self, self._file.close)
        self._numbers: dict[bytes, int] = {}
        self._sizes: list[int] = []

    def _number(self, text: bytes) -> int:
        number = self._numbers.setdefault(hashlib.sha1(text, usedforsecurity=False).digest(), len(self._numbers))
        if number == len(self._sizes):
            self._sizes.append(self._file.write(text))
        return number

    def add(self, texts: pa.Array) -> np.ndarray:
        return np.fromiter(map(self._number, texts.cast(pa.large_binary()).to_pylist()), np.int32, len(texts))

    def texts(self) -> pa.Array:
        """Return the distinct texts, mapped from the file."""
        self._file.flush()
        mapped = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        with _LISTING:
            _MAPS.add(mapped)
        offsets = pa.py_buffer(offsets_of(np.array(self._sizes)))
        return pa.LargeStringArray.from_buffers(len(self._sizes), offsets, pa.py_buffer(mapped))


def release_spilled_pages() -> None:
    """Hand back the pages of spilled texts that have been read. Windows does that by itself."""
    with _LISTING:
        maps = list(_MAPS)
    for mapped in maps if hasattr(mmap, "MADV_DONTNEED") else ():
        mapped.madvise(mmap.MADV_DONTNEED)


def in_pieces(texts: pa.Array) -> Iterator[pa.Array]:
    """Yield at least one piece. Of texts that were spilled, only one piece is in memory at a time."""
    step = max(len(texts) * PIECE_BYTES // max(texts.nbytes, 1), 1)
    for start in range(0, max(len(texts), 1), step):
        yield texts[start : start + step]
        release_spilled_pages()
