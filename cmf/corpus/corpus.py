"""A stored corpus, opened lazily."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from cmf.storage.arrays import load_array
from cmf.storage.blocks import BlockMatrix
from cmf.storage.folders import fingerprint, read_manifest

ENTITY = "entity"
_KINDS = {"categories": "category", "words": "word"}


def read_column(path: Path, column: str) -> list[Any]:
    import pyarrow.parquet as pq  # training reads no names, and starts sooner without it

    with pq.ParquetFile(path) as file:
        return file.read([column])[column].to_pylist()


@dataclass
class Relation:
    """An entity-by-something table."""

    name: str
    matrix: BlockMatrix
    joins_entities: bool  # its columns are the entities
    weighted: bool  # by the user's own weights
    cells: int
    used_columns: int

    @property
    def kind(self) -> str:
        """What one column is called."""
        return ENTITY if self.joins_entities else _KINDS.get(self.name, self.name)

    @cached_property
    def labels(self) -> list[str]:
        return read_column(self.matrix.folder / "labels.parquet", "label")

    @cached_property
    def lengths(self) -> np.ndarray:
        """How many columns each entity has."""
        return self.matrix.row_lengths()

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many entities have each column."""
        return self.matrix.column_lengths()


class Corpus:
    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        self.manifest = manifest = read_manifest(folder)
        self.size: int = manifest["entities"]
        self.language: str = manifest["language"]
        self.relations = {
            spec["name"]: Relation(
                spec["name"],
                BlockMatrix(folder / spec["place"], self.size, spec["columns"]),
                spec["joins_entities"],
                spec["weighted"],
                spec["cells"],
                spec["used_columns"],
            )
            for spec in manifest["relations"]
        }
        self.has_text = "tokens.npy" in manifest["files"]
        self.hash = fingerprint(manifest["hash"], manifest["relations"], self.language)

    def __repr__(self) -> str:
        return f"<Corpus {self.name!r}: {self.size:,} entities; {', '.join(self.relations)}>"

    def counts(self) -> dict[str, int]:
        columns = {name: relation.used_columns for name, relation in self.relations.items()}
        links = self.relations["links"].cells if "links" in self.relations else 0
        return {"entities": self.size, **{name: columns.get(name, 0) for name in _KINDS}, "links": links}

    @cached_property
    def names(self) -> list[str]:
        return read_column(self.folder / "entities.parquet", "name")

    @cached_property
    def summaries(self) -> list[str]:
        return read_column(self.folder / "entities.parquet", "summary")

    @cached_property
    def aliases(self) -> list[tuple[str, int, str]]:
        """(alias, entity, what kind of alias)"""
        columns = (read_column(self.folder / "aliases.parquet", name) for name in ("alias", "entity", "kind"))
        return list(zip(*columns, strict=True))

    @cached_property
    def absent(self) -> dict[str, str]:
        """Names that the import left out, with the reason."""
        path = self.folder / "absent.parquet"
        return dict(zip(read_column(path, "name"), read_column(path, "reason"), strict=True))

    @cached_property
    def popularity(self) -> np.ndarray:
        """How well known each entity is: the entities that point to it, then its own cells."""
        pointing = sum(relation.sizes for relation in self.relations.values() if relation.joins_entities)
        own = np.sum([relation.lengths for relation in self.relations.values()], axis=0)
        return pointing + own / (own + 1)

    @property
    def category_parents(self) -> BlockMatrix | None:
        folder = self.folder / "category_parents"
        return BlockMatrix.open(folder) if folder.exists() else None

    @property
    def title_words(self) -> BlockMatrix:
        """Entity by word: the words of its name and aliases."""
        return BlockMatrix.open(self.folder / "title_words")

    def text(self) -> tuple[np.ndarray, np.ndarray]:
        """All tokens in order, a link to entity e as ~e, and where each entity's tokens start."""
        return load_array(self.folder / "tokens.npy"), load_array(self.folder / "token_offsets.npy")

    def url(self, entity: int) -> str | None:
        base = self.manifest["url"]
        return base + quote(self.names[entity].replace(" ", "_")) if base else None
