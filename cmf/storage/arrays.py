"""`.npy` files, written as a stream and read as a memory map."""

import io
import math
import mmap
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise, starmap
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

# NumPy parses a header with `ast`, which before Python 3.11.8 crashes when two threads use it at once.
_READING_HEADER = threading.Lock()
_MAGIC_BYTES = 8


@contextmanager
def array_writer(path: Path, dtype: DTypeLike, row_shape: tuple[int, ...] = ()) -> Iterator[Callable[..., None]]:
    """Yield a function that appends rows. Plain writes, unlike `np.save` or a map, report a full disk as such."""
    rows = 0

    def write_header() -> None:  # NumPy pads the row count, so the header's length does not change
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": (rows, *row_shape)}
        np.lib.format.write_array_header_1_0(file, header)

    def append(part: np.ndarray) -> None:
        nonlocal rows
        file.write(np.ascontiguousarray(part, dtype).data)
        rows += len(part)

    with path.open("wb") as file:
        write_header()
        yield append
        file.seek(0)
        write_header()


def save_array(path: Path, array: np.ndarray) -> None:
    with array_writer(path, array.dtype, array.shape[1:]) as append:
        append(array)


@lru_cache(maxsize=4096)
def _layout(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    """Parse an array's header.

    The result is kept: parsing takes longer than mapping the file, and a block is mapped again on every pass.
    """
    with _READING_HEADER:
        return np.lib.format.read_array_header_1_0(io.BytesIO(header[_MAGIC_BYTES:]))


def load_array(path: Path) -> np.ndarray:
    """Return a stored array, mapped and read-only."""
    with path.open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    start = mapped.find(b"\n", _MAGIC_BYTES + 2) + 1  # a header is one line, after its two bytes of length
    shape, _, dtype = _layout(mapped[:start])
    return np.frombuffer(mapped, dtype, math.prod(shape), start).reshape(shape)


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Return where each of several consecutive stretches starts, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def owners_of(offsets: np.ndarray) -> np.ndarray:
    """Return the stretch that each position lies in, such as the row of each cell of a sparse matrix."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def stretches(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the positions `start, start + 1, ...` of every stretch, one after another."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def runs_of(offsets: np.ndarray, most: int = 250_000) -> list[slice]:
    """Cut consecutive stretches into runs of about `most` positions. A longer stretch is not cut."""
    starts = np.searchsorted(offsets, np.arange(0, offsets[-1], most))
    return list(starmap(slice, pairwise(np.unique([0, *starts, len(offsets) - 1]).tolist())))
