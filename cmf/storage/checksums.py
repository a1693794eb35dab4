"""Fingerprints of values, and digests of files."""

import hashlib
import json
from pathlib import Path
from typing import Any

import xxhash

from cmf.errors import DamagedError


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def digest(path: Path, algorithm: Any = xxhash.xxh3_128) -> str:
    state = algorithm()
    with path.open("rb") as file:
        while piece := file.read(2**22):  # The pieces are large, since after each a thread must wait for the GIL.
            state.update(piece)
    return state.hexdigest()


def damaged(name: str, fact: str) -> DamagedError:
    return DamagedError(f"'{name}' is damaged: {fact}. Restore it from a backup, or delete it and make it again.")
