"""A stream that is made once, and then read again from disk, so that it is never held whole."""

import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Replay(Generic[Item]):
    """Its file has no name, so only this process can read it, and nothing is left behind."""

    def __init__(self, make: Callable[[], Iterable[Item]]) -> None:
        self._make = make
        self._places: list[int] | None = None

    def _record(self) -> Iterator[Item]:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (It lives as long as this object.)
        weakref.finalize(self, self._file.close)
        places = []
        for item in self._make():
            places.append(self._file.tell())
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
            yield item
        self._places = places

    def __call__(self) -> Iterator[Item]:
        if self._places is None:
            yield from self._record()
            return
        for place in self._places:
            self._file.seek(place)
            yield pickle.load(self._file)
