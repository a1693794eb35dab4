"""Finding the entity that a term names."""

import unicodedata
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from rapidfuzz import fuzz, process

from cmf.corpus.corpus import Corpus
from cmf.corpus.tokens import is_chinese, simplified
from cmf.errors import CmfError


class Match(NamedTuple):
    entity: int
    how: str


def loosen(name: str, language: str) -> str:
    """A name without regard to case, spacing or Chinese script."""
    name = " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").split()).casefold()
    return simplified(name) if is_chinese(language) else name


class Names:
    """Looks a term up by title, then by alias or redirect, then without regard to case."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._titles = dict(zip(corpus.names, range(corpus.size), strict=True))

    def _best_known(self, entries: Iterable[tuple[str, int, str]]) -> dict[str, Match]:
        popularity, table = self.corpus.popularity, dict[str, Match]()
        for key, entity, how in entries:
            if key not in table or popularity[entity] > popularity[table[key].entity]:
                table[key] = Match(entity, how)
        return table

    @cached_property
    def _aliases(self) -> dict[str, Match]:
        return self._best_known(self.corpus.aliases)

    @cached_property
    def _loose(self) -> dict[str, Match]:
        language, ignoring = self.corpus.language, "ignoring case, spacing or script"
        aliases = (
            (loosen(alias, language), entity, f"{how}, {ignoring}") for alias, entity, how in self.corpus.aliases
        )
        titles = ((loosen(name, language), entity, f"title, {ignoring}") for name, entity in self._titles.items())
        return self._best_known(aliases) | self._best_known(titles)

    def _spellings(self, term: str) -> list[str]:
        if not self.corpus.manifest["wiki"]:
            return [term]
        title = unquote(term.split("/wiki/", 1)[-1] if "://" in term else term)  # it may be an article's address
        title = (title.split("#")[0] if "://" in term else title).replace("_", " ").strip()
        return [term, title, title[:1].upper() + title[1:]]

    def exactly(self, term: str) -> Match | None:
        for spelling in self._spellings(term):
            if spelling in self._titles:
                return Match(self._titles[spelling], "title")
            if spelling in self._aliases:
                return self._aliases[spelling]
        return None

    def match(self, term: str) -> Match | None:
        return self.exactly(term) or self._loose.get(loosen(self._spellings(term)[-1], self.corpus.language))

    @cached_property
    def _absent(self) -> dict[str, str]:
        return {loosen(name, self.corpus.language): reason for name, reason in self.corpus.absent.items()}

    def why_absent(self, term: str) -> str | None:
        return self._absent.get(loosen(term, self.corpus.language))

    def find(self, term: str) -> int:
        if found := self.match(term):
            return found.entity
        if reason := self.why_absent(term):
            raise CmfError(f"'{term}' was left out of corpus '{self.corpus.name}': {reason}.")
        close = process.extract(
            loosen(term, self.corpus.language), self._loose.keys(), scorer=fuzz.ratio, limit=3, score_cutoff=70
        )
        offers = dict.fromkeys(self.corpus.names[self._loose[key].entity] for key, _, _ in close)
        hint = f" Did you mean {', '.join(map(repr, offers))}?" if offers else ""
        raise CmfError(f"No entity named '{term}' in corpus '{self.corpus.name}'.{hint}")

    def find_all(self, terms: Iterable[str]) -> np.ndarray:
        """An entity for each term, or -1."""
        return np.array([found.entity if (found := self.match(term)) else -1 for term in terms], np.int64)


@lru_cache(maxsize=4)
def names_of(corpus: Corpus) -> Names:
    return Names(corpus)
