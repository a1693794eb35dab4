"""The block function of a dump: a batch of pages, parsed and put on disk."""

import uuid
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmf.corpus.draft import TextBatch, opening_of
from cmf.corpus.tokens import Tokens, tokenize
from cmf.sources.wiki.markup import Parsed, parser
from cmf.sources.wiki.titles import Page, Site
from cmf.storage.arrays import load_array, offsets_of, save_array


def _write_lines(path: Path, lines: list[str]) -> None:
    path.write_bytes("\n".join([*lines, ""]).encode())


def _read_lines(path: Path) -> list[str]:
    return path.read_bytes().decode().split("\n")[:-1]


@dataclass(frozen=True)
class Lists:
    """This holds a list of names for each page of a batch."""

    stem: Path

    def write(self, lists: Tokens) -> None:
        _write_lines(self.stem.with_suffix(".txt"), lists.words)
        save_array(self.stem.with_suffix(".ids"), lists.ids)
        save_array(self.stem.with_suffix(".offsets"), lists.offsets)

    def numbers(self) -> tuple[np.ndarray, ...]:
        return tuple(np.array(load_array(self.stem.with_suffix(suffix))) for suffix in (".ids", ".offsets"))

    def read(self) -> Tokens:
        return Tokens(_read_lines(self.stem.with_suffix(".txt")), *self.numbers())

    def words(self) -> pa.Array:
        lines = pa.array([self.stem.with_suffix(".txt").read_bytes()], pa.large_string())
        return pc.split_pattern(lines, "\n").values[:-1]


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
        """Return one part of the batch.

        It is `text`, `links`, `anchors`, `categories`, `marks` (templates and switches) or, once found, `targets`.
        """
        return Lists(self.folder / part)

    def openings(self) -> list[str]:
        return _read_lines(self.folder / "openings.txt")


def texts_of(batches: list[Batch]) -> TextBatch:
    """Return the batches' texts on one list of words.

    Batches share most of their words, and Arrow finds those faster than Python does.
    """
    words = [batch["text"].words() for batch in batches]
    numbered = pa.concat_arrays(words).dictionary_encode()
    numberings = np.split(numbered.indices.to_numpy(), np.cumsum(list(map(len, words)))[:-1])
    texts = []
    for batch, numbers in zip(batches, numberings, strict=True):
        ids, offsets = batch["text"].numbers()
        renumbered = np.append(numbers, np.int32(-1))[ids]  # a link stays -1
        texts.append(Tokens([], renumbered, offsets).relinked(batch["targets"].read().ids))
    ids = np.concatenate([text.ids for text in texts])
    offsets = offsets_of(np.concatenate([np.diff(text.offsets) for text in texts]))
    openings = [opening for batch in batches for opening in batch.openings()]
    return TextBatch(Tokens(numbered.dictionary.to_pylist(), ids, offsets), openings)


def anchors_of(batches: list[Batch]) -> pa.Table:
    """Count how often each anchor leads to each article."""

    def counted(table: pa.Table) -> pa.Table:
        sums = table.group_by(["anchor", "entity"], use_threads=False).aggregate([("times", "sum")])
        return sums.rename_columns({"times_sum": "times"})

    def of_batch(batch: Batch) -> pa.Table:
        targets, anchors = batch["targets"].numbers()[0], batch["anchors"]
        words = anchors.words().take(anchors.numbers()[0][targets >= 0])
        return counted(pa.table({"anchor": words, "entity": targets[targets >= 0], "times": np.ones(len(words), int)}))

    return counted(pa.concat_tables(map(of_batch, batches)))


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
    anchors = _numbered([page.anchors for page in parsed])
    batch["anchors"].write(replace(anchors, words=[" ".join(anchor.lower().split()) for anchor in anchors.words]))
    batch["categories"].write(_numbered([page.categories for page in parsed]))
    batch["marks"].write(_numbered([_marks(page) for page in parsed]))
    return batch
