"""A corpus with the entities of another added. The old ones keep their rows, and old columns their numbers."""

import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from cmf.corpus.attributes import write_stacked
from cmf.corpus.entities import ANCHORS
from cmf.corpus.kinds import BASKET_ON_EACH_LINE, BASKETS, MENTIONS, NAMES, Kind
from cmf.corpus.mentions import finder_for, mentions_in
from cmf.corpus.relation import Relation, relation_of
from cmf.corpus.stored import StoredCorpus
from cmf.corpus.tokens import Tokens, is_chinese, simplified
from cmf.corpus.writing import (
    openings_writer,
    parts_in,
    write_aliases,
    write_columns,
    write_counts,
    write_labels,
    write_types,
)
from cmf.errors import CmfError
from cmf.storage.arrays import array_writer, save_array
from cmf.storage.blocks import BlockMatrix, spans
from cmf.storage.checksums import fingerprint
from cmf.storage.manifests import checksums_of, write_manifest


def _old_row(corpus: StoredCorpus, given_id: str, name: str) -> int:
    """Return the old row of an added entity, or -1.

    A file may call an old entity by its id or its name. One with an id and a name of its own is new.
    """
    found = corpus.lookup.with_id(given_id)
    if found is None and given_id == name and (match := corpus.lookup.match(name)):
        found = match.entity
    return -1 if found is None else found


def guesses(corpus: StoredCorpus, added: StoredCorpus) -> dict[str, str]:
    """Return the added names that are taken for old entities though they are neither their ids nor their names."""
    if not added.has_ids:
        return {}
    found = {}
    for given_id, name in zip(added.ids, added.names, strict=True):
        row = _old_row(corpus, given_id, name)
        if row >= 0 and given_id not in (corpus.ids[row], corpus.names[row]):
            found[given_id] = corpus.names[row]
    return found


def _numbered_on(corpus: StoredCorpus, added: StoredCorpus) -> list[str]:
    """Return ids for the added corpus's rows, which go on from the highest old number."""
    numbers = [int(own_id) for own_id in added.ids]
    highest = max((int(own_id) for own_id in corpus.ids if own_id.isdecimal()), default=0)
    shift = highest + 1 - min(numbers)
    return [str(number + shift) for number in numbers]


def counterparts(corpus: StoredCorpus, added: StoredCorpus) -> dict[str, Relation]:
    """Return the added relation that goes with each old one.

    That is the one of the same name and kind. Otherwise the first of a kind goes with the first of that kind.
    """
    found = {}
    for old in corpus.relations.values():
        for relation in added.of_kind(old.kind):
            if relation.name.casefold() == old.name.casefold():
                found[old.name] = relation
    for kind in Kind:
        old_main, new_main = corpus.main(kind), added.main(kind)
        if old_main and new_main and new_main not in found.values() and NAMES not in (old_main.name, new_main.name):
            found.setdefault(old_main.name, new_main)
    return found


def _widened(block: sparse.csr_array, columns: int) -> sparse.csr_array:
    return sparse.csr_array((block.data, block.indices, block.indptr), shape=(block.shape[0], columns))


def _has_baskets_by_line(corpus: StoredCorpus) -> bool:
    return any(record["how"].get("lines") == BASKET_ON_EACH_LINE for record in corpus.manifest["reading"])


def _are_numbered_alike(old: dict[str, str], added: dict[str, str]) -> bool:
    """Tell whether two tables that name labels by their ids mostly agree. A label may have been renamed."""
    named = [own for own in old.keys() & added.keys() if own not in (old[own], added[own])]
    plain = ({side[own].removesuffix(f" ({own})").casefold() for side in (old, added)} for own in named)
    return 2 * sum(len(spellings) == 1 for spellings in plain) >= len(named)


