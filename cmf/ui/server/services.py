"""What the server does beside the pages, once the libraries are loaded: it answers the routes, and opens runs."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from cmf.maps.stored import SKETCH, map_of, sketch_of
from cmf.run.stored import StoredRun
from cmf.ui.exploring import answer, atlas, preparing
from cmf.ui.kit import scope
from cmf.ui.kit.session import workspace
from cmf.ui.security import access
from cmf.workspace import notebook

_VERSION = "x-note-version"
_FRESH = {"Cache-Control": "no-store"}


def run_shown(asked: str) -> StoredRun | None:
    runs = {run.name: run for run in reversed(workspace().runs()[0])}
    return (runs.get(asked) or scope.default_of(runs.values())) if runs else None


def prepare(asked: str, of_names: bool) -> None:
    """Work out what a page that searches names, or else one that relates a pair, will need."""
    if run := run_shown(asked):
        (preparing.begin if of_names else answer.prepare)(run)


async def save_note(request: Request) -> Response:

    if not access.may_change(request.headers):
        return PlainTextResponse(access.READ_ONLY, 403)
    note = b""
    async for chunk in request.stream():
        note += chunk
        if len(note) > 4 * notebook.LONGEST_NOTE:
            return PlainTextResponse(f"A note holds up to {notebook.LONGEST_NOTE:,} characters.", 413)
    text, version = note.decode(errors="replace"), request.headers.get(_VERSION, notebook.version_of(""))
    stored = await run_in_threadpool(notebook.annotate, workspace(), request.path_params["pin"], text, version)
    headers = {_VERSION: notebook.version_of(stored)}
    return Response(status_code=204, headers=headers) if stored == text else PlainTextResponse(stored, headers=headers)


async def report(request: Request) -> Response:

    report = await run_in_threadpool(lambda: notebook.report(notebook.pins(workspace())[0]))
    return HTMLResponse(report, headers=_FRESH | {"Content-Disposition": 'attachment; filename="report.html"'})


async def map_part(request: Request) -> Response:

    query = request.query_params
    labels, where = (tuple(query.getlist(name)) for name in ("labels", "where"))
    look = atlas.Look(query.get("colour", ""), labels, where, access.is_owner(request.headers))
    part = request.path_params["part"]
    opened = sketch_of if query.get("made", "").startswith(SKETCH) else map_of
    content = await run_in_threadpool(lambda: atlas.part(opened(workspace().run(query.get("run", ""))), part, look))
    return Response(content, media_type="application/octet-stream", headers=_FRESH)
