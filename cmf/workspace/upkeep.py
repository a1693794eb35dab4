"""Verifying what a workspace holds, and removing it on request."""

import json
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd

from cmf.errors import EXPECTED, CmfError, describe
from cmf.storage import older_formats
from cmf.storage.folders import foreign_files, our_folders, sweep
from cmf.storage.manifests import MANIFEST, Stored
from cmf.workspace import caches, jobs
from cmf.workspace.shelves import SHELVES, check_name, survey
from cmf.workspace.store import Workspace
from cmf.workspace.tasks import DrawMap


def _verify(workspace: Workspace, kind: str, name: str) -> str:
    """Raise an error if a thing is damaged. Otherwise return what the verification could not cover, if anything."""
    folder = workspace.existing(kind, name)
    parts = [Stored(place) for place in (folder, *our_folders(folder))]  # A run holds its map.
    for stored in parts:
        stored.verify()
    return max(older_formats.caveat(stored.manifest) for stored in parts)


def check(workspace: Workspace, name: str | None = None) -> pd.DataFrame:
    """Verify stored files against their checksums: of all things, or of those of one name and what they need."""
    things = [(kind, own) for kind in SHELVES for own in workspace.names(kind)]
    if name is not None:
        its_corpus = ("corpus", _corpus_of(workspace, name))
        things = [(kind, own) for kind, own in things if own == name or (kind, own) == its_corpus]
        if not things:
            raise CmfError(f"There is no corpus, run or benchmark named '{name}'.")
    rows = []
    for kind, own in things:
        try:
            rows.append((kind, own, "ok", _verify(workspace, kind, own)))
        except EXPECTED as error:
            rows.append((kind, own, "damaged", describe(error)))
    return pd.DataFrame(rows, columns=["kind", "name", "status", "note"])


def _corpus_of(workspace: Workspace, run: str) -> str | None:
    """Return the name of a run's corpus, even for a damaged or newer run, as far as its manifest can be read."""
    with suppress(OSError, ValueError, KeyError, TypeError, CmfError):
        return json.loads((workspace.place("run", run) / MANIFEST).read_bytes())["corpus"]
    return None


def _check_unused(workspace: Workspace, kind: str, name: str) -> None:
    """Refuse a thing that is in use.

    Call it under the lock. A job that is still queued holds nothing yet, but says what it will need.
    """
    waiting = [
        f"job '{job.title}'" for job in jobs.listing(workspace) if job.is_live and (kind, name) in job.task.needs
    ]
    if users := dict.fromkeys([*waiting, *workspace.holders(workspace.place(kind, name))]):
        raise CmfError(f"{kind.title()} '{name}' is in use by {', '.join(users)}. Try again when that has ended.")


def _stop_unasked_maps(workspace: Workspace, run: str) -> bool:
    """End the maps of a run that the app began by itself, and return whether one was under way."""
    maps = [job for job in jobs.listing(workspace) if isinstance(job.task, DrawMap) and job.task.is_unasked]
    live = [job for job in maps if job.is_live and ("run", run) in job.task.needs]
    for job in live:
        job.cancel()
        while jobs.Job.read(job.folder).is_live:
            time.sleep(0.05)
        job.dismiss()
    return bool(live)


def rename_run(workspace: Workspace, old: str, new: str) -> None:
    def check_free() -> None:
        if check_name(new).casefold() != old.casefold():  # A run may take another letter case.
            workspace.check_free("run", new)

    check_free()
    was_being_mapped = _stop_unasked_maps(workspace, old)
    with workspace.locked():
        folder = workspace.existing("run", old)
        check_free()
        _check_unused(workspace, "run", old)
        workspace.close(folder)
        folder.rename(workspace.place("run", new))
    if was_being_mapped:
        jobs.submit(workspace, DrawMap(of_run=new, is_unasked=True))


def _caches_of_only(workspace: Workspace, name: str) -> list[Path]:
    """Return what is cached for a corpus, unless another of the same content shares it."""
    corpora = survey(workspace.names("corpus"), workspace.corpus)[0]
    places = {one.name: {workspace.cache_of(one), workspace.root / "link-scores" / one.hash} for one in corpora}
    own = places.pop(name, set()).difference(*places.values())
    return [entry for cache in own if not workspace.holders(cache) for entry in caches.entries(cache)]


def delete(workspace: Workspace, kind: str, name: str) -> None:
    if kind == "run":
        _stop_unasked_maps(workspace, name)
    with workspace.locked():
        folder = workspace.existing(kind, name)
        _check_unused(workspace, kind, name)
        if foreign := foreign_files(folder, added_later=("note.json",) if kind == "pin" else ()):
            raise CmfError(f"{kind.title()} '{name}' holds {foreign[0]}, which is not ours to delete. Move that first.")
        if kind == "corpus":
            if runs := [f"run '{run}'" for run in workspace.names("run") if _corpus_of(workspace, run) == name]:
                raise CmfError(f"Corpus '{name}' is needed by {', '.join(runs)}. Delete those first.")
            caches.remove(workspace, _caches_of_only(workspace, name))
        workspace.discard(folder)


def clean(workspace: Workspace, downloads: bool = False) -> int:
    """Remove cached matrices, checkpoints and leftovers. Return the bytes freed."""
    cache, fetched = workspace.root / "cache", workspace.root / "downloads"
    with workspace.locked():
        live = (job for job in jobs.listing(workspace) if job.is_live and not isinstance(job.task, DrawMap))
        busy = [f"job '{job.title}'" for job in live]
        busy = busy or workspace.holders(cache) + (workspace.holders(fetched) if downloads else [])
        if busy:
            raise CmfError(f"The cache is in use by {', '.join(busy)}. Try again when that has ended.")
        freed = caches.remove(workspace, [entry for one in caches.of_corpora(cache) for entry in caches.entries(one)])
        for folder in our_folders(fetched) if downloads else []:
            freed += caches.size_of(folder)
            workspace.discard(folder)
    sweep(workspace.root / "scratch")
    return freed
