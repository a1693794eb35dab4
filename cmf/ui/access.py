"""Who may reach the app, and what they may do there."""

import os
import re
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("127.0.0.1", "localhost", "::1")
POLICY = "img-src 'self' data: blob:; font-src 'self' data:; media-src 'self'; frame-ancestors 'self'"
READ_ONLY = "This server is read-only. Its owner can allow changes with `cmf app --allow-changes`."
_PLACES = re.compile(
    r"'(?:[A-Za-z]:)?[/\\][^']*'|\((?:[A-Za-z]:)?[/\\][^)]*\)|\w+://\S+|(?<!\w)(?:[A-Za-z]:)?[/\\]\S+|[\w.-]+:\d{2,5}"
)


def is_local() -> bool:
    """On loopback, whoever is here is the owner. Beyond it, everyone is a visitor."""
    return st.get_option("server.address") in LOOPBACK


def may_change() -> bool:
    return is_local() or os.environ.get("CMF_ALLOW_CHANGES") == "1"


def redact(message: str) -> str:
    """Visitors are not told the server's paths or addresses."""
    return message if is_local() else _PLACES.sub("[hidden]", message)


class Guard:
    """Refuses other sites' pages (by Origin) and DNS rebinding (by Host), before Streamlit sees the request."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    @staticmethod
    def _allows(headers: Headers) -> bool:
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            own_host = not is_local() or urlsplit(f"//{host}").hostname in LOOPBACK
            return own_host and (origin is None or urlsplit(origin).netloc == host)
        except ValueError:
            return False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = POLICY
            await send(message)

        if scope["type"] == "lifespan" or self._allows(Headers(scope=scope)):
            await self.app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await PlainTextResponse("This host or origin is not allowed.", 403)(scope, receive, send)


def middleware() -> list[Middleware]:
    return [Middleware(Guard)]
