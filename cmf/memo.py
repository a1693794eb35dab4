"""What higher layers work out from a corpus or a run, kept on it."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

MOST_ENTRIES = 128

Value = TypeVar("Value")


class Memo:
    """A memo keeps values once they are built.

    A value must not refer to the memo's owner, or the owner would outlive its last use.
    """

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}  # the most recently used last
        self._turns: dict[Hashable, threading.Lock] = {}  # only of keys in use, so that an idle memo can be pickled

    def get(self, key: Hashable, build: Callable[[], Value]) -> Value:
        """Return a key's value, and build it if need be.

        A thread that asks for what another is building waits for it.
        """
        with self._turns.setdefault(key, threading.Lock()):
            try:
                return self._fetch(key, build)
            finally:
                self._turns.pop(key, None)

    def _fetch(self, key: Hashable, build: Callable[[], Value]) -> Value:
        try:
            value = self._values.pop(key)
        except KeyError:
            value = build()
        self._values[key] = value
        for oldest in list(self._values)[:-MOST_ENTRIES]:
            self._values.pop(oldest, None)
        return value

    def clear(self) -> None:
        self._values.clear()
