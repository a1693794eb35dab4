"""Graphs and matrices, in files or in memory, as a table of nodes and a table of links."""

import io
import re
import shlex
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cmf.errors import CmfError
from cmf.sources.files import File, unreadable
from cmf.sources.options import Layout
from cmf.sources.tables.cells import table_of
from cmf.sources.tables.column import Role
from cmf.sources.tables.decoding import text_of
from cmf.sources.tables.formats import Grid
from cmf.sources.tables.table import Table, with_roles

_DRAWING = {"viz", "graphics", "x", "y", "z", "r", "g", "b", "size", "shape", "shape_type", "pos", "spells"}
_MOST_ROWS = 50_000_000


def _attributes(found: dict[Any, Any], taken: tuple[str, ...]) -> dict[str, Any]:
    return {str(key): value for key, value in found.items() if key not in _DRAWING and key not in taken}


def graph_tables(graph: Any, name: str, stem: str = "links", **how: str) -> list[Table]:
    """`graph` is a networkx graph. What its attributes hold is worked out as for any table."""
    nodes = [{"id": node} | _attributes(found, ("id",)) for node, found in graph.nodes(data=True)]
    ends = ("id", "key", "source", "target")
    links = [{"source": u, "target": v} | _attributes(found, ends) for u, v, found in graph.edges(data=True)]
    for row in (*nodes, *links):
        row.update({key: str(row[key]) for key in ("id", "source", "target") if isinstance(row.get(key), tuple)})
    tables = []
    if links:
        table = table_of(pd.DataFrame(links, dtype=object), f"{name}/edges", stem, **how)
        tables.append(with_roles(table, Role.ENTITY, Role.LINK))
    if nodes:
        table = table_of(pd.DataFrame(nodes, dtype=object), f"{name}/nodes", "nodes", **how)
        tables.append(with_roles(table, Role.ENTITY))
    return tables


def matrix_table(matrix: Any, name: str, stem: str = "links", first: int = 0, **how: str) -> Table:
    """A square matrix links its rows; any other gives them features. `first` is the number of the first row."""
    cells = sparse.coo_array(matrix)
    if cells.ndim != 2 or cells.dtype.kind == "c":
        raise CmfError(f"'{name}' is not a matrix of real numbers.")
    frame = pd.DataFrame({"row": cells.row + first, "column": cells.col + first})
    if (cells.data != 1).any():
        frame["value"] = cells.data.astype(np.float64)
    second = Role.LINK if cells.shape[0] == cells.shape[1] else Role.FEATURE
    stem = "features" if second is Role.FEATURE and stem == "links" else stem
    table = with_roles(table_of(frame, name, stem, **how), Role.ENTITY, second, Role.WEIGHT)
    table.columns[1].relation = stem if second is Role.FEATURE else ""
    return table


def _parsed(file: File, what: str, parse: Callable[[], Any]) -> Any:
    try:
        return parse()
    except (CmfError, MemoryError):
        raise
    except Exception as error:  # on a damaged file, these parsers raise whatever they happen to meet
        raise unreadable(file, what, error) from error


def _read_graph(file: File, what: str, parse: Callable[[Any], Any], **how: str) -> Iterator[Grid]:
    import networkx

    graph = _parsed(file, what, lambda: parse(networkx))
    return map(Grid, graph_tables(graph, file.name, f"{file.stem} graph", format=what, **how))


def read_graphml(file: File, layout: Layout) -> Iterator[Grid]:
    return _read_graph(file, "GraphML", lambda networkx: networkx.read_graphml(io.BytesIO(file.content())))


def read_gexf(file: File, layout: Layout) -> Iterator[Grid]:
    # Gephi has moved its namespace with each version, but not the elements that hold nodes and edges.
    content = re.sub(rb"https?://(www\.)?gexf\.net/1\.\d(draft)?", b"http://www.gexf.net/1.2draft", file.content())
    return _read_graph(file, "GEXF", lambda networkx: networkx.read_gexf(io.BytesIO(content)))


def read_gml(file: File, layout: Layout) -> Iterator[Grid]:
    text, encoding = text_of(file, layout.encoding)
    if not re.search(r"\bmultigraph\s+\d", text):  # published files repeat edges without saying so
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    return _read_graph(file, "GML", lambda networkx: networkx.parse_gml(text, label=None), encoding=str(encoding))


def json_graph(file: File, document: dict[str, Any]) -> list[Grid]:
    """The shapes of graph in JSON that are not plain lists of records."""
    if isinstance(document.get("elements"), dict):
        whole = {"data": [], "directed": True} | document
        return list(_read_graph(file, "Cytoscape JSON", lambda networkx: networkx.cytoscape_graph(whole)))
    if "adjacency" in document and "nodes" in document:
        return list(_read_graph(file, "JSON", lambda networkx: networkx.adjacency_graph(document)))
    if not all(isinstance(value, dict) for value in document.values()):
        return []
    inner = {key for value in document.values() for key in value}
    if len(inner & document.keys()) <= len(inner) / 2:
        return []
    links = [
        (source, target, found if isinstance(found, dict) else {"weight": found})
        for source, targets in document.items()
        for target, found in targets.items()
    ]
    return list(_read_graph(file, "JSON", lambda networkx: networkx.DiGraph(links)))


def _pajek_graph(networkx: Any, text: str) -> Any:
    """networkx merges vertices of one label, wants a line for each, and misreads lists of arcs. It gets ids only."""
    labels, lines, section = {}, [], ""
    for line in text.splitlines():
        cells = line.split()
        if not cells or line.startswith("%"):
            continue
        if cells[0].startswith("*"):
            section = cells[0].lower()
        elif section == "*vertices":
            labels[cells[0]] = [*shlex.split(line.replace("'", "\0")), ""][1].replace("\0", "'")
        elif section in ("*arcslist", "*edgeslist"):
            lines += [f"{cells[0]} {other}" for other in cells[1:]]
        elif section in ("*arcs", "*edges"):
            lines.append(" ".join(cells[:3]))
        elif section == "*matrix":
            raise ValueError("a *Matrix section is not read. Save it with *Arcs or *Edges")
    graph = networkx.parse_pajek(["*vertices 0", "*arcs", *lines])
    graph.add_nodes_from((vertex, {"label": label}) for vertex, label in labels.items())
    return graph


def read_pajek(file: File, layout: Layout) -> Iterator[Grid]:
    text, encoding = text_of(file, layout.encoding)
    return _read_graph(file, "Pajek", lambda networkx: _pajek_graph(networkx, text), encoding=str(encoding))


def read_matrix_market(file: File, layout: Layout) -> Iterator[Grid]:
    from scipy.io import mminfo, mmread

    content = b"%%" + file.content().removeprefix(b"\xef\xbb\xbf").lstrip(b"%").rstrip() + b"\n"
    rows, columns, cells, *_ = _parsed(file, "Matrix Market", lambda: mminfo(io.BytesIO(content)))
    if cells > len(content) or max(rows, columns) > _MOST_ROWS:
        raise CmfError(f"'{file.name}' is not readable as Matrix Market: its size line does not fit its contents.")
    matrix = _parsed(file, "Matrix Market", lambda: mmread(io.BytesIO(content)))
    yield Grid(matrix_table(matrix, file.name, f"{file.stem} graph", first=1, format="Matrix Market"))
