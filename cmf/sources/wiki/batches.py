"""The block function of a dump: a batch of pages, parsed and put on disk."""

import uuid
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cmf.corpus.draft import opening_of
from cmf.corpus.tokens import Tokens, tokenize
from cmf.sources.wiki.markup import Parsed, parser
from cmf.sources.wiki.titles import Site
from cmf.sources.wiki.xml import Page
from cmf.storage.arrays import load_array, save_array


def _write_lines(path: Path, lines: list[str]) -> None:
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())


def _read_lines(path: Path) -> list[str]:
    return path.read_bytes().decode().split("\n")[:-1]


@dataclass(frozen=True)
class Lists:
    """A list of names for each page of a batch."""

    stem: Path

    def write(self, lists: Tokens) -> None:
        _write_lines(self.stem.with_suffix(".txt"), lists.words)
        save_array(self.stem.with_suffix(".ids"), lists.ids)
        save_array(self.stem.with_suffix(".offsets"), lists.offsets)

    def read(self) -> Tokens:
        ids, offsets = (np.array(load_array(self.stem.with_suffix(suffix))) for suffix in (".ids", ".offsets"))
        return Tokens(_read_lines(self.stem.with_suffix(".txt")), ids, offsets)


def _numbered(lists: list[list[str]]) -> Tokens:
    numbers: dict[str, int] = {}
    ids = [numbers.setdefault(name, len(numbers)) for names in lists for name in names]
    return Tokens(list(numbers), np.array(ids, np.int32), np.cumsum([0, *map(len, lists)]))


@dataclass(frozen=True)
class Batch:
    folder: Path
    pages: int
    other_links: int

    def __getitem__(self, part: str) -> Lists:
        """`text`, `links`, `categories`, or `marks`: a page's templates and switches."""
        return Lists(self.folder / part)

    def openings(self) -> list[str]:
        return _read_lines(self.folder / "openings.txt")


def _marks(page: Parsed) -> list[str]:
    return [" ".join(name.split()) for name in page.templates if len(name) < 100] + list(page.switches)


def parse_batch(work: tuple[Site, list[Page]], scratch: Path) -> Batch:
    site, pages = work
    parse = parser(site)
    parsed = [parse(page.text, page.title) for page in pages]
    batch = Batch(scratch / uuid.uuid4().hex, len(parsed), sum(page.other_links for page in parsed))
    batch.folder.mkdir()
    _write_lines(batch.folder / "openings.txt", [opening_of(page.opening) for page in parsed])
    batch["text"].write(tokenize([page.text for page in parsed], site.language))
    batch["links"].write(_numbered([page.links for page in parsed]))
    batch["categories"].write(_numbered([page.categories for page in parsed]))
    batch["marks"].write(_numbered([_marks(page) for page in parsed]))
    return batch
