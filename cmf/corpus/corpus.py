"""A stored corpus. What it loads lazily lives on it, and goes with it."""

from __future__ import annotations

import copy
import weakref
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import numpy as np
import scipy  # it loads scipy.sparse on first use; a search needs none

from cmf.corpus.kinds import ENTITY, Kind
from cmf.corpus.relation import Relation, read_table, read_texts
from cmf.errors import CmfError
from cmf.memo import Memo
from cmf.storage.manifests import Stored, fingerprint

if TYPE_CHECKING:
    from cmf.corpus.names import Names
    from cmf.corpus.text_column import TextColumn


def _relations_of_format_1(stored: Stored) -> list[dict[str, Any]]:
    """Format 1 told a relation's kind by its name, and kept the text's and the hierarchy's files at the top."""
    relations = []
    for old in stored.manifest["relations"]:
        kind = Kind.GRAPH if old["joins_entities"] else Kind.LABELS
        parts = {"cells": old["place"], "labels": f"{old['place']}/labels.parquet"}
        if old["place"] == "words":
            kind = Kind.TEXT
            parts |= {"tokens": "tokens.npy", "token_offsets": "token_offsets.npy"}
            parts |= {"name_words": "title_words", "openings": "entities.parquet"}
        if old["name"] == "categories" and stored.has("category_parents/shape.json"):
            parts["parents"] = "category_parents"
        relations.append(old | {"kind": kind, "parts": parts})
    return relations


def _nouns(relations: list[dict[str, Any]]) -> dict[str, str]:
    """What one column of each relation is called. No two kinds of thing share a noun."""
    nouns = {spec["name"]: ENTITY for spec in relations if spec["kind"] == Kind.GRAPH}
    texts = [spec["name"] for spec in relations if spec["kind"] == Kind.TEXT]
    nouns |= dict.fromkeys(texts[:1], "word")
    for spec in relations:
        if spec["name"] not in nouns:
            noun = {"categories": "category", "words": "word"}.get(spec["name"], spec["name"])
            taken = noun in (ENTITY, "all", *nouns.values())
            nouns[spec["name"]] = f"{spec['name']} ({spec['kind']})" if taken else noun
    return nouns


