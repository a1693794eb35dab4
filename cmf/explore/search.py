"""Search as you type, over entities, aliases, categories and words."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from cmf.corpus.corpus import Corpus
from cmf.corpus.kinds import ENTITY
from cmf.corpus.tokens import is_chinese, simplified
from cmf.models.vectors import Space

LONGEST_QUERY = 300
TYPO_CUTOFF = 72  # rapidfuzz's ratio, out of 100
ENOUGH = 5  # with this many literal hits, typos are not looked for
_ACCENTS = re.compile("[\u0300-\u036f]")


class Hit(NamedTuple):
    name: str
    kind: str
    row: int
    alias: str = ""  # what matched, if not the name


def _fold(names: list[str], language: str) -> str:
    """A line for each name, without case, accents, underscores or traditional script."""
    text = "\n".join([name.replace("\n", " ") for name in names])
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).lower())
    for old, new in {"_": " ", "ß": "ss", "ς": "σ", "ø": "o", "ł": "l", "ı": "i"}.items():
        text = text.replace(old, new)
    return "\n".join(map(simplified, text.split("\n"))) if is_chinese(language) else text


class Index:
    """All names in one string, best known first, so a scan can stop at the first few hits."""

    def __init__(self, corpus: Corpus, spaces: dict[str, Space]) -> None:
        self.corpus = corpus
        aliased = np.array([entity for _, entity, _ in corpus.aliases], np.int64)
        groups = [
            (ENTITY, corpus.names, corpus.popularity),
            ("", [a for a, _, _ in corpus.aliases], corpus.popularity[aliased]),
        ]
        groups += [(kind, space.names, space.popularity) for kind, space in spaces.items() if kind != ENTITY]
        self.groups = [(kind, names) for kind, names, _ in groups]
        orders = [np.argsort(-popularity, kind="stable") for _, _, popularity in groups]
        self.rows, self.group_of = np.concatenate(orders), np.repeat(np.arange(len(groups)), [len(o) for o in orders])
        ranked = [names[row] for (_, names), order in zip(self.groups, orders, strict=True) for row in order.tolist()]
        self.text = f"\n{_fold(ranked, corpus.language)}\n".encode()
        self.breaks = np.flatnonzero(np.frombuffer(self.text, np.uint8) == ord("\n"))

    @cached_property
    def keys(self) -> list[str]:
        return self.text.decode().split("\n")[1:-1]

    def _containing(self, pattern: str) -> Iterator[int]:
        wanted, position = pattern.encode(), 0
        while (position := self.text.find(wanted, position)) >= 0:
            entry = int(np.searchsorted(self.breaks, position, side="right")) - 1
            yield entry
            position = self.breaks[entry + 1]

    def _hit(self, entry: int) -> Hit:
        (kind, names), row = self.groups[self.group_of[entry]], int(self.rows[entry])
        if kind:
            return Hit(names[row], kind, row)
        alias, entity, _ = self.corpus.aliases[row]
        return Hit(self.corpus.names[entity], ENTITY, entity, alias)

    def search(self, query: str, limit: int = 12, kind: str | None = None) -> list[Hit]:
        """Whole names, then beginnings, then parts, then near misses."""
        query = query.strip()[:LONGEST_QUERY]
        key, found = " ".join(_fold([query], self.corpus.language).split()), dict[tuple[str, int], Hit]()
        if not key:
            return []

        def collect(hits: Iterator[Hit]) -> None:
            for hit in islice(hits, 50 * limit):
                if kind in (None, hit.kind):
                    found.setdefault((hit.kind, hit.row), hit)
                if len(found) == limit:
                    break

        if exact := self.corpus.lookup.exactly(query):  # "Turkey" before "turkey", and an article's address
            name = self.corpus.names[exact.entity]
            collect(iter([Hit(name, ENTITY, exact.entity, "" if exact.how == "title" else query)]))
        for pattern in (f"\n{key}\n", f"\n{key}", f" {key}", key) if key.encode() in self.text else ():
            if len(found) < limit:
                collect(map(self._hit, self._containing(pattern)))
        if not exact and len(found) < min(ENOUGH, limit):
            close = process.extract(key, self.keys, scorer=fuzz.ratio, score_cutoff=TYPO_CUTOFF, limit=4 * limit)
            collect(self._hit(entry) for _, _, entry in close)
        return list(found.values())
