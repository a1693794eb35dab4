"""Finished stages and checkpoints, kept by the content and settings that made them."""

import os
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from cmf.errors import DamagedError
from cmf.storage.arrays import load_array, save_array
from cmf.storage.checksums import fingerprint
from cmf.storage.folders import new_folder, publish
from cmf.storage.manifests import Stored, write_manifest
from cmf.version import __version__

CHECKPOINT_SECONDS = 20.0
CHECKPOINT_SHARE = 0.05  # of the time, at most, goes into saving


@dataclass(frozen=True)
class Cache:
    folder: Path
    scratch: Path
    built: set[Path] = field(default_factory=set)
    reused: dict[Path, float] = field(default_factory=dict)  # the seconds that each took to build

    def _place(self, key: object) -> Path:
        return self.folder / fingerprint(__version__, key)

    def find(self, key: object) -> Path | None:
        """Return the folder for a key, if it is there and whole."""
        target = self._place(key)
        try:
            Stored(target).verify()
        except DamagedError:
            return None
        return target

    def get(self, key: object, build: Callable[[Path], object]) -> Path:
        """Return the folder for a key, which `build` fills unless it is there and whole."""
        target = self._place(key)
        if target in self.built or target in self.reused:
            return target
        if target.exists():
            try:
                stored = Stored(target)
                stored.verify()
                os.utime(target)  # the least recently used go first when the cache is trimmed
                self.reused[target] = stored.manifest["seconds"]
                return target
            except DamagedError:
                self.discard(target)
        draft, started = new_folder(self.scratch), time.perf_counter()
        build(draft)
        write_manifest(draft, key=key, seconds=time.perf_counter() - started)
        self.built.add(target)
        publish(draft, target)  # if another process got there first, its result is the same
        return target

    def discard(self, folder: Path) -> None:
        doomed = new_folder(self.scratch) / "old"
        if folder.exists() and publish(folder, doomed):
            shutil.rmtree(doomed, ignore_errors=True)


@dataclass(frozen=True)
class Checkpoint:
    losses: list[float]  # one for each pass that is done
    arrays: list[np.ndarray]
    state: dict[str, Any]


@dataclass
class Checkpoints:
    """A checkpoint holds a solver's state after its last saved pass."""

    cache: Cache
    key: object
    _saved_at: float = field(default_factory=time.monotonic)
    _seconds_to_save: float = 0

    @property
    def folder(self) -> Path:
        return self.cache.folder / f"passes-{fingerprint(__version__, self.key)}"

    def latest(self) -> Checkpoint | None:
        for folder in sorted(self.folder.glob("*/"), reverse=True):
            with suppress(DamagedError):
                stored = Stored(folder)
                arrays = [load_array(stored.path(name)) for name in stored.manifest["files"]]
                return Checkpoint(stored.manifest["losses"], arrays, stored.manifest["state"])
        return None

    def offer(self, losses: list[float], arrays: Iterable[np.ndarray], **state: object) -> None:
        """Save after a pass, unless the last save is recent."""
        started = time.monotonic()
        if started - self._saved_at < max(CHECKPOINT_SECONDS, self._seconds_to_save / CHECKPOINT_SHARE):
            return
        older, draft = list(self.folder.glob("*/")), new_folder(self.cache.scratch)
        for index, array in enumerate(arrays):
            save_array(draft / f"{index:04d}.npy", array)
        write_manifest(draft, losses=losses, state=state)
        if publish(draft, self.folder / f"{len(losses):06d}"):
            for folder in older:
                self.cache.discard(folder)
        self._saved_at = time.monotonic()
        self._seconds_to_save = self._saved_at - started

    def clear(self) -> None:
        self.cache.discard(self.folder)
