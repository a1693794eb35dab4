"""Graphs and matrices, in files or in memory, as a table of nodes and a table of links."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cmf.errors import CmfError
from cmf.sources.files import File, unreadable
from cmf.sources.options import Layout
from cmf.sources.schemas import Role
from cmf.sources.tables.frames import table_of
from cmf.sources.tables.read.decoding import text_of
from cmf.sources.tables.read.grid import Grid
from cmf.sources.tables.table import Table, with_roles

_DRAWING = {"viz", "graphics", "x", "y", "z", "r", "g", "b", "size", "shape", "shape_type", "pos", "spells"}
_DIRECTION = "direction"
# What is not about the thing itself is shown, and ignored unless the user gives it a role.
_ROLES = dict.fromkeys([*_DRAWING, _DIRECTION, "id (attribute)"], Role.IGNORE) | {"inside": Role.FEATURE}
_MOST_ROWS = 50_000_000


@dataclass
class GraphRows:
    """This holds a graph as it is read from any format. What its attributes hold is worked out as for any table."""

    nodes: dict[Any, dict[str, Any]] = field(default_factory=dict)
    links: list[dict[str, Any]] = field(default_factory=list)
    undirected: list[bool] = field(default_factory=list)  # for each link
    left_out: Counter[str] = field(default_factory=Counter)

    def add_node(self, node: Any, attributes: dict[Any, Any]) -> None:
        self.nodes.setdefault(node, {"id": _plain(node)}).update(_renamed(attributes, ("id",)))

    def add_link(self, source: Any, target: Any, attributes: dict[Any, Any], undirected: bool) -> None:
        if undirected and str(target) < str(source):
            source, target = target, source  # Parallel links then add up, whichever way they are written.
        own = _renamed(attributes, ("source", "target", _DIRECTION))
        self.links.append({"source": _plain(source), "target": _plain(target)} | own)
        self.undirected.append(undirected)

    def tables(self, name: str, stem: str, **how: str) -> list[Table]:
        tables = []
        if self.links:
            frame = pd.DataFrame(self.links, dtype=object)
            if any(self.undirected) and not all(self.undirected):
                frame[_DIRECTION] = np.where(self.undirected, "undirected", "directed")
            tables.append(with_roles(table_of(frame, f"{name}/edges", stem, **how), Role.ENTITY, Role.LINK))
            tables[0].undirected = all(self.undirected)
        if self.nodes:
            frame = pd.DataFrame(self.nodes.values(), dtype=object)
            tables.append(with_roles(table_of(frame, f"{name}/nodes", "nodes", **how), Role.ENTITY))
        for table in tables:
            for column in table.free:
                column.decimal = "."
                column.role = _ROLES.get(column.heading)
        for table in tables[:1]:
            table.left_out += self.left_out
        return tables

    def grids(self, file: File, what: str, **how: str) -> Iterator[Grid]:
        return map(Grid, self.tables(file.name, f"{file.stem} graph", format=what, **how))


def _plain(node: Any) -> Any:
    return str(node) if isinstance(node, tuple) else node


def _renamed(attributes: dict[Any, Any], taken: tuple[str, ...]) -> dict[str, Any]:
    return {f"{key} (attribute)" if key in taken else str(key): value for key, value in attributes.items()}


def rows_of(graph: Any) -> GraphRows:
    """Take a networkx graph apart."""
    rows, undirected = GraphRows(), not graph.is_directed()
    for node, attributes in graph.nodes(data=True):
        rows.add_node(node, graph.graph.get("node_default", {}) | attributes)
    for source, target, attributes in graph.edges(data=True):
        rows.add_link(source, target, graph.graph.get("edge_default", {}) | attributes, undirected)
    return rows


def matrix_table(matrix: Any, name: str, stem: str = "links", first: int = 0, **how: str) -> Table:
    """Return a matrix as a table.

    A square matrix links its rows; any other gives them features. `first` is the number of the first row.
    """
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


def parsed(file: File, what: str, parse: Callable[[], Any]) -> Any:
    try:
        return parse()
    except (CmfError, MemoryError):
        raise
    except Exception as error:  # on a damaged file, these parsers raise whatever they happen to meet
        raise unreadable(file, what, error) from error


def _read_graph(file: File, what: str, parse: Callable[[Any], Any], **how: str) -> Iterator[Grid]:
    import networkx

    return parsed(file, what, lambda: rows_of(parse(networkx))).grids(file, what, **how)


def read_gml(file: File, layout: Layout) -> Iterator[Grid]:
    text, encoding = text_of(file, layout.encoding)
    if not re.search(r"\bmultigraph\s+\d", text):  # published files repeat edges without saying so
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    return _read_graph(file, "GML", lambda networkx: networkx.parse_gml(text, label=None), encoding=str(encoding))


def _rows_of_records(nodes: list[dict[str, Any]], links: list[dict[str, Any]], undirected: bool) -> GraphRows:
    rows = GraphRows()
    for node in nodes:
        own = {key: value for key, value in node.items() if key not in ("id", "value") or str(value) != str(node["id"])}
        rows.add_node(str(node["id"]), own)
    for link in links:
        own = {key: value for key, value in link.items() if key not in ("source", "target", "directed")}
        rows.add_link(str(link["source"]), str(link["target"]), own, not link.get("directed", not undirected))
    return rows


def _cytoscape_rows(document: dict[str, Any]) -> GraphRows:
    """Read a Cytoscape graph. Its elements are one list, or are grouped as nodes and edges."""
    elements = document["elements"]
    if isinstance(elements, dict):
        elements = [*elements.get("nodes", []), *elements.get("edges", [])]
    records = [element["data"] for element in elements]
    links = [record for record in records if {"source", "target"} <= record.keys()]
    nodes = [record for record in records if not {"source", "target"} <= record.keys()]
    return _rows_of_records(nodes, links, document.get("directed") is False)


def _json_graph_format_rows(graph: dict[str, Any]) -> GraphRows:
    nodes = graph.get("nodes", [])
    nodes = [{"id": key} | node for key, node in nodes.items()] if isinstance(nodes, dict) else nodes
    flat = ([record | record.pop("metadata", {}) for record in records] for records in (nodes, graph["edges"]))
    return _rows_of_records(next(flat), next(flat), graph.get("directed") is False)


def _is_cytoscape(document: dict[str, Any]) -> bool:
    elements = document.get("elements")
    is_list = isinstance(elements, list) and all(isinstance(one, dict) and "data" in one for one in elements)
    return is_list or isinstance(elements, dict)


def json_graph(file: File, document: dict[str, Any]) -> list[Grid]:
    """Read the shapes of graph in JSON that are not plain lists of records. Any other document gives nothing."""
    if _is_cytoscape(document):
        return list(parsed(file, "Cytoscape JSON", lambda: _cytoscape_rows(document)).grids(file, "Cytoscape JSON"))
    if isinstance(document.get("graph"), dict) and "edges" in document["graph"]:
        return list(parsed(file, "JSON", lambda: _json_graph_format_rows(document["graph"])).grids(file, "JSON"))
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


def read_matrix_market(file: File, layout: Layout) -> Iterator[Grid]:
    from scipy.io import mminfo, mmread

    content = b"%%" + file.content().removeprefix(b"\xef\xbb\xbf").lstrip(b"%").rstrip() + b"\n"
    rows, columns, cells, *_ = parsed(file, "Matrix Market", lambda: mminfo(io.BytesIO(content)))
    if cells > len(content) or max(rows, columns) > _MOST_ROWS:
        raise CmfError(f"'{file.name}' is not readable as Matrix Market: its size line does not fit its contents.")
    matrix = parsed(file, "Matrix Market", lambda: mmread(io.BytesIO(content)))
    yield Grid(matrix_table(matrix, file.name, f"{file.stem} graph", first=1, format="Matrix Market"))
