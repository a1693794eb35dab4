"""Folders that appear whole or not at all. The workspace may be a folder that holds the user's own things too,
so nothing is deleted without proof that we made it."""

import json
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from cmf.storage.manifests import MANIFEST, MARK, files_in
from cmf.storage.older_formats import UNMARKED_OPENING

OWNER_ONLY = 0o700
_SCRATCH_NAME = re.compile(r"cmf-work-[0-9a-f]{32}")
_OWN_SCRATCH: set[Path] = set()  # of this process, so alive for certain; asking a held lock takes 20 ms


def make_private(folder: Path) -> Path:
    """Return the folder. If it has to be made, it is its owner's alone."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(OWNER_ONLY, exist_ok=True)
    return folder


def new_folder(parent: Path) -> Path:
    folder = parent / uuid.uuid4().hex[:12]
    folder.mkdir(OWNER_ONLY)
    return folder


def publish(draft: Path, target: Path) -> bool:
    """Rename a finished folder into place. Return False if the name is taken, in which case nothing changes."""
    make_private(target.parent)
    if target.exists():
        return False
    try:
        draft.rename(target)  # never replaces a folder that has files in it
    except OSError:
        if not target.exists():
            raise
        return False
    return True


def is_ours(folder: Path) -> bool:
    """Tell whether we made a folder, by its mark or else by how its manifest opens."""
    with suppress(OSError):
        if (folder / MARK).exists():
            return True
        with (folder / MANIFEST).open("rb") as file:
            return bool(UNMARKED_OPENING.match(file.read(100)))
    return False


def our_folders(parent: Path) -> list[Path]:
    return [folder for folder in sorted(parent.glob("[!.]*/")) if is_ours(folder)]


def foreign_files(folder: Path, added_later: tuple[str, ...] = ()) -> list[str]:
    """Return what somebody else has put into a folder of ours, as far as its manifest can tell."""
    try:
        listed = {MANIFEST, *added_later, *json.loads((folder / MANIFEST).read_bytes())["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        return []
    for inner in our_folders(folder):
        foreign = foreign_files(inner)
        listed.update(f"{inner.name}/{name}" for name in files_in(inner) if name not in foreign)
    return [name for name in files_in(folder) if name not in listed]


def is_held(lock: Path) -> bool:
    """Tell whether a live process holds a lock. Unlike a process id, a lock cannot outlive its owner."""
    try:
        with FileLock(lock, timeout=0.02, poll_interval=0.002):  # long enough to outwait another look
            return False
    except Timeout:
        return True


def scratch_name() -> str:
    return f"cmf-work-{uuid.uuid4().hex}"


def scratch_folders(parent: Path) -> list[Path]:
    return [folder for folder in parent.glob("cmf-work-*/") if _SCRATCH_NAME.fullmatch(folder.name)]


def is_alive(work: Path) -> bool:
    return work in _OWN_SCRATCH or is_held(work.with_suffix(".lock"))


def _remove_scratch(work: Path) -> None:
    shutil.rmtree(work, ignore_errors=True)
    work.with_suffix(".lock").unlink(missing_ok=True)


def sweep(parent: Path) -> None:
    """Remove the scratch folders of processes that died."""
    for work in scratch_folders(parent):
        if not is_alive(work):
            _remove_scratch(work)


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """Yield a folder for unfinished work. It is removed on the way out or, after a kill, by the next sweep."""
    sweep(make_private(parent))
    work = parent / scratch_name()
    try:
        with FileLock(work.with_suffix(".lock"), thread_local=False):  # any thread may collect an unnamed run
            work.mkdir(OWNER_ONLY)
            _OWN_SCRATCH.add(work)
            yield work
    finally:
        _OWN_SCRATCH.discard(work)
        _remove_scratch(work)
