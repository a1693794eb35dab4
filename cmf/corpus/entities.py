"""What a stored corpus's entities are called, and how each is described."""

from __future__ import annotations

from collections import defaultdict, deque
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pyarrow as pa

from cmf.corpus import attributes
from cmf.corpus.relation import read_table
from cmf.corpus.text_column import TextColumn
from cmf.storage.manifests import Stored

ANCHORS = "anchors.parquet"  # Only a wiki has this file.


class Entities:
    """This holds the entities' names, ids and descriptions. Each column is read when it is first used."""

    def __init__(self, folder: Path) -> None:
        self.stored = Stored(folder)
        self.folder = folder
        self.name = folder.name
        self.manifest = self.stored.manifest
        self.size: int = self.manifest["entities"]
        self.language: str = self.manifest["language"]

    @cached_property
    def name_column(self) -> TextColumn:
        """Return the entities' names, of which no two are the same."""
        return TextColumn(self.stored.column("entities.parquet", "name"))

    @cached_property
    def id_column(self) -> TextColumn:
        """Return each entity's id, as the user's files gave it."""
        return TextColumn(self.stored.column("entities.parquet", "id"))

    @cached_property
    def summary_column(self) -> TextColumn:
        return TextColumn(self.stored.column("entities.parquet", "summary"))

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
        """Return each alias with its entity and its kind."""
        columns = read_table(self.stored.path("aliases.parquet")).to_pydict()
        return list(zip(columns["alias"], columns["entity"], columns["kind"], strict=True))

    def anchors(self) -> list[tuple[str, int, int]]:
        """Return each anchor: the words of a link, the entity that they lead to, and how often they do."""
        if not (self.folder / ANCHORS).exists():
            return []
        columns = read_table(self.stored.path(ANCHORS)).to_pydict()
        return list(zip(columns["anchor"], columns["entity"], columns["times"], strict=True))

    @cached_property
    def absent(self) -> dict[str, str]:
        """Return the names that the import left out, each with the reason."""
        columns = read_table(self.stored.path("absent.parquet")).to_pydict()
        return dict(zip(columns["name"], columns["reason"], strict=True))

    @property
    def attributes(self) -> dict[str, str]:
        """Return the user's own columns, each with its type."""
        return self.manifest["attributes"]

    def attribute_table(self, names: list[str] | None = None) -> pa.Table:
        return read_table(self.stored.path(attributes.FILE), names) if self.attributes else pa.table({})

    @property
    def has_ids(self) -> bool:
        """Tell whether the entities have ids of their own, and not just row numbers that the import gave them."""
        columns = [column for record in self.manifest["reading"] for column in record["columns"]]
        return not columns or any(column["address"] for column in columns if column["role"] == "entity")

    def _identities(self, columns: list[str]) -> list[tuple[str, str, int]]:
        """Return each numbered row's name, if it has one, its summary, and a hash of some of its cells."""
        called = zip(self.names, self.ids, strict=True)
        names = ("" if name == own else name.removesuffix(f" ({own})") for name, own in called)
        cells = self.attribute_table(columns).to_pylist() if columns else [{}] * self.size
        return list(zip(names, self.summaries, (hash(str(row)) for row in cells), strict=True))

    def _rows_by_content(self, other: Entities) -> np.ndarray:
        """Pair the rows that agree in everything, then those that agree in name and text, and then in name."""
        columns = sorted(self.attributes.keys() & other.attributes.keys())
        ours, theirs, found = self._identities(columns), other._identities(columns), np.full(other.size, -1)
        for parts in (3, 2, 1):
            waiting: dict[tuple[object, ...], deque[int]] = defaultdict(deque)
            for row in np.setdiff1d(np.arange(self.size), found).tolist():
                waiting[ours[row][:parts]].append(row)
            waiting.pop(("",), None)
            for row in np.flatnonzero(found < 0).tolist():
                if alike := waiting.get(theirs[row][:parts]):
                    found[row] = alike.popleft()
        return found

    def rows_of(self, other: Entities) -> np.ndarray:
        """Return, for each entity of another corpus, the row that has its id here, or -1. Row numbers are no ids."""
        if self.has_ids or other.has_ids:
            return self.id_column.rows_of(other.id_column)
        return self._rows_by_content(other)

    def url(self, entity: int) -> str | None:
        base = self.manifest["url"]
        return base + quote(self.name_column[entity].replace(" ", "_")) if base else None
