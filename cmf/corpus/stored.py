"""A stored corpus as data: its entities and its relations. What it loads lazily lives on it, and goes with it."""

from __future__ import annotations

import copy
import weakref
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.attention import attention_of
from cmf.corpus.entities import Entities
from cmf.corpus.kinds import ENTITY, MENTIONS, NAMES, Kind
from cmf.corpus.names import Names
from cmf.corpus.relation import Relation, relation_of
from cmf.errors import CmfError
from cmf.memo import Memo
from cmf.storage.checksums import fingerprint


def _nouns(relations: list[dict[str, Any]]) -> dict[str, str]:
    """Return what one column of each relation is called. No two kinds of thing share a noun."""
    nouns = {spec["name"]: ENTITY for spec in relations if spec["kind"] == Kind.GRAPH}
    texts = [spec["name"] for spec in relations if spec["kind"] == Kind.TEXT]
    nouns |= dict.fromkeys(texts[:1], "word")
    for spec in relations:
        if spec["name"] not in nouns:
            noun = {"categories": "category", "words": "word"}.get(spec["name"], spec["name"])
            taken = noun in (ENTITY, "all", *nouns.values())
            nouns[spec["name"]] = f"{spec['name']} ({spec['kind']})" if taken else noun
    return nouns


class StoredCorpus(Entities):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.hash: str = self.manifest["identity"]
        self.scratch: Path | None = None  # of a corpus with no name: the folder that holds it and its cache
        self.memo = Memo()
        specs = self.manifest["relations"]
        nouns = _nouns(specs)
        self.relations = {spec["name"]: relation_of(spec, nouns[spec["name"]], self.stored.path) for spec in specs}

    def __repr__(self) -> str:
        return f"<Corpus {self.name!r}: {self.size:,} entities; {', '.join(self.relations)}>"

    def with_relations(self, changed: list[Relation], change: object) -> StoredCorpus:
        """Return a corpus of the same entities, with some relations replaced or added.

        `change` tells it from this one.
        """
        other = copy.copy(self)
        for name, member in (vars(Entities) | vars(StoredCorpus)).items():
            if isinstance(member, cached_property):
                vars(other).pop(name, None)
        other.relations = self.relations | {relation.name: relation for relation in changed}
        other.hash = fingerprint(self.hash, change)
        other.memo = Memo()
        return other

    def of_kind(self, kind: Kind) -> list[Relation]:
        return [relation for relation in self.relations.values() if relation.kind is kind]

    def main(self, kind: Kind) -> Relation | None:
        """Return the first relation of a kind: a wiki's links, categories or words. Mentions are never the links."""
        return next((relation for relation in self.of_kind(kind) if relation.name != MENTIONS), None)

    def relation(self, name: str) -> Relation:
        """Return the relation of this name, in any letter case."""
        spelled = {other.casefold(): other for other in self.relations}
        found = self.relations.get(name) or self.relations.get(spelled.get(name.casefold(), ""))
        if not found:
            raise CmfError(f"Corpus '{self.name}' has no relation '{name}'. It has {', '.join(self.relations)}.")
        return found

    def field_named(self, name: str, fields: Sequence[str]) -> str:
        """Return the field that a name means.

        A field goes by the name of its relation, or by the heading of a column that fed it, in any letter case.
        """
        columns = [column for record in self.manifest["reading"] for column in record["columns"]]
        called = {
            one["column"].casefold(): one["relation"] or (NAMES if one["role"] in ("name", "entity") else "")
            for one in columns
        }
        found = (called | {field.casefold(): field for field in fields}).get(name.casefold())
        if found is None or found not in fields:
            raise CmfError(f"There is no field '{name}'. The fields are {', '.join(fields)}.")
        return name if name in fields else found

    def column_names(self, relation: Relation) -> list[str]:
        if relation.kind is Kind.VECTORS:
            return [f"d{column}" for column in range(relation.columns)]
        return self.names if relation.kind is Kind.GRAPH else relation.labels

    def counts(self) -> dict[str, int]:
        graph, labels, text = (self.main(kind) for kind in (Kind.GRAPH, Kind.LABELS, Kind.TEXT))
        return {
            "entities": self.size,
            "categories": labels.used_columns if labels else 0,
            "words": text.used_columns if text else 0,
            "links": graph.cells if graph else 0,
        }

    def counts_to_show(self) -> dict[str, int]:
        """Return the counts, with that of the labels under their own relation's name, such as users."""
        labels = self.main(Kind.LABELS)
        called = {"categories": f"values of {labels.name}"} if labels and labels.name != "categories" else {}
        return {called.get(what, what): count for what, count in self.counts().items()}

    @cached_property
    def lookup(self) -> Names:
        return Names(weakref.proxy(self), self.prominence)  # Without a cycle, a dropped corpus goes at once.

    def _known_by(self, relations: list[Relation]) -> np.ndarray:
        pointing = sum(relation.sizes for relation in self.of_kind(Kind.GRAPH))
        own = sum((relation.lengths for relation in relations), np.zeros(self.size))
        return pointing + own / (own + 1)

    @cached_property
    def popularity(self) -> np.ndarray:
        """Return how well known each entity is, by the entities that point to it and then by its own cells."""
        return self._known_by(list(self.relations.values()))

    @cached_property
    def attention(self) -> tuple[str, np.ndarray] | None:
        return attention_of(self)

    @cached_property
    def prominence(self) -> np.ndarray:
        """Return how likely a person is to mean each entity.

        A long name does not count here. A user's column may, but never in training.
        """
        known = self._known_by([relation for name, relation in self.relations.items() if name != NAMES])
        return known + self.attention[1] if self.attention else known

    @cached_property
    def names_are_topics(self) -> bool:
        """Tell whether the entities' names say what they are about.

        They do in a wiki, whose texts speak of its entities by name. In a catalogue, a name only labels its row.
        """
        if NAMES in self.relations:
            return MENTIONS in self.relations and self.relations[MENTIONS].cells >= self.size
        names = self.name_column.take(np.random.default_rng(0).permutation(self.size)[:100]).texts
        return 2 * sum(any(map(str.isalpha, name)) for name in names) > len(names)

    def both_ways(self, graph: Relation) -> scipy.sparse.csr_array:
        """Return a graph without its direction, whole and in memory."""

        def build() -> scipy.sparse.csr_array:
            links = graph.matrix.whole()
            return (links + links.T).tocsr()

        return self.memo.get(("both ways", graph.name), build)
