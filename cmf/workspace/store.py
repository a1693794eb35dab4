"""The workspace: named corpora, runs and benchmarks in one folder, which may hold the user's own things too.

It loads no numerical library until something is opened, so that the app's first page need not wait for them.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import platformdirs
from filelock import FileLock

from cmf.errors import EXPECTED, CmfError, describe
from cmf.storage.folders import is_ours, make_private, new_folder, our_folders, publish, scratch, scratch_name
from cmf.storage.manifests import read_manifest
from cmf.workspace import built_in
from cmf.workspace.built_in import BUILT_IN, EDITIONS
from cmf.workspace.holds import Hold, holders

if TYPE_CHECKING:
    from cmf.corpus.corpus import Corpus
    from cmf.explore.run import Run

SHELVES = {"corpus": "corpora", "run": "runs", "benchmark": "benchmarks", "pin": "notebook"}
LONGEST_NAME = 80
MOST_NAME_BYTES = 245  # file systems allow 255, and a number may be added
_NAME = re.compile(r"\w([^\x00-\x1f/\\:*?\"<>|]*[^\x00-\x1f/\\:*?\"<>|. ])?")
_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")  # Windows reserves these

Item = TypeVar("Item")


def check_name(name: str) -> str:
    """A name is one folder on every platform, and cannot lead anywhere else."""
    if len(name) > LONGEST_NAME:
        rule = f"Keep to {LONGEST_NAME} characters."
    elif len(name.encode(errors="replace")) > MOST_NAME_BYTES:
        rule = f"In this script, keep to {MOST_NAME_BYTES // 4} characters."
    elif _DEVICES.fullmatch(name):
        rule = "Windows reserves it."
    elif not _NAME.fullmatch(name):
        rule = 'Start with a letter or digit, end with no dot or space, and leave out / \\ : * ? " < > |.'
    else:
        return name
    raise CmfError(f"'{name[:100]}' cannot be a name. {rule}")


def with_ending(name: str, ending: str) -> str:
    """The name is cut as far as the limits demand."""
    room = MOST_NAME_BYTES - len(ending.encode())
    return name[: LONGEST_NAME - len(ending)].encode()[:room].decode(errors="ignore") + ending


def default_root() -> Path:
    home = os.environ.get("CMF_HOME") or platformdirs.user_data_dir("cmf-explorer", appauthor=False)
    return Path(home).expanduser().resolve()


@dataclass(frozen=True)
class _Opened:
    version: object
    thing: Any


class Workspace:
    """It keeps what it has opened, so that a long-lived one, such as the app's, opens each thing once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._opened: dict[Path, _Opened] = {}

    @classmethod
    def default(cls) -> Workspace:
        return cls(default_root())

    def scratch(self) -> AbstractContextManager[Path]:
        return scratch(make_private(self.root) / "scratch")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Held for a moment, round any change to the set of names or of holds."""
        with FileLock(make_private(self.root) / "cmf-names.lock"):
            yield

    @contextmanager
    def holding(self, purpose: str, *used: Corpus | Run | Path) -> Iterator[Path]:
        """A scratch folder. While it lasts, no process deletes or renames what is `used`."""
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

    def holders(self, folder: Path) -> list[str]:
        """What a folder, or anything in it, is in use for. Ask under the lock."""
        return holders(self.root / "scratch", folder.relative_to(self.root).as_posix())

    def cache_of(self, corpus: Corpus) -> Path:
        """Corpora of the same content share theirs. That of a corpus with no name goes when the corpus does."""
        return (corpus.scratch or self.root) / "cache" / corpus.manifest["hash"]

    def place(self, kind: str, name: str) -> Path:
        return self.root / SHELVES[kind] / check_name(name)

    def names(self, kind: str) -> list[str]:
        return [folder.name for folder in our_folders(self.root / SHELVES[kind])]

    def existing(self, kind: str, name: str) -> Path:
        folder = self.place(kind, name)
        if folder.exists() and not is_ours(folder):
            raise CmfError(
                f"{SHELVES[kind]}/{name} in the workspace was not made by CMF Explorer, or has lost its manifest, so "
                "it is left alone. Restore it from a backup, or move it away."
            )
        if not folder.exists() or name not in os.listdir(folder.parent):  # noqa: PTH208 (some disks ignore case)
            known = [*self.names(kind), *([BUILT_IN] if kind == "corpus" else [])]
            others = f"The workspace has {', '.join(dict.fromkeys(known[-20:]))}." if known else "There is none yet."
            raise CmfError(f"There is no {kind} named '{name}'. {others}")
        return folder

    def is_taken(self, kind: str, name: str) -> bool:
        """By anything, and in any letter case, as on macOS and Windows. A built-in corpus's name always is."""
        if kind == "corpus" and name.casefold() in EDITIONS:
            return True
        return any(path.name.casefold() == name.casefold() for path in (self.root / SHELVES[kind]).glob("*"))

    def check_free(self, kind: str, name: str) -> None:
        if self.is_taken(kind, check_name(name)):
            raise CmfError(f"A {kind} named '{name}' already exists. Choose another name, or delete it first.")

    def add(self, kind: str, name: str, draft: Path) -> str:
        """Publish finished work. If the name was taken meanwhile, a number is added to it."""
        with self.locked():
            for candidate in (name if number == 1 else with_ending(name, f"-{number}") for number in count(1)):
                if not self.is_taken(kind, candidate) and publish(draft, self.place(kind, candidate)):
                    break
        return candidate

    def add_together(self, drafts: dict[str, Path], name: str) -> None:
        """Things of several kinds that refer to each other by this name, which must still be free."""
        with self.locked():
            for kind in drafts:
                self.check_free(kind, name)
            for kind, draft in drafts.items():
                publish(draft, self.place(kind, name))

    def open(self, folder: Path, load: Callable[[], Item], *parents: object) -> Item:
        """The same object as last time, unless the folder or its parents have been replaced."""
        version = (read_manifest(folder)["created"], *parents)
        opened = self._opened.get(folder)
        if opened is None or opened.version != version:
            opened = self._opened[folder] = _Opened(version, load())
        return opened.thing

    def corpus(self, name: str) -> Corpus:
        from cmf.corpus.corpus import Corpus

        if name in EDITIONS and not self.place("corpus", name).exists():
            self._install_built_in(name)
        folder = self.existing("corpus", name)
        return self.open(folder, lambda: Corpus(folder))

    def _install_built_in(self, name: str) -> None:
        """The workspace keeps its own copy, so that its runs outlive any change to the bundled tables."""
        target = self.place("corpus", name)
        with self.scratch() as work, FileLock(self.root / "cmf-built-in.lock"):
            if not target.exists():  # another tab may have been first
                draft = new_folder(work)
                built_in.build(name, draft)
                publish(draft, target)

    def run(self, name: str) -> Run:
        return self._run(name, self.corpus)

    def _run(self, name: str, corpus_named: Callable[[str], Corpus]) -> Run:
        from cmf.explore.run import Run

        folder = self.existing("run", name)
        needed = read_manifest(folder)["corpus"]
        if needed not in EDITIONS and not self.place("corpus", needed).exists():
            raise CmfError(f"Run '{name}' needs corpus '{needed}', which is gone. Restore or import it again.")
        corpus = corpus_named(needed)
        return self.open(folder, lambda: Run(folder, corpus), corpus)

    def corpora(self) -> tuple[list[Corpus], dict[str, str]]:
        """Those that open, and what is wrong with the others."""
        return survey(list(dict.fromkeys([BUILT_IN, *self.names("corpus")])), self.corpus)

    def runs(self) -> tuple[list[Run], dict[str, str]]:
        """Those that open, oldest first, and what is wrong with the others."""
        corpus_named = cache(self.corpus)  # checking a corpus's files once is enough for all its runs
        runs, problems = survey(self.names("run"), lambda name: self._run(name, corpus_named))
        return sorted(runs, key=lambda run: run.manifest["created"]), problems

    def runs_of(self, corpus: Corpus) -> list[Run]:
        return [run for run in self.runs()[0] if run.corpus.hash == corpus.hash]

    def close(self, folder: Path) -> None:
        """Before it is moved: Windows cannot move a folder that holds a mapped file."""
        opened = self._opened.pop(folder, None)
        if opened and folder.parent.name == SHELVES["run"]:
            opened.thing.close()

    def discard(self, folder: Path) -> None:
        """Only a folder that is provably ours. It is moved away first, so that it is never seen half deleted."""
        self.close(folder)
        doomed = self.root / "scratch" / scratch_name()
        if is_ours(folder) and publish(folder, doomed):
            if doomed.is_symlink():
                doomed.unlink()
            shutil.rmtree(doomed, ignore_errors=True)


def survey(names: list[str], load: Callable[[str], Item]) -> tuple[list[Item], dict[str, str]]:
    """What opens, and what is wrong with the rest. Anyone may be shown that, so it holds no path."""
    items, problems = [], {}
    for name in names:
        try:
            items.append(load(name))
        except (*EXPECTED, KeyError, ValueError, TypeError) as error:  # a manifest may have been edited by hand
            problem = describe(error, private=False)
            problems[name] = problem if isinstance(error, CmfError) else f"'{name}' does not open. {problem}"
    return items, problems
