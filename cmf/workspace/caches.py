"""Keeping cached matrices and checkpoints within bounds. `cache/` may hold other programs' files too."""

import os
import re
from contextlib import suppress
from pathlib import Path

from cmf.errors import CmfError
from cmf.storage.folders import our_folders
from cmf.workspace.store import Workspace

DEFAULT_GIB = 10
_OF_A_CORPUS = re.compile(r"[0-9a-f]{24}")


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def of_corpora(root: Path) -> list[Path]:
    return [folder for folder in root.glob("*/") if _OF_A_CORPUS.fullmatch(folder.name)]


def entries(cache: Path) -> list[Path]:
    """Return the matrices and checkpoints of one corpus."""
    return [entry for parent in (cache, *cache.glob("passes-*/")) for entry in our_folders(parent)]


def remove(workspace: Workspace, doomed: list[Path]) -> int:
    """Remove entries of the cache, and return the bytes freed. A folder of ours that this leaves empty goes too."""
    freed = sum(map(size_of, doomed))
    for entry in doomed:
        workspace.discard(entry)
        with suppress(OSError):
            entry.parent.rmdir()
            if entry.parent.name.startswith("passes-"):
                entry.parent.parent.rmdir()
    return freed


def _limit() -> float:
    try:
        return float(os.environ.get("CMF_CACHE_GIB") or DEFAULT_GIB) * 2**30
    except ValueError:
        raise CmfError("CMF_CACHE_GIB must be a number of gibibytes.") from None


def trim(workspace: Workspace, root: Path) -> None:
    """Trim the caches down to the limit, the least recently used first. What a running task holds stays."""
    with workspace.locked():
        in_workspace = root.is_relative_to(workspace.root)
        idle = [cache for cache in of_corpora(root) if not (in_workspace and workspace.holders(cache))]
        newest_first = sorted((entry for cache in idle for entry in entries(cache)), key=os.path.getmtime, reverse=True)
        room = _limit()
        for index, entry in enumerate(newest_first):
            room -= size_of(entry)
            if room < 0:
                remove(workspace, newest_first[index:])
                return
