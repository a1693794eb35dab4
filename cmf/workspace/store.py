"""The workspace: named corpora, runs and benchmarks in one folder."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import count
from pathlib import Path
from typing import TypeVar
from weakref import WeakSet

import platformdirs
from filelock import FileLock

from cmf import bundle
from cmf.corpus.corpus import Corpus
from cmf.errors import EXPECTED, CmfError, describe
from cmf.models.run import Run
from cmf.progress import Progress
from cmf.sources.options import ImportOptions
from cmf.storage.cache import Cache
from cmf.storage.folders import new_folder, publish, scratch, scratch_name
from cmf.storage.manifests import read_manifest
from cmf.storage.pool import open_pool

BUILT_IN = "wordnet"
BUILT_IN_SOURCE = "WordNet 3.0, not Wikipedia: common noun concepts with their pointers, hypernyms and glosses"
SHELVES = {"corpus": "corpora", "run": "runs", "benchmark": "benchmarks"}
LONGEST_NAME = 80
_NAME = re.compile(r"\w([^\x00-\x1f/\\:*?\"<>|]*[^\x00-\x1f/\\:*?\"<>|. ])?")
_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")  # Windows reserves these

_OPEN_RUNS: WeakSet[Run] = WeakSet()

Item = TypeVar("Item")


def check_name(name: str) -> str:
    """A name is one folder on every platform, and cannot lead anywhere else."""
    if (
        len(name) > LONGEST_NAME
        or len(name.encode(errors="replace")) > 200
        or not _NAME.fullmatch(name)
        or _DEVICES.fullmatch(name)
    ):
        raise CmfError(
            f"'{name[:100]}' cannot be a name. Start with a letter or digit, keep to {LONGEST_NAME} characters, "
            'and leave out / \\ : * ? " < > |.'
        )
    return name


@lru_cache(maxsize=16)
def _corpus_at(folder: Path, created: str) -> Corpus:
    return Corpus(folder)


@lru_cache(maxsize=128)
def _run_at(folder: Path, created: str, corpus: Corpus) -> Run:
    _OPEN_RUNS.add(run := Run(folder, corpus))
    return run


def _close_runs() -> None:
    """Unmap their arrays: Windows cannot move a folder that holds a mapped file."""
    _run_at.cache_clear()
    for run in list(_OPEN_RUNS):
        run.close()


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def default(cls) -> "Workspace":
        home = os.environ.get("CMF_HOME") or platformdirs.user_data_dir("cmf-explorer", appauthor=False)
        return cls(Path(home).expanduser().resolve())

    def scratch(self) -> AbstractContextManager[Path]:
        return scratch(self.root / "scratch")

    def cache(self, corpus: Corpus, work: Path) -> Cache:
        """An unnamed corpus has its cache in its own scratch folder, and the two go together."""
        home = self.root if corpus.folder.parent.name == SHELVES["corpus"] else corpus.folder.parent
        return Cache(home / "cache" / corpus.manifest["hash"], work)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Held for a moment, round any change to the set of names."""
        self.root.mkdir(parents=True, exist_ok=True)
        with FileLock(self.root / "names.lock"):
            yield

    def place(self, kind: str, name: str) -> Path:
        return self.root / SHELVES[kind] / check_name(name)

    def names(self, kind: str) -> list[str]:
        return sorted(folder.name for folder in (self.root / SHELVES[kind]).glob("[!.]*/"))

    def existing(self, kind: str, name: str) -> Path:
        folder = self.place(kind, name)
        if name not in self.names(kind):  # as stored, even where the disk ignores case
            known = [*self.names(kind), *([BUILT_IN] if kind == "corpus" else [])]
            others = f"The workspace has {', '.join(dict.fromkeys(known[-20:]))}." if known else "There is none yet."
            raise CmfError(f"There is no {kind} named '{name}'. {others}")
        return folder

    def is_taken(self, kind: str, name: str) -> bool:
        """In any letter case, as on macOS and Windows."""
        return name.casefold() in map(str.casefold, self.names(kind))

    def check_free(self, kind: str, name: str) -> None:
        if self.is_taken(kind, check_name(name)) or (kind, name.casefold()) == ("corpus", BUILT_IN):
            raise CmfError(f"A {kind} named '{name}' already exists. Choose another name, or delete it first.")

    def add(self, kind: str, name: str, draft: Path) -> str:
        """Publish finished work, under the lock. If the name was taken meanwhile, a number is added to it."""
        for candidate in (name if number == 1 else f"{name[: LONGEST_NAME - 5]}-{number}" for number in count(1)):
            if not self.is_taken(kind, candidate) and publish(draft, self.place(kind, candidate)):
                break
        return candidate

    def corpus(self, name: str) -> Corpus:
        if name == BUILT_IN and not self.place("corpus", name).exists():
            self._install_built_in()
        folder = self.existing("corpus", name)
        return _corpus_at(folder, read_manifest(folder)["created"])

    def _install_built_in(self) -> None:
        """The workspace keeps its own copy, so that its runs outlive any change to the bundled tables."""
        from cmf.sources.readers import import_files

        with self.scratch() as work, FileLock(self.root / "built-in.lock"), open_pool(work, Progress()) as pool:
            if not (target := self.place("corpus", BUILT_IN)).exists():  # another tab may have been first
                draft, options = new_folder(work), ImportOptions(description=BUILT_IN_SOURCE)
                import_files([bundle.ROOT / "data" / BUILT_IN], draft, options, pool)
                publish(draft, target)

    def run(self, name: str) -> Run:
        return self._run(name, self.corpus)

    def _run(self, name: str, corpus_named: Callable[[str], Corpus]) -> Run:
        manifest = read_manifest(folder := self.existing("run", name))
        if not self.place("corpus", manifest["corpus"]).exists() and manifest["corpus"] != BUILT_IN:
            raise CmfError(
                f"Run '{name}' needs corpus '{manifest['corpus']}', which is gone. Restore or import it again."
            )
        return _run_at(folder, manifest["created"], corpus_named(manifest["corpus"]))

    def corpora(self) -> tuple[list[Corpus], dict[str, str]]:
        """Those that open, and what is wrong with the others."""
        return survey(list(dict.fromkeys([BUILT_IN, *self.names("corpus")])), self.corpus)

    def runs(self) -> tuple[list[Run], dict[str, str]]:
        """Those that open, oldest first, and what is wrong with the others."""
        corpus_named = cache(self.corpus)  # checking a corpus's files once is enough for all its runs
        runs, problems = survey(self.names("run"), lambda name: self._run(name, corpus_named))
        return sorted(runs, key=lambda run: run.manifest["created"]), problems

    def rename_run(self, old: str, new: str) -> None:
        with self.locked():
            self.check_free("run", new)
            _close_runs()
            self.existing("run", old).rename(self.place("run", new))

    def discard(self, folder: Path) -> None:
        """Moved away first, so that it is never seen half deleted. Moving needs no free space."""
        _close_runs()
        doomed = self.root / "scratch" / scratch_name()
        if folder.exists() and publish(folder, doomed):
            shutil.rmtree(doomed, ignore_errors=True)


def survey(names: list[str], load: Callable[[str], Item]) -> tuple[list[Item], dict[str, str]]:
    items, problems = [], {}
    for name in names:
        try:
            items.append(load(name))
        except (*EXPECTED, KeyError, ValueError, TypeError) as error:  # a manifest may have been edited by hand
            problems[name] = describe(error)
    return items, problems
