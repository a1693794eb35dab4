"""What the browser fetches or sends without running a page: a click on any control would cut that short."""

from collections.abc import Awaitable, Callable

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from cmf.errors import EXPECTED, describe
from cmf.ui import access
from cmf.ui.warming import wait_for_libraries, workspace

LONGEST_NOTE = 20_000  # characters
_VERSION = "x-note-version"
_FRESH = {"Cache-Control": "no-store"}


def _plainly(answer: Callable[[Request], Awaitable[Response]]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            await run_in_threadpool(wait_for_libraries)
            return await answer(request)
        except EXPECTED as error:
            return PlainTextResponse(describe(error, private=access.is_owner(request.headers)), 400)

    return endpoint


async def _save_note(request: Request) -> Response:
    from cmf.workspace import notebook

    if not access.may_change(request.headers):
        return PlainTextResponse(access.READ_ONLY, 403)
    note = b""
    async for chunk in request.stream():
        note += chunk
        if len(note) > 4 * LONGEST_NOTE:
            return PlainTextResponse(f"A note holds up to {LONGEST_NOTE:,} characters.", 413)
    text, version = note.decode(errors="replace"), request.headers.get(_VERSION, notebook.version_of(""))
    stored = await run_in_threadpool(notebook.annotate, workspace(), request.path_params["pin"], text, version)
    headers = {_VERSION: notebook.version_of(stored)}
    return Response(status_code=204, headers=headers) if stored == text else PlainTextResponse(stored, headers=headers)


async def _report(request: Request) -> Response:
    from cmf.workspace import notebook

    report = await run_in_threadpool(lambda: notebook.report(notebook.pins(workspace())[0]))
    return HTMLResponse(report, headers=_FRESH | {"Content-Disposition": 'attachment; filename="report.html"'})


async def _map_part(request: Request) -> Response:
    from cmf.ui import atlas

    query = request.query_params
    look = atlas.Look(query.get("colour", ""), tuple(query.getlist("labels")))
    part = request.path_params["part"]
    content = await run_in_threadpool(lambda: atlas.part(workspace().run(query.get("run", "")).map, part, look))
    return Response(content, media_type="application/octet-stream", headers=_FRESH)


ROUTES = [
    Route("/cmf/notes/{pin}", _plainly(_save_note), methods=["PUT"]),
    Route("/cmf/report.html", _plainly(_report)),
    Route("/cmf/map/{part}", _plainly(_map_part)),
]
