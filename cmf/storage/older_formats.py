"""What earlier releases stored becomes today's form here, as it is opened. The files are never rewritten.

No other module knows of older formats. What they lack and can be worked out again, such as a relation's counts or a
run's lenses, is worked out by whatever finds it absent.
"""

from __future__ import annotations

import hashlib
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cmf.storage.checksums import damaged, digest, fingerprint

if TYPE_CHECKING:
    import pyarrow as pa

Manifest = dict[str, Any]
UNMARKED_OPENING = re.compile(rb'\{\s*"format": ?1,\s*"created": ?"\d{4}-')  # Format 1 put no mark into its folders.
_VECTORS = re.compile(r"(entities|relation-\d+)\.npy")


def is_sealed(manifest: Manifest) -> bool:
    """Tell whether a manifest must carry its own checksum."""
    return manifest["format"] > 1


def _is_corpus(manifest: Manifest) -> bool:
    return "hash" in manifest


def _relation_of_format_1(old: Manifest, files: dict[str, int]) -> Manifest:
    """Return a relation of format 1 in today's form.

    Format 1 told a relation's kind by its name, and kept the text's and the hierarchy's files at the top.
    """
    kind = "graph" if old["joins_entities"] else "labels"
    parts = {"cells": old["place"], "labels": f"{old['place']}/labels.parquet"}
    if old["place"] == "words":
        kind = "text"
        parts |= {"tokens": "tokens.npy", "token_offsets": "token_offsets.npy"}
        parts |= {"name_words": "title_words", "openings": "entities.parquet"}  # It kept only the summaries.
    if old["name"] == "categories" and "category_parents/shape.json" in files:
        parts["parents"] = "category_parents"
    return old | {"kind": kind, "parts": parts}


def _column_of_format_2(old: Manifest) -> Manifest:
    """Return a column of format 2 in today's form. In that format, all the columns of text were one relation."""
    return old | {"relation": "words"} if old["role"] == "text" else old


def upgraded(manifest: Manifest) -> Manifest:
    """Return a manifest in today's form. A corpus gains the `identity` by which its runs know it."""
    if not _is_corpus(manifest):
        weighting = manifest.get("recipe", {}).get("weighting", {})
        weighting.pop("idf_floor", None)  # Its column weights have it in them.
        if "overlap" in manifest:
            weighting.setdefault("label_power", weighting["idf_power"])
        manifest.get("overlap", {}).setdefault("usual", 0)
        manifest.get("overlap", {}).setdefault("means", 1)  # Every field that an entity had counted as 1.
        return manifest
    today: Manifest = {"attributes": {}, "sources": [], "reading": [], "options": {}} | manifest
    today |= {"identity": fingerprint(manifest["hash"], manifest["relations"], manifest["language"])}
    if manifest["format"] == 2:
        today["reading"] = [
            record | {"columns": list(map(_column_of_format_2, record["columns"]))} for record in today["reading"]
        ]
    if manifest["format"] == 1:
        today["relations"] = [_relation_of_format_1(old, manifest["files"]) for old in manifest["relations"]]
    return today


def missing_column(folder: Path, manifest: Manifest, file: str, column: str) -> pa.ChunkedArray | None:
    """Return a column that today's file has and this one lacks. Format 1 kept the users' ids among the aliases."""
    if (manifest["format"], file, column) != (1, "entities.parquet", "id"):
        return None
    import pyarrow as pa
    import pyarrow.parquet as pq

    names = pq.read_table(folder / file, columns=["name"])["name"].to_pylist()
    aliases = pq.read_table(folder / "aliases.parquet").to_pylist()
    given = {alias["entity"]: alias["alias"] for alias in aliases if alias["kind"] == "id"}
    return pa.chunked_array([[given.get(entity, name) for entity, name in enumerate(names)]])


def caveat(manifest: Manifest) -> str:
    """Return what a verification of this folder could not cover, if anything."""
    return "" if "checksums" in manifest or _is_corpus(manifest) else "stored by version 0.1, without checksums"


def verify_without_checksums(folder: Path, manifest: Manifest, name: str) -> list[str]:
    """Verify one file as far as format 1 allows, and return all the files that this covered.

    A corpus has one hash of all its files. Of a run, only the vectors can show damage, by their lengths.
    """
    if _is_corpus(manifest):
        digests = {file: digest(folder / file, hashlib.sha256) for file in manifest["files"]}
        if fingerprint(digests) != manifest["hash"]:
            raise damaged(folder.name, "one of its files has changed")
        return list(digests)
    if _VECTORS.fullmatch(name):
        import numpy as np

        vectors = np.load(folder / name, "r")
        squares = np.einsum("ij,ij->i", vectors, vectors)
        if not ((squares == 0) | (np.abs(squares - 1) < 1e-3)).all():
            raise damaged(folder.name, f"{name} is not as it was written")
    return [name]
