"""The bundled WordNet tables, which data/build_wordnet.py derives, as a draft of a built-in corpus."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.draft import Draft, Edges, Text, TextBatch, summarize
from cmf.corpus.hierarchy import reached_from
from cmf.corpus.names import SENSE
from cmf.corpus.tokens import tokenize
from cmf.storage.blocks import spans


def _pointers(table: pa.Table, column: str, senses: int) -> scipy.sparse.csr_array:
    """Return a column of lists of senses, as a matrix that keeps each list's order."""
    lists = table[column].combine_chunks()
    targets = lists.values.to_numpy()
    return scipy.sparse.csr_array(
        (np.ones(len(targets)), targets, lists.offsets.to_numpy()), shape=(len(table), senses)
    )


def _edges(matrix: scipy.sparse.csr_array, labels: list[str] | None = None, parents: Edges | None = None) -> Edges:
    cells = matrix.tocoo()
    return Edges(cells.row, cells.col, labels, parents=parents)


def _categories(senses: pa.Table, kept: np.ndarray) -> Edges:
    """Return the senses' hypernyms and topics, with all that lies above them."""
    hypernyms = _pointers(senses, "hypernyms", len(senses))
    own = (hypernyms + _pointers(senses, "topics", len(senses)))[kept]
    used = reached_from(np.unique(own.indices), hypernyms)
    labels = senses["name"].take(used).to_pylist()
    return _edges(own[:, used], labels, _edges(hypernyms[used][:, used], labels))


def _aliases(nouns: pa.Table, names: list[str], entity_of: dict[int, int]) -> list[tuple[str, int, str]]:
    """Return the senses' aliases. A noun is an alias of its most prominent sense. Its other senses follow in order."""
    aliases = []
    for noun, senses in zip(nouns["noun"].to_pylist(), nouns["senses"].to_pylist(), strict=True):
        if senses[0] in entity_of:
            first, *others = (entity_of[sense] for sense in senses if sense in entity_of)
            if noun != names[first]:
                aliases.append((noun, first, "alias"))
            aliases += [(noun, entity, SENSE) for entity in others]
    return aliases


def _in_chinese(senses: pa.Table, nouns: pa.Table) -> pa.Table:
    """Call each sense by its commonest Chinese noun. Where that means another sense first, the English name follows."""
    names = senses["name"].to_pylist()
    first_senses: dict[int, str] = {}
    other_senses: dict[int, str] = {}
    for noun, (first, *others) in zip(nouns["noun"].to_pylist(), nouns["senses"].to_pylist(), strict=True):
        first_senses.setdefault(first, noun)
        for sense in others:
            other_senses.setdefault(sense, f"{noun} ({names[sense].replace(' (', ', ').removesuffix(')')})")
    taken = set(names)  # A few Chinese nouns are written in Latin letters.
    renamed = other_senses | {sense: noun for sense, noun in first_senses.items() if noun not in taken}
    chinese = pa.array([renamed.get(sense, name) for sense, name in enumerate(names)])
    return senses.set_column(senses.schema.get_field_index("name"), "name", chinese)


def read(folder: Path, source: str, only_common: bool, language: str = "") -> Draft:
    senses, nouns = (pq.read_table(folder / f"{name}.parquet") for name in ("senses", "nouns"))
    english = senses["name"].to_pylist()
    if language:
        chinese = pq.read_table(folder / "chinese.parquet")
        senses, nouns = _in_chinese(senses, chinese), pa.concat_tables([nouns, chinese.cast(nouns.schema)])
    kept = np.flatnonzero(senses["common"].to_numpy()) if only_common else np.arange(len(senses))
    ids, names, definitions, texts = (
        senses[key].take(kept).to_pylist() for key in ("id", "name", "definition", "text")
    )
    batches = [TextBatch(tokenize(texts[span]), definitions[span]) for span in spans(len(kept))]
    relations: dict[str, Edges | Text] = {
        "links": _edges(_pointers(senses, "links", len(senses))[kept][:, kept]),
        "categories": _categories(senses, kept),
        "words": Text(lambda: batches),
    }
    aliases = _aliases(nouns, names, {sense: entity for entity, sense in enumerate(kept.tolist())})
    called = {alias for alias, _, _ in aliases} | set(names)
    aliases += [(english[sense], row, "alias") for row, sense in enumerate(kept) if english[sense] not in called]
    draft = Draft(source, names, {**relations}, ids, list(map(summarize, definitions)), aliases, language=language)
    draft.seeks_mentions = False  # The links already hold a sense of each term in a gloss.
    return draft
