"""A draft becomes a stored corpus."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.attributes import write_attributes
from cmf.corpus.draft import SUMMARY_CHARACTERS, Dense, Draft, Edges, Links, Source, Text
from cmf.corpus.entities import ANCHORS
from cmf.corpus.kinds import MENTIONS, NAMES, Kind
from cmf.corpus.mentions import FEWEST_TESTED, LEAST_LIFT, finder_for, lift, mentions_in
from cmf.corpus.relation import relation_of
from cmf.corpus.tokens import MENTION, Tokens, tokenize, tokens_in
from cmf.corpus.vocabulary import Vocabulary
from cmf.errors import CmfError
from cmf.printable import shortened
from cmf.progress import Progress
from cmf.storage.arrays import array_writer, offsets_of, runs_of, save_array
from cmf.storage.blocks import BlockMatrix
from cmf.storage.checksums import fingerprint
from cmf.storage.manifests import checksums_of, write_manifest
from cmf.storage.pool import in_order, made_ahead
from cmf.version import __version__

_UNSETTLED = "unsettled.npy"


def write_columns(path: Path, **columns: Iterable[object]) -> None:
    kinds = {name: pa.int32() if name == "entity" else pa.string() for name in columns}
    table = pa.table({name: pa.array(values, kinds[name]) for name, values in columns.items()})
    pq.write_table(table, path, use_dictionary=False, write_statistics=False)


def write_labels(folder: Path, labels: list[str], ids: list[str] | None) -> None:
    write_columns(folder / "labels.parquet", label=labels, **({"id": ids} if ids and ids != labels else {}))


def write_aliases(folder: Path, aliases: list[tuple[str, int, str]]) -> None:
    write_columns(
        folder / "aliases.parquet",
        alias=[alias for alias, _, _ in aliases],
        entity=[entity for _, entity, _ in aliases],
        kind=[kind for _, _, kind in aliases],
    )


@contextmanager
def openings_writer(path: Path) -> Iterator[Callable[[list[str]], None]]:
    """Yield a function that appends the openings of some consecutive entities."""
    schema = pa.schema({"opening": pa.string()})
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        yield lambda openings: writer.write_table(pa.table({"opening": openings}, schema))


def parts_in(folder: Path) -> dict[str, str]:
    """Return a relation's parts, each with its place in the corpus's folder."""
    return {path.stem: f"{folder.name}/{path.name}" for path in sorted(folder.iterdir())}


def write_types(folder: Path, triples: np.ndarray, names: list[str]) -> None:
    """Store the typed links in order, once each. Each is an entity, a type and the entity that it links to."""
    triples = triples[np.lexsort(triples.T[::-1])].astype(np.int32)
    save_array(folder / "triples.npy", triples[np.diff(triples, axis=0, prepend=-1).any(axis=1)])
    write_columns(folder / "types.parquet", type=names)


def write_counts(matrix: BlockMatrix) -> tuple[np.ndarray, np.ndarray]:
    """Store and return the number of cells in each row and in each column.

    They lie beside the matrix, so that a search need not read it.
    """
    lengths, sizes = matrix.row_lengths(), matrix.column_lengths()
    save_array(matrix.folder.parent / "lengths.npy", lengths)
    save_array(matrix.folder.parent / "sizes.npy", sizes)
    return lengths, sizes


@dataclass
class _Writer:
    """The writer gives each relation a folder, whose files and folders are its parts."""

    draft: Draft

    def __post_init__(self) -> None:
        self.entities = len(self.draft.names)
        self.related = np.zeros(self.entities, bool)
        self.looped = np.zeros(self.entities, bool)  # a link to itself counts once, in however many relations
        self.summaries = self.draft.summaries

    def relation(self, source: Source, folder: Path) -> dict[str, Any]:
        folder.mkdir()
        if isinstance(source, Edges) and source.labels is not None:
            described = self._labels(source, source.labels, folder)
        elif isinstance(source, Edges | Links):
            described = self._graph(source, folder)
        elif isinstance(source, Text):
            described = self._text(source, folder, source is self.draft.relations.get(NAMES))
        else:
            described = self._dense(source, folder)
        weighted = isinstance(source, Edges) and source.weights is not None
        return described | {"weighted": weighted, "parts": parts_in(folder)}

    def _describe(self, kind: Kind, matrix: BlockMatrix) -> dict[str, Any]:
        lengths, sizes = write_counts(matrix)
        used = sizes > 0
        self.related[lengths > 0] = True
        if kind is Kind.GRAPH:
            self.related[used] = True
        return {"kind": kind, "columns": matrix.columns, "used_columns": int(used.sum()), "cells": int(lengths.sum())}

    def _graph(self, links: Edges | Links, folder: Path) -> dict[str, Any]:
        def without_loops() -> Iterator[scipy.sparse.csr_array]:
            start = 0
            for rows in links.matrices(self.entities):
                sources = np.arange(start, start + rows.shape[0], dtype=np.int32)
                start += len(sources)
                own = rows.indices == np.repeat(sources, np.diff(rows.indptr))
                self.looped[rows.indices[own & (rows.data != 0)]] = True
                rows.data[own] = 0
                rows.eliminate_zeros()
                yield rows

        shape = self.entities, self.entities
        if isinstance(links, Edges) and links.types is not None:
            triples = np.stack([links.rows, links.types, links.columns], axis=1)
            write_types(folder, triples[(links.types >= 0) & (links.rows != links.columns)], links.type_names)
        return self._describe(Kind.GRAPH, BlockMatrix.from_parts(folder / "cells", shape, without_loops()))

    def _labels(self, edges: Edges, labels: list[str], folder: Path) -> dict[str, Any]:
        write_labels(folder, labels, edges.ids)
        if edges.parents and len(edges.parents.rows):
            BlockMatrix.from_csr(folder / "parents", edges.parents.matrix(len(labels)))
        matrix = edges.matrix(self.entities)
        matrix.eliminate_zeros()
        return self._describe(Kind.LABELS, BlockMatrix.from_csr(folder / "cells", matrix))

    @cached_property
    def _name_tokens(self) -> Tokens:
        called = [[name] for name in self.draft.names]
        for alias, entity, kind in self.draft.aliases:
            if kind in ("alias", "redirect"):
                called[entity].append(alias)
        return tokenize([" ".join(names).replace(MENTION, " ") for names in called], self.draft.language)

    def _write_as_they_come(self, text: Text, vocabulary: Vocabulary, folder: Path, is_of_names: bool) -> np.ndarray:
        """Write the openings, and the tokens by their first numbers. Return where each entity's tokens start."""
        lengths: list[np.ndarray] = []
        summaries: list[str] = []
        with (
            array_writer(folder / _UNSETTLED, np.int32) as append_tokens,
            openings_writer(folder / "openings.parquet") as append_openings,
        ):
            for batch in made_ahead(text.batches()):
                tokens = vocabulary.numbered(batch.tokens)
                append_tokens(tokens.ids)
                lengths.append(np.diff(tokens.offsets))
                append_openings(batch.openings)
                if self.summaries is None and not is_of_names:
                    summaries.extend(shortened(opening, SUMMARY_CHARACTERS) for opening in batch.openings)
        pa.default_memory_pool().release_unused()
        self.summaries = self.summaries or summaries
        return offsets_of(np.concatenate(lengths))

    def _text(self, text: Text, folder: Path, is_of_names: bool) -> dict[str, Any]:
        """Stream a text's tokens, counts and openings to disk, and return its entry in the manifest."""
        vocabulary = Vocabulary()
        names = vocabulary.numbered(self._name_tokens)
        offsets = self._write_as_they_come(text, vocabulary, folder, is_of_names)
        words, places, rare = vocabulary.settle()
        self.draft.left_out["rare words"] += rare
        lengths: list[np.ndarray] = []

        def settled(span: slice) -> tuple[Tokens, scipy.sparse.csr_array]:
            tokens = tokens_in(folder / _UNSETTLED, offsets, span).renumbered(places)
            return tokens, tokens.counts(len(words))

        with array_writer(folder / "tokens.npy", np.int32) as append_tokens:

            def counted() -> Iterator[scipy.sparse.csr_array]:
                for tokens, counts in in_order(settled, runs_of(offsets)):
                    append_tokens(tokens.ids)
                    lengths.append(np.diff(tokens.offsets))
                    yield counts

            matrix = BlockMatrix.from_parts(folder / "cells", (self.entities, len(words)), counted())
        (folder / _UNSETTLED).unlink()
        save_array(folder / "token_offsets.npy", offsets_of(np.concatenate(lengths)))
        BlockMatrix.from_csr(folder / "name_words", names.renumbered(places).counts(len(words)).sign())
        write_columns(folder / "labels.parquet", label=words)
        return self._describe(Kind.TEXT, matrix)

    def _dense(self, dense: Dense, folder: Path) -> dict[str, Any]:
        vectors = np.asarray(dense.vectors, np.float32)
        if not np.isfinite(vectors).all():
            raise CmfError("A vector holds a value that is missing, infinite or too large. Mend or remove that row.")
        save_array(folder / "vectors.npy", vectors)
        present = vectors.any(axis=1)
        self.related |= present
        width = vectors.shape[1]
        return {"kind": Kind.VECTORS, "columns": width, "used_columns": width, "cells": int(present.sum()) * width}