class Corpus:
    def __init__(self, folder: Path) -> None:
        self.stored = Stored(folder)
        self.folder = folder
        self.name = folder.name
        self.manifest = self.stored.manifest
        self.size: int = self.manifest["entities"]
        self.language: str = self.manifest["language"]
        self.hash = fingerprint(self.manifest["hash"], self.manifest["relations"], self.language)
        self.scratch: Path | None = None  # of a corpus with no name: the folder that holds it and its cache
        self.memo = Memo()
        specs = _relations_of_format_1(self.stored) if self.manifest["format"] == 1 else self.manifest["relations"]
        nouns = _nouns(specs)
        self.relations = {spec["name"]: self._relation(spec, nouns[spec["name"]]) for spec in specs}

    def _relation(self, spec: dict[str, Any], noun: str) -> Relation:
        parts = {part: partial(self.stored.path, name) for part, name in spec["parts"].items()}
        counts = {key: spec[key] for key in ("columns", "used_columns", "cells")}
        return Relation(spec["name"], Kind(spec["kind"]), noun, spec["weighted"], parts=parts, **counts)

    @staticmethod
    def from_frames(name: str | None = None, roles: dict[str, str] | None = None, **frames: Any) -> Corpus:
        """Each frame is a table as `cmf import` reads it, a networkx graph or a SciPy sparse matrix."""
        from cmf.api import ImportOptions, corpus_from_frames

        return corpus_from_frames(name, frames, ImportOptions(roles=roles or {}))

    def __repr__(self) -> str:
        return f"<Corpus {self.name!r}: {self.size:,} entities; {', '.join(self.relations)}>"

    def with_relations(self, changed: list[Relation], change: object) -> Corpus:
        """A corpus of the same entities, with some relations replaced or added. `change` tells it from this one."""
        other = copy.copy(self)
        for name, member in vars(Corpus).items():
            if isinstance(member, cached_property):
                vars(other).pop(name, None)
        other.relations = self.relations | {relation.name: relation for relation in changed}
        other.hash = fingerprint(self.hash, change)
        other.memo = Memo()
        return other

    def of_kind(self, kind: Kind) -> list[Relation]:
        return [relation for relation in self.relations.values() if relation.kind is kind]

    def main(self, kind: Kind) -> Relation | None:
        """The first relation of a kind: a wiki's links, categories or words."""
        return next(iter(self.of_kind(kind)), None)

    def relation(self, name: str) -> Relation:
        """By its name, in any letter case."""
        spelled = {other.casefold(): other for other in self.relations}
        found = self.relations.get(name) or self.relations.get(spelled.get(name.casefold(), ""))
        if not found:
            raise CmfError(f"Corpus '{self.name}' has no relation '{name}'. It has {', '.join(self.relations)}.")
        return found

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

    @cached_property
    def name_column(self) -> TextColumn:
        """What each entity is called. No two are alike."""
        return read_texts(self.stored.path("entities.parquet"), "name")

    @cached_property
    def id_column(self) -> TextColumn:
        """Each entity's id in the user's files. Format 1 kept it among the aliases."""
        if self.manifest["format"] > 1:
            return read_texts(self.stored.path("entities.parquet"), "id")
        import pyarrow as pa

        from cmf.corpus.text_column import TextColumn

        given = {entity: alias for alias, entity, kind in self.aliases if kind == "id"}
        return TextColumn(pa.chunked_array([[given.get(entity, name) for entity, name in enumerate(self.names)]]))

    @cached_property
    def summary_column(self) -> TextColumn:
        return read_texts(self.stored.path("entities.parquet"), "summary")

    @cached_property
    def names(self) -> list[str]:
        return self.name_column.texts

    @cached_property
    def ids(self) -> list[str]:
        return self.id_column.texts

    @cached_property
    def summaries(self) -> list[str]:
        return self.summary_column.texts

    @cached_property
    def aliases(self) -> list[tuple[str, int, str]]:
        """(alias, entity, what kind of alias)"""
        columns = read_table(self.stored.path("aliases.parquet")).to_pydict()
        return list(zip(columns["alias"], columns["entity"], columns["kind"], strict=True))

    @cached_property
    def absent(self) -> dict[str, str]:
        """Names that the import left out, with the reason."""
        columns = read_table(self.stored.path("absent.parquet")).to_pydict()
        return dict(zip(columns["name"], columns["reason"], strict=True))

    @cached_property
    def lookup(self) -> Names:
        from cmf.corpus.names import Names

        return Names(weakref.proxy(self))  # no cycle, so a corpus with no name is removed as soon as it is dropped

    @cached_property
    def popularity(self) -> np.ndarray:
        """How well known each entity is: the entities that point to it, then its own cells."""
        pointing = sum(relation.sizes for relation in self.of_kind(Kind.GRAPH))
        own = np.sum([relation.lengths for relation in self.relations.values()], axis=0)
        return pointing + own / (own + 1)

    def both_ways(self, graph: Relation) -> scipy.sparse.csr_array:
        """A graph without its direction, whole and in memory."""

        def build() -> scipy.sparse.csr_array:
            links = graph.matrix.whole()
            return (links + links.T).tocsr()

        return self.memo.get(("both ways", graph.name), build)

    def rows_of(self, other: Corpus) -> np.ndarray:
        """Return, for each entity of another corpus, the row that has its id here, or -1."""
        return self.id_column.rows_of(other.id_column)

    def url(self, entity: int) -> str | None:
        base = self.manifest["url"]
        return base + quote(self.name_column[entity].replace(" ", "_")) if base else None
