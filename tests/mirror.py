"""A stand-in for Wikimedia's dump server, on loopback, that can misbehave."""

import hashlib
import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CLASSIC, CURRENT = "/xxwiki", "/other/mediawiki_content_current/xxwiki"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, length=0, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": length, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_HEAD(self):
        self.answer(200, len(self.server.files[self.path])) if self.path in self.server.files else self.answer(404)

    def do_GET(self):
        server = self.server
        server.requests.append((self.path, dict(self.headers)))
        if (body := server.files.get(self.path)) is None:
            return self.answer(404)
        fault = server.faults.pop(0) if server.faults and self.path.endswith(".bz2") else ""
        start = 0 if fault == "ignore range" else int(self.headers.get("Range", "bytes=0-")[6:-1])
        if fault == "403":
            return self.answer(403)
        if fault == "hang up":
            return self.connection.close()
        if fault == "page":
            start, body = 0, b"<!DOCTYPE html><title>Log in</title>"
        if fault == "429" or start >= len(body):
            return self.answer(429 if fault else 416, **{"Retry-After": 0})
        self.answer(206 if start else 200, len(body) - start)
        body = body[start:][: (len(body) - start) // 2 if fault == "drop" else None]
        with suppress(ConnectionError):
            for place in range(0, len(body), 2**14):
                self.wfile.write(body[place : place + 2**14])
                time.sleep(server.pause)


class Mirror(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.faults, self.requests, self.pause = {}, [], [], 0

    def _add(self, root, date, folder, files):
        self.files[f"{root}/"] = self.files.get(f"{root}/", b'<a href="latest/">') + f'<a href="{date}/">'.encode()
        self.files |= {f"{root}/{date}{folder}/{name}": body for name, body in files.items()}

    def classic(self, date, files, status="done"):
        listed = {name: {"size": len(body), "sha1": hashlib.sha1(body).hexdigest()} for name, body in files.items()}
        report = {"jobs": {"articlesmultistreamdump": {"status": status, "files": listed}}}
        self._add(CLASSIC, date, "", files | {"dumpstatus.json": json.dumps(report).encode()})

    def current(self, date, files, finished=True):
        sums = "".join(f"{hashlib.sha256(body).hexdigest()}  {name}\n" for name, body in files.items())
        self._add(CURRENT, date, "/xml/bzip2", files | ({"SHA256SUMS": sums.encode()} if finished else {}))


@contextmanager
def serve(monkeypatch):
    with Mirror() as server:
        for variable in ("CMF_MIRROR", "CMF_FILES_MIRROR"):
            monkeypatch.setenv(variable, f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
