"""A corpus as it would be if some pairs had never been linked.

A link leaves words behind: its anchor, and the name of its target. They would give the answer away, so they go too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse

from cmf.corpus.kinds import NAMES, Kind
from cmf.corpus.phrases import Phrase, name_phrases, occurrences
from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.corpus.tokens import Tokens, tokens_in
from cmf.corpus.writing import openings_writer
from cmf.storage.arrays import array_writer, offsets_of, save_array
from cmf.storage.blocks import BlockMatrix, spans
from cmf.storage.folders import new_folder

ANCHOR_WORDS = 12  # a text marks only where an anchor starts, so this many words go, or those up to the next link
LONGEST_ENDING = 3  # letters that a link's last word may trail: violin|s, Egypt|ian


def mask_of(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape).sign()


def without_cells(relation: Relation, cells: np.ndarray, folder: Path, **parts: Path) -> Relation:
    """Return a relation without some cells. Each starts with its entity, and ends with its column."""
    whole = relation.matrix.whole()
    remaining = whole - whole.multiply(mask_of(cells[:, 0], cells[:, -1], whole.shape))
    return relation.with_cells(BlockMatrix.from_csr(new_folder(folder), remaining), **parts)


@dataclass
class _Eraser:
    """An eraser takes out of each entity's text what points to its held-out partners."""

    text: Relation
    partners: dict[int, list[int]]
    phrases: dict[int, list[Phrase]]

    def __post_init__(self) -> None:
        self.erased: dict[int, Counter[str]] = {}
        self._bases_of = cache(self._bases_of)  # type: ignore[method-assign]

    def _bases_of(self, word: int) -> list[int]:
        """Return a word, and those that it only adds a short ending to."""
        form = self.text.labels[word] if word >= 0 else ""
        stems = [form[:-cut] for cut in range(1, LONGEST_ENDING + 1) if len(form) - cut > LONGEST_ENDING]
        return [word, *(self.text.column_of[stem] for stem in stems if stem in self.text.column_of)]

    def _traces(self, tokens: list[int], partner: int) -> Iterator[slice]:
        for place, token in enumerate(tokens):
            if token == ~partner:
                anchor = tokens[place + 1 : place + 1 + ANCHOR_WORDS]
                length = next((index for index, word in enumerate(anchor) if word < 0), len(anchor))
                yield slice(place, place + 1 + length)
        yield from (where for _, where in occurrences(tokens, [partner], self.phrases, self._bases_of))

    def tokens(self, span: slice, batch: Tokens) -> Tokens:
        wanted = np.ones(len(batch.ids), bool)
        for entity in self.partners.keys() & range(span.start, span.stop):
            own = slice(*batch.offsets[entity - span.start :][:2])
            for partner in self.partners[entity]:
                for trace in self._traces(batch.ids[own].tolist(), partner):
                    wanted[own][trace] = False
            gone = batch.ids[own][~wanted[own]]
            self.erased[entity] = Counter(self.text.labels[word] for word in gone[gone >= 0])
        return batch.keep(wanted)

    def as_written(self, entity: int, text: str) -> str:
        for word, times in self.erased.get(entity, {}).items():
            pattern = rf"\b{word}(?:e?s)?\b" if word.isascii() else re.escape(word)
            text = re.sub(pattern, "", text, count=times, flags=re.IGNORECASE)
        return text


def _erased(eraser: _Eraser, entities: int, folder: Path) -> Relation:
    text = eraser.text
    offsets = text.tokens()[1]
    files = {"tokens": "tokens.npy", "token_offsets": "offsets.npy", "openings": "openings.parquet"}
    paths = {part: folder / name for part, name in files.items()}
    matrix = BlockMatrix.create(folder / "cells", entities, text.columns)
    lengths = []
    with array_writer(paths["tokens"], np.int32) as append:
        for span in spans(entities):
            batch = eraser.tokens(span, tokens_in(text.parts["tokens"](), offsets, span))
            append(batch.ids)
            lengths.append(np.diff(batch.offsets))
            matrix.write(span, batch.counts(text.columns))
    save_array(paths["token_offsets"], offsets_of(np.concatenate(lengths)))
    start = 0
    with openings_writer(paths["openings"]) as append_openings:
        for openings in text.openings():
            cleaned = [eraser.as_written(entity, opening) for entity, opening in enumerate(openings, start)]
            append_openings(cleaned)
            start += len(openings)
    return text.with_cells(matrix, **paths)


def without_traces(
    corpus: StoredCorpus, changed: list[Relation], ends: np.ndarray, folder: Path, key: object
) -> StoredCorpus:
    """Return the corpus with some changed relations, and with texts that no longer point from one end to the other."""
    partners = defaultdict(list)
    for first, second in ends.tolist():
        partners[first].append(second)
    summaries, texts = list(corpus.summaries), []
    for text in (text for text in corpus.of_kind(Kind.TEXT) if text.name != NAMES):
        eraser = _Eraser(text, partners, name_phrases(corpus, text, np.unique(ends).tolist()))
        texts.append(_erased(eraser, corpus.size, new_folder(folder)))
        for entity in partners:
            summaries[entity] = eraser.as_written(entity, summaries[entity])
    reduced = corpus.with_relations(changed + texts, key)
    reduced.summaries = summaries
    return reduced


def without(corpus: StoredCorpus, held: np.ndarray, folder: Path, both_ways: bool = True) -> StoredCorpus:
    """Return the corpus with those pairs unlinked in every graph, the mentions among them, and in every text."""
    ends = np.unique(np.concatenate([held, held[:, ::-1]]), axis=0) if both_ways else held
    graphs = [without_cells(graph, ends, folder) for graph in corpus.of_kind(Kind.GRAPH)]
    return without_traces(corpus, graphs, ends, folder, held.tolist())
