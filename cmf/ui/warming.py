"""The libraries and a large run take seconds to load. That is done while the browser starts, or the user reads."""

import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING

from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from cmf.errors import EXPECTED

if TYPE_CHECKING:
    from cmf.explore.run import Run
    from cmf.workspace.store import Workspace

_IMPORTING = threading.Lock()  # two threads that import pandas at once may each see half of it
_OF_PAIRS, _OF_NAMES = ("/", "/relate"), ("/explore", "/map")  # pages


def _in_background(action: Callable[[], object]) -> threading.Thread:
    def quietly() -> None:
        with suppress(*EXPECTED):  # a page that needs any of this reports its failure
            action()

    thread = threading.Thread(target=quietly, daemon=True)
    thread.start()
    return thread


def wait_for_libraries() -> None:
    with _IMPORTING:
        for module in ("frame", "answer", "scope"):
            import_module(f"cmf.ui.{module}")


def workspace() -> "Workspace":
    wait_for_libraries()
    from cmf.ui import widgets

    return widgets.workspace()


def _for_names(run: "Run") -> None:
    run.corpus.summaries  # noqa: B018 (it is loaded on first use)
    run.index.search(run.names[0], 1)
    for space in run.spaces.values() if run.has_vectors else []:
        space.trained  # noqa: B018


def begin(run: "Run") -> threading.Thread:
    """Once for each run. Join the thread before a search, which would otherwise do the same work again."""
    return run.memo.get("warming", lambda: _in_background(lambda: _for_names(run)))


def _for_page(path: str, asked: str) -> None:
    runs = {run.name: run for run in reversed(workspace().runs()[0])}
    from cmf.ui import answer, scope

    if not runs:
        return
    run = runs.get(asked) or scope.default_of(runs.values())
    if path in _OF_NAMES:
        begin(run)
    else:
        answer.examples(run)
        run.index.search(run.names[0], 1, "entity")


class Herald:
    """A browser asks for a page's address a second or two before it asks for the page to be drawn."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] in (*_OF_PAIRS, *_OF_NAMES):
            _in_background(lambda: _for_page(scope["path"], QueryParams(scope["query_string"]).get("run", "")))
        await self.app(scope, receive, send)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    _in_background(wait_for_libraries)
    yield
