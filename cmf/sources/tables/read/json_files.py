"""JSON files as tables."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import pandas as pd

from cmf.sources.files import File, NoTable, unreadable
from cmf.sources.graphs.rows import json_graph
from cmf.sources.options import Layout
from cmf.sources.tables.frames import table_of, table_of_batches
from cmf.sources.tables.lists import variety_of_keys
from cmf.sources.tables.read.decoding import encoding_of, open_text, text_of
from cmf.sources.tables.read.grid import Grid
from cmf.storage.pool import made_ahead

_BATCH_CHARACTERS = 2**21
_DEEPEST = 4  # Objects that lie deeper in a record stay whole.
_BLANK = re.compile(r"[ \t\n\r]*")


def _is_records(value: object) -> bool:
    return isinstance(value, list) and set(map(type, value)) - {type(None)} == {dict}


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and set(map(type, value)) == {str}


def _is_rows(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, list) for item in value)


def _flat(record: dict[str, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
    """Return a record as a flat row. An object within a record gives a column for each of its keys."""
    row: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and len(value) == 1 and next(iter(value)).startswith("$"):
            row[prefix + key] = next(iter(value.values()))  # MongoDB wraps an id or a date so.
        elif isinstance(value, dict) and depth < _DEEPEST:
            row |= _flat(value, f"{prefix}{key}.", depth + 1)
        else:
            row[prefix + key] = value
    return row


def _records(records: list[dict[str, Any]]) -> pd.DataFrame:
    """Return records as a frame, in which whole numbers stay exact."""
    return pd.DataFrame([_flat(record) for record in records if record is not None], dtype=object)


def _unwrapped(document: dict[str, Any]) -> dict[str, Any]:
    """Return the one object that holds the lists of records, as a web service's {"data": {"courses": [...]}} does.

    Objects with a key in common are no wrapping, but records under their ids.
    """
    keys = [key for value in document.values() if isinstance(value, dict) for key in value]
    if len(set(keys)) < len(keys) or any(map(_is_records, document.values())):
        return document
    lists = {key: value for key, value in _flat(document).items() if _is_records(value)}
    is_one_object = len({key.rpartition(".")[0] for key in lists}) == 1
    return {key.rpartition(".")[2]: value for key, value in lists.items()} if is_one_object else document


def _out_of_pages(records: list[Any]) -> list[Any]:
    """Return the records within, if each of these only wraps one list of them, as the pages of a web service do."""
    pages = [record for record in records if record]
    if any(len(page) > 1 for page in pages) or len({key for page in pages for key in page}) > 1:
        return records
    lists = [value for page in pages for value in page.values() if value]
    if not lists or not all(map(_is_records, lists)):
        return records
    within = list(filter(None, chain.from_iterable(lists)))
    most_varied = max(variety_of_keys(within).values(), default=0)
    return within if most_varied > 0.7 * len(within) else records  # The items of baskets come again and again.


def _json_frames(document: object) -> dict[str, pd.DataFrame]:
    if isinstance(document, list) and _is_records(document):
        return {"": _records(_out_of_pages(document))}
    if _is_rows(document) or _is_texts(document):
        return {"": pd.DataFrame(document, dtype=object)}
    if not isinstance(document, dict) or not document:
        return {}
    document = _unwrapped(document)
    if lists := {key: _records(value) for key, value in document.items() if _is_records(value)}:
        lists |= {key: pd.DataFrame(value, dtype=object) for key, value in document.items() if _is_rows(value)}
        return lists if len(lists) < 20 else {}  # nodes and links, say
    if all(isinstance(value, dict) for value in document.values()):
        return {"": _records([{"id": key} | value for key, value in document.items()])}
    if all(isinstance(value, list) for value in document.values()):
        return {"": pd.DataFrame(list(document.items()), dtype=object)}
    nested = [value for value in document.values() if isinstance(value, list | dict)]
    if len(nested) == 1 and _is_texts(nested[0]) and len(nested[0]) > len(document):  # The rest only wraps them.
        return _json_frames(nested[0])
    return {}


def _documents(file: File, text: str) -> list[Any]:
    decoder, documents, position = json.JSONDecoder(), [], 0
    try:
        while (blank := _BLANK.match(text, position)) and blank.end() < len(text):
            document, position = decoder.raw_decode(text, blank.end())
            documents.append(document)
    except (ValueError, RecursionError) as error:
        raise unreadable(file, "JSON", error) from error
    return documents


def _read_lines(file: File, layout: Layout) -> Grid:
    """Read a large file of records a batch at a time, so that its text is never held as Python's strings."""
    encoding = encoding_of(file, layout.encoding)

    def frame_of(lines: list[str]) -> pd.DataFrame:
        documents = _documents(file, "".join(lines))
        return _records(documents) if _is_records(documents) else pd.DataFrame(documents, dtype=object)

    with open_text(file, encoding) as stream:
        frames = map(frame_of, made_ahead(iter(partial(stream.readlines, _BATCH_CHARACTERS), [])))
        return Grid(table_of_batches(frames, file.name, file.stem, format="JSON", encoding=str(encoding)))


def read_json(file: File, layout: Layout) -> Iterator[Grid]:
    """Read JSON Lines, a list of records, an object of such lists, or a graph."""
    if file.suffix in (".jsonl", ".ndjson") and file.path.stat().st_size > _BATCH_CHARACTERS:
        yield _read_lines(file, layout)
        return
    text, encoding = text_of(file, layout.encoding)
    documents = _documents(file, text)
    whole = documents[0] if len(documents) == 1 and file.suffix != ".jsonl" else documents
    if isinstance(whole, dict) and (grids := json_graph(file, whole)):
        yield from grids
        return
    frames = _json_frames(whole)
    if not frames:
        raise NoTable(file.name, "is JSON that holds no list of records")
    for key, frame in frames.items():
        name, stem = (f"{file.name}/{key}", key) if len(frames) > 1 else (file.name, file.stem)
        table = table_of(frame, name, stem, format="JSON", encoding=str(encoding))
        table.undirected = isinstance(whole, dict) and whole.get("directed") is False and key != "nodes"
        yield Grid(table)
