"""Who may reach the app, and what they may do there."""

import os
import re
from enum import Enum
from urllib.parse import urlsplit

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from cmf.ui.security.peers import is_own_account

LOOPBACK = ("127.0.0.1", "localhost", "::1")
POLICY = "img-src 'self' data: blob:; font-src 'self' data:; media-src 'self'; frame-ancestors 'self'"
READ_ONLY = "This server is read-only. Only its owner can allow changes."
REFUSAL = "This app is for its owner's own browser. Its owner can let others in with: cmf app --share"
_STREAMLITS_OWN = re.compile(r"/static/(js|css|media)/[\w-][\w.-]*")  # public code, of which a page needs some 80 files
_VISITOR = "x-cmf-visitor"  # the header by which the guard tells the pages
_RELAY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-original-", "x-real-ip", "cf-connecting-ip", "tailscale-")


class Role(Enum):
    OWNER = "owner"
    VISITOR = "visitor"
    STRANGER = "stranger"


def _on_loopback() -> bool:
    return st.get_option("server.address") in LOOPBACK


def is_owner(headers: Headers | None = None) -> bool:
    """Tell whether the owner asked for the page being drawn, or made the request whose headers are given."""
    return _on_loopback() and _VISITOR not in (st.context.headers if headers is None else headers)


def may_change(headers: Headers | None = None) -> bool:
    return is_owner(headers) or os.environ.get("CMF_ALLOW_CHANGES") == "1"


def _is_relayed(scope: Scope, headers: Headers) -> bool:
    """Tell whether a request came through a proxy.

    A proxy says so, or passes on another host's name, or speaks an HTTP that no browser does.
    """
    says_so = any(name.startswith(_RELAY_HEADERS) for name in headers)
    return (
        says_so or scope.get("http_version") == "1.0" or urlsplit(f"//{headers.get('host')}").hostname not in LOOPBACK
    )


def _is_public_code(scope: Scope) -> bool:
    return scope["type"] == "http" and bool(_STREAMLITS_OWN.fullmatch(scope["path"]))


def role_of(scope: Scope) -> Role:
    """Return the role of whoever made a request.

    Beyond loopback everyone is a visitor. On it, only the owner gets in, unless the owner shares.
    """
    headers = Headers(scope=scope)
    host, origin = headers.get("host", ""), headers.get("origin")
    try:
        if origin is not None and urlsplit(origin).netloc != host:
            return Role.STRANGER  # another site's page
        if not _on_loopback() or _is_public_code(scope):
            return Role.VISITOR
        if not _is_relayed(scope, headers) and is_own_account(tuple(scope["client"]), tuple(scope["server"])):
            return Role.OWNER
    except (ValueError, OSError):
        return Role.STRANGER
    return Role.VISITOR if os.environ.get("CMF_SHARE") == "1" else Role.STRANGER


def _for_a_visitor(frame: bytes) -> bytes:
    """Blank what Streamlit tells any browser about the install: the path of app.py, and the state of its clone."""
    message = ForwardMsg.FromString(frame)
    if message.HasField("new_session"):
        message.new_session.main_script_path = "app.py"
    elif message.HasField("git_info_changed"):
        message.git_info_changed.Clear()
    else:
        return frame
    return message.SerializeToString()


class Guard:
    """The guard decides who is asking, before Streamlit sees the request."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = POLICY
            elif role is Role.VISITOR and message.get("bytes"):
                message = {**message, "bytes": _for_a_visitor(message["bytes"])}
            await send(message)

        if scope["type"] == "lifespan":
            role = Role.OWNER
        else:  # only to find the account takes long enough for a thread
            role = role_of(scope) if _is_public_code(scope) else await run_in_threadpool(role_of, scope)
        if role is Role.VISITOR:
            MutableHeaders(scope=scope)[_VISITOR] = "1"
        if role is not Role.STRANGER:
            await self.app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await PlainTextResponse(REFUSAL, 403)(scope, receive, send)
