"""Fetching a file over one polite connection, resuming where it broke off."""

import hashlib
import time
from dataclasses import dataclass
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from cmf.errors import CmfError
from cmf.progress import Progress
from cmf.version import __version__

USER_AGENT = f"cmf-explorer/{__version__} (CMF Explorer, research on entity relatedness; one connection)"
TIMEOUT = (5, 60)  # seconds to connect, and to wait for data
ATTEMPTS = 5  # in a row that bring nothing new
BACKOFF = 1.0  # seconds, doubling


class Unreachable(CmfError):
    """No connection could be made."""


@dataclass(frozen=True)
class Remote:
    url: str
    size: int | None = None
    checksum: tuple[str, str] | None = None  # (algorithm, digest)

    @property
    def name(self) -> str:
        return self.url.rsplit("/", 1)[-1]


class Client:
    def __init__(self) -> None:
        # Retry-After is obeyed. A failure to connect is not retried, so that being offline is reported at once.
        retry = Retry(
            ATTEMPTS,
            connect=0,
            other=0,
            status_forcelist=(429, 500, 502, 503, 504),
            backoff_factor=BACKOFF,
            raise_on_status=False,
        )
        self.session = requests.Session()
        self.session.headers.update({"User-Agent": USER_AGENT, "Accept-Encoding": "identity"})
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, HTTPAdapter(max_retries=retry))

    def request(self, url: str, method: str = "GET", start: int = 0) -> requests.Response:
        headers = {"Range": f"bytes={start}-"} if start else {}
        try:
            response = self.session.request(method, url, headers=headers, stream=True, timeout=TIMEOUT)
        except requests.RequestException as error:
            raise Unreachable(f"Cannot reach {url}: no network, or the site is down.") from error
        if not response.ok and response.status_code not in (404, 416):
            raise CmfError(f"{url} answered {response.status_code} {response.reason}. Try again later.")
        return response

    def text(self, url: str) -> str | None:
        with self.request(url) as response:
            return response.text if response.ok else None

    def size(self, url: str) -> int | None:
        with self.request(url, "HEAD") as response:
            return (
                int(response.headers["Content-Length"])
                if response.ok and "Content-Length" in response.headers
                else None
            )

    def _continue(self, remote: Remote, part: Path, progress: Progress) -> None:
        have = part.stat().st_size
        with self.request(remote.url, start=have) as response:
            if response.status_code == 416:  # nothing is left to send
                return
            if response.status_code == 404:
                raise CmfError(f"{remote.url} is not there (404). The file may have moved.")
            resumed = response.status_code == 206  # a server that ignores Range sends everything
            progress.begin(f"Downloading {remote.name}", remote.size)
            progress.advance(have if resumed else 0)
            with part.open("ab" if resumed else "wb") as file:
                for chunk in response.iter_content(2**14):
                    file.write(chunk)
                    progress.advance(len(chunk))

    def fetch(self, remote: Remote, folder: Path, progress: Progress) -> Path:
        """The file takes its own name only once it is whole and verified."""
        target, part = folder / remote.name, folder / f"{remote.name}.part"
        if target.exists():
            return target
        part.touch()
        failures, furthest = 0, part.stat().st_size
        while True:
            try:
                self._continue(remote, part, progress)
                if part.stat().st_size >= (remote.size or 0):
                    break
            except requests.RequestException:
                pass  # the connection dropped; the next attempt resumes
            failures, furthest = (0, size) if (size := part.stat().st_size) > furthest else (failures + 1, furthest)
            if failures == ATTEMPTS:
                raise CmfError(f"The connection to {remote.url} keeps dropping. Repeat the command to resume.")
            time.sleep(BACKOFF * (2**failures - 1))
        if remote.checksum:
            progress.begin(f"Verifying {remote.name}")
            with part.open("rb") as file:
                digest = hashlib.file_digest(file, remote.checksum[0]).hexdigest()
            if digest != remote.checksum[1].lower():
                part.unlink()
                raise CmfError(f"{remote.name} does not match its published checksum, and was discarded. Try again.")
        return part.rename(target)
