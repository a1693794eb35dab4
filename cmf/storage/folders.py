"""Folders that appear whole or not at all, each described by a manifest."""

import hashlib
import json
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cmf.errors import CmfError, DamagedError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def _files(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}


def content_hash(folder: Path) -> str:
    digests = {}
    for name, path in _files(folder).items():
        with path.open("rb") as file:
            digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return fingerprint(digests)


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


def write_manifest(folder: Path, **fields: object) -> None:
    """Written last: it lists every file's size, which is how a later truncation is noticed."""
    sizes = {name: path.stat().st_size for name, path in _files(folder).items()}
    created = datetime.now(UTC).isoformat(timespec="milliseconds")
    write_json(folder / MANIFEST, {"format": FORMAT_VERSION, "created": created, **fields, "files": sizes})


def read_manifest(folder: Path) -> dict[str, Any]:
    remedy = "Restore it from a backup, or delete it and make it again."
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT_VERSION:
            raise CmfError(
                f"'{folder.name}' was written by a newer version of CMF Explorer (format {manifest['format']}; "
                f"this one reads up to {FORMAT_VERSION}). Upgrade CMF Explorer to open it."
            )
        sizes = manifest["files"].items()
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise DamagedError(f"'{folder.name}' is damaged: its manifest is missing or unreadable. {remedy}") from error
    for name, size in sizes:
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise DamagedError(f"'{folder.name}' is damaged: {name} is missing or truncated. {remedy}")
    return manifest


def is_held(lock: Path) -> bool:
    """Whether a live process holds a lock. Unlike a process id, a lock cannot outlive its owner."""
    try:
        with FileLock(lock, timeout=0.02, poll_interval=0.002):  # long enough to outwait another look
            return False
    except Timeout:
        return True


def sweep(parent: Path) -> None:
    """Remove the scratch folders of processes that died."""
    for folder in parent.glob("*/"):
        if not is_held(lock := folder.with_suffix(".lock")):
            shutil.rmtree(folder, ignore_errors=True)
            lock.unlink(missing_ok=True)


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """A folder for unfinished work: removed on the way out or, after a kill, by the next sweep."""
    parent.mkdir(parents=True, exist_ok=True)
    sweep(parent)
    folder = parent / uuid.uuid4().hex
    try:
        with FileLock(folder.with_suffix(".lock")):
            folder.mkdir()
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        folder.with_suffix(".lock").unlink(missing_ok=True)


def new_folder(parent: Path) -> Path:
    folder = parent / uuid.uuid4().hex[:12]
    folder.mkdir()
    return folder


def publish(draft: Path, target: Path) -> bool:
    """Rename a finished folder into place. False if the name is taken, in which case nothing changes."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.rename(target)  # never replaces a folder that has files in it
    except OSError:
        if not target.exists():
            raise
        return False
    return True
