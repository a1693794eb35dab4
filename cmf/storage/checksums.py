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
    room = memoryview(bytearray(2**20))  # It is this large, since after each piece a thread must wait for the GIL.
    with path.open("rb", buffering=0) as file:
        while size := file.readinto(room):
            state.update(room[:size])
    return state.hexdigest()


def damaged(name: str, fact: str) -> DamagedError:
    return DamagedError(f"'{name}' is damaged: {fact}. Restore it from a backup, or delete it and make it again.")
