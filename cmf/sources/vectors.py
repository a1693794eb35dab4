"""Files of vectors: all that `cmf export` writes, and what word2vec, GloVe and their kin do."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cmf.corpus.kinds import ENTITY
from cmf.errors import CmfError
from cmf.sources.files import File
from cmf.sources.tables.loading import read_table

MOST_DIMENSIONS = 4096
_KEYS = ("id", "name", "kind")


@dataclass
class Vectors:
    keys: pd.DataFrame  # some of id, name and kind
    values: np.ndarray
    left_out: dict[str, int] = field(default_factory=dict)


def _keys_of(frame: pd.DataFrame) -> pd.DataFrame:
    """The columns headed id, name and kind; else the first, as the name."""
    keys = frame.rename(columns=lambda heading: str(heading).strip().casefold()).filter(_KEYS)
    return (keys if {"id", "name"} & set(keys) else frame.iloc[:, :1].set_axis(["name"], axis=1)).astype(str)


def from_frame(frame: pd.DataFrame) -> Vectors:
    """Keys and a column of vectors, or keys and a column for each dimension. The keys may be the index."""
    first = frame.columns[0] if len(frame.columns) else None
    headed = {"id", "name"} & {str(heading).casefold() for heading in frame}
    if not headed and first is not None and (frame[first].dtype.kind == "f" or frame.shape[1] == 1):
        frame = frame.reset_index(names="name")
    for heading in frame if len(frame) else []:
        if isinstance(frame[heading].iloc[0], list | np.ndarray):
            return Vectors(_keys_of(frame.drop(columns=heading)), np.stack(frame[heading].tolist()).astype(np.float32))
    keys = _keys_of(frame)
    numbers = [heading for heading in frame if str(heading).casefold() not in _KEYS] if headed else frame.columns[1:]
    return Vectors(keys, frame[numbers].to_numpy(np.float32))


def _from_table(file: File) -> Vectors:
    table = read_table(file)
    columns = [column for column in table.columns if not (table.is_index(column) and table.columns[1].heading in _KEYS)]
    keys = {one.heading.casefold(): one for one in columns if one.heading.casefold() in _KEYS}
    keys = keys if keys.keys() - {"kind"} else {"name": columns[0]}
    numbers = [column for column in columns if all(column is not key for key in keys.values())]
    values = [one.block.numbers if one.block else table.numbers(one, "value")[one.codes] for one in numbers]
    return Vectors(pd.DataFrame({key: column.cells() for key, column in keys.items()}), np.column_stack(values))


def _from_word2vec(file: File, work: Path) -> Vectors:
    from gensim.models import KeyedVectors

    plain = work / "vectors"
    with file.open() as (stream, _), plain.open("wb") as out:
        shutil.copyfileobj(stream, out)
    first = file.read(10**6).split(b"\n")[0].split()
    has_header = len(first) == 2 and all(word.isdigit() for word in first)
    if has_header and int(first[0]) * int(first[1]) > plain.stat().st_size:
        raise ValueError("it is shorter than its first line says")
    keyed = KeyedVectors.load_word2vec_format(str(plain), binary=file.suffix == ".bin", no_header=not has_header)
    names = [key for key in keyed.index_to_key if key is not None]
    repeats = {"repeat an earlier name": len(keyed.index_to_key) - len(names)}
    return Vectors(pd.DataFrame({"name": names}), keyed.vectors[: len(names)], repeats)


def _from_projector(vectors: File, metadata: File) -> Vectors:
    with vectors.open() as (stream, _):
        values = np.loadtxt(stream, np.float32, delimiter="\t", ndmin=2)
    lines = [line.removesuffix("\r").split("\t") for line in metadata.content().decode("utf-8-sig").split("\n") if line]
    keys = pd.DataFrame(lines[1:], columns=lines[0]) if len(lines) > len(values) else pd.DataFrame(lines)
    return Vectors(_keys_of(keys), values)


def _parse(files: list[File], work: Path) -> Vectors:
    by_name = {Path(file.name).name: file for file in files}
    if by_name.keys() == {"vectors.tsv", "metadata.tsv"}:
        return _from_projector(by_name["vectors.tsv"], by_name["metadata.tsv"])
    if len(files) != 1:
        raise CmfError(f"Found {len(files)} files. Give one file of vectors, or vectors.tsv with its metadata.tsv.")
    (file,) = files
    if file.suffix == ".parquet":
        return from_frame(pq.read_table(pa.BufferReader(file.content())).to_pandas())
    if file.suffix in (".csv", ".tsv", ".xlsx"):
        return _from_table(file)
    return _from_word2vec(file, work)


def checked(found: Vectors, source: str) -> Vectors:
    """The entities' rows."""
    if (
        found.values.ndim != 2
        or len(found.keys) != len(found.values)
        or not 2 <= found.values.shape[1] <= MOST_DIMENSIONS
    ):
        raise CmfError(f"'{source}' must hold a name and 2 to {MOST_DIMENSIONS:,} numbers for each vector.")
    if not (finite := np.isfinite(found.values).all(axis=1)).all():
        raise CmfError(f"The vector of '{found.keys.iloc[finite.argmin(), 0]}' in '{source}' lacks a finite number.")
    wanted = (found.keys["kind"] == ENTITY).to_numpy() if "kind" in found.keys else np.ones(len(found.keys), bool)
    left_out = found.left_out | {"are not of entities": int((~wanted).sum())}
    return Vectors(found.keys[wanted], found.values[wanted], left_out)


def read_vectors(files: list[File], source: str, work: Path) -> Vectors:
    """A file that ends in names.json gives the names that the format had forced to change."""
    mappings = [file for file in files if file.name.endswith("names.json")]
    try:
        found = _parse([file for file in files if file not in mappings], work)
        for mapping in mappings if "name" in found.keys else []:
            found.keys["name"] = found.keys["name"].map(json.loads(mapping.content())).fillna(found.keys["name"])
    except CmfError:
        raise
    except (ValueError, EOFError, TypeError, IndexError) as error:
        raise CmfError(
            f"'{source}' cannot be read as vectors ({str(error)[:120]}). It may be word2vec's text or .bin, "
            "a table of a name and numbers on each line, or a zip of vectors.tsv and metadata.tsv."
        ) from None
    return checked(found, source)
