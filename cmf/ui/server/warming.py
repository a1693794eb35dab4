"""The libraries take seconds to load. That is done while the browser starts, or while the user reads."""

import gc
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from cmf import deferred
from cmf.blas import let_idle_threads_rest
from cmf.maps import readiness
from cmf.ui.kit.background import in_background
from cmf.workspace.shelves import Shelves

OBJECTS_BETWEEN_SWEEPS = 20_000  # At Python's 700, loading spends much of its time looking for cycles.
TURN_SECONDS = 0.0003  # A request waits for the GIL many times, and at Python's 5 ms a page's files come slowly.

_IMPORTING = threading.Lock()  # Two threads that import pandas at once may each see half of it.
_ASKED = threading.Event()  # It is set once a browser has asked for a page of a run.
_OF_PAIRS, _OF_NAMES = ("/", "/relate"), ("/explore", "/map")


def tune_interpreter() -> None:
    """Change the defaults of Python and BLAS that make a person wait. Call it before the server starts."""
    gc.set_threshold(OBJECTS_BETWEEN_SWEEPS)
    sys.setswitchinterval(TURN_SECONDS)
    let_idle_threads_rest()


def wait_for_libraries() -> Any:
    """Return the server's services, whose import loads the numerical libraries."""
    with _IMPORTING:
        return deferred.load("cmf.ui.server.services")


def _prepare(run: str, of_names: bool) -> None:
    if Shelves.default().names("run"):  # Otherwise the libraries wait until the first page is drawn.
        wait_for_libraries().prepare(run, of_names)


def _at_start() -> None:
    """Until the browser says which page it wants, open the likeliest run."""
    if Shelves.default().names("run") and wait_for_libraries().run_shown("") and not _ASKED.is_set():
        _prepare("", of_names=True)


class Herald:
    """The herald begins to prepare a run when a browser asks for a page's address.

    That comes a second or two before it asks for the page to be drawn.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.app(scope, receive, send)
        if scope["type"] == "http" and scope["path"] in (*_OF_PAIRS, *_OF_NAMES):
            _ASKED.set()
            run = QueryParams(scope["query_string"]).get("run", "")
            in_background(lambda: _prepare(run, scope["path"] in _OF_NAMES))


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    in_background(_at_start)
    in_background(readiness.compile_in_background)
    yield
