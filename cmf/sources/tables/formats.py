"""A file as tables, whatever its format."""

import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import pandas as pd

from cmf.errors import CmfError
from cmf.sources.files import MOST_BYTES, File, check_zip, too_large, unreadable
from cmf.sources.options import Layout
from cmf.sources.tables.cells import table_of
from cmf.sources.tables.decoding import text_of
from cmf.sources.tables.delimited import read_delimited
from cmf.sources.tables.table import Table

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
_REFUSED = {
    "an OBO ontology. Convert it to OWL or Turtle": ".obo",
    "a Graphviz drawing. Convert it to GraphML": ".dot .gv",
    "in a graph format that is not read. Export it as GraphML, GEXF or GML": (
        ".gdf .dl .gephi .xgmml .cys .g6 .leda .gw .gr .dimacs .clq .metis .tgf .tlp .vna .lgl"
    ),
    "in a spreadsheet format that is not read. Save it as .xlsx or .csv": ".xls .xlsb .ods .numbers",
    "a database or a dump of one. Export its tables as CSV": ".db .sqlite .sqlite3 .sql .mdb .accdb .cypher .hdt",
    "a program's own data. Save its tables as CSV or Parquet": (
        ".mat .npy .npz .pkl .pickle .gpickle .pt .pth .h5 .hdf5 .rds .rdata .rda .sav .dta .feather .arrow .arff .bin"
    ),
    "in an archive format that is not read. Unpack it first": ".rar .zst .lz4",
    "a document, not a table": ".pdf .doc .docx .rtf .odt .ppt .pptx .html .htm .tex .bib .rst .epub .md .markdown",
    "a picture, a sound or a film, not a table": ".png .jpg .jpeg .gif .svg .webp .mp3 .mp4 .wav .mov",
    "a program or its settings, not a table": (
        ".py .ipynb .sh .r .m .js .css .c .cpp .java .pl .bat .exe .yaml .yml .toml .ini .cfg .log .lock .md5 .sha256"
    ),
}
_REFUSED_SUFFIXES = {suffix: what for what, suffixes in _REFUSED.items() for suffix in suffixes.split()}
# By suffix, or by how the text opens: the function that reads it.
_READERS = {
    "graphs:read_graphml": (".graphml", rb"<graphml[\s>]"),
    "graphs:read_gexf": (".gexf", rb"<gexf[\s>]"),
    "graphs:read_gml": (".gml", rb"(?m)^\s*graph\s*\["),
    "graphs:read_pajek": (".paj .pajek", rb"(?im)^\*vertices\s+\d"),
    "graphs:read_matrix_market": ("", rb"(?i)\A%+MatrixMarket"),
    "rdf:read_rdf": (".nt .ttl .nq .trig .n3 .rdf .owl .jsonld", rb"(?m)<rdf:RDF|^@prefix |\A<\S+> <\S+> .* \.\s*$"),
    "tables.formats:read_json": (".json .jsonl .ndjson .cyjs", rb'\A\s*\[?\s*\{\s*"'),
    "tables.formats:read_workbook": (".xlsx .xlsm", rb"\APK\x03\x04"),
    "tables.formats:read_parquet": (".parquet .pq", rb"\APAR1\x15"),
}


class NotRead(CmfError):
    """The file is in a format that is known, and not read. Among others, it is left out."""


@dataclass
class Grid:
    """A table whose header is yet to be found, unless its format gives the headings."""

    table: Table
    finished: bool = True
    comment: list[str] = field(default_factory=list)


def read_parquet(file: File, layout: Layout) -> Iterator[Grid]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    content = io.BytesIO(file.content())
    try:
        metadata = pq.read_metadata(content)
        if sum(metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups)) > MOST_BYTES:
            raise too_large(file.name)
        frame = pd.read_parquet(content)
    except (ValueError, KeyError, OSError, TypeError, pa.ArrowException) as error:
        raise unreadable(file, "Parquet", error) from error
    yield Grid(table_of(frame, file.name, file.stem, format="Parquet"))