def _among_old_labels(old: Relation, labels: list[str], ids: list[str]) -> tuple[np.ndarray, list[str], list[str]]:
    """Return the place of each added label among the old and the new, and the names and ids of them all.

    A label is an old one if it has its id. Where the ids do not tell, its name will do.
    """
    names, every_id = list(old.labels), list(old.label_ids.texts)
    by_name, by_id = dict(old.column_of), {own: place for place, own in enumerate(every_id)}
    both_have_ids = every_id != names and ids != labels
    if both_have_ids:
        old_names, added_names = dict(zip(every_id, names, strict=True)), dict(zip(ids, labels, strict=True))
        both_have_ids = _are_numbered_alike(old_names, added_names)
        ids = ids if both_have_ids else labels
    places = []
    for name, own in zip(labels, ids, strict=True):
        place = by_id.get(own, None if both_have_ids else by_name.get(name))
        if place is None:
            place = by_id[own] = len(names)
            names.append(f"{name} ({own})" if name in by_name else name)
            every_id.append(own)
            by_name[names[-1]] = place
        places.append(place)
    return np.array(places, np.int32), names, every_id


@dataclass
class _Extension:
    corpus: StoredCorpus
    added: StoredCorpus
    left_out: Counter[str] = field(default_factory=Counter)
    cells_of_old: int = 0  # The old entities have gained this many.

    def __post_init__(self) -> None:
        self.ids, self.names = self.added.ids, self.added.names
        if self.added.has_ids:
            self.rows = np.array([_old_row(self.corpus, *both) for both in zip(self.ids, self.names, strict=True)])
        else:
            self.rows = np.full(self.added.size, -1)
            self.ids = _numbered_on(self.corpus, self.added)
            self.names = self.ids if self.names == self.added.ids else self.names
        self.new = np.flatnonzero(self.rows < 0)  # in the added corpus
        self.rows[self.new] = self.corpus.size + np.arange(len(self.new))
        self.size = self.corpus.size + len(self.new)

    def _graph(self, old: Relation, addition: Relation | None, folder: Path) -> BlockMatrix:
        links = addition.matrix.whole().tocoo() if addition else sparse.coo_array((1, 1), dtype=np.float32)
        ends = self.rows[links.row], self.rows[links.col]
        cells = links.data, ends
        more = sparse.csr_array(cells, shape=(self.size, self.size))
        if old.types:
            write_types(folder, *self._triples(old, addition))
        return self._with_cells(old.matrix, more, folder / "cells")

    def _triples(self, old: Relation, addition: Relation | None) -> tuple[np.ndarray, list[str]]:
        types = {name: place for place, name in enumerate(old.types)}
        if not addition or not addition.types:
            return old.triples, old.types
        places = np.array([types.setdefault(name, len(types)) for name in addition.types])
        heads, kinds, tails = addition.triples.T
        return np.vstack([old.triples, np.stack([self.rows[heads], places[kinds], self.rows[tails]], 1)]), list(types)

    def _with_cells(self, old: BlockMatrix, more: sparse.csr_array, folder: Path) -> BlockMatrix:
        """Store a matrix with more cells, and return it. A cell that the corpus has already keeps its weight."""

        def blocks() -> Iterator[sparse.csr_array]:
            for span in old.spans:
                block = _widened(old.block(span), more.shape[1])
                fresh = more[span] - more[span].multiply(block.sign())
                self.cells_of_old += fresh.count_nonzero()
                yield block + fresh
            yield more[self.corpus.size :]

        return BlockMatrix.from_parts(folder, more.shape, blocks())

    def mentions(self, old: Relation, stored: list[dict[str, Any]], folder: Path) -> dict[str, Any]:
        """Store the mentions of the larger corpus, and return their entry in the manifest.

        The new texts may name any entity. The old ones keep the mentions that they had.
        """
        text = relation_of(next(spec for spec in stored if spec["kind"] == Kind.TEXT), "word", folder.parent.joinpath)
        names = self.corpus.names + [self.names[entity] for entity in self.new]
        found = mentions_in(text, finder_for(text, names, self.corpus.aliases, self.corpus.language))
        blocks = chain((_widened(block, self.size) for block in old.matrix.blocks()), [found[self.corpus.size :]])
        return self._described(old, BlockMatrix.from_parts(folder / "cells", found.shape, blocks), False)

    def _described(self, old: Relation, matrix: BlockMatrix, weighted: bool) -> dict[str, Any]:
        used = int(np.count_nonzero(write_counts(matrix)[1]))
        shape = {"columns": matrix.columns, "used_columns": used, "cells": matrix.cells}
        return {
            "name": old.name,
            "kind": old.kind,
            "weighted": weighted,
            "parts": parts_in(matrix.folder.parent),
        } | shape

    def _appended(
        self, old: BlockMatrix, new: BlockMatrix | None, numbers: np.ndarray, width: int, folder: Path
    ) -> BlockMatrix:
        """Store the old matrix with the new entities' rows below it, and return it.

        `numbers` gives the place of each of the new matrix's columns.
        """
        rows = new.take(self.new).tocoo() if new else sparse.coo_array((len(self.new), 1), dtype=np.float32)
        more = sparse.csr_array((rows.data, (rows.row, numbers[rows.col])), shape=(len(self.new), width))
        blocks = chain((_widened(block, width) for block in old.blocks()), [more])
        return BlockMatrix.from_parts(folder, (self.size, width), blocks)

    def _labelled(self, old: Relation, addition: Relation | None, folder: Path) -> BlockMatrix:
        """Store the larger matrix of labels or words, and return it. New columns go after the old."""
        labels = addition.labels if addition else []
        if old.kind is Kind.TEXT and is_chinese(self.corpus.language):
            labels = list(map(simplified, labels))
        ids = addition.label_ids.texts if addition and old.kind is Kind.LABELS else labels
        if old.name == BASKETS and all(map(str.isdecimal, old.labels + labels)) and _has_baskets_by_line(self.added):
            last = max(map(int, old.labels), default=0)  # Line 1 of another file is another basket.
            ids = labels = [str(last + int(line)) for line in labels]
        numbers, columns, every_id = _among_old_labels(old, labels, ids)
        write_labels(folder, columns, every_id)
        if addition and old.kind is Kind.TEXT and old.name != NAMES:
            of_old = np.count_nonzero(addition.lengths[self.rows < self.corpus.size])
            self.left_out[f"old entities' rows of {old.name}"] += int(of_old)
        if old.parents or (addition and addition.parents):
            BlockMatrix.from_csr(folder / "parents", self._hierarchy(old, addition, numbers, len(columns)))
        if old.kind is Kind.TEXT:
            self._text(old, addition, numbers, folder)
            new_names = addition.name_words if addition else None
            self._appended(old.name_words, new_names, numbers, len(columns), folder / "name_words")
        if addition and old.kind is Kind.LABELS:
            cells = addition.matrix.whole().tocoo()
            more = sparse.csr_array((cells.data, (self.rows[cells.row], numbers[cells.col])), (self.size, len(columns)))
            return self._with_cells(old.matrix, more, folder / "cells")
        new_cells = addition.matrix if addition else None
        return self._appended(old.matrix, new_cells, numbers, len(columns), folder / "cells")

    def _hierarchy(self, old: Relation, addition: Relation | None, numbers: np.ndarray, width: int) -> sparse.csr_array:
        """Return the larger hierarchy, in which new labels get their parents and old ones keep theirs."""
        parents = old.parents.whole() if old.parents else sparse.csr_array((width, width), dtype=np.float32)
        parents.resize(width, width)
        if not addition or not addition.parents:
            return parents
        given = addition.parents.whole().tocoo()
        below, above = numbers[given.row], numbers[given.col]
        is_new = below >= old.columns
        self.left_out[f"parents of old {old.name}"] += int((~is_new).sum())
        return parents + sparse.csr_array((given.data[is_new], (below[is_new], above[is_new])), shape=parents.shape)

    def _text(self, old: Relation, addition: Relation | None, numbers: np.ndarray, folder: Path) -> None:
        tokens = Tokens([], np.zeros(0, np.int32), np.zeros(len(self.new) + 1, np.int64))
        openings = [""] * len(self.new)
        if addition:
            tokens = Tokens([], *addition.tokens()).select(self.new)
            is_link = tokens.ids < 0
            tokens.ids[is_link] = ~self.rows[~tokens.ids[is_link]]
            tokens.ids[~is_link] = numbers[tokens.ids[~is_link]]
            every_opening = list(chain.from_iterable(addition.openings()))
            openings = [every_opening[entity] for entity in self.new]
        ids, offsets = old.tokens()
        with array_writer(folder / "tokens.npy", np.int32) as append:
            append(ids)
            append(tokens.ids)
        save_array(folder / "token_offsets.npy", np.concatenate([offsets, offsets[-1] + tokens.offsets[1:]]))
        with openings_writer(folder / "openings.parquet") as append_openings:
            for batch in chain(old.openings(), [openings]):
                append_openings(batch)

    def _vectors(self, old: Relation, addition: Relation | None, folder: Path) -> int:
        if addition and addition.columns != old.columns:
            raise CmfError(f"The new rows of '{old.name}' have {addition.columns} numbers, and the old {old.columns}.")
        more = addition.vectors()[self.new] if addition else np.zeros((len(self.new), old.columns))
        with array_writer(folder / "vectors.npy", np.float32, (old.columns,)) as append:
            for rows in chain((old.vectors()[span] for span in spans(self.corpus.size)), [more]):
                append(rows)
        return old.cells + int(more.any(axis=1).sum()) * old.columns

    def relation(self, old: Relation, addition: Relation | None, folder: Path) -> dict[str, Any]:
        folder.mkdir()
        weighted = old.weighted or bool(addition and addition.weighted)
        if old.kind is not Kind.VECTORS:
            matrix = (self._graph if old.kind is Kind.GRAPH else self._labelled)(old, addition, folder)
            return self._described(old, matrix, weighted)
        shape = {"columns": old.columns, "used_columns": old.columns, "cells": self._vectors(old, addition, folder)}
        return {"name": old.name, "kind": old.kind, "weighted": weighted, "parts": parts_in(folder)} | shape

    def entities(self, folder: Path) -> int:
        """Store the entities, and return the number of aliases.

        A new entity whose name is taken is told apart by its id.
        """
        corpus, added = self.corpus, self.added
        taken = set(corpus.names)
        ids = [self.ids[entity] for entity in self.new]
        names = [self.names[entity] for entity in self.new]
        names = [f"{name} ({own_id})" if name in taken else name for name, own_id in zip(names, ids, strict=True)]
        summaries = corpus.summaries + [added.summaries[entity] for entity in self.new]
        write_columns(folder / "entities.parquet", id=corpus.ids + ids, name=corpus.names + names, summary=summaries)
        renumbered = ((alias, int(self.rows[entity]), kind) for alias, entity, kind in added.aliases)
        of_new = [(alias, entity, kind) for alias, entity, kind in renumbered if entity >= corpus.size]
        aliases = corpus.aliases + of_new
        write_aliases(folder, aliases)
        for unchanged in ("absent.parquet", ANCHORS):
            if (corpus.folder / unchanged).exists():
                shutil.copyfile(corpus.stored.path(unchanged), folder / unchanged)
        return len(aliases)


