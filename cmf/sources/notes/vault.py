"""A folder of Markdown notes as tables: each note is an entity, with its links, tags, aliases and text."""

import posixpath
import re
from collections import Counter
from unicodedata import normalize

from cmf.corpus.stored import StoredCorpus
from cmf.sources.files import File
from cmf.sources.notes.markdown import Note, Target, parse_note
from cmf.sources.options import Layout
from cmf.sources.tables.cells import column_of
from cmf.sources.tables.column import Role
from cmf.sources.tables.decoding import text_of
from cmf.sources.tables.table import Table, with_roles

_SUFFIX = re.compile(r"\.(md|markdown)$", re.IGNORECASE)


def _key(name: str) -> str:
    return normalize("NFC", _SUFFIX.sub("", name.strip())).casefold()


class _Vault:
    """Finds the note that a link means. A note's id is its path from the vault's root, less the suffix."""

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
        return self.places.get(order[0]) or self.places.get(order[1]) or self.endings.get(from_root)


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


def notes_tables(files: list[File], layout: Layout, earlier: StoredCorpus | None = None) -> list[Table]:
    """Links may also lead to the notes of an `earlier` corpus."""
    top = _top_folder(files, earlier)
    ids = [_SUFFIX.sub("", file.place).removeprefix(top).lstrip("/") for file in files]
    notes = {place: parse_note(text_of(file, layout.encoding)[0]) for place, file in zip(ids, files, strict=True)}
    aliases = [(alias, place) for place, note in notes.items() for alias in note.aliases]
    old_aliases = [(alias, earlier.ids[entity]) for alias, entity, _ in earlier.aliases] if earlier else []
    vault = _Vault([*(earlier.ids if earlier else []), *ids], old_aliases + aliases, top)
    targets = [(place, target) for place, note in notes.items() for target in note.targets if target.path.strip()]
    links = [(place, found) for place, target in targets if (found := vault.find(place, target))]
    tags, parents = _tag_rows(notes)
    parts: dict[str, tuple[Role, Role, list[tuple[str, str]]]] = {
        "link": (Role.ENTITY, Role.LINK, links),
        "name": (Role.ENTITY, Role.NAME, [(place, posixpath.basename(place)) for place in notes]),
        "tag": (Role.ENTITY, Role.CATEGORY, tags),
        "parent": (Role.CATEGORY, Role.PARENT, parents),
        "text": (Role.ENTITY, Role.TEXT, [(place, note.text) for place, note in notes.items() if note.text]),
        "alias": (Role.ENTITY, Role.ALIAS, [(place, alias) for alias, place in aliases]),
    }
    tables = []
    for heading, (first, second, rows) in parts.items():
        if rows:
            headings = "note" if first is Role.ENTITY else "tag", heading
            columns = [column_of((row[place] for row in rows), own) for place, own in enumerate(headings)]
            table = Table.of(f"notes/{heading}", "links", columns, format=f"{len(notes):,} Markdown notes")
            tables.append(with_roles(table, first, second))
    tables[0].left_out = Counter(
        {
            "links to attachments, or to notes that do not exist": len(targets) - len(links),
            "blocks of properties that are not YAML": sum(note.has_broken_properties for note in notes.values()),
        }
    )
    return tables
