"""What a source hands over, and how it becomes a stored corpus."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from cmf.corpus.tokens import MENTION, Tokens, tokenize
from cmf.errors import CmfError
from cmf.progress import Progress
from cmf.storage.arrays import array_writer, offsets_of, save_array
from cmf.storage.blocks import BlockMatrix
from cmf.storage.folders import content_hash, write_manifest
from cmf.version import __version__

MOST_WORDS = 1_000_000
SUMMARY_CHARACTERS = 240


@dataclass
class Edges:
    """The cells of one relation. Without `labels`, its columns are the entities themselves."""

    rows: np.ndarray
    columns: np.ndarray
    labels: list[str] | None = None
    weights: np.ndarray | None = None

    def matrix(self, rows: int) -> sparse.csr_array:
        """Repeated cells add up if they have weights, and count once if not."""
        values = np.ones(len(self.rows), np.float32) if self.weights is None else self.weights.astype(np.float32)
        shape = (rows, rows if self.labels is None else len(self.labels))
        matrix = sparse.csr_array((values, (self.rows.astype(np.int32), self.columns.astype(np.int32))), shape=shape)
        if self.weights is None:
            matrix.data[:] = 1
        return matrix


@dataclass
class Draft:
    source: str  # one line that tells a reader what this corpus is
    names: list[str]
    relations: dict[str, Edges]
    category_parents: Edges | None = None
    texts: Callable[[], Iterable[Tokens]] | None = None  # all entities in order; a link to entity e is ~e
    summaries: list[str] | None = None
    aliases: list[tuple[str, int, str]] = field(default_factory=list)  # (alias, entity, what kind of alias)
    absent: dict[str, str] = field(default_factory=dict)  # a name that is no entity, and why
    left_out: Counter[str] = field(default_factory=Counter)
    language: str = ""
    url: str = ""  # an article's address, less its title
    wiki: bool = False  # its names follow a wiki's title rules
    partial: bool = False


def summarize(text: str) -> str:
    opening = " ".join(text[: 4 * SUMMARY_CHARACTERS].replace(MENTION, "").split())
    return opening if len(opening) <= SUMMARY_CHARACTERS else opening[: SUMMARY_CHARACTERS - 1] + "…"


def _write_columns(path: Path, **columns: Iterable[object]) -> None:
    kinds = {name: pa.int32() if name == "entity" else pa.string() for name in columns}
    pq.write_table(pa.table({name: pa.array(values, kinds[name]) for name, values in columns.items()}), path)


def _vocabulary(batches: Iterable[Tokens], left_out: Counter[str]) -> dict[str, int]:
    """The commonest words, in alphabetical order, which spreads the busy ones evenly over the blocks."""
    counts: Counter[str] = Counter()
    for batch in batches:
        times = np.bincount(batch.ids[batch.ids >= 0], minlength=len(batch.words)).tolist()
        for word, count in zip(batch.words, times, strict=True):
            if count:
                counts[word] = counts.get(word, 0) + count
        if len(counts) > 4 * MOST_WORDS:
            counts = Counter(dict(counts.most_common(2 * MOST_WORDS)))
    if len(counts) > MOST_WORDS:
        left_out["rare words"] = len(counts) - MOST_WORDS
        counts = Counter(dict(counts.most_common(MOST_WORDS)))
    return {word: index for index, word in enumerate(sorted(counts))}


def _renumber(batch: Tokens, vocabulary: dict[str, int]) -> Tokens:
    unknown = len(vocabulary)
    numbers = np.array([*(vocabulary.get(word, unknown) for word in batch.words), unknown], np.int32)
    ids = np.where(batch.ids < 0, batch.ids, numbers[np.maximum(batch.ids, 0)])
    renumbered = Tokens([], ids, batch.offsets)
    return renumbered.keep(ids != unknown) if (ids == unknown).any() else renumbered


def _counts(batch: Tokens, words: int) -> sparse.csr_array:
    batch = batch.keep(batch.ids >= 0) if (batch.ids < 0).any() else batch
    shape = (len(batch.offsets) - 1, words)
    # Transposing is a counting sort, which brings a word's repeats together in linear time.
    by_word = sparse.csr_array((np.ones(len(batch.ids), np.float32), batch.ids, batch.offsets), shape=shape).tocsc()
    by_word.sum_duplicates()
    return by_word.tocsr()


def _write_text(draft: Draft, texts: Callable[[], Iterable[Tokens]], folder: Path, cells: Path) -> list[str]:
    """Stream the tokens and their counts to disk, and return the words."""
    entities = len(draft.names)
    called = [[name] for name in draft.names]
    for alias, entity, kind in draft.aliases:
        if kind in ("alias", "redirect"):
            called[entity].append(alias)
    titles = tokenize([" ".join(names).replace(MENTION, " ") for names in called], draft.language)
    vocabulary = _vocabulary((batch for group in ([titles], texts()) for batch in group), draft.left_out)
    lengths = []
    with array_writer(folder / "tokens.npy", np.int32) as append:

        def counted() -> Iterator[sparse.csr_array]:
            for batch in texts():
                batch = _renumber(batch, vocabulary)
                append(batch.ids)
                lengths.append(np.diff(batch.offsets))
                yield _counts(batch, len(vocabulary))

        BlockMatrix.from_parts(cells, (entities, len(vocabulary)), counted())
    save_array(folder / "token_offsets.npy", offsets_of(np.concatenate(lengths)))
    title_words = _counts(_renumber(titles, vocabulary), len(vocabulary))
    BlockMatrix.from_csr(folder / "title_words", title_words.sign())
    return list(vocabulary)


def store(draft: Draft, folder: Path, progress: Progress) -> None:
    progress.begin("Storing the corpus")
    entities = len(draft.names)
    related, relations = np.zeros(entities, bool), []

    def record(name: str, place: Path, labels: list[str] | None, weighted: bool) -> None:
        matrix = BlockMatrix.open(place)
        used = matrix.column_lengths() > 0
        related[matrix.row_lengths() > 0] = True
        if labels is None:
            related[used] = True
        else:
            _write_columns(place / "labels.parquet", label=labels)
        if matrix.cells:
            shape = {"columns": matrix.columns, "used_columns": int(used.sum()), "cells": matrix.cells}
            relations.append(
                {"name": name, "place": place.name, "joins_entities": labels is None, "weighted": weighted} | shape
            )

    for index, (name, edges) in enumerate(draft.relations.items()):
        matrix = edges.matrix(entities)
        if edges.labels is None:
            draft.left_out["links from an entity to itself"] += int(np.count_nonzero(matrix.diagonal()))
            matrix = sparse.csr_array(matrix - sparse.diags_array(matrix.diagonal()))
        matrix.eliminate_zeros()
        BlockMatrix.from_csr(place := folder / f"relation-{index}", matrix)
        record(name, place, edges.labels, edges.weights is not None)
    if draft.texts:
        record("words", folder / "words", _write_text(draft, draft.texts, folder, folder / "words"), False)
    if not relations:
        raise CmfError("There is nothing to learn from: no links, categories, text or other relations were found.")
    if (parents := draft.category_parents) and parents.labels and len(parents.rows):
        BlockMatrix.from_csr(folder / "category_parents", parents.matrix(len(parents.labels)))
    _write_columns(folder / "entities.parquet", name=draft.names, summary=draft.summaries or [""] * entities)
    aliases = {
        column: [row[index] for row in draft.aliases] for index, column in enumerate(["alias", "entity", "kind"])
    }
    _write_columns(folder / "aliases.parquet", **aliases)
    _write_columns(folder / "absent.parquet", name=list(draft.absent), reason=list(draft.absent.values()))
    order = {"links": 0, "categories": 1, "words": 2}
    write_manifest(
        folder,
        hash=content_hash(folder),
        source=draft.source,
        language=draft.language,
        url=draft.url,
        wiki=draft.wiki,
        partial=draft.partial,
        entities=entities,
        aliases=len(draft.aliases),
        isolated=int((~related).sum()),
        relations=sorted(relations, key=lambda relation: order.get(str(relation["name"]), 3)),
        left_out=dict(+draft.left_out),
        versions={"cmf": __version__, "numpy": np.__version__, "pyarrow": pa.__version__},
        seconds=progress.seconds(),
    )