def extend(corpus: StoredCorpus, added: StoredCorpus, folder: Path) -> Counter[str]:
    """Store the larger corpus, and return what of the added one was left out."""
    extension = _Extension(corpus, added, Counter(added.manifest["left_out"]))
    additions = counterparts(corpus, added)
    for relation in added.relations.values():
        if relation not in additions.values() and relation.name not in (NAMES, MENTIONS):
            extension.left_out[f"cells of '{relation.name}', a relation that the corpus lacks"] = relation.cells
    aliases = extension.entities(folder)
    relations: list[dict[str, Any]] = []
    for index, old in enumerate(corpus.relations.values()):  # The mentions come after the text that has them.
        place = folder / f"relation-{index}"
        is_found = old.name == MENTIONS and corpus.main(Kind.TEXT)
        relations.append(
            extension.mentions(old, relations, place)
            if is_found
            else extension.relation(old, additions.get(old.name), place)
        )
    if not len(extension.new) and not extension.cells_of_old:
        raise CmfError(
            f"All {added.size:,} of these entities are in corpus '{corpus.name}' already, with these links and labels. "
            "To change their texts or other columns, edit the corpus's files and use `cmf refresh`."
        )
    new_columns = added.attribute_table().take(extension.new) if added.attributes else added.attribute_table()
    attributes = write_stacked(folder, [(corpus.attribute_table(), corpus.size), (new_columns, len(extension.new))])
    checksums = checksums_of(folder)
    changed = {
        "hash": fingerprint(checksums),
        "source": f"{corpus.manifest['source']}; with {len(extension.new):,} more entities",
        "entities": extension.size,
        "aliases": aliases,
        "attributes": attributes,
        "sources": [],
        "relations": relations,
        "left_out": dict(Counter(corpus.manifest["left_out"]) + extension.left_out),
        "reading": corpus.manifest["reading"] + added.manifest["reading"],
    }
    write_manifest(folder, checksums, **corpus.stored.fields | changed)
    return +extension.left_out
