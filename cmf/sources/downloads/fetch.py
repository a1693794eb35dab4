"""Fetching a file over one polite connection, resuming where it broke off."""

import hashlib
import re
import time
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import requests

from cmf.errors import CmfError
from cmf.progress import Progress
from cmf.version import __version__

TIMEOUT = (5, 60)  # seconds to connect, and to wait for data
ATTEMPTS = 6  # in a row that bring nothing new
BACKOFF = 1.0  # seconds before the second, doubling
LONGEST_WAIT = 300  # seconds, whatever a server asks for
_BUSY = (429, 500, 502, 503, 504)
_WEB_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|!--|script|meta)", re.IGNORECASE
)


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


def not_the_file(url: str) -> CmfError:
    return CmfError(f"{url} gave a web page, not the file. It may have moved, or your network may want you to log in.")


class Client:
    def __init__(self, progress: Progress, contact: str | None = None) -> None:
        """Open a session.

        `contact` is for Wikimedia, whose policy asks for it: empty if the user gave none, None for another site.
        """
        if contact and not (contact.isascii() and contact.isprintable()):
            raise CmfError("The contact must be one line of ASCII, such as an email or web address.")
        self.progress = progress
        self.contact = contact
        about = contact or "research on entity relatedness"
        self.session = requests.Session()
        self.session.headers["User-Agent"] = f"cmf-explorer/{__version__} ({about}) requests/{requests.__version__}"
        self.session.headers["Accept-Encoding"] = "identity"

    def _wait(self, failures: int, asked: str = "") -> None:
        self.progress.note("The server is busy or out of reach. Trying again, for up to half a minute.")
        time.sleep(min(max(BACKOFF * 2 ** (failures - 1), int(asked) if asked.isdecimal() else 0), LONGEST_WAIT))

    def _refusal(self, url: str, response: requests.Response) -> CmfError:
        advice = "Try again later."
        if response.status_code == 403 and self.contact is not None:
            advice = (
                "Wikimedia wants a way to reach you: give an email or web address with --contact, or in CMF_CONTACT."
            )
        return CmfError(f"{url} answered {response.status_code} {response.reason}. {advice}")

    def request(self, url: str, method: str = "GET", start: int = 0) -> requests.Response:
        headers = {"Range": f"bytes={start}-"} if start else {}
        for attempt in range(1, ATTEMPTS + 1):
            try:
                response = self.session.request(method, url, headers=headers, stream=True, timeout=TIMEOUT)
            except requests.RequestException as error:
                if attempt == ATTEMPTS:
                    raise Unreachable(f"Cannot reach {url}: no network, or the site is down.") from error
                self._wait(attempt)
                continue
            if response.ok or response.status_code in (404, 416):
                return response
            response.close()
            if response.status_code not in _BUSY or attempt == ATTEMPTS:
                break
            self._wait(attempt, response.headers.get("Retry-After", ""))
        raise self._refusal(url, response)

    def text(self, url: str) -> str | None:
        with self.request(url) as response:
            return response.text if response.ok else None

    def size(self, url: str) -> int | None:
        with self.request(url, "HEAD") as response:
            length = response.headers.get("Content-Length") if response.ok else None
        return None if length is None else int(length)

    def _continue(self, remote: Remote, part: Path) -> None:
        progress = self.progress
        have = part.stat().st_size
        with self.request(remote.url, start=have) as response:
            if response.status_code == 416:  # nothing is left to send
                return
            if response.status_code == 404:
                raise CmfError(f"{remote.url} is not there (404). The file may have moved.")
            chunks = response.iter_content(2**14)
            first = next(chunks, b"")
            if response.status_code == 200 and _WEB_PAGE.match(first):  # before it could replace what is there
                raise not_the_file(remote.url)
            resumed = response.status_code == 206  # a server that ignores Range sends everything
            progress.begin(f"Downloading {remote.name}", remote.size)
            progress.advance(have if resumed else 0)
            with part.open("ab" if resumed else "wb") as file:
                for chunk in chain([first], chunks):
                    file.write(chunk)
                    progress.advance(len(chunk))

    def fetch(self, remote: Remote, folder: Path) -> Path:
        """Download a file, and return its path. The file takes its own name only once it is whole and verified."""
        target, part = folder / remote.name, folder / f"{remote.name}.part"
        if target.exists():
            return target
        part.touch()
        failures, furthest = 0, part.stat().st_size
        while True:
            try:
                self._continue(remote, part)
                if part.stat().st_size >= (remote.size or 0):
                    break
            except requests.RequestException:
                pass  # the connection dropped; the next attempt resumes
            size = part.stat().st_size
            failures = 1 if size > furthest else failures + 1
            furthest = max(furthest, size)
            if failures == ATTEMPTS:
                raise CmfError(f"The connection to {remote.url} keeps dropping. Repeat the command to resume.")
            self._wait(failures)
        if remote.checksum:
            self.progress.begin(f"Verifying {remote.name}")
            with part.open("rb") as file:
                digest = hashlib.file_digest(file, remote.checksum[0]).hexdigest()
            if digest != remote.checksum[1].lower():
                part.unlink()
                raise CmfError(f"{remote.name} does not match its published checksum, and was discarded. Try again.")
        return part.rename(target)
