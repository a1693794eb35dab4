"""The names and folders of a workspace, which may hold the user's own things too.

Nothing is opened here, so no numerical library is loaded, and the app's first page need not wait for any.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from pathlib import Path
from typing import Self, TypeVar

import platformdirs
from filelock import FileLock

from cmf.errors import EXPECTED, CmfError, describe
from cmf.storage.folders import is_ours, make_private, our_folders, publish, scratch
from cmf.workspace.editions import BUILT_IN, EDITIONS
from cmf.workspace.holds import holders

SHELVES = {"corpus": "corpora", "run": "runs", "benchmark": "benchmarks", "pin": "notebook"}
LONGEST_NAME = 80
MOST_NAME_BYTES = 245  # file systems allow 255, and a number may be added
_NAME = re.compile(r"\w([^\x00-\x1f/\\:*?\"<>|]*[^\x00-\x1f/\\:*?\"<>|. ])?")
_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")  # Windows reserves these

Item = TypeVar("Item")


def check_name(name: str) -> str:
    """Return a name, or refuse it. A name is one folder on every platform, and cannot lead anywhere else."""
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
    """Return a name with an ending. The name is cut as far as the limits demand."""
    room = MOST_NAME_BYTES - len(ending.encode())
    return name[: LONGEST_NAME - len(ending)].encode()[:room].decode(errors="ignore") + ending


def version_of(name: str) -> tuple[str, int]:
    """Return a name without the ending that a refresh gives it, and that ending's number, or else 1."""
    base, mark, number = name.rpartition("-v")
    return (base, int(number)) if mark and number.isdecimal() else (name, 1)


def default_root() -> Path:
    home = os.environ.get("CMF_HOME") or platformdirs.user_data_dir("cmf-explorer", appauthor=False)
    return Path(home).expanduser().resolve()


class Shelves:
    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def default(cls) -> Self:
        return cls(default_root())

    def scratch(self) -> AbstractContextManager[Path]:
        return scratch(make_private(self.root) / "scratch")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the workspace's lock for a moment, round any change to the set of names or of holds."""
        with FileLock(make_private(self.root) / "cmf-names.lock"):
            yield

    def holders(self, folder: Path) -> list[str]:
        """Return what a folder, or anything in it, is in use for. Ask under the lock."""
        return holders(self.root / "scratch", folder.relative_to(self.root).as_posix())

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
        """Tell whether anything has a name, in any letter case, as on macOS and Windows.

        A built-in corpus's name is always taken.
        """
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
        """Publish things of several kinds that refer to each other by this name, which must still be free."""
        with self.locked():
            for kind in drafts:
                self.check_free(kind, name)
            for kind, draft in drafts.items():
                publish(draft, self.place(kind, name))


def survey(names: list[str], load: Callable[[str], Item]) -> tuple[list[Item], dict[str, str]]:
    """Return what opens, and what is wrong with the rest. Anyone may be shown that, so it holds no path."""
    items, problems = [], {}
    for name in names:
        try:
            items.append(load(name))
        except (*EXPECTED, KeyError, ValueError, TypeError) as error:  # a manifest may have been edited by hand
            problem = describe(error, private=False)
            problems[name] = problem if isinstance(error, CmfError) else f"'{name}' does not open. {problem}"
    return items, problems
