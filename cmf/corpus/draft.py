"""What a source hands over; writing.py stores it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.attributes import Attribute
from cmf.corpus.tokens import MENTION, Tokens
from cmf.printable import shortened

OPENING_CHARACTERS = 1200  # about the 256 word pieces that a sentence encoder reads
SUMMARY_CHARACTERS = 240
SMALLEST_WEIGHT = float(np.finfo(np.float32).tiny)


@dataclass
class Edges:
    """Edges are a relation of labels or, without `labels`, a graph, whose columns are the entities themselves."""

    rows: np.ndarray
    columns: np.ndarray
    labels: list[str] | None = None
    weights: np.ndarray | None = None
    parents: Edges | None = None  # from each label to those above it
    types: np.ndarray | None = None  # This is the place of each link's type in `type_names`, or negative.
    type_names: list[str] = field(default_factory=list)
    ids: list[str] | None = None  # These are the user's own codes for the labels, where a table has named them.

    def matrix(self, rows: int) -> scipy.sparse.csr_array:
        """Return the cells as a matrix. Repeated cells add up if they have weights, and count once if not."""

        if self.weights is None:
            values = np.ones(len(self.rows), np.float32)
        else:
            values = np.maximum(self.weights, SMALLEST_WEIGHT, dtype=np.float32)
            values[self.weights <= 0] = 0
        shape = (rows, rows if self.labels is None else len(self.labels))
        places = (self.rows.astype(np.int32, copy=False), self.columns.astype(np.int32, copy=False))
        matrix = scipy.sparse.csr_array((values, places), shape=shape)
        if self.weights is None:
            matrix.data[:] = 1
        return matrix

    def matrices(self, rows: int) -> Iterator[scipy.sparse.csr_array]:
        """Yield the whole matrix as one batch, in the form that `Links.matrices` gives."""
        yield self.matrix(rows)


@dataclass
class Links:
    """Links are a graph without weights, which is never held whole.

    A batch lists the targets of some consecutive entities.
    """

    batches: Callable[[], Iterable[Tokens]]

    def matrices(self, entities: int) -> Iterator[scipy.sparse.csr_array]:
        """Yield the rows of each batch. A repeated link counts once."""

        for batch in self.batches():
            cells = np.ones(len(batch.ids), np.float32), batch.ids, batch.offsets
            rows = scipy.sparse.csr_array(cells, shape=(len(batch.offsets) - 1, entities))
            rows.sum_duplicates()
            yield rows.sign()


@dataclass
class TextBatch:
    """A batch holds the texts of some consecutive entities."""

    tokens: Tokens  # a link to entity e is ~e
    openings: list[str]  # from `opening_of`


@dataclass
class Text:
    batches: Callable[[], Iterable[TextBatch]]  # all entities in order


@dataclass
class Dense:
    vectors: np.ndarray  # a row for each entity; zero if it has none


Source = Edges | Links | Text | Dense


@dataclass
class Draft:
    source: str  # one line that tells a reader what this corpus is
    names: list[str]  # distinct
    relations: dict[str, Source]  # the first of each kind is its main one
    ids: list[str] | None = None  # the user's own, if they are not the names
    summaries: list[str] | None = None  # by default, how the main text opens
    aliases: list[tuple[str, int, str]] = field(default_factory=list)  # (alias, entity, what kind of alias)
    anchors: pa.Table | None = None  # It counts the `times` that a wiki's links with an `anchor` lead to an `entity`.
    attributes: dict[str, Attribute] = field(default_factory=dict)  # These are the user's own columns.
    absent: dict[str, str] = field(default_factory=dict)  # a name that is no entity, and why
    left_out: Counter[str] = field(default_factory=Counter)
    reading: list[dict[str, Any]] = field(default_factory=list)  # how each file was read
    options: dict[str, Any] = field(default_factory=dict)  # what else the user said about reading them
    sources: list[str] = field(default_factory=list)  # `refresh` reads these paths again.
    language: str = ""
    url: str = ""  # an article's address, less its title
    wiki: bool = False  # its names follow a wiki's title rules
    partial: bool = False
    seeks_mentions: bool = True


def opening_of(text: str, characters: int = OPENING_CHARACTERS) -> str:
    for reach in (characters + 50, 4 * characters):  # The first is enough, unless much of it is blank.
        opening = " ".join(text[:reach].replace(MENTION, "").split())
        if len(opening) > characters or len(text) <= reach:
            break
    return shortened(opening, characters)


def summarize(text: str) -> str:
    return opening_of(text, SUMMARY_CHARACTERS)
