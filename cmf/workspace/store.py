"""The workspace opens its corpora and runs here, and keeps others from deleting what is in use."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.run.stored import StoredRun
from cmf.storage.folders import is_ours, new_folder, publish, scratch_name
from cmf.storage.manifests import read_manifest
from cmf.workspace import built_in
from cmf.workspace.editions import BUILT_IN, EDITIONS
from cmf.workspace.holds import Hold
from cmf.workspace.shelves import SHELVES, Shelves, survey, version_of

Item = TypeVar("Item")


@dataclass(frozen=True)
class _Opened:
    version: object
    thing: Any


class Workspace(Shelves):
    """A workspace keeps what it has opened, so that a long-lived one, such as the app's, opens each thing once."""

    corpus_type = StoredCorpus
    run_type = StoredRun

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._opened: dict[Path, _Opened] = {}

    @contextmanager
    def holding(self, purpose: str, *used: StoredCorpus | StoredRun | Path) -> Iterator[Path]:
        """Yield a scratch folder. While it lasts, no process deletes or renames what is `used`."""
        things = [thing for thing in used if not isinstance(thing, Path)]
        folders = [thing if isinstance(thing, Path) else thing.folder for thing in used]
        places = [folder.relative_to(self.root).as_posix() for folder in folders if folder.is_relative_to(self.root)]
        with self.scratch() as work:
            with self.locked():
                for thing in things:
                    if not thing.folder.exists() or read_manifest(thing.folder)["created"] != thing.manifest["created"]:
                        raise CmfError(f"'{thing.name}' was deleted or renamed after it was opened. Open it again.")
                Hold(purpose, places).write(work)
            yield work

    def cache_of(self, corpus: StoredCorpus) -> Path:
        """Return a corpus's cache folder.

        Corpora of the same content share theirs. That of a corpus with no name goes when the corpus does.
        """
        return (corpus.scratch or self.root) / "cache" / corpus.manifest["hash"]

    def open(self, folder: Path, load: Callable[[], Item], *parents: object) -> Item:
        """Open a folder. The object is the same as last time, unless the folder or its parents have been replaced."""
        version = (read_manifest(folder)["created"], *parents)
        opened = self._opened.get(folder)
        if opened is None or opened.version != version:
            opened = self._opened[folder] = _Opened(version, load())
        return opened.thing

    def corpus(self, name: str) -> StoredCorpus:

        if name in EDITIONS and not self.place("corpus", name).exists():
            self._install_built_in(name)
        folder = self.existing("corpus", name)
        return self.open(folder, lambda: self.corpus_type(folder))

    def staleness_of(self, name: str) -> list[str]:
        """Return a line that names a corpus's latest version, if a refresh has made a later one."""
        base, own = version_of(name)
        latest = max((number for other, number in map(version_of, self.names("corpus")) if other == base), default=0)
        return [f"Corpus '{name}' has a later version, '{base}-v{latest}'."] if latest > own else []

    def _install_built_in(self, name: str) -> None:
        """Copy a built-in corpus into the workspace, so that its runs outlive any change to the bundled tables."""
        target = self.place("corpus", name)
        with self.scratch() as work, FileLock(self.root / "cmf-built-in.lock"):
            if not target.exists():  # another tab may have been first
                draft = new_folder(work)
                built_in.build(name, draft)
                publish(draft, target)

    def run(self, name: str) -> StoredRun:
        return self._run(name, self.corpus)

    def _run(self, name: str, corpus_named: Callable[[str], StoredCorpus]) -> StoredRun:

        folder = self.existing("run", name)
        needed = read_manifest(folder)["corpus"]
        if needed not in EDITIONS and not self.place("corpus", needed).exists():
            raise CmfError(f"Run '{name}' needs corpus '{needed}', which is gone. Restore or import it again.")
        corpus = corpus_named(needed)
        return self.open(folder, lambda: self.run_type(folder, corpus), corpus)

    def corpora(self) -> tuple[list[StoredCorpus], dict[str, str]]:
        """Return the corpora that open, and what is wrong with the others."""
        return survey(list(dict.fromkeys([BUILT_IN, *self.names("corpus")])), self.corpus)

    def runs(self) -> tuple[list[StoredRun], dict[str, str]]:
        """Return the runs that open, oldest first, and what is wrong with the others."""
        corpus_named = cache(self.corpus)  # checking a corpus's files once is enough for all its runs
        runs, problems = survey(self.names("run"), lambda name: self._run(name, corpus_named))
        return sorted(runs, key=lambda run: run.manifest["created"]), problems

    def runs_of(self, corpus: StoredCorpus) -> list[StoredRun]:
        return [run for run in self.runs()[0] if run.corpus.hash == corpus.hash]

    def close(self, folder: Path) -> None:
        """Close a folder before it is moved, since Windows cannot move one that holds a mapped file."""
        opened = self._opened.pop(folder, None)
        if opened and folder.parent.name == SHELVES["run"]:
            opened.thing.close()

    def discard(self, folder: Path) -> None:
        """Delete a folder, but only if it is provably ours.

        It is moved away first, so that it is never seen half deleted.
        """
        self.close(folder)
        doomed = self.root / "scratch" / scratch_name()
        if is_ours(folder) and publish(folder, doomed):
            if doomed.is_symlink():
                doomed.unlink()
            shutil.rmtree(doomed, ignore_errors=True)
