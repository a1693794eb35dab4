"""A table as people save it, read as a grid of text: any separator, with titles, comments and empty rows."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest

import numpy as np
import pandas as pd

from cmf.errors import CmfError
from cmf.sources.files import MOST_BYTES, File, check_zip, too_large

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".parquet")
MOST_COLUMNS = 1000
_COMMENT = re.compile(r"[#%]+(\s|$)|```|sep=.$")  # "#tag" is a name, "# note" is not
_NETWORKX = re.compile(r" \{(?:'weight': ([\d.e+-]+))?\}(?=\r?$)", re.MULTILINE)  # how write_edgelist ends a line
_SAMPLE_LINES = 200

# (thousands marks, decimal mark). Spaces and apostrophes mark thousands in either convention.
_CONVENTIONS = ((", '", "."), (". '", ","))


def _rows(text: str, separator: str, quoting: int) -> Iterator[list[str]]:
    lines: Iterable[str] = io.StringIO(text, newline=None)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)  # type: ignore[arg-type]


def _separator(text: str) -> str:
    """The first separator that cuts nearly every line alike. Names hold spaces and colons, so those come last.

    General sniffers weigh all candidates equally, and misread two columns of titles under a heading.
    """
    lines = [line for line in text[: 2**21].splitlines()[:_SAMPLE_LINES] if line.strip() and not _COMMENT.match(line)]

    def evenness(separator: str) -> float:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths = [width for row in rows if (width := len(row)) > 1]
        return max(Counter(widths).values(), default=0) / max(len(lines), 1)

    usual = max("\t;,|", key=evenness)
    decimal_commas = (
        usual == "," and evenness(" ") == 1 and all(re.fullmatch(r"[^,]* [^,]* \d+(,\d+)?", line) for line in lines)
    )
    if evenness(usual) >= 0.5 and not decimal_commas:
        return usual
    return " " if decimal_commas else max(usual + " :", key=evenness)


def _from_text(name: str, text: str) -> pd.DataFrame:
    csv.field_size_limit(2**31 - 1)
    text = _NETWORKX.sub(lambda found: f" {found[1] or ''}", text.replace("\0", ""))
    separator = _separator(text)

    def read(quoting: int) -> pd.DataFrame:
        rows, parts = _rows(text, separator, quoting), []
        while part := list(islice(rows, 100_000)):
            if max(map(len, part)) > MOST_COLUMNS:
                raise CmfError(f"'{name}' has more than the limit of {MOST_COLUMNS:,} columns.")
            parts.append(pd.DataFrame(dict(enumerate(zip_longest(*part, fillvalue=""))), range(len(part)), dtype="str"))
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()

    try:
        return read(csv.QUOTE_MINIMAL)
    except csv.Error as error:
        if separator in ",;":
            raise CmfError(f"'{name}' has a quotation mark that is not closed or not doubled ({error}).") from error
        return read(csv.QUOTE_NONE)  # other files are seldom quoted, so a quotation mark is part of a name


def with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """A named index is data; a nameless one only numbers the rows."""
    return frame.reset_index(drop=not any(frame.index.names))


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Typed cells as the text a person would see: 7, not 7.0."""

    def column(cells: pd.Series) -> pd.Series:
        if cells.dtype == object or cells.dtype.kind == "f":
            whole = [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells]
            cells = pd.Series(whole, cells.index, object)
        return cells.astype("str").fillna("").str.normalize("NFC").str.strip()

    return pd.DataFrame({index: column(frame.iloc[:, index]) for index in range(frame.shape[1])}).set_axis(
        frame.columns, axis=1
    )


def _from_binary(file: File) -> pd.DataFrame:
    content = io.BytesIO(file.content())
    try:
        if file.suffix == ".parquet":
            import pyarrow.parquet as pq

            metadata = pq.read_metadata(content)
            if sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups)) > MOST_BYTES:
                raise too_large(file.name)
            return with_index(pd.read_parquet(content)).rename(columns=str)
        check_zip(file, zipfile.ZipFile(content))
        sheets = pd.read_excel(content, sheet_name=None, header=None, dtype=object, na_filter=False)
    except (ValueError, KeyError, OSError, SyntaxError, zipfile.BadZipFile) as error:
        raise CmfError(f"'{file.name}' is not a readable {file.suffix} file: {error}") from error
    tables = {title: sheet for title, sheet in sheets.items() if sheet.shape[1] > 1}
    if len(tables) > 1:
        raise CmfError(f"'{file.name}' has several sheets ({', '.join(tables)}). Save each as a file of its own.")
    return next(iter(tables.values()), pd.DataFrame())


def read_grid(file: File) -> pd.DataFrame:
    """Rows are indexed by line number. Columns are numbered, unless the format itself names them."""
    grid = _from_binary(file) if file.suffix in (".xlsx", ".parquet") else _from_text(file.name, file.text())
    grid = as_text(grid).set_axis(grid.index + 1) if grid.size else grid
    if grid.size and file.suffix != ".parquet":
        grid = grid[(grid != "").any(axis=1)]
        first = grid.iloc[:, 0]
        comment = first.str.match(_COMMENT.pattern)
        bare = (grid.iloc[:, 1:] == "").all(axis=1) | first.str.fullmatch("[#%]+")
        # A comment stands above the data or alone on its line. "% of GDP", in a full row, is a name.
        named = first.str.startswith("% ") & (grid != "").all(axis=1) & ~bare
        grid = grid[~(comment & ~named & (comment.cummin() | bare))]
        grid = grid.loc[:, (grid != "").any()]
    if grid.empty:
        raise CmfError(f"'{file.name}' is empty.")
    return grid


def _pattern(thousands: str, decimal: str) -> str:
    point = re.escape(decimal)
    return rf"[-+]?(([1-9]\d{{0,2}}([{thousands}]\d{{3}})+|\d+)({point}\d*)?|{point}\d+)([eE][-+]?\d+)?%?"


def _plain(cells: pd.Series) -> pd.Series:
    return cells.str.normalize("NFKC").str.replace("−", "-").str.replace("’", "'")


def looks_numeric(cells: pd.Series) -> pd.Series:
    return _plain(cells).str.fullmatch("|".join(f"(?:{_pattern(*convention)})" for convention in _CONVENTIONS))


def mostly_numeric(cells: pd.Series) -> bool:
    sample = cells.iloc[:1000]
    return bool(looks_numeric(sample[sample != ""]).mean() > 0.6)


def to_numbers(cells: pd.Series, name: str, what: str) -> np.ndarray:
    """One convention must fit the whole column: 1,234.5 or 1.234,5."""
    cells = _plain(cells)
    fits = [cells.str.fullmatch(_pattern(*convention)) for convention in _CONVENTIONS]
    best = max((0, 1), key=lambda index: fits[index].sum())
    if not fits[best].all():
        line = fits[best].idxmin()
        raise CmfError(f"'{name}', line {line}: the {what} '{cells[line]}' is not a number like the others.")
    if fits[0].all() and fits[1].all() and (comma := cells.str.contains(",")).any():
        raise CmfError(
            f"'{name}', line {comma.idxmax()}: the comma in '{cells[comma.idxmax()]}' may mark thousands or decimals. "
            "Write the numbers with a decimal point and no thousands mark."
        )
    thousands, decimal = _CONVENTIONS[best]
    numbers = cells.str.replace(f"[{thousands}%]", "", regex=True).str.replace(decimal, ".").astype(float).to_numpy()
    if (huge := np.abs(numbers) > 1e18).any():
        raise CmfError(f"'{name}', line {cells.index[huge.argmax()]}: the {what} is beyond the limit of 1e18.")
    return numbers
