"""A stored folder's manifest: what the folder is, and the size and checksum of each of its files."""

import json
import os
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cmf.errors import CmfError
from cmf.storage import older_formats
from cmf.storage.checksums import damaged, digest, fingerprint

if TYPE_CHECKING:
    import pyarrow as pa

FORMAT_VERSION = 3
LARGE_FILE, READERS = 2**23, 4  # These are bytes, and threads.
MANIFEST = "manifest.json"
MARK = ".made-by-cmf"  # an empty file, which proves a folder ours even when its manifest is lost


def files_in(folder: Path) -> list[str]:
    """Return every file at any depth but the hidden ones, relative to the folder."""
    found = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names if name[0] != ".")
    return sorted(path.relative_to(folder).as_posix() for path in found)


def checksums_of(folder: Path) -> dict[str, str]:
    names = files_in(folder)
    with ThreadPoolExecutor(READERS) as readers:
        return dict(zip(names, readers.map(digest, (folder / name for name in names)), strict=True))


def write_json(path: Path, value: object) -> None:
    """Replace a file in one step, so that a reader sees the old text or the new."""
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        draft.write_text(json.dumps(value, ensure_ascii=False, indent=1), encoding="utf-8")
        for _ in range(20):
            with suppress(PermissionError):  # Windows refuses while another process reads the old file
                draft.replace(path)
                return
            time.sleep(0.01)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_manifest(folder: Path, checksums: dict[str, str] | None = None, **fields: object) -> None:
    """Write the manifest, which must come last. Its `seal` is its own checksum."""
    checksums = checksums_of(folder) if checksums is None else checksums
    manifest = {
        "format": FORMAT_VERSION,
        "created": datetime.now(UTC).isoformat(timespec="milliseconds"),
        **fields,
        "files": {name: (folder / name).stat().st_size for name in checksums},
        "checksums": checksums,
    }
    as_read = json.loads(json.dumps(manifest))
    (folder / MARK).touch()
    write_json(folder / MANIFEST, manifest | {"seal": fingerprint(as_read)})


def _size_of(folder: Path, name: str) -> int | None:
    try:
        return os.stat(f"{folder}/{name}").st_size  # noqa: PTH116 (the app asks on every keystroke; pathlib is slow)
    except (FileNotFoundError, NotADirectoryError):
        return None


@lru_cache(maxsize=512)
def _parsed(name: str, content: bytes) -> dict[str, Any]:
    """Parse and check a manifest.

    The result is kept, since the app looks at every run's manifest whenever it draws a page.
    """
    manifest = json.loads(content)
    if manifest["format"] > FORMAT_VERSION:
        raise CmfError(
            f"'{name}' was written by a newer version of CMF Explorer (format {manifest['format']}; "
            f"this one reads up to {FORMAT_VERSION}). Upgrade CMF Explorer to open it."
        )
    seal = manifest.pop("seal", None)
    if (seal or older_formats.is_sealed(manifest)) and seal != fingerprint(manifest):
        raise damaged(name, f"{MANIFEST} is not as it was written")
    return older_formats.upgraded(manifest)


def read_manifest(folder: Path) -> dict[str, Any]:
    """Return a folder's manifest. Every reader shares the result, so copy it before any change."""
    try:
        manifest = _parsed(folder.name, (folder / MANIFEST).read_bytes())
        sizes = manifest["files"].items()
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise damaged(folder.name, "its manifest is missing or unreadable") from error
    for name, size in sizes:
        if _size_of(folder, name) != size:
            raise damaged(folder.name, f"{name} is missing or truncated")
    return manifest


class Stored:
    """This is a finished folder. Each file is verified once, when it is first asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = json.loads(json.dumps(read_manifest(folder)))  # It copies faster than deepcopy.
        self._unverified = set(self.manifest["files"])

    @property
    def fields(self) -> dict[str, Any]:
        """Return what `write_manifest` was given, without what it adds."""
        added = ("format", "created", "files", "checksums", "identity")
        return {key: value for key, value in self.manifest.items() if key not in added}

    def has(self, name: str) -> bool:
        return name in self.manifest["files"]

    def paths(self, *names: str) -> list[Path]:
        """Return files, or folders of files, that are as they were written."""
        folders = tuple(f"{name}/" for name in names)
        self._verify([file for file in self._unverified.copy() if file in names or file.startswith(folders)])
        return [self.folder / name for name in names]

    def path(self, name: str) -> Path:
        return self.paths(name)[0]

    def column(self, file: str, column: str) -> "pa.ChunkedArray":
        """Read one column of a Parquet file."""
        import pyarrow.parquet as pq

        path = self.path(file)
        if (older := older_formats.missing_column(self.folder, self.manifest, file, column)) is not None:
            return older
        with pq.ParquetFile(path) as opened:
            return opened.read([column])[column]

    def verify(self) -> None:
        self._verify(sorted(self._unverified))

    def _verify(self, names: list[str]) -> None:
        """Verify some files. Several large files are read side by side."""
        if sum(self.manifest["files"][name] > LARGE_FILE for name in names) > 1:
            with ThreadPoolExecutor(READERS) as readers:
                list(readers.map(self._verify_one, names))
        else:
            for name in names:
                self._verify_one(name)

    def _verify_one(self, name: str) -> None:
        if name not in self._unverified:
            return
        if not (self.folder / name).exists():
            raise CmfError(f"'{self.folder.name}' was deleted or renamed after it was opened. Open it again.")
        if "checksums" not in self.manifest:
            self._unverified -= set(older_formats.verify_without_checksums(self.folder, self.manifest, name))
        elif digest(self.folder / name) != self.manifest["checksums"][name]:
            raise damaged(self.folder.name, f"{name} is not as it was written")
        self._unverified.discard(name)
