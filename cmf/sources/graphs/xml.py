"""GraphML and GEXF. networkx refuses graphs of mixed directions, and drops nested graphs, so the XML is read here."""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from cmf.sources.files import File
from cmf.sources.graphs.rows import GraphRows, parsed
from cmf.sources.options import Layout
from cmf.sources.tables.read.grid import Grid

INSIDE = "inside"  # the attribute that names the node round a nested one


def _root_of(file: File) -> Element:
    """Parse the file, and drop the namespaces, which move with each version of these formats."""
    root = ElementTree.fromstring(file.content())
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


class _GraphMl:
    def __init__(self, root: Element) -> None:
        self.rows = GraphRows()
        self.keys = {key.attrib["id"]: key for key in root.iterfind("key")}
        self.defaults = {kind: self._defaults_for(kind) for kind in ("node", "edge")}
        for graph in root.iterfind("graph"):
            self._add_graph(graph, {})

    def _name(self, key: str) -> str:
        return self.keys[key].get("attr.name", key) if key in self.keys else key

    def _defaults_for(self, kind: str) -> dict[str, str]:
        own = {
            name: key.findtext("default") for name, key in self.keys.items() if key.get("for", "all") in (kind, "all")
        }
        return {self._name(name): default for name, default in own.items() if default}

    def _attributes(self, element: Element) -> dict[str, str]:
        found = dict(self.defaults[element.tag])
        for data in element.iterfind("data"):
            if not len(data):
                found[self._name(data.attrib["key"])] = data.text or ""
            elif label := data.findtext(".//NodeLabel") or data.findtext(".//EdgeLabel"):  # as yEd draws it
                found.setdefault("label", label)
            else:
                self.rows.left_out["attributes that hold further XML"] += 1
        if description := element.findtext("desc"):
            found.setdefault("description", description)
        return found

    def _add_graph(self, graph: Element, inherited: dict[str, str]) -> None:
        by_default = "false" if graph.get("edgedefault") == "undirected" else "true"
        self.rows.left_out["attributes of a whole graph"] += len(graph.findall("data"))
        self.rows.left_out["hyperedges"] += len(graph.findall("hyperedge"))
        for node in graph.iterfind("node"):
            self.rows.add_node(node.attrib["id"], inherited | self._attributes(node))
            for inner in node.iterfind("graph"):
                self._add_graph(inner, {INSIDE: node.attrib["id"]})
        for edge in graph.iterfind("edge"):
            undirected = edge.get("directed", by_default) in ("false", "0")
            self.rows.add_link(edge.attrib["source"], edge.attrib["target"], self._attributes(edge), undirected)
            for inner in edge.iterfind("graph"):
                self._add_graph(inner, {})


class _Gexf:
    def __init__(self, root: Element) -> None:
        self.rows = GraphRows()
        self.declared: dict[str, dict[str, Element]] = {"node": {}, "edge": {}}
        for group in root.iter("attributes"):
            self.declared[group.get("class", "node")] |= {one.attrib["id"]: one for one in group.iterfind("attribute")}
        for graph in root.iterfind("graph"):
            self._add_nodes(graph, {})
            for edge in graph.iter("edge"):
                undirected = edge.get("type", graph.get("defaultedgetype")) != "directed"  # The default is undirected.
                attributes = self._attributes(edge, ("source", "target", "type"))
                self.rows.add_link(edge.attrib["source"], edge.attrib["target"], attributes, undirected)

    def _attributes(self, element: Element, structural: tuple[str, ...]) -> dict[str, str]:
        declared = self.declared[element.tag]
        values = {key: default for key, one in declared.items() if (default := one.findtext("default"))}
        given = [(one.get("for") or one.attrib["id"], one.attrib["value"]) for one in element.iterfind("attvalues/*")]
        values |= dict(given)
        self.rows.left_out["earlier values of attributes that change over time"] += len(given) - len(dict(given))
        found = {key: value for key, value in element.items() if key not in ("id", *structural)}
        found |= {declared[key].get("title", key) if key in declared else key: value for key, value in values.items()}
        if parent := found.pop("pid", None):
            found[INSIDE] = parent
        return found

    def _add_nodes(self, parent: Element, inherited: dict[str, str]) -> None:
        for node in parent.iterfind("nodes/node"):
            self.rows.add_node(node.attrib["id"], inherited | self._attributes(node, ()))
            self._add_nodes(node, {INSIDE: node.attrib["id"]})


def read_graphml(file: File, layout: Layout) -> Iterator[Grid]:
    return parsed(file, "GraphML", lambda: _GraphMl(_root_of(file)).rows).grids(file, "GraphML")


def read_gexf(file: File, layout: Layout) -> Iterator[Grid]:
    return parsed(file, "GEXF", lambda: _Gexf(_root_of(file)).rows).grids(file, "GEXF")