def read_workbook(file: File, layout: Layout) -> Iterator[Grid]:
    """Each sheet is a table."""
    content = io.BytesIO(file.content())
    try:
        check_zip(file, zipfile.ZipFile(content))
        sheets = pd.read_excel(content, None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    except CmfError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise unreadable(file, "an Excel workbook", error) from error
    titles = [title for title, sheet in sheets.items() if sheet.size]
    if layout.sheet:
        by_number = {str(number): title for number, title in enumerate(sheets, 1)}
        chosen = (by_number | {title.casefold(): title for title in sheets}).get(layout.sheet.casefold())
        if chosen is None:
            raise CmfError(f"'{file.name}' has no sheet '{layout.sheet}'. It has {', '.join(map(repr, sheets))}.")
        titles = [chosen]
    if not titles:
        raise CmfError(f"'{file.name}' is empty.")
    for title in titles:
        name, stem = (f"{file.name}/{title}", title) if len(titles) > 1 else (file.name, file.stem)
        yield Grid(table_of(sheets[title], name, stem, sheet=title), finished=False)


def _is_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _records(records: list[dict[str, Any]]) -> pd.DataFrame:
    """An object within a record gives a column for each of its keys. Whole numbers stay exact."""
    flat = []
    for record in records:
        row: dict[str, Any] = {}
        for key, value in record.items():
            if isinstance(value, dict):
                row |= {f"{key}.{inner}": cell for inner, cell in value.items()}
            else:
                row[key] = value
        flat.append(row)
    return pd.DataFrame(flat, dtype=object)


def _json_frames(document: object) -> dict[str, pd.DataFrame]:
    if isinstance(document, list) and _is_records(document):
        return {"": _records(document)}
    if isinstance(document, list) and document and all(isinstance(row, list) for row in document):
        return {"": pd.DataFrame(document, dtype=object)}
    if not isinstance(document, dict) or not document:
        return {}
    if lists := {key: _records(value) for key, value in document.items() if _is_records(value)}:
        return lists if len(lists) < 20 else {}  # nodes and links, say
    if all(isinstance(value, dict) for value in document.values()):
        return {"": _records([{"id": key} | value for key, value in document.items()])}
    if all(isinstance(value, list) for value in document.values()):
        return {"": pd.DataFrame(list(document.items()), dtype=object)}
    return {}


def read_json(file: File, layout: Layout) -> Iterator[Grid]:
    """JSON Lines, a list of records, or an object of such lists."""
    text, encoding = text_of(file, layout.encoding or "utf-8")
    decoder, documents, position = json.JSONDecoder(), [], 0
    try:
        while (position := json.decoder.WHITESPACE.match(text, position).end()) < len(text):  # type: ignore[attr-defined]
            document, position = decoder.raw_decode(text, position)
            documents.append(document)
    except (ValueError, RecursionError) as error:
        raise unreadable(file, "JSON", error) from error
    whole = documents[0] if len(documents) == 1 and file.suffix != ".jsonl" else documents
    if isinstance(whole, dict):
        from cmf.sources.graphs import json_graph

        if grids := json_graph(file, whole):
            yield from grids
            return
    frames = _json_frames(whole)
    if not frames:
        raise NotRead(f"'{file.name}' is JSON that holds no list of records.")
    for key, frame in frames.items():
        name, stem = (f"{file.name}/{key}", key) if len(frames) > 1 else (file.name, file.stem)
        yield Grid(table_of(frame, name, stem, format="JSON", encoding=str(encoding)))


def _read_text(file: File, layout: Layout) -> Iterator[Grid]:
    table, comment = read_delimited(file, layout)
    if file.suffix not in (*DELIMITED, ".dat", ".data"):
        table.stem += file.suffix  # .edges or .labels says what it holds
    yield Grid(table, finished=False, comment=comment)


def _reader_of(file: File) -> Callable[[File, Layout], Iterator[Grid]]:
    if file.suffix in _REFUSED_SUFFIXES:
        raise NotRead(f"'{file.name}' is {_REFUSED_SUFFIXES[file.suffix]}.")
    opening = file.read(1000).removeprefix(b"\xef\xbb\xbf")
    by_suffix = [name for name, (suffixes, _) in _READERS.items() if file.suffix in suffixes.split()]
    by_content = [name for name, (_, pattern) in _READERS.items() if re.search(pattern, opening)]
    for name in by_suffix + by_content:
        module, function = name.split(":")
        return getattr(import_module(f"cmf.sources.{module}"), function)
    if file.suffix == ".xml" or re.match(rb"\s*<(\?xml|!doctype|html)", opening, re.IGNORECASE):
        raise NotRead(f"'{file.name}' is XML or HTML, but not a MediaWiki dump, GraphML, GEXF or RDF.")
    if opening.startswith(b"format-version:"):
        raise NotRead(f"'{file.name}' is {_REFUSED_SUFFIXES['.obo']}.")
    if re.match(rb"\s*(strict )?(di)?graph\b.*\{", opening):
        raise NotRead(f"'{file.name}' is {_REFUSED_SUFFIXES['.dot']}.")
    return _read_text


def is_plain_text(file: File) -> bool:
    return _reader_of(file) is _read_text


def grids_of(file: File, layout: Layout) -> list[Grid]:
    return list(_reader_of(file)(file, layout))
