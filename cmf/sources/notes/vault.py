"""A folder of notes or documents as tables: each is an entity, with its links, tags, aliases, text and properties."""

import posixpath
import re
from collections import Counter
from pathlib import PurePosixPath
from unicodedata import normalize
from urllib.parse import unquote

from cmf.corpus.stored import StoredCorpus
from cmf.sources.files import File
from cmf.sources.notes.documents import parse_html, parse_plain
from cmf.sources.notes.kinds import HTML, MARKDOWN
from cmf.sources.notes.markdown import Note, Target, parse_note
from cmf.sources.options import Layout
from cmf.sources.schemas import Role
from cmf.sources.tables.cells import as_text, column_of
from cmf.sources.tables.lists import BRACKETS
from cmf.sources.tables.read.decoding import text_of
from cmf.sources.tables.table import Table, with_roles

_SUFFIX = re.compile(r"\.(mdx?|markdown|txt|x?html?)$", re.IGNORECASE)
_MOST_PROPERTIES = 100
_NOTION_ID = re.compile(r" [0-9a-f]{32}(?=/|$)")


def _key(name: str) -> str:
    return normalize("NFC", _SUFFIX.sub("", name.strip())).casefold()


class _Vault:
    """A vault finds the note that a link means. A note's id is its path from the vault's root, less the suffix."""

    def __init__(self, ids: list[str], aliases: list[tuple[str, str]], top: str) -> None:
        self.places = {_key(place): place for place in ids}
        self.places = {_key(posixpath.join(top, place)): place for place in ids} | self.places
        self.endings = {_key(alias): place for alias, place in aliases}
        for place in sorted(ids, key=lambda place: -place.count("/")):
            parts = place.split("/")
            self.endings |= {_key("/".join(parts[start:])): place for start in range(len(parts))}

    def find(self, source: str, target: Target) -> str | None:
        """Try the path from the root and from the note; then the end of the shortest path that fits; then an alias."""
        path = target.path.strip()
        from_root = _key(path.lstrip("/"))
        beside = _key(posixpath.normpath(posixpath.join(posixpath.dirname(source), path)))
        order = (from_root, beside) if target.is_wiki_link and "/" in path else (beside, from_root)
        folders = (posixpath.normpath(posixpath.join(key, "index")) for key in order)
        found = (self.places.get(key) for key in (*order, *folders))
        return next(filter(None, found), None) or self.endings.get(from_root)


def _top_folder(files: list[File], earlier: StoredCorpus | None) -> str:
    """Return the folders that hold all the notes, as an archive's top folder does. Those of an earlier vault stay."""
    parts = posixpath.commonpath([file.folder for file in files]).split("/")
    known = {place.partition("/")[0] for place in earlier.ids if "/" in place} if earlier else set()
    return "/".join(parts[: next((depth for depth, part in enumerate(parts) if part in known), None)])


def _tag_rows(notes: dict[str, Note]) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """Return each note's tags, and each nested tag's parent. Tags are the same in any case."""
    spellings: dict[str, str] = {}

    def spelled(tag: str) -> str:
        return spellings.setdefault(tag.casefold(), tag)

    tags = [(place, spelled(tag.strip("/"))) for place, note in notes.items() for tag in note.tags if tag.strip("/")]
    parents: dict[str, str] = {}
    for _, tag in tags:
        while "/" in tag and tag not in parents:
            parents[tag] = spelled(tag.rpartition("/")[0])
            tag = parents[tag]
    return tags, list(parents.items())


def _parsed(file: File, layout: Layout) -> Note:
    text = text_of(file, layout.encoding)[0]
    if file.suffix in MARKDOWN:
        return parse_note(text, bool(_NOTION_ID.search(file.stem)))
    return parse_html(text) if file.suffix in HTML else parse_plain(text)


def _names(notes: dict[str, Note], files: list[File]) -> dict[str, str]:
    """Return each note's name.

    A note is called as its file is. A page of a site, or a file with only a number, is called by its heading.
    """
    is_site = any(file.stem.lstrip("_") == "index" and file.folder for file in files)
    names = {}
    for (place, note), file in zip(notes.items(), files, strict=True):
        own = _NOTION_ID.sub("", posixpath.basename(place))
        is_by_heading = is_site or file.suffix in HTML or own != posixpath.basename(place)
        is_by_heading |= file.suffix not in MARKDOWN and not any(map(str.isalpha, own))
        names[place] = note.heading if is_by_heading and note.heading else unquote(own.replace("___", "/"))
    return names


