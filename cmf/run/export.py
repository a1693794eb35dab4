"""Vectors, in the formats that other tools read."""

import io
import json
import re
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq

from cmf.corpus.conditions import Where, fitting
from cmf.corpus.kinds import ENTITY
from cmf.corpus.rows import with_columns
from cmf.errors import CmfError
from cmf.run.stored import StoredRun
from cmf.storage.blocks import spans
from cmf.storage.outputs import check_target, outputs
from cmf.storage.spreadsheet import as_cell

FORMATS = {
    ".txt": "word2vec text",
    ".bin": "word2vec binary",
    ".parquet": "Parquet",
    ".csv": "CSV",
    ".zip": "Embedding Projector",
}


def unique_keys(names: Sequence[str], rewrite: Callable[[str], object]) -> list[str]:
    """Return a distinct key for each name.

    A name that needs no change keeps itself. The others take the first free of key, key~2, key~3.
    """
    wanted = [str(rewrite(name)) for name in names]
    unchanged = {name for name, key in zip(names, wanted, strict=True) if name == key}
    used: set[str] = set()
    keys = []
    for name, base in zip(names, wanted, strict=True):
        key, number = base, 1
        while key in used or (key in unchanged and key != name):
            number += 1
            key = f"{base}~{number}"
        used.add(key)
        keys.append(key)
    return keys


@dataclass
class Collected:
    names: list[str]
    ids: list[str]
    kinds: list[str]
    vectors: np.ndarray
    columns: pd.DataFrame  # The owner asked for these.


def collect(run: StoredRun, kinds: Sequence[str] = (ENTITY,), where: Where = (), show: Where = ()) -> Collected:
    """Gather everything that has a vector. Among several kinds, the names of all but entities get a prefix."""
    nouns = list(run.spaces) if "all" in kinds else list(dict.fromkeys(run.space(kind).noun for kind in kinds))
    names, ids, labels, vectors, entities = [], [], [], [], []
    allowed = fitting(run.corpus, where)
    for noun in nouns:
        space = run.space(noun)
        prefix = f"{noun}:" if noun != ENTITY and len(nouns) > 1 else ""
        rows = np.flatnonzero(space.trained & allowed if noun == ENTITY and allowed is not None else space.trained)
        entities.append(rows if noun == ENTITY else np.full(len(rows), -1))
        names += [prefix + space.names[row] for row in rows]
        ids += [space.ids[row] for row in rows]
        labels += [noun] * len(rows)
        vectors.append(space.vectors[rows])
    if not names:
        raise CmfError("No entity with a vector meets these conditions.")
    ours = pd.DataFrame(index=range(len(names)), columns=["name", "kind", "id", "vector"])
    columns = with_columns(run.corpus, ours, np.concatenate(entities), show).drop(columns=ours.columns)
    return Collected(names, ids, labels, np.concatenate(vectors), columns)


def to_gensim(run: StoredRun, kinds: Sequence[str]) -> Any:
    from gensim.models import KeyedVectors

    found = collect(run, kinds)
    keyed = KeyedVectors(found.vectors.shape[1])
    keyed.add_vectors(unique_keys(found.names, str), found.vectors)
    return keyed


def _write_lines(file: IO[bytes], vectors: np.ndarray, separator: str, heads: Sequence[str] | None = None) -> None:
    for span in spans(len(vectors)):
        text = io.BytesIO()
        options = arrow_csv.WriteOptions(include_header=False, delimiter=separator)
        arrow_csv.write_csv(pa.table(list(vectors[span].T), names=[""] * vectors.shape[1]), text, options)
        lines = text.getvalue().splitlines(keepends=True)
        if heads:
            lines = [(head + separator).encode() + line for head, line in zip(heads[span], lines, strict=True)]
        file.writelines(lines)


def _quoted(text: object) -> str:
    return '"' + str(text).replace('"', '""') + '"'


def _as_texts(cells: pd.Series) -> list[Any]:
    return cells.astype(object).where(cells.notna(), "").tolist()


def _write_csv(file: IO[bytes], keys: list[str], found: Collected, with_ids: bool) -> None:
    columns = {"name": keys, "kind": found.kinds} | ({"id": found.ids} if with_ids else {})
    columns |= {_quoted(as_cell(name)): _as_texts(cells) for name, cells in found.columns.items()}
    headings = [*columns, *(f"d{axis}" for axis in range(found.vectors.shape[1]))]
    file.write(",".join(headings).encode("utf-8-sig") + b"\n")
    heads = [",".join(_quoted(as_cell(cell)) for cell in row) for row in zip(*columns.values(), strict=True)]
    _write_lines(file, found.vectors, ",", heads)


