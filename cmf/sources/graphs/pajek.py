"""Pajek's networks and projects. networkx merges vertices of one label, and knows no lists, relations or partitions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cmf.sources.files import File
from cmf.sources.graphs.rows import GraphRows, parsed
from cmf.sources.options import Layout
from cmf.sources.tables.read.decoding import text_of
from cmf.sources.tables.read.grid import Grid

_CELL = re.compile(r'"([^"]*)"|(\S+)')
_OF_LINKS = ("arcs", "edges", "arcslist", "edgeslist")
_BY_VERTEX = {"partition": "group", "vector": "value"}  # Each has a line for each vertex, and makes such a column.


@dataclass
class _Section:
    kind: str
    heading: list[str]
    lines: list[list[str]] = field(default_factory=list)


def _sections(text: str) -> list[_Section]:
    """Cut a text into its sections.

    A partition and its kin open with a count of *Vertices, which is no section of its own.
    """
    sections = [_Section("network", [])]
    for line in text.splitlines():
        cells = [quoted or bare for quoted, bare in _CELL.findall(line)]
        if not cells or line.startswith("%"):
            continue
        if not line.lstrip().startswith("*"):
            sections[-1].lines.append(cells)
        elif cells[0].lower() != "*vertices" or sections[-1].kind in ("network", *_OF_LINKS):
            sections.append(_Section(cells[0][1:].lower(), cells[1:]))
    return sections


def _add_links(rows: GraphRows, section: _Section, relation_names: dict[str, str]) -> None:
    """Add the links of one section.

    A relation's number follows the heading, as in `*Arcs :2 "hates"`, or opens a line, as in `2: 3 4`.
    """
    heading = " ".join(section.heading).removeprefix(":").split(maxsplit=1)
    if len(heading) == 2:
        relation_names[heading[0]] = heading[1]
    for cells in section.lines:
        relation = cells.pop(0)[:-1] if cells[0].endswith(":") else "".join(heading[:1])
        attributes = {"relation": relation_names.get(relation, relation)} if relation else {}
        targets = cells[1:] if section.kind.endswith("list") else [cells[1]]
        if not section.kind.endswith("list") and re.fullmatch(r"[-+.\d][-+.\deE]*", "".join(cells[2:3])):
            attributes["weight"] = cells[2]
        for target in targets:
            rows.add_link(cells[0], target, attributes, section.kind.startswith("edges"))


def _rows_of(text: str) -> GraphRows:
    rows, relation_names, networks = GraphRows(), dict[str, str](), 0
    for section in _sections(text):
        networks += section.kind == "vertices"
        if section.kind == "network":
            continue
        if networks > 1:  # Each network numbers its own vertices.
            rows.left_out["sections after the first network"] += 1
        elif section.kind == "vertices":
            for cells in section.lines:
                rows.add_node(cells[0], {"label": "".join(cells[1:2])})
        elif section.kind in _OF_LINKS:
            _add_links(rows, section, relation_names)
        elif section.kind in _BY_VERTEX:
            heading = " ".join([_BY_VERTEX[section.kind], *section.heading])
            for vertex, cells in enumerate(section.lines, 1):
                rows.add_node(str(vertex), {heading: cells[0]})
        elif section.kind == "matrix":
            raise ValueError("a *Matrix section is not read. Save it with *Arcs or *Edges")
        else:
            rows.left_out[f"sections headed *{section.kind}"] += 1
    return rows


def read_pajek(file: File, layout: Layout) -> Iterator[Grid]:
    text, encoding = text_of(file, layout.encoding)
    return parsed(file, "Pajek", lambda: _rows_of(text)).grids(file, "Pajek", encoding=str(encoding))
