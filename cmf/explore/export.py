"""Vectors, in the formats that other tools read."""

import io
import json
import re
import uuid
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq

from cmf.corpus.relation import ENTITY
from cmf.errors import CmfError
from cmf.explore.spreadsheet import as_cell
from cmf.models.run import Run
from cmf.models.vectors import space_of, spaces_of
from cmf.storage.blocks import spans

FORMATS = {
    ".txt": "word2vec text",
    ".bin": "word2vec binary",
    ".parquet": "Parquet",
    ".csv": "CSV",
    ".zip": "Embedding Projector",
}


def unique_keys(names: Sequence[str], rewrite: Callable[[str], object]) -> list[str]:
    """A name that needs no change keeps itself. The others take the first free of key, key~2, key~3."""
    wanted = [str(rewrite(name)) for name in names]
    unchanged = {name for name, key in zip(names, wanted, strict=True) if name == key}
    used: set[str] = set()
    keys = []
    for name, base in zip(names, wanted, strict=True):
        key, number = base, 1
        while key in used or (key in unchanged and key != name):
            key = f"{base}~{(number := number + 1)}"
        used.add(key)
        keys.append(key)
    return keys


def collect(run: Run, kinds: Sequence[str] = (ENTITY,)) -> tuple[list[str], list[str], np.ndarray]:
    """The names, kinds and vectors of everything trained. Among several kinds, all but entities get a prefix."""
    kinds = list(spaces_of(run)) if "all" in kinds else list(dict.fromkeys(kinds))
    names, labels, vectors = [], [], []
    for kind in kinds:
        space, prefix = space_of(run, kind), f"{kind}:" if kind != ENTITY and len(kinds) > 1 else ""
        rows = np.flatnonzero(space.trained)
        names += [prefix + space.names[row] for row in rows]
        labels += [kind] * len(rows)
        vectors.append(space.vectors[rows])
    return names, labels, np.concatenate(vectors)


def _write_lines(file: IO[bytes], vectors: np.ndarray, separator: str, heads: Sequence[str] | None = None) -> None:
    for span in spans(len(vectors)):
        text, options = io.BytesIO(), arrow_csv.WriteOptions(include_header=False, delimiter=separator)
        arrow_csv.write_csv(pa.table(list(vectors[span].T), names=[""] * vectors.shape[1]), text, options)
        starts = [(head + separator).encode() for head in heads[span]] if heads else [b""] * (span.stop - span.start)
        file.writelines(start + line for start, line in zip(starts, text.getvalue().splitlines(True), strict=True))


def _quoted(text: object) -> str:
    return '"' + str(text).replace('"', '""') + '"'


def write_vectors(run: Run, file: IO[bytes], suffix: str, kinds: Sequence[str] = (ENTITY,)) -> dict[str, str]:
    """Returns the names that the format forced to change: each key in the file, and the name it stands for."""
    if suffix not in FORMATS:
        raise CmfError(f"Cannot tell the format from '{suffix}'. End the name with one of {', '.join(FORMATS)}.")
    names, labels, vectors = collect(run, kinds)
    rewrites: dict[str, Callable[[str], object]] = {
        ".parquet": str,
        ".csv": as_cell,
        ".zip": lambda name: as_cell(re.sub(r"[\t\n\r]", " ", name)),
    }
    keys = unique_keys(names, rewrites.get(suffix, lambda name: re.sub(r"\s", "_", name)))
    changed = {key: name for key, name in zip(keys, names, strict=True) if key != name}
    if suffix in (".txt", ".bin"):
        file.write(f"{len(vectors)} {vectors.shape[1]}\n".encode())
    if suffix == ".txt":
        _write_lines(file, vectors, " ", keys)
    elif suffix == ".bin":
        file.writelines(key.encode() + b" " + row.tobytes() + b"\n" for key, row in zip(keys, vectors, strict=True))
    elif suffix == ".parquet":
        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        pq.write_table(pa.table({"name": keys, "kind": labels, "vector": column}), file)
    elif suffix == ".csv":
        file.write(",".join(["name", "kind", *(f"d{i}" for i in range(vectors.shape[1]))]).encode("utf-8-sig") + b"\n")
        _write_lines(
            file,
            vectors,
            ",",
            [f"{_quoted(key)},{_quoted(as_cell(kind))}" for key, kind in zip(keys, labels, strict=True)],
        )
    else:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            with archive.open("vectors.tsv", "w", force_zip64=True) as member:
                _write_lines(member, vectors, "\t")
            archive.writestr("metadata.tsv", "".join(map("{}\t{}\n".format, ["name", *keys], ["kind", *labels])))
            if changed:
                archive.writestr("names.json", mapping_json(changed))
        return {}
    return changed


def mapping_json(changed: dict[str, str]) -> bytes:
    return json.dumps(changed, ensure_ascii=False, indent=0).encode()


def as_archive(run: Run, suffix: str, kinds: Sequence[str]) -> bytes:
    """One download: a zip of the vectors and, if any name changed, the mapping."""
    buffer = io.BytesIO()
    if suffix == ".zip":
        write_vectors(run, buffer, suffix, kinds)
        return buffer.getvalue()
    with zipfile.ZipFile(buffer, "w") as archive:
        with archive.open(f"{run.name}{suffix}", "w", force_zip64=True) as member:
            changed = write_vectors(run, member, suffix, kinds)
        if changed:
            archive.writestr(f"{run.name}{suffix}.names.json", mapping_json(changed))
    return buffer.getvalue()


def save_vectors(run: Run, path: Path, kinds: Sequence[str], replace: bool = False) -> list[Path]:
    """Returns the files written: the vectors and, if any name changed, the mapping."""
    mapping, draft = path.with_name(f"{path.name}.names.json"), path.with_name(f".{uuid.uuid4().hex}")
    if not replace and (taken := next((file for file in (path, mapping) if file.exists()), None)):
        raise CmfError(f"'{taken}' already exists. Choose another name, or pass --force.")
    if not path.parent.is_dir():
        raise CmfError(f"There is no folder '{path.parent}'.")
    try:
        with draft.open("wb") as file:
            changed = write_vectors(run, file, path.suffix.lower(), kinds)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    mapping.unlink(missing_ok=True)
    if changed:
        mapping.write_bytes(mapping_json(changed))
    return [path, mapping] if changed else [path]