def _main_ones_first(relations: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the first relation of each kind, in the paper's order X, Y, Z, and then the others."""
    firsts = {one["kind"]: one for one in reversed(relations) if one["name"] != MENTIONS}
    mains = [firsts[kind] for kind in Kind if kind in firsts]
    return mains + [relation for relation in relations if relation not in mains]


def _mentions(
    draft: Draft, relations: list[dict[str, Any]], writer: _Writer, folder: Path, progress: Progress
) -> list[dict[str, Any]]:
    """Store the mentions, and return their entry in the manifest as a list.

    They are left out if the texts are plainly not about what they name.
    """
    texts = [spec for spec in relations if spec["kind"] == Kind.TEXT and spec["name"] != NAMES]
    if not texts or not draft.seeks_mentions or MENTIONS in draft.relations:
        return []
    progress.begin("Finding the entities that the texts name")
    text = relation_of(texts[0], "word", folder.joinpath)
    found = mentions_in(text, finder_for(text, draft.names, draft.aliases, draft.language))
    if not found.nnz or (found.nnz >= FEWEST_TESTED and lift(text, found) < LEAST_LIFT):
        draft.left_out["mentions of entities' names, which seem to be mere words"] = found.nnz
        return []
    edges = Edges(*found.nonzero())
    return [{"name": MENTIONS, **writer.relation(edges, folder / f"relation-{len(draft.relations)}")}]


def _write_relations(writer: _Writer, folder: Path) -> list[dict[str, Any]]:
    """Store the draft's relations, and return the entries of those that hold anything."""
    relations = [
        {"name": name, **writer.relation(source, folder / f"relation-{index}")}
        for index, (name, source) in enumerate(writer.draft.relations.items())
    ]
    writer.draft.left_out["links from an entity to itself"] += int(writer.looped.sum())
    if not (relations := [relation for relation in relations if relation["cells"]]):
        raise CmfError("There is nothing to learn from: no links, categories, text or other relations were found.")
    return relations


def store(draft: Draft, folder: Path, progress: Progress) -> None:
    progress.begin("Storing the corpus")
    writer = _Writer(draft)
    with ThreadPoolExecutor(1) as beside:
        attributes = beside.submit(write_attributes, folder, draft.attributes, writer.entities)
        relations = _write_relations(writer, folder)
        relations += _mentions(draft, relations, writer, folder, progress)
    write_columns(
        folder / "entities.parquet",
        id=draft.ids or draft.names,
        name=draft.names,
        summary=writer.summaries or [""] * writer.entities,
    )
    write_aliases(folder, draft.aliases)
    if draft.anchors is not None:
        pq.write_table(draft.anchors, folder / ANCHORS)
    write_columns(folder / "absent.parquet", name=list(draft.absent), reason=list(draft.absent.values()))
    checksums = checksums_of(folder)
    write_manifest(
        folder,
        checksums,
        hash=fingerprint(checksums),
        source=draft.source,
        language=draft.language,
        url=draft.url,
        wiki=draft.wiki,
        partial=draft.partial,
        entities=writer.entities,
        aliases=len(draft.aliases),
        isolated=int((~writer.related).sum()),
        relations=_main_ones_first(relations),
        attributes=attributes.result(),
        sources=draft.sources,
        left_out=dict(+draft.left_out),
        reading=draft.reading,
        options=draft.options,
        versions={"cmf": __version__, "numpy": np.__version__, "pyarrow": pa.__version__},
        seconds=progress.seconds(),
    )
