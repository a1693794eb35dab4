"""Work that no page waits for."""

import threading
from collections.abc import Callable
from contextlib import suppress

from cmf.errors import EXPECTED


def in_background(action: Callable[[], object]) -> threading.Thread:
    def quietly() -> None:
        with suppress(*EXPECTED):  # a page that needs any of this reports its failure
            action()

    thread = threading.Thread(target=quietly, daemon=True)
    thread.start()
    return thread
