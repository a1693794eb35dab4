"""A folder of Markdown notes as tables: each note is an entity, with its wiki links, tags, aliases and text."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from unicodedata import normalize
from urllib.parse import unquote

import yaml
from markdown_it import MarkdownIt

from cmf.sources.files import File
from cmf.sources.options import Layout
from cmf.sources.tables.cells import column_of
from cmf.sources.tables.column import Role
from cmf.sources.tables.decoding import text_of
from cmf.sources.tables.table import Table, with_roles

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?\n)?(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_WIKI_LINK = re.compile(r"!?\[\[([^][|#^\n]*)(?:[#^][^][|\n]*)?(?:\|([^][\n]*))?\]\]")
_TAG = re.compile(r"(?<!\S)#(?!\d+\b)(\w[\w/-]*)")
_SUFFIX = re.compile(r"\.(md|markdown)$", re.IGNORECASE)


@dataclass
class _Note:
    place: str  # within the folder, less the suffix
    text: str = ""
    targets: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)


def _key(name: str) -> str:
    return normalize("NFC", _SUFFIX.sub("", name.strip())).casefold()


def _properties(front_matter: str) -> dict[str, list[str]]:
    """Every value as text, so that the tag 'no' stays a word."""
    found = yaml.load(front_matter, yaml.BaseLoader)
    properties = {}
    for key, value in found.items() if isinstance(found, dict) else ():
        values = value if isinstance(value, list) else [value]
        properties[str(key).casefold()] = [item for item in values if isinstance(item, str) and item]
    return properties


def _read_note(file: File, layout: Layout, parser: MarkdownIt, left_out: Counter[str]) -> _Note:
    note = _Note(_SUFFIX.sub("", file.place))
    text, _ = text_of(file, layout.encoding)
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        note.targets += [link[1] for link in _WIKI_LINK.finditer(front[0])]
        try:
            properties = _properties(front[1] or "")
        except (yaml.YAMLError, RecursionError):
            left_out["blocks of properties that are not YAML"] += 1
            properties = {}
        tags = ",".join(properties.get("tags", []) + properties.get("tag", []))
        note.tags += [tag.strip("# ") for tag in re.split(r",|\s(?=#)", tags)]
        note.aliases += [alias for key in ("aliases", "alias", "title") for alias in properties.get(key, [])]
    paragraphs = []
    for block in parser.parse(text):  # code is neither text nor links
        inline = block.children or []
        paragraphs.append("".join(t.content if t.type == "text" else " " * t.type.endswith("break") for t in inline))
        addresses = [str(token.attrs["href"]) for token in inline if token.type == "link_open"]
        note.targets += [unquote(address.split("#")[0]) for address in addresses if ":" not in address]
    prose = "\n".join(filter(None, paragraphs))
    note.targets += [link[1] for link in _WIKI_LINK.finditer(prose)]
    prose = _WIKI_LINK.sub(lambda link: link[2] or link[1], prose)
    note.tags += _TAG.findall(prose)
    note.text = _TAG.sub("", prose)
    return note


def _links(notes: list[_Note], left_out: Counter[str]) -> Iterator[tuple[str, str]]:
    """A target is a path from the note, else the end of the shortest path that fits, else an alias."""
    places = {_key(note.place): note.place for note in notes}
    endings = {_key(alias): note.place for note in notes for alias in note.aliases}
    for note in sorted(notes, key=lambda note: -note.place.count("/")):
        parts = note.place.split("/")
        endings |= {_key("/".join(parts[start:])): note.place for start in range(len(parts))}
    for note in notes:
        for target in filter(str.strip, note.targets):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(note.place), target))
            if found := places.get(_key(beside)) or endings.get(_key(target.lstrip("/"))):
                yield note.place, found
            else:
                left_out["links to attachments, or to notes that do not exist"] += 1


def notes_tables(files: list[File], layout: Layout) -> list[Table]:
    left_out: Counter[str] = Counter()
    parser = MarkdownIt()
    notes = [_read_note(file, layout, parser, left_out) for file in files]
    shared = posixpath.commonpath([posixpath.dirname(note.place) for note in notes])  # as an archive's top folder is
    ids = {note.place: note.place.removeprefix(shared).lstrip("/") for note in notes}
    spelling: dict[str, str] = {}  # tags are the same in any case
    tags = [(note.place, spelling.setdefault(tag.casefold(), tag)) for note in notes for tag in note.tags if tag]
    parts: dict[tuple[str, Role], list[tuple[str, str]]] = {
        ("link", Role.LINK): [(source, ids[target]) for source, target in _links(notes, left_out)],
        ("name", Role.NAME): [(note.place, PurePosixPath(note.place).name) for note in notes],
        ("tag", Role.CATEGORY): tags,
        ("text", Role.TEXT): [(note.place, note.text) for note in notes if note.text],
        ("alias", Role.ALIAS): [(note.place, alias) for note in notes for alias in note.aliases],
    }
    tables = []
    for (heading, role), rows in parts.items():
        if rows:
            columns = [column_of((ids[row[0]] for row in rows), "note"), column_of((row[1] for row in rows), heading)]
            table = Table.of(f"notes/{heading}", "links", columns, format=f"{len(notes):,} Markdown notes")
            tables.append(with_roles(table, Role.ENTITY, role))
    tables[0].left_out = left_out
    return tables
