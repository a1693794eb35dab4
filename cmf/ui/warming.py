"""The libraries and a large run take seconds to load. That is done while the browser starts, or the user reads."""

import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING

from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from cmf.errors import EXPECTED
from cmf.workspace.store import Workspace

if TYPE_CHECKING:
    from cmf.explore.run import Run

# Two threads that import pandas at once may each see half of it.
_IMPORTING_FRAME, _IMPORTING_LIBRARIES = threading.Lock(), threading.Lock()
_ASKED = threading.Event()  # for a page of a run
_OF_PAIRS, _OF_NAMES = ("/", "/relate"), ("/explore", "/map")  # pages


def in_background(action: Callable[[], object]) -> threading.Thread:
    def quietly() -> None:
        with suppress(*EXPECTED):  # a page that needs any of this reports its failure
            action()

    thread = threading.Thread(target=quietly, daemon=True)
    thread.start()
    return thread


def wait_for_frame() -> None:
    with _IMPORTING_FRAME:
        import_module("cmf.ui.frame")


def wait_for_libraries() -> None:
    wait_for_frame()
    with _IMPORTING_LIBRARIES:
        for module in ("answer", "scope"):
            import_module(f"cmf.ui.{module}")


def workspace() -> Workspace:
    wait_for_libraries()
    from cmf.ui import widgets

    return widgets.workspace()


def _for_names(run: "Run") -> None:
    run.corpus.summary_column  # noqa: B018 (each is loaded on first use)
    run.corpus.id_column  # noqa: B018
    run.index.search(run.corpus.name_column[0], 1)
    for space in run.spaces.values() if run.has_vectors else []:
        space.trained  # noqa: B018


def begin(run: "Run") -> threading.Thread:
    """Once for each run. Join the thread before a search, which would otherwise do the same work again."""
    return run.memo.get("warming", lambda: in_background(lambda: _for_names(run)))


def _run_shown(asked: str) -> "Run | None":
    if not Workspace.default().names("run"):
        return None  # and the libraries wait until the first page is drawn
    runs = {run.name: run for run in reversed(workspace().runs()[0])}
    from cmf.ui import scope

    if not runs:
        return None
    return runs.get(asked) or scope.default_of(runs.values())


def _for_page(path: str, asked: str) -> None:
    wait_for_frame()
    if run := _run_shown(asked):
        from cmf.ui import answer

        if path in _OF_NAMES:
            begin(run)
        else:
            answer.prepare(run)


def _at_start() -> None:
    """Until the browser says which page it wants, open the likeliest run."""
    if (run := _run_shown("")) and not _ASKED.is_set():
        begin(run)


class Herald:
    """A browser asks for a page's address a second or two before it asks for the page to be drawn."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.app(scope, receive, send)
        if scope["type"] == "http" and scope["path"] in (*_OF_PAIRS, *_OF_NAMES):
            _ASKED.set()
            in_background(lambda: _for_page(scope["path"], QueryParams(scope["query_string"]).get("run", "")))


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    in_background(_at_start)
    yield
