"""BibTeX and RIS files as tables, with a row for each paper."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from cmf.sources.files import File, NoTable, unreadable
from cmf.sources.options import Layout
from cmf.sources.schemas import Role
from cmf.sources.tables.frames import table_of
from cmf.sources.tables.lists import BRACKETS
from cmf.sources.tables.read.decoding import Encoding, text_of
from cmf.sources.tables.read.grid import Grid

_ROLES = {"key": Role.ENTITY, "title": Role.NAME, "abstract": Role.TEXT, "keywords": Role.CATEGORY}
# These say where a paper was printed, and not what it is about. RIS has its own names for some.
_IMPRINT = "address editor publisher month year isbn issn series volume number pages edition organization url doi file"
_IMPRINT += " location numpages place_published secondary_authors start_page end_page date note notes"
_ROLES |= dict.fromkeys(_IMPRINT.split(), Role.ATTRIBUTE)
_LISTS = ("keywords", "author", "editor")
_RIS_NAMES = {"primary_title": "title", "notes_abstract": "abstract", "authors": "author", "first_authors": "author"}


def _in_one_order(records: list[dict[str, Any]]) -> None:
    """Write "Lovelace, Ada" as "Ada Lovelace", if other entries do."""
    written = {name for record in records for name in record.get("author", [])}

    def usual(name: str) -> str:
        turned = " ".join(reversed(name.split(", ")))
        return turned if turned in written else name

    for record in (record for record in records if "author" in record):
        record["author"] = list(map(usual, record["author"]))


def _grid(file: File, records: list[dict[str, Any]], form: str, encoding: Encoding) -> Grid:
    if not records:
        raise NoTable(file.name, f"is {form} without entries")
    _in_one_order(records)
    table = table_of(pd.DataFrame(records, dtype=object), file.name, file.stem, format=form, encoding=str(encoding))
    for column in table.columns:
        column.role = _ROLES.get(column.heading)
        column.is_preset = column.role is not None
        column.separator = BRACKETS if column.heading in _LISTS else "" if column.role else None
    return Grid(table)


def _with_own_keys(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return each paper once. Exports give one key to several papers, so the later ones get a number after it."""
    by_key: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
    for record in records:
        by_key[record["key"] or "no key"].setdefault(record.get("title", "").casefold(), record)
    return [
        paper | {"key": f"{key} ({number})" if number > 1 else key}
        for key, papers in by_key.items()
        for number, paper in enumerate(papers.values(), 1)
    ]


def _set_aside(library: Any) -> Iterator[Any]:
    """Yield the entries that repeat a key or a field, as exports do. The parser sets those aside, unconverted."""
    from bibtexparser import Library
    from bibtexparser.middlewares import LatexDecodingMiddleware, default_parse_stack
    from bibtexparser.model import DuplicateBlockKeyBlock, DuplicateFieldKeyBlock

    for block in library.failed_blocks:
        if isinstance(block, DuplicateBlockKeyBlock | DuplicateFieldKeyBlock) and block.ignore_error_block:
            macros = [macro for macro in library.strings if macro.key in (block.raw or "")]
            alone = Library([*macros, block.ignore_error_block])
            for step in (*default_parse_stack(), LatexDecodingMiddleware()):
                alone = step.transform(alone)
            yield from alone.entries


def _record_of(entry: Any) -> dict[str, Any]:
    """Return an entry's fields. One that is repeated keeps each of its values."""
    record: dict[str, Any] = {}
    for one in entry.fields:
        name, value = one.key.casefold(), " ".join(str(one.value).split())
        mark = " and " if name in ("author", "editor") else "; "
        record[name] = value if record.get(name, value) == value else record[name] + mark + value
    for name in record.keys() & {*_LISTS}:
        record[name] = re.split(r"\s*[,;]\s*" if name == "keywords" else r"\s+and\s+", record[name])
    return record | {"key": entry.key, "entry type": entry.entry_type}


def read_bibtex(file: File, layout: Layout) -> Iterator[Grid]:
    import bibtexparser
    from bibtexparser.middlewares import LatexDecodingMiddleware

    for name in ("bibtexparser", "pylatexenc"):  # What they cannot parse is counted below.
        logging.getLogger(name).setLevel(logging.ERROR)
    text, encoding = text_of(file, layout.encoding)
    library = bibtexparser.parse_string(text, append_middleware=[LatexDecodingMiddleware()])
    again = list(_set_aside(library))
    records = list(map(_record_of, library.entries + again))
    papers = _with_own_keys(records)
    grid = _grid(file, papers, "BibTeX", encoding)
    grid.table.left_out["entries that are broken"] = len(library.failed_blocks) - len(again)
    grid.table.left_out["entries that repeat another's key and title"] = len(records) - len(papers)
    yield grid


def read_ris(file: File, layout: Layout) -> Iterator[Grid]:
    import rispy

    text, encoding = text_of(file, layout.encoding)
    try:
        entries = rispy.loads(text, skip_unknown_tags=True)
    except (ValueError, KeyError, rispy.parser.ParseError) as error:
        raise unreadable(file, "RIS", error) from error
    records = [{_RIS_NAMES.get(name, name): value for name, value in entry.items()} for entry in entries]
    for record in records:
        record |= {name: "; ".join(v) for name, v in record.items() if isinstance(v, list) and name not in _LISTS}
    yield _grid(file, records, "RIS", encoding)
