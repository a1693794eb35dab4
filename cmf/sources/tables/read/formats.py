"""A file as tables, whatever its format."""

import re
from collections.abc import Callable, Iterator

from cmf.sources.files import File, NoTable, TableInOtherFormat
from cmf.sources.graphs import pajek
from cmf.sources.graphs.rows import read_gml, read_matrix_market
from cmf.sources.graphs.xml import read_gexf, read_graphml
from cmf.sources.options import Layout
from cmf.sources.rdf.tables import read_rdf
from cmf.sources.tables.read.bibliographies import read_bibtex, read_ris
from cmf.sources.tables.read.delimited import read_delimited
from cmf.sources.tables.read.grid import Grid
from cmf.sources.tables.read.json_files import read_json
from cmf.sources.tables.read.parquet import read_parquet
from cmf.sources.tables.read.sqlite import read_sqlite
from cmf.sources.tables.read.workbooks import read_workbook

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xls")
_OF_TABLES = (".xlsb", ".ods", ".numbers")
_REFUSED = {
    "an OBO ontology. Convert it to OWL or Turtle": ".obo",
    "a Graphviz drawing. Convert it to GraphML": ".dot .gv",
    "in a graph format that is not read. Export it as GraphML, GEXF or GML": (
        ".gdf .dl .gephi .xgmml .cys .g6 .leda .gw .gr .dimacs .clq .metis .tgf .tlp .vna .lgl"
    ),
    "in a spreadsheet format that is not read. Save it as .xlsx or .csv": " ".join(_OF_TABLES),
    "a database or a dump of one. Export its tables as CSV or SQLite": ".sql .mdb .accdb .cypher .hdt",
    "a program's own data. Save its tables as CSV or Parquet": (
        ".mat .npy .npz .pkl .pickle .gpickle .pt .pth .h5 .hdf5 .rds .rdata .rda .sav .dta .feather .arrow .arff .bin"
    ),
    "in an archive format that is not read. Unpack it first": ".rar .zst .lz4",
    "a document, not a table": ".pdf .doc .docx .rtf .odt .ppt .pptx .html .htm .tex .rst .epub .md .markdown",
    "a picture, a sound or a film, not a table": ".png .jpg .jpeg .gif .svg .webp .mp3 .mp4 .wav .mov",
    "a program or its settings, not a table": (
        ".py .ipynb .sh .r .m .js .css .c .cpp .java .pl .bat .exe .yaml .yml .toml .ini .cfg .log .lock .md5 .sha256"
    ),
}
_REFUSED_SUFFIXES = {suffix: what for what, suffixes in _REFUSED.items() for suffix in suffixes.split()}
Reader = Callable[[File, Layout], Iterator[Grid]]

# Each reader has its suffixes, and a pattern for how such a text opens.
_READERS: dict[Reader, tuple[str, bytes]] = {
    read_graphml: (".graphml", rb"<graphml[\s>]"),
    read_gexf: (".gexf", rb"<gexf[\s>]"),
    read_gml: (".gml", rb"(?m)^\s*graph\s*\["),
    pajek.read_pajek: (".paj .pajek", rb"(?im)^\*vertices\s+\d"),
    read_matrix_market: ("", rb"(?i)\A%+MatrixMarket"),
    read_rdf: (".nt .ttl .nq .trig .n3 .rdf .owl .jsonld", rb"(?m)<rdf:RDF|^@prefix |\A<\S+> <\S+> .* \.\s*$"),
    read_json: (".json .jsonl .ndjson .cyjs", rb'\A\s*\[?\s*\{\s*"'),
    read_sqlite: (".db .sqlite .sqlite3", rb"\ASQLite format 3"),
    read_bibtex: (".bib .bibtex", rb"(?im)^@(article|book|inproceedings|misc)\s*\{"),
    read_ris: (".ris", rb"(?m)^TY  - \w+\s*$"),
    read_workbook: (".xlsx .xlsm", rb"\A(PK\x03\x04|\xd0\xcf\x11\xe0)"),
    read_parquet: (".parquet .pq", rb"\APAR1\x15"),
}


def _read_text(file: File, layout: Layout) -> Iterator[Grid]:
    table, comment = read_delimited(file, layout)
    if file.suffix not in (*DELIMITED, ".dat", ".data"):
        table.stem += file.suffix  # .edges or .labels says what it holds
    yield Grid(table, finished=not table.free, comment=comment)


def _refusal(file: File, suffix: str) -> NoTable:
    what, _, remedy = _REFUSED_SUFFIXES[suffix].partition(". ")
    kind = TableInOtherFormat if suffix in _OF_TABLES else NoTable
    return kind(file.name, f"is {what}", remedy and f"{remedy}.")


def _reader_of(file: File) -> Reader:
    if file.suffix in _REFUSED_SUFFIXES:
        raise _refusal(file, file.suffix)
    opening = file.read(1000).removeprefix(b"\xef\xbb\xbf")
    by_suffix = [reader for reader, (suffixes, _) in _READERS.items() if file.suffix in suffixes.split()]
    by_content = [reader for reader, (_, pattern) in _READERS.items() if re.search(pattern, opening)]
    if readers := by_suffix + by_content:
        return readers[0]
    if file.suffix == ".xml" or re.match(rb"\s*<(\?xml|!doctype|html)", opening, re.IGNORECASE):
        raise NoTable(file.name, "is XML or HTML, but not a MediaWiki dump, GraphML, GEXF or RDF")
    if opening.startswith(b"format-version:"):
        raise _refusal(file, ".obo")
    if re.match(rb"\s*(strict )?(di)?graph\b.*\{", opening):
        raise _refusal(file, ".dot")
    return _read_text


def is_rdf(file: File) -> bool:
    return _reader_of(file) is read_rdf


def is_plain_text(file: File) -> bool:
    return _reader_of(file) is _read_text


def grids_of(file: File, layout: Layout) -> list[Grid]:
    return list(_reader_of(file)(file, layout))
