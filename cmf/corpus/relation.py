"""A stored relation: what each entity has of one kind of thing."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from cmf.corpus.kinds import Kind
from cmf.corpus.text_column import TextColumn
from cmf.storage.arrays import load_array
from cmf.storage.blocks import BlockMatrix


def read_table(path: Path, columns: list[str] | None = None) -> pa.Table:
    with pq.ParquetFile(path) as file:
        return file.read(columns)


def read_texts(path: Path, column: str) -> TextColumn:

    return TextColumn(read_table(path, [column])[column])


@dataclass(frozen=True, eq=False)
class Relation:
    name: str
    kind: Kind
    noun: str  # what one column is called: entity, category, word, or else the relation's name
    weighted: bool  # by the user's own weights
    columns: int
    used_columns: int
    cells: int
    parts: Mapping[str, Callable[[], Path]]  # each verifies a file or a folder of blocks, and gives its place
    # A run may learn these.
    takes_names: bool = True  # The words of an entity's name count in its text.
    takes_words: bool = False  # Its labels are likened by their words.
    power: float = 1  # The user's weights are raised to this.
    both_ways: bool = False  # Its links have no direction, though each is listed once.

    @cached_property
    def matrix(self) -> BlockMatrix:
        """Return the cells of any kind but vectors. Those of a text are word counts."""
        return BlockMatrix.open(self.parts["cells"]())

    def label_column(self) -> TextColumn:
        return read_texts(self.parts["labels"](), "label")

    @cached_property
    def label_ids(self) -> TextColumn:
        """Return the user's own codes for the labels. Unless a table named those, they are the labels themselves."""
        path = self.parts["labels"]()
        return read_texts(path, "id" if "id" in pq.read_schema(path).names else "label")

    @cached_property
    def labels(self) -> list[str]:
        """Return the names of the columns of labels or of a text."""
        return self.label_column().texts

    @cached_property
    def column_of(self) -> dict[str, int]:
        return {label: column for column, label in enumerate(self.labels)}

    def column_called(self, name_or_id: str) -> int | None:
        return self.column_of[name_or_id] if name_or_id in self.column_of else self.label_ids.row_of(name_or_id)

    def _stored(self, part: str, count: Callable[[BlockMatrix], np.ndarray]) -> np.ndarray:
        """Load counts that lie beside the cells, or else work them out."""
        if part not in self.parts:
            return count(self.matrix)
        return np.array(load_array(self.parts[part]()))  # Windows cannot delete a corpus while a file is mapped

    def as_learned(self, fields: Mapping[str, Mapping[str, Any]]) -> "Relation":
        """Return the relation in the form that a run learned.

        `fields` is what a run's manifest records of each relation.
        """
        learned = fields.get(self.name, {})
        form = {name: learned[name] for name in ("takes_names", "takes_words", "power", "both_ways") if name in learned}
        return replace(self, **form) if form else self

    def with_cells(self, matrix: BlockMatrix, **paths: Path) -> "Relation":
        """Return the relation with other cells, and other parts that go with them."""
        kept = {part: place for part, place in self.parts.items() if part not in ("lengths", "sizes")}
        changed = {part: partial(Path, path) for part, path in (paths | {"cells": matrix.folder}).items()}
        return replace(self, parts=kept | changed, cells=matrix.cells)

    @cached_property
    def lengths(self) -> np.ndarray:
        """Return how many columns each entity has."""
        if self.kind is Kind.VECTORS:
            return np.where(self.vectors().any(axis=1), self.columns, 0)
        return self._stored("lengths", BlockMatrix.row_lengths)

    @cached_property
    def sizes(self) -> np.ndarray:
        """Return how many entities have each column."""
        if self.kind is Kind.VECTORS:
            return np.full(self.columns, self.cells // self.columns)
        return self._stored("sizes", BlockMatrix.column_lengths)

    @cached_property
    def parents(self) -> BlockMatrix | None:
        """Return the hierarchy as a matrix of label by label, or None if there is none."""
        return BlockMatrix.open(self.parts["parents"]()) if "parents" in self.parts else None

    @cached_property
    def name_words(self) -> BlockMatrix:
        """Return the words of each entity's name and aliases, on the columns of this text."""
        return BlockMatrix.open(self.parts["name_words"]())

    @cached_property
    def types(self) -> list[str]:
        """Return the types of a graph's links, if it has any."""
        return read_texts(self.parts["types"](), "type").texts if "types" in self.parts else []

    @cached_property
    def triples(self) -> np.ndarray:
        """Return the typed links. Each is an entity, a place in `types`, and the entity that it links to."""
        return np.array(load_array(self.parts["triples"]()))

    def tokens(self) -> tuple[np.ndarray, np.ndarray]:
        """Return a text's tokens in order, and where each entity's tokens start. A link to entity e is ~e."""
        return load_array(self.parts["tokens"]()), load_array(self.parts["token_offsets"]())

    def openings(self) -> Iterator[list[str]]:
        """Yield how each entity's text opens, as written, a batch at a time."""
        with pq.ParquetFile(self.parts["openings"]()) as file:
            for batch in file.iter_batches(4096, columns=file.schema_arrow.names[-1:]):
                yield batch.column(0).to_pylist()

    def vectors(self) -> np.ndarray:
        """Return the rows of a relation of vectors. An entity that has none gets zeros."""
        return load_array(self.parts["vectors"]())


def relation_of(spec: dict[str, Any], noun: str, path_of: Callable[[str], Path]) -> Relation:
    """Open a relation from `spec`, its entry in a manifest. `path_of` gives the place of a file of the corpus."""
    parts = {part: partial(path_of, name) for part, name in spec["parts"].items()}
    counts = {key: spec[key] for key in ("columns", "used_columns", "cells")}
    return Relation(spec["name"], Kind(spec["kind"]), noun, spec["weighted"], parts=parts, **counts)
