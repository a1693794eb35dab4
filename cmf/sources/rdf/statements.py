"""The statements of some RDF files, sorted into links, classes, names and texts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

import pyoxigraph as rdf

from cmf.errors import CmfError
from cmf.sources.files import File, unreadable

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_TYPE, _NIL = f"{_RDF}type", f"{_RDF}nil"
_SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
_ON_PROPERTY = "http://www.w3.org/2002/07/owl#onProperty"
_NAMES = ("prefLabel", "label", "name", "fn", "title")  # the surest first
_NAME_PARTS = ("givenName", "firstName", "given-name", "familyName", "lastName", "surname", "family-name")
_OF_PEOPLE = ("http://xmlns.com/foaf/", "http://www.w3.org/2006/vcard/")  # Their "title" is Dr or Director.
_ALIASES = ("altLabel", "hiddenLabel", "alternateName", "nick", "hasExactSynonym")
_TEXT_TYPES = ("string", "langString", "dirLangString", "HTML")
_BASE = "file:///"  # for relative IRIs
_BLANK = "_:"
_MOST_STEPS_EACH = 100  # through blank nodes, for each link of the files


class Text(NamedTuple):
    predicate: str
    language: str  # empty if it has none
    value: str


def _last_part(iri: str) -> str:
    return unquote(re.split("[/#]" if "/" in iri else ":", iri.rstrip("/#"))[-1]) or iri


def _format_of(file: File) -> rdf.RdfFormat:
    opening = file.read(1000).lstrip(b"\xef\xbb\xbf \r\n")
    if opening.startswith((b"<?xml", b"<rdf:RDF", b"<!DOCTYPE")):
        return rdf.RdfFormat.RDF_XML
    by_suffix = rdf.RdfFormat.from_extension(file.suffix[1:]) if file.suffix not in (".txt", ".owl") else None
    return by_suffix or rdf.RdfFormat.TURTLE  # which N-Triples is too


def _quads(file: File, syntax: rdf.RdfFormat) -> Iterator[rdf.Quad]:
    content = file.content().removeprefix(b"\xef\xbb\xbf")
    try:
        if b"<!ENTITY" in content and syntax == rdf.RdfFormat.RDF_XML:
            # Unlike the RDF parser, expat reads every form of entity, and stops those that grow without bound.
            content = ElementTree.tostring(ElementTree.fromstring(content), "utf-8")
        yield from rdf.parse(content, syntax, base_iri=_BASE, lenient=True)
    except (SyntaxError, ValueError) as error:
        raise unreadable(file, syntax.name, error) from error


class Statements:
    def __init__(self, files: list[File]) -> None:
        self.links: list[tuple[str, str, str]] = []
        self.classes: list[tuple[str, str]] = []
        self.texts: list[tuple[str, Text]] = []
        self.names: dict[str, str] = {}
        self.aliases: list[tuple[str, str]] = []
        self.left_out: Counter[str] = Counter()
        self.syntaxes: dict[str, None] = {}
        self._blanks: dict[tuple[int, str], str] = {}
        for number, file in enumerate(files):
            syntax = _format_of(file)
            self.syntaxes[syntax.name] = None
            for statement in _quads(file, syntax):
                self._add(statement, number)
        self._unwrap_labels()
        self._choose_language()
        self._take_names()
        self._look_through_blanks()
        self._keep_one_language()

    def name(self, iri: str) -> str:
        return self.names.get(iri) or _last_part(iri)

    def _id(self, node: rdf.NamedNode | rdf.BlankNode, file: int) -> str:
        if isinstance(node, rdf.BlankNode):  # Its label holds within one file, and the parser may draw it at random.
            return self._blanks.setdefault((file, node.value), f"{_BLANK}{len(self._blanks) + 1}")
        return node.value.removeprefix(_BASE)

    def _add(self, statement: rdf.Quad, file: int) -> None:
        subject, predicate, thing = statement.subject, statement.predicate.value, statement.object
        if isinstance(subject, rdf.Triple) or isinstance(thing, rdf.Triple):
            self.left_out["statements about statements"] += 1
        elif not isinstance(thing, rdf.Literal):
            self.links.append((self._id(subject, file), predicate, self._id(thing, file)))
        elif _last_part(thing.datatype.value) in _TEXT_TYPES or _last_part(predicate) in (*_NAMES, *_ALIASES):
            language = (thing.language or "").split("-")[0]
            self.texts.append((self._id(subject, file), Text(predicate, language, thing.value)))
        else:
            self.left_out["numbers, dates and other typed literals"] += 1

    def _unwrap_labels(self) -> None:
        """Turn the labels of SKOS-XL, each of which is a resource, into plain labels again."""
        forms = {label: text for label, text in self.texts if text.predicate == f"{_SKOS_XL}literalForm"}
        labelling = {f"{_SKOS_XL}{kind}Label" for kind in ("pref", "alt", "hidden")}
        pointers = [link for link in self.links if link[1] in labelling]
        labels = forms.keys() | {label for _, _, label in pointers}
        self.links = [link for link in self.links if link[0] not in labels and link[2] not in labels]
        self.texts = [(subject, text) for subject, text in self.texts if subject not in labels]
        self.texts += [(iri, forms[label]._replace(predicate=how)) for iri, how, label in pointers if label in forms]

    def _choose_language(self) -> None:
        """Take the language that names most things. English wins if it names nearly as many."""
        tagged = [(subject, text) for subject, text in self.texts if text.language]
        naming = [(subject, text) for subject, text in tagged if _last_part(text.predicate) in _NAMES]
        things = Counter(language for _, language in {(subject, text.language) for subject, text in naming or tagged})
        commonest = max(sorted(things), key=things.__getitem__, default="en")
        self.language = "en" if things["en"] >= 0.9 * things[commonest] else commonest
        self.other_languages = {text.language for _, text in tagged} - {self.language}

    def _is_foreign(self, text: Text) -> bool:
        return text.language not in ("", self.language)

    def _take_names(self) -> None:
        """Move names and aliases out of the texts. A thing's best name is shown, and its others become aliases."""
        labels: dict[str, list[tuple[bool, int, bool, str, str]]] = defaultdict(list)
        parts: dict[str, dict[int, str]] = defaultdict(dict)
        others = []
        for subject, text in self.texts:
            kind = _last_part(text.predicate)
            if kind in _NAMES and not (kind == "title" and text.predicate.startswith(_OF_PEOPLE)):
                order = self._is_foreign(text), _NAMES.index(kind), text.language != "en", text.language
                labels[subject].append((*order, text.value))
            elif kind in _NAME_PARTS:
                parts[subject].setdefault(_NAME_PARTS.index(kind), text.value)
            elif kind in _ALIASES:
                self.aliases.append((subject, text.value))
            else:
                others.append((subject, text))
        self.texts = others
        self.names = {subject: " ".join(own[place] for place in sorted(own)) for subject, own in parts.items()}
        for subject, own_labels in labels.items():
            self.names[subject], *rest = (label[-1] for label in sorted(own_labels))
            self.aliases += [(subject, alias) for alias in rest]

    def _is_nameless_blank(self, node: str) -> bool:
        return node.startswith(_BLANK) and node not in self.names

    def _look_through_blanks(self) -> None:
        """Pass the links and texts of each blank node that has no name to the things that point to it.

        Such a node is only structure: a list, an address or an OWL restriction.
        """
        inner: dict[str, list[tuple[str, str]]] = defaultdict(list)
        inner_texts: dict[str, list[Text]] = defaultdict(list)
        links, texts, budget = self.links, self.texts, _MOST_STEPS_EACH * len(self.links)
        self.links, self.texts = [], []
        for subject, text in texts:
            if self._is_nameless_blank(subject):
                inner_texts[subject].append(text)
            else:
                self.texts.append((subject, text))
        for subject, predicate, thing in links:
            if self._is_nameless_blank(subject):
                inner[subject].append((predicate, thing))
        reached: set[str] = set()
        for subject, predicate, thing in (link for link in links if link[0] not in inner):
            waiting, seen = [(predicate, thing)], set[str]()
            while waiting:
                how, node = waiting.pop()
                if (budget := budget - 1) < 0:
                    raise CmfError("Too many resources share one large web of blank nodes. Give those nodes names.")
                if not self._is_nameless_blank(node):
                    self._link(subject, how, node)
                elif node not in seen:
                    seen.add(node)
                    onward = inner.get(node, [])
                    how = dict(onward).get(_ON_PROPERTY, how)
                    waiting += [(how, end) for step, end in onward if step not in (_TYPE, _ON_PROPERTY)]
                    self.texts += [(subject, text) for text in inner_texts.get(node, [])]
            reached |= seen
        self.left_out["blank nodes that have no name, and belong to nothing"] = len({*inner, *inner_texts} - reached)

    def _link(self, subject: str, predicate: str, thing: str) -> None:
        if predicate == _TYPE:
            self.classes.append((subject, thing))
        elif thing != _NIL:
            self.links.append((subject, predicate, thing))

    def _keep_one_language(self) -> None:
        """Drop the texts in other languages, except where the chosen language has none in their place."""
        native = {(subject, text.predicate) for subject, text in self.texts if not self._is_foreign(text)}
        kept = [
            (iri, text) for iri, text in self.texts if not self._is_foreign(text) or (iri, text.predicate) not in native
        ]
        self.left_out["translations of texts"] = len(self.texts) - len(kept)
        self.texts = kept
