"""RDF as tables: resources are linked, labels name them, classes are categories, and other literals are text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import unquote
from xml.parsers import expat

import pyoxigraph as rdf

from cmf.errors import CmfError
from cmf.sources.files import File, unreadable
from cmf.sources.options import Layout
from cmf.sources.tables.cells import column_of
from cmf.sources.tables.column import Role
from cmf.sources.tables.formats import Grid
from cmf.sources.tables.table import Table, with_roles

_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_NAMES = ("prefLabel", "label", "name", "title")  # the surest first
_ALIASES = ("altLabel", "hiddenLabel", "alternateName", "nick", "hasExactSynonym")
_TEXT_TYPES = ("string", "langString", "dirLangString", "HTML")
_BASE = "file:///"  # for relative IRIs


def _last_part(iri: str) -> str:
    return unquote(re.split("[/#]" if "/" in iri else ":", iri.rstrip("/#"))[-1]) or iri


def _format_of(file: File) -> rdf.RdfFormat:
    opening = file.read(1000).lstrip(b"\xef\xbb\xbf \r\n")
    if opening.startswith((b"<?xml", b"<rdf:RDF")):
        return rdf.RdfFormat.RDF_XML
    by_suffix = rdf.RdfFormat.from_extension(file.suffix[1:]) if file.suffix not in (".txt", ".owl") else None
    return by_suffix or rdf.RdfFormat.TURTLE  # which N-Triples is too


class _Statements:
    def __init__(self) -> None:
        self.links: list[tuple[str, str, str]] = []
        self.classes: list[tuple[str, str]] = []
        self.texts: list[tuple[str, str]] = []
        self.aliases: list[tuple[str, str]] = []
        self.labels: dict[str, list[tuple[bool, int, str]]] = {}  # each sorts with the best first
        self.left_out: Counter[str] = Counter()
        self._blanks: dict[str, str] = {}

    def _id(self, node: rdf.NamedNode | rdf.BlankNode) -> str:
        if isinstance(node, rdf.BlankNode):  # the parser names these at random
            return self._blanks.setdefault(node.value, f"_:{len(self._blanks) + 1}")
        return node.value.removeprefix(_BASE)

    def add(self, statement: rdf.Quad) -> None:
        subject, thing = statement.subject, statement.object
        if isinstance(subject, rdf.Triple) or isinstance(thing, rdf.Triple):
            self.left_out["statements about statements"] += 1
        elif isinstance(thing, rdf.Literal):
            self._add_literal(self._id(subject), _last_part(statement.predicate.value), thing)
        elif statement.predicate.value == _TYPE:
            self.classes.append((self._id(subject), self._id(thing)))
        else:
            self.links.append((self._id(subject), statement.predicate.value, self._id(thing)))

    def _add_literal(self, subject: str, predicate: str, literal: rdf.Literal) -> None:
        if predicate in _NAMES:
            foreign = (literal.language or "en").split("-")[0] != "en"
            self.labels.setdefault(subject, []).append((foreign, _NAMES.index(predicate), literal.value))
        elif predicate in _ALIASES:
            self.aliases.append((subject, literal.value))
        elif _last_part(literal.datatype.value) in _TEXT_TYPES:
            self.texts.append((subject, literal.value))
        else:
            self.left_out["numbers, dates and other typed literals"] += 1

    def name(self, iri: str) -> str:
        return min(self.labels[iri])[-1] if iri in self.labels else _last_part(iri)

    def tables(self, file: str, what: str) -> Iterator[Table]:
        types = {iri: self.name(iri) for iri in {predicate for _, predicate, _ in self.links}}
        classes = {iri: self.name(iri) for iri in {thing for _, thing in self.classes}}
        entities = {end for subject, _, thing in self.links for end in (subject, thing)}
        entities |= {subject for subject, _ in (*self.classes, *self.texts)}
        entities |= self.labels.keys() - types.keys() - classes.keys()
        other_labels = [(iri, label) for iri, labels in self.labels.items() for *_, label in sorted(labels)[1:]]
        parts: dict[str, Sequence[tuple[str, ...]]] = {
            "links": [(subject, types[predicate], thing) for subject, predicate, thing in self.links],
            "names": [(iri, self.name(iri)) for iri in sorted(entities)],
            "classes": [(subject, classes[thing]) for subject, thing in self.classes],
            "texts": self.texts,
            "aliases": [(iri, alias) for iri, alias in (*self.aliases, *other_labels) if iri in entities],
        }
        columns = {
            "links": {"predicate": Role.TYPE, "object": Role.LINK},
            "names": {"label": Role.NAME},
            "classes": {"class": Role.CATEGORY},
            "texts": {"literal": Role.TEXT},
            "aliases": {"label": Role.ALIAS},
        }
        for part, rows in parts.items():
            roles = {"subject": Role.ENTITY} | columns[part]
            if rows:
                cells = [column_of((row[index] for row in rows), heading) for index, heading in enumerate(roles)]
                yield with_roles(Table.of(f"{file}/{part}", "triples", cells, format=what), *roles.values())


def read_rdf(file: File, layout: Layout) -> Iterator[Grid]:
    syntax, statements = _format_of(file), _Statements()
    content = file.content().removeprefix(b"\xef\xbb\xbf")
    try:
        if b"<!ENTITY" in content and syntax == rdf.RdfFormat.RDF_XML:
            # Unlike the RDF parser, expat stops entities that grow without bound.
            expat.ParserCreate().Parse(content, True)
        for statement in rdf.parse(content, syntax, base_iri=_BASE, lenient=True):
            statements.add(statement)
    except (SyntaxError, ValueError, expat.ExpatError) as error:
        raise unreadable(file, syntax.name, error) from error
    tables = list(statements.tables(file.name, syntax.name))
    if not tables:
        raise CmfError(f"'{file.name}' is empty.")
    tables[0].left_out = statements.left_out
    return map(Grid, tables)