def _folder_tags(notes: dict[str, Note], files: list[File]) -> None:
    """Give each document its folder as a label, since documents have no tags."""
    for (place, note), file in zip(notes.items(), files, strict=True):
        note.tags += [posixpath.dirname(place)] * (file.suffix not in MARKDOWN)


def _folder_rows(ids: list[str], files: list[File]) -> list[tuple[str, str]]:
    """Return each folder that a Markdown note lies under. That helps where notes have few links and tags."""
    places = [place for place, file in zip(ids, files, strict=True) if file.suffix in MARKDOWN]
    return [
        (place, str(folder)) for place in places for folder in PurePosixPath(_NOTION_ID.sub("", place)).parents[:-1]
    ]


def _properties_table(notes: dict[str, Note], form: str) -> list[Table]:
    """Return the notes' properties as a table, in a list that is empty if there are none.

    They are read as a table's columns are. One that is a list in any note is a list in all.
    """
    times = Counter(key for note in notes.values() for key, values in note.properties.items() if values)
    columns = [column_of(notes, "note")]
    for key, _ in times.most_common(_MOST_PROPERTIES):
        values = [note.properties.get(key, []) for note in notes.values()]
        is_list = any(len(own) > 1 for own in values)
        columns.append(column_of((as_text(own) if is_list else "".join(own) for own in values), key))
        columns[-1].separator = BRACKETS if is_list else None
    table = with_roles(Table.of("notes/properties", "entities", columns, format=form), Role.ENTITY)
    table.left_out["rare properties"] = len(times) + 1 - len(columns)
    return [table] if times else []


def notes_tables(files: list[File], layout: Layout, earlier: StoredCorpus | None = None) -> list[Table]:
    """Return the tables of some notes. Links may also lead to the notes of an `earlier` corpus."""
    top = _top_folder(files, earlier)
    places = [file.place.removeprefix(top).lstrip("/") for file in files]
    times = Counter(_SUFFIX.sub("", place) for place in places)
    ids = [place if times[_SUFFIX.sub("", place)] > 1 else _SUFFIX.sub("", place) for place in places]
    files = list(dict(zip(ids, files, strict=True)).values())
    ids = list(dict.fromkeys(ids))
    notes = {place: _parsed(file, layout) for place, file in zip(ids, files, strict=True)}
    names = _names(notes, files)
    _folder_tags(notes, files)
    form = f"{len(notes):,} {'Markdown notes' if files[0].suffix in MARKDOWN else 'documents'}"
    aliases = [(alias, place) for place, note in notes.items() for alias in note.aliases]
    old_aliases = [(alias, earlier.ids[entity]) for alias, entity, _ in earlier.aliases] if earlier else []
    called = [(name, place) for place, name in names.items()]
    vault = _Vault([*(earlier.ids if earlier else []), *ids], old_aliases + aliases + called, top)
    targets = [(place, target) for place, note in notes.items() for target in note.targets if target.path.strip()]
    links = [(place, found) for place, target in targets if (found := vault.find(place, target))]
    tags, parents = _tag_rows(notes)
    needs_folders = "folder" in earlier.relations if earlier else len(links) + len(tags) < len(notes)
    parts: dict[str, tuple[Role, Role, list[tuple[str, str]]]] = {
        "link": (Role.ENTITY, Role.LINK, links),
        "name": (Role.ENTITY, Role.NAME, list(names.items())),
        "tag": (Role.ENTITY, Role.CATEGORY, tags),
        "parent": (Role.CATEGORY, Role.PARENT, parents),
        "folder": (Role.ENTITY, Role.FEATURE, _folder_rows(ids, files) if needs_folders else []),
        "text": (Role.ENTITY, Role.TEXT, [(place, note.text) for place, note in notes.items() if note.text]),
        "alias": (Role.ENTITY, Role.ALIAS, [(place, alias) for alias, place in aliases if alias != names[place]]),
    }
    tables = []
    for heading, (first, second, rows) in parts.items():
        if rows:
            headings = "note" if first is Role.ENTITY else "tag", heading
            columns = [column_of((row[place] for row in rows), own) for place, own in enumerate(headings)]
            table = Table.of(f"notes/{heading}", "links", columns, format=form)
            tables.append(with_roles(table, first, second))
    tables[0].left_out = Counter(
        {
            "links to attachments, or to notes that do not exist": len(targets) - len(links),
            "blocks of properties that are not YAML": sum(note.has_broken_properties for note in notes.values()),
        }
    )
    return tables + _properties_table(notes, form)
