"""What the browser fetches or sends without running a page: a click on any control would cut that short."""

from collections.abc import Awaitable, Callable

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from cmf.errors import EXPECTED, describe
from cmf.ui.security import access
from cmf.ui.server.warming import wait_for_libraries


def _plainly(service: str) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            services = await run_in_threadpool(wait_for_libraries)
            return await getattr(services, service)(request)
        except EXPECTED as error:
            return PlainTextResponse(describe(error, private=access.is_owner(request.headers)), 400)

    return endpoint


ROUTES = [
    Route("/cmf/notes/{pin}", _plainly("save_note"), methods=["PUT"]),
    Route("/cmf/report.html", _plainly("report")),
    Route("/cmf/map/{part}", _plainly("map_part")),
]
