"""A large run takes seconds to open. That is done while the browser starts, or while the user reads the page."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from cmf.errors import EXPECTED
from cmf.explore.run import Run
from cmf.ui import scope
from cmf.ui.widgets import workspace


def _open(run: Run) -> None:
    """A page that needs any of this reports its failure."""
    from cmf.explore.neighbors import nearest

    with suppress(*EXPECTED):
        run.corpus.summaries  # noqa: B018 (it is loaded on first use)
        for hit in run.index.search(run.names[0], 1):
            for kind in run.spaces if run.has_vectors else []:
                nearest(run, hit, kind)


def begin(run: Run) -> threading.Thread:
    """Once for each run. Join the thread before a search, which would otherwise do the same work again."""

    def start() -> threading.Thread:
        thread = threading.Thread(target=_open, args=[run], daemon=True)
        thread.start()
        return thread

    return run.memo.get("warming", start)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    with suppress(*EXPECTED):
        if runs := workspace().runs()[0]:
            begin(scope.default_of(runs[::-1]))
    yield