def _write_projector(file: IO[bytes], keys: list[str], found: Collected, changed: dict[str, str]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("vectors.tsv", "w", force_zip64=True) as member:
            _write_lines(member, found.vectors, "\t")
        own = (_as_texts(cells) for _, cells in found.columns.items())
        rows = [("name", "kind", *found.columns), *zip(keys, found.kinds, *own, strict=True)]
        lines = ("\t".join(str(_REWRITES[".zip"](str(cell))) for cell in row) + "\n" for row in rows)
        archive.writestr("metadata.tsv", "".join(lines))
        if changed:
            archive.writestr("names.json", mapping_json(changed))


_REWRITES: dict[str, Callable[[str], object]] = {
    ".txt": lambda name: re.sub(r"\s", "_", name),
    ".bin": lambda name: re.sub(r"\s", "_", name),
    ".parquet": str,
    ".csv": as_cell,
    ".zip": lambda name: re.sub(r"[\t\n\r]", " ", name),
}


def write_vectors(
    run: StoredRun, file: IO[bytes], suffix: str, kinds: Sequence[str] = (ENTITY,), where: Where = (), show: Where = ()
) -> dict[str, str]:
    """Write the vectors. Return each key that the format forced to change, with the name that it stands for."""
    if suffix not in FORMATS:
        raise CmfError(f"Cannot tell the format from '{suffix}'. End the name with one of {', '.join(FORMATS)}.")
    if show and suffix in (".txt", ".bin"):
        raise CmfError("The word2vec formats have no room for columns. Export .csv, .parquet or .zip.")
    found = collect(run, kinds, where, show)
    vectors = found.vectors
    keys = unique_keys(found.names, _REWRITES[suffix])
    changed = {key: name for key, name in zip(keys, found.names, strict=True) if key != name}
    if suffix in (".txt", ".bin"):
        file.write(f"{len(vectors)} {vectors.shape[1]}\n".encode())
    if suffix == ".txt":
        _write_lines(file, vectors, " ", keys)
    elif suffix == ".bin":
        file.writelines(key.encode() + b" " + row.tobytes() + b"\n" for key, row in zip(keys, vectors, strict=True))
    elif suffix == ".parquet":
        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        ours = {"name": keys, "kind": found.kinds, "vector": column, "id": found.ids}
        pq.write_table(pa.table(ours | dict(found.columns.items())), file)
    elif suffix == ".csv":
        _write_csv(file, keys, found, with_ids=run.ids != run.names)
    else:
        _write_projector(file, keys, found, changed)
        return {}
    return changed


def mapping_json(changed: dict[str, str]) -> bytes:
    return json.dumps(changed, ensure_ascii=False, indent=0).encode()


def as_archive(run: StoredRun, suffix: str, kinds: Sequence[str], where: Where = ()) -> bytes:
    """Return a zip of the vectors and, if any name changed, of the mapping."""
    buffer = io.BytesIO()
    if suffix == ".zip":
        write_vectors(run, buffer, suffix, kinds, where)
        return buffer.getvalue()
    with zipfile.ZipFile(buffer, "w") as archive:
        with archive.open(f"{run.name}{suffix}", "w", force_zip64=True) as member:
            changed = write_vectors(run, member, suffix, kinds, where)
        if changed:
            archive.writestr(f"{run.name}{suffix}.names.json", mapping_json(changed))
    return buffer.getvalue()


def _is_our_mapping(path: Path) -> bool:
    with suppress(OSError, ValueError):
        content = path.read_bytes()
        return content.startswith(b'{\n"') and mapping_json(json.loads(content)) == content
    return False


def save_vectors(
    run: StoredRun, path: Path, kinds: Sequence[str], replace: bool = False, where: Where = (), show: Where = ()
) -> list[Path]:
    """Write the vectors and, if any name changed, the mapping. Return the files."""
    check_target(path, replace)
    mapping = path.with_name(f"{path.name}.names.json")
    check_target(mapping, replace)
    with outputs(replace) as files:
        changed = write_vectors(run, files.open(path), path.suffix.lower(), kinds, where, show)
        if changed:
            files.open(mapping).write(mapping_json(changed))
    if not changed and _is_our_mapping(mapping):
        mapping.unlink()  # it belonged to the vectors that were replaced
    return [path, mapping] if changed else [path]
