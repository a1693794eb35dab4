"""The texts of tables as tokens, a bounded amount at a time."""

import html
import re
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmf.corpus.draft import Text, TextBatch, opening_of
from cmf.corpus.tokens import MENTION, Tokens, tokenize
from cmf.sources.tables.column import Column
from cmf.sources.tables.lists import lists_records
from cmf.sources.tables.placeholders import stock_phrases
from cmf.storage.pool import in_order
from cmf.storage.spilling import release_spilled_pages

_BATCH_BYTES = 3 * 2**20  # the tokenizer needs about 15 times this
_BATCH_TEXTS = 8192
_TAG = re.compile(r"(?i)</?(p|br|div|span|b|i|u|a|em|strong|ul|ol|li|h[1-6]|table|tr|td|img|font)\b[^<>]*>")
_JSON_FRAME = re.compile(r"""["\'][\w ]+["\']:|\\?"|[][{}]""")  # keys, quotation marks and brackets
_MARKUP = re.compile(rf"{_TAG.pattern}|&(#\d+|quot|amp|nbsp|[lr][sd]quo|[mn]dash);")


def _cleaner_of(column: Column) -> Callable[[str], str]:
    """Return what leaves only the words of a column's cells, which may be HTML or lists of records."""
    if column.share(_MARKUP.search) > 0.05:
        return lambda text: html.unescape(_TAG.sub(" ", text))
    return (lambda text: _JSON_FRAME.sub(" ", text)) if lists_records(column) else str


def _pieces(text: str) -> Iterator[slice]:
    start = 0
    while start < len(text):
        stop = start + _BATCH_BYTES
        space = text.rfind(" ", start + 1, stop) if stop < len(text) else -1
        stop = space if space > 0 else stop
        yield slice(start, stop)
        start = stop


def _tokenize_long(text: str) -> Tokens:
    numbers: dict[str, int] = {}
    parts = []
    for tokens in in_order(lambda piece: tokenize([text[piece]]), list(_pieces(text)), each=1):
        renumbered = np.array([numbers.setdefault(word, len(numbers)) for word in tokens.words], np.int32)
        parts.append(renumbered[tokens.ids])
    ids = np.concatenate(parts)
    return Tokens(list(numbers), ids, np.array([0, len(ids)]))


def _batch(texts: list[str]) -> TextBatch:
    is_long = len(texts) == 1 and len(texts[0]) > _BATCH_BYTES
    return TextBatch(_tokenize_long(texts[0]) if is_long else tokenize(texts), list(map(opening_of, texts)))


def _spans(sizes: np.ndarray) -> Iterator[range]:
    """Yield runs of consecutive entities whose texts fit a batch. An entity whose text does not fit comes alone."""
    ends, start = np.cumsum(sizes), 0
    while start < len(sizes):
        fitting = np.searchsorted(ends, ends[start] - sizes[start] + _BATCH_BYTES, "right")
        stop = int(np.clip(fitting, start + 1, start + _BATCH_TEXTS))
        yield range(start, stop)
        start = stop


def _batches(entities: int, parts: list[tuple[np.ndarray, Column]]) -> Iterator[TextBatch]:
    sizes = np.zeros(entities, np.int64)
    sorted_parts: list[tuple[np.ndarray, np.ndarray, pa.Array, Callable[[str], str]]] = []
    for owners, column in parts:
        rows = np.flatnonzero((owners >= 0) & column.filled())
        cells = owners[rows].astype(np.int64) * len(column.values) + column.codes[rows]
        rows = rows[np.sort(np.unique(cells, return_index=True)[1])]  # a text that is repeated counts once
        rows = rows[np.argsort(owners[rows], kind="stable")]
        np.add.at(sizes, owners[rows], pc.binary_length(column.values).to_numpy()[column.codes[rows]])
        sorted_parts.append((owners[rows], column.codes[rows], column.values, _cleaner_of(column)))

    def of_span(span: range) -> TextBatch:
        found: list[list[str]] = [[] for _ in span]
        for owners, codes, values, cleaned in sorted_parts:
            within = slice(*np.searchsorted(owners, [span.start, span.stop]))
            for owner, text in zip(owners[within].tolist(), values.take(codes[within]).to_pylist(), strict=True):
                found[owner - span.start].append(cleaned(text).replace(MENTION, " "))
        release_spilled_pages()
        return _batch(["\n".join(texts) for texts in found])

    return in_order(of_span, list(_spans(sizes)), each=1)


def text_of(entities: int, parts: list[tuple[np.ndarray, Column]]) -> Text:
    """Return the entities' texts, with those of each entity joined.

    `parts` has the entity of each row, or -1, beside a column of text.
    """
    return Text(lambda: _batches(entities, parts))  # A preview never asks for them.


def owners_of_texts(column: Column, entities: np.ndarray, may_have_filler: bool) -> tuple[np.ndarray, int]:
    """Return the entity of each row, or -1 where its text is a placeholder, and the number of those."""
    filler = (column.placeholders | stock_phrases(column.times)) & ~column.empty_values & may_have_filler
    return np.where(filler[column.codes], -1, entities), int(column.times[filler].sum())
