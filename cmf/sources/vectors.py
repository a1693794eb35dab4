"""Files of vectors: all that `cmf export` writes, and what word2vec, GloVe and their kin do."""

import json
import re
import shutil
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from cmf.corpus.kinds import ENTITY
from cmf.errors import CmfError
from cmf.sources.files import File
from cmf.sources.tables.cells import as_text
from cmf.sources.tables.read import parquet
from cmf.sources.tables.read.formats import WORKBOOKS
from cmf.sources.tables.read.loading import read_table

MOST_DIMENSIONS = 4096
OUT_OF_SCALE = 10  # A column of whole numbers that is this many times the others' size is no dimension.
_KEYS = ("id", "name", "kind")


@dataclass
class GivenVectors:
    keys: pd.DataFrame  # the columns that are no dimensions, as text; any of them may name the entities
    values: np.ndarray
    left_out: dict[str, int] = field(default_factory=dict)


def _as_keys(frame: pd.DataFrame) -> pd.DataFrame:
    keys = frame.astype(object).map(as_text)
    keys.columns = pd.Index([heading.casefold() if heading.casefold() in _KEYS else heading for heading in keys])
    return keys


def _dimensions_among(numbers: pd.DataFrame) -> list[str]:
    """Take the columns whose headings count, as d0, d1 and d2 do. Without such, take all that are of one scale."""
    stems = {heading: re.sub(r"\d+", "#", heading) for heading in numbers if re.search(r"\d", heading)}
    for stem, count in Counter(stems.values()).most_common(1):
        if count > 1:
            numbers = numbers[[heading for heading, own in stems.items() if own == stem]]
    sizes = numbers.abs().mean()
    is_whole = (numbers == numbers.round()).all()
    is_stray = is_whole & (sizes > OUT_OF_SCALE * sizes[~is_whole].median())
    return list(numbers.columns[~is_stray])


def from_frame(frame: pd.DataFrame) -> GivenVectors:
    """Read keys and a column of vectors, or keys and a column for each dimension. The keys may be the index."""
    frame = frame.rename(columns=lambda heading: str(heading).strip())
    is_headed = bool({"id", "name"} & {heading.casefold() for heading in frame})
    starts_with_keys = frame.shape[1] > 1 and frame.dtypes.iloc[0].kind != "f"
    if not is_headed and not (starts_with_keys and isinstance(frame.index, pd.RangeIndex)):
        frame = frame.reset_index(names="index")
    for heading in frame if len(frame) else []:
        cell = frame[heading].iloc[0]
        if isinstance(cell, list | np.ndarray) and np.asarray(cell).dtype.kind in "fiu":
            return GivenVectors(
                _as_keys(frame.drop(columns=heading)), np.stack(frame[heading].tolist()).astype(np.float32)
            )
    others = [heading for heading in frame if heading.casefold() not in _KEYS] if is_headed else frame.columns[1:]
    dimensions = _dimensions_among(frame[others].infer_objects().select_dtypes("number"))
    return GivenVectors(
        _as_keys(frame.drop(columns=dimensions)), frame[dimensions].to_numpy(np.float32, na_value=np.nan)
    )


def _from_table(file: File) -> GivenVectors:
    table = read_table(file)
    table.columns[0].heading = table.columns[0].heading or "key"  # pandas leaves it empty, beside 0, 1 and 2.
    frame = table.frame().reset_index(drop=True)
    is_headed = any(column.heading.casefold() in ("id", "name") for column in table.columns)
    for heading, column in zip(frame.columns, table.columns, strict=True):
        is_key = column.heading.casefold() in _KEYS or (column is table.columns[0] and not is_headed)
        if column.numeric and not is_key:
            frame[heading] = table.numbers(column, "value")[column.codes]
    return from_frame(frame)


def _from_word2vec(file: File, work: Path) -> GivenVectors:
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
    return GivenVectors(pd.DataFrame({"key": names}), keyed.vectors[: len(names)], repeats)


def _from_projector(vectors: File, metadata: File) -> GivenVectors:
    with vectors.open() as (stream, _):
        values = np.loadtxt(stream, np.float32, delimiter="\t", ndmin=2)
    lines = [line.removesuffix("\r").split("\t") for line in metadata.content().decode("utf-8-sig").split("\n") if line]
    keys = pd.DataFrame(lines[1:], columns=lines[0]) if len(lines) > len(values) else pd.DataFrame(lines)
    return GivenVectors(_as_keys(keys.rename(columns=str)), values)


def _parse(files: list[File], work: Path) -> GivenVectors:
    by_name = {Path(file.name).name: file for file in files}
    if by_name.keys() == {"vectors.tsv", "metadata.tsv"}:
        return _from_projector(by_name["vectors.tsv"], by_name["metadata.tsv"])
    if len(files) != 1:
        raise CmfError(f"Found {len(files)} files. Give one file of vectors, or vectors.tsv with its metadata.tsv.")
    (file,) = files
    if file.suffix == ".parquet":
        return from_frame(parquet.frame_of(file))
    if file.suffix in (".csv", ".tsv", *WORKBOOKS):
        return _from_table(file)
    return _from_word2vec(file, work)


def checked(found: GivenVectors, source: str) -> GivenVectors:
    """Check the vectors that were read, and return the entities' rows."""
    if (
        found.values.ndim != 2
        or len(found.keys) != len(found.values)
        or found.keys.columns.empty
        or not 2 <= found.values.shape[1] <= MOST_DIMENSIONS
    ):
        raise CmfError(f"'{source}' must hold a name and 2 to {MOST_DIMENSIONS:,} numbers for each vector.")
    if not (finite := np.isfinite(found.values).all(axis=1)).all():
        raise CmfError(f"The vector of '{found.keys.iloc[finite.argmin(), 0]}' in '{source}' lacks a finite number.")
    wanted = np.ones(len(found.keys), bool)
    if "kind" in found.keys and (found.keys["kind"] == ENTITY).any():  # as our own exports mark them
        wanted = (found.keys["kind"] == ENTITY).to_numpy()
    left_out = found.left_out | {"are not of entities": int((~wanted).sum())}
    return GivenVectors(found.keys[wanted], found.values[wanted], left_out)


def read_vectors(files: list[File], source: str, work: Path) -> GivenVectors:
    """Read the vectors in some files.

    A file that ends in names.json gives the names that the format had forced to change.
    """
    mappings = [file for file in files if file.name.endswith("names.json")]
    try:
        found = _parse([file for file in files if file not in mappings], work)
        for mapping in mappings:
            changed = json.loads(mapping.content())
            for heading in found.keys.filter(["name", "key"]):
                found.keys[heading] = found.keys[heading].map(changed).fillna(found.keys[heading])
    except CmfError:
        raise
    except (ValueError, EOFError, TypeError, IndexError) as error:
        raise CmfError(
            f"'{source}' cannot be read as vectors ({str(error)[:120]}). It may be word2vec's text or .bin, "
            "a table of a name and numbers on each line, or a zip of vectors.tsv and metadata.tsv."
        ) from None
    return checked(found, source)
