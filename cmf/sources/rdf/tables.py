"""RDF as tables: resources are linked, labels name them, classes are categories, and other literals are text.

All the RDF files of an import are one graph, since one file often holds the labels of another.
"""

from collections.abc import Iterator, Sequence

from cmf.sources.files import File, NoTable
from cmf.sources.options import Layout
from cmf.sources.rdf.statements import Statements
from cmf.sources.schemas import Role
from cmf.sources.tables.cells import column_of
from cmf.sources.tables.read.grid import Grid
from cmf.sources.tables.table import Table, with_roles

_COLUMNS = {
    "links": {"predicate": Role.TYPE, "object": Role.LINK},
    "names": {"label": Role.NAME},
    "classes": {"class": Role.CATEGORY},
    "texts": {"literal": Role.TEXT},
    "aliases": {"label": Role.ALIAS},
}


def _rows(graph: Statements) -> dict[str, Sequence[tuple[str, ...]]]:
    types = {iri: graph.name(iri) for iri in {predicate for _, predicate, _ in graph.links}}
    classes = {iri: graph.name(iri) for iri in {thing for _, thing in graph.classes}}
    entities = {end for subject, _, thing in graph.links for end in (subject, thing)}
    entities |= {subject for subject, *_ in (*graph.classes, *graph.texts)}
    entities |= graph.names.keys() - types.keys() - classes.keys()
    return {
        "links": [(subject, types[predicate], thing) for subject, predicate, thing in graph.links],
        "names": [(iri, graph.name(iri)) for iri in sorted(entities)],
        "classes": [(subject, classes[thing]) for subject, thing in graph.classes],
        "texts": [(subject, text.value) for subject, text in graph.texts],
        "aliases": [(iri, alias) for iri, alias in graph.aliases if iri in entities],
    }


def read_together(files: list[File]) -> Iterator[Grid]:
    graph = Statements(files)
    name = files[0].name + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")
    tables = []
    for part, rows in _rows(graph).items():
        roles = {"subject": Role.ENTITY} | _COLUMNS[part]
        if rows:
            cells = [column_of((row[index] for row in rows), heading) for index, heading in enumerate(roles)]
            table = Table.of(f"{name}/{part}", "triples", cells, format=", ".join(graph.syntaxes))
            tables.append(with_roles(table, *roles.values()))
    if not tables:
        raise NoTable(name, "has only blank nodes without names" if +graph.left_out else "is empty")
    tables[0].left_out = graph.left_out
    if graph.other_languages:
        tables[0].notes.append(f"Names and texts are in the language '{graph.language}', wherever it has them.")
    return map(Grid, tables)


def read_rdf(file: File, layout: Layout) -> Iterator[Grid]:
    return read_together([file])
