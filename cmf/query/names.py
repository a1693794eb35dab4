"""Search by name, as you type: over entities, aliases, labels and words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from cmf.corpus.kinds import ENTITY, Kind
from cmf.corpus.name_index import Fit, NameIndex
from cmf.corpus.names import offering
from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.corpus.tokens import words_of
from cmf.models.space import Space
from cmf.printable import shortened
from cmf.run.stored import StoredRun
from cmf.sources.anonymous import are_ids

OPENING = "its text begins"  # This is the heading of a column.
LONGEST_OPENING, LONGEST_BESIDE_NAME = 90, 50  # characters
LONGEST_QUERY = 300
OWN_WORD = 0.15  # a word stands for an entity that has this many links for each text that uses the word
FEW_USES = 5  # a word that fewer texts have may be a typo in them
MOST_NAMESAKES = 3  # This many stand before the other names that fit.
CLEAR_LEAD = 2  # times as well known as the next entity with that word in its name


class Hit(NamedTuple):
    name: str
    kind: str
    row: int
    alias: str = ""  # what matched, if not the name

    @property
    def query(self) -> str:
        """Return the text that names this hit wherever a name is taken."""
        return self.name if self.kind == ENTITY else f"{self.kind}:{self.name}"


@dataclass(frozen=True)
class _Fitting:
    hit: Hit
    fit: Fit


class NameSearch:
    def __init__(self, corpus: StoredCorpus, spaces: dict[str, Space]) -> None:
        self.corpus = corpus
        self.spaces = {kind: space for kind, space in spaces.items() if kind != ENTITY}
        self._indexes: dict[str, NameIndex] = {}

    def _entities(self, query: str, limit: int, typos: bool) -> list[_Fitting]:
        names = self.corpus.name_column
        return [
            _Fitting(Hit(names[near.entity], ENTITY, near.entity, near.alias), near.fit)
            for near in self.corpus.lookup.near(query, limit, typos)
        ]

    def _index_of(self, kind: str) -> NameIndex:
        space = self.spaces[kind]
        if kind not in self._indexes:
            self._indexes[kind] = NameIndex(space.name_column.array, space.popularity, self.corpus.language)
        return self._indexes[kind]

    def _others(self, kind: str, query: str, limit: int, typos: bool) -> list[_Fitting]:
        space, found = self.spaces[kind], self._index_of(kind).find(query, limit, typos)
        return [_Fitting(Hit(space.name_column[one.row], kind, one.row), one.fit) for one in found]

    def _is_its_own_word(self, query: str, entity: int) -> bool:
        """Tell whether a query, as a word of the texts, mostly means this entity.

        Texts that say Beethoven mostly link to the composer. Those that say bank seldom link to the World Bank.
        """
        text = self.corpus.main(Kind.TEXT)
        words = words_of(query, self.corpus.language)
        if not text or len(words) != 1 or words[0] not in text.column_of:
            return True
        return bool(self.corpus.popularity[entity] + 1 >= OWN_WORD * text.sizes[text.column_of[words[0]]])

    def split_kind(self, query: str) -> tuple[str | None, str]:
        """Take apart a query such as `word:bank`. An entity of just that name comes first."""
        prefix, _, rest = query.partition(":")
        kinds = {kind.casefold(): kind for kind in self.spaces}
        if rest.strip() and prefix.casefold() in kinds and not self.corpus.lookup.match(query):
            return kinds[prefix.casefold()], rest.strip()
        return None, query

    def _may_be_a_slip(self, query: str, hit: Hit) -> bool:
        """Tell whether a query that fits a part of a name only in another number may be a typo: "potatoe"."""
        typed, named = (set(words_of(text, self.corpus.language)) for text in (query, hit.alias or hit.name))
        return not typed <= named and any(one.fit is Fit.MISTYPED for one in self._entities(query, 3, typos=True))

    def meant(self, query: str) -> Hit | None:
        """Return the entity that a plural, or part of a name, clearly stands for."""
        found = [one for one in self._entities(query, 2, typos=False) if one.fit <= Fit.WORDS]
        if not found or found[0].fit < Fit.WORDS:
            return found[0].hit if found else None
        if self._may_be_a_slip(query, found[0].hit):
            return None
        first, *others = (self.corpus.prominence[one.hit.row] for one in found)
        leads = all(first >= CLEAR_LEAD * other for other in others)
        return found[0].hit if leads and self._is_its_own_word(query, found[0].hit.row) else None

    def search(self, query: str, limit: int = 12, kind: str | None = None) -> list[Hit]:
        """Find whole names, then words of names, beginnings, parts and near misses. In each, entities come first."""
        said, query = self.split_kind(query.strip()[:LONGEST_QUERY])
        kind = said or kind
        if not query:
            return []
        first: list[Hit] = []
        found: list[_Fitting] = []
        standings: list[Fit] = []
        if kind in (None, ENTITY):
            exact = self.corpus.lookup.exactly(query)  # "Turkey" before "turkey"; an id; an article's address
            found += self._entities(query, limit, typos=not exact)
            if exact:
                if exact.how == "id" and query.isdigit():  # A number more often means a name that has it.
                    first += [one.hit for one in found[: limit - 1] if one.fit <= Fit.WORDS]
                alias = "" if exact.how == "title" else query
                first.append(Hit(self.corpus.name_column[exact.entity], ENTITY, exact.entity, alias))
            first += [] if exact else self._otherwise_named(query, kind)
            # Entities come ranked, so each stands among the labels and words as the best fit behind it does.
            standings = [min(later.fit for later in found[place:]) for place in range(len(found))]
            if found and found[0].fit <= Fit.WORDS and self._stands_for(query, found[0]):
                first.append(found[0].hit)
        for other in self.spaces:
            if kind in (None, other):
                found += self._others(other, query, limit, typos=not first and not found)
        # A text may hold the typo itself, once or twice. That must not hide the entity that was meant.
        if found and found[0].fit in (Fit.BEGINNING, Fit.MISTYPED) and all(self._is_rare(one) for one in found):
            first.append(found[0].hit)
        standings += [one.fit for one in found[len(standings) :]]
        hits = [*first, *(found[place].hit for place in sorted(range(len(found)), key=standings.__getitem__))]
        distinct: dict[tuple[str, int], Hit] = {}
        for hit in hits:
            distinct.setdefault((hit.kind, hit.row), hit)
        return list(distinct.values())[:limit]

    def _otherwise_named(self, query: str, kind: str | None) -> list[Hit]:
        """Return what a command takes a query for: the titles that add a qualifier to it, or else a label."""
        if entities := self.corpus.lookup.qualified(query):
            return [Hit(self.corpus.name_column[entity], ENTITY, entity) for entity in entities[:MOST_NAMESAKES]]
        hit = self.coded(query) or (self.label(query) if kind is None else None)
        return [hit] if hit and not self.corpus.lookup.match(query) else []

    def coded(self, query: str) -> Hit | None:
        """Return the entity that has a value in a column where no two share one, as with the codes of airports."""
        for codes in self.corpus.of_kind(Kind.LABELS):
            if codes.cells != codes.used_columns:
                continue
            columns = [codes.column_of[code] for code in (query, query.upper()) if code in codes.column_of]
            for column in columns:
                if holders := codes.matrix.take_columns(np.array([column])).indices.tolist():
                    return Hit(self.corpus.name_column[holders[0]], ENTITY, holders[0], query)
        return None

    def label(self, query: str) -> Hit | None:
        """Return the label that a query is. In another letter case, it must not be an entity's whole name too."""
        kinds = [kind for kind, space in self.spaces.items() if space.relation and space.relation.kind is Kind.LABELS]
        rows = ((kind, self._index_of(kind).whole(query)) for kind in kinds)
        hits = [Hit(self.spaces[kind].name_column[row], kind, row) for kind, row in rows if row is not None]
        hits = [hit for hit in hits if hit.name.casefold() == query.casefold()]
        as_typed = [hit for hit in hits if hit.name == query]
        return next(iter(as_typed or (hits if hits and self.corpus.lookup.whole(query) is None else [])), None)

    def _stands_for(self, query: str, best: _Fitting) -> bool:
        return best.fit < Fit.WORDS or self._is_its_own_word(query, best.hit.row)

    def _is_rare(self, one: _Fitting) -> bool:
        if one.hit.kind == ENTITY or one.fit > Fit.WORDS:
            return True
        return bool(self.spaces[one.hit.kind].popularity[one.hit.row] < FEW_USES)


def names_of(run: StoredRun) -> NameSearch:
    return run.memo.get("names", lambda: NameSearch(run.corpus, run.spaces if run.has_vectors else {}))


def offering_labels(corpus: StoredCorpus, relations: Iterable[Relation], query: str) -> str:
    """Return a sentence that offers the likeliest labels or words of some relations, after a space, or nothing."""
    likely = []
    for relation in relations:
        labels = relation.label_column()
        for one in NameIndex(labels.array, relation.sizes, corpus.language).find(query[:LONGEST_QUERY], 3):
            likely += [labels[one.row]] if one.fit is not Fit.INSIDE else []
    return offering(likely[:3])


def is_only_numbered(corpus: StoredCorpus) -> bool:
    """Tell whether a corpus's names are mere ids. Every list of results asks, so the answer is kept."""
    return corpus.memo.get("is only numbered", lambda: are_ids(corpus.name_column))


def openings(corpus: StoredCorpus, entities: Iterable[int | None]) -> list[str]:
    """Where entities are only numbered, as reviews and posts are, return how the text of each begins."""
    is_needed = is_only_numbered(corpus)
    texts = (corpus.summary_column[entity] if is_needed and entity is not None else "" for entity in entities)
    return [shortened(text, LONGEST_OPENING) for text in texts]


def shown_names(corpus: StoredCorpus, entities: Sequence[int] | np.ndarray) -> list[str]:
    """Return the entities' names for a picture or a button. A mere number is followed by how its text begins."""
    names = corpus.name_column.take(np.asarray(entities, int)).texts
    if not is_only_numbered(corpus):
        return names
    both = zip(names, openings(corpus, entities), strict=True)
    return [f"{name}: {shortened(opening, LONGEST_BESIDE_NAME)}" if opening else name for name, opening in both]


def shown_name(corpus: StoredCorpus, hit: Hit) -> str:
    """Return what to call a hit where entities, labels and words stand side by side."""
    return shown_names(corpus, [hit.row])[0] if hit.kind == ENTITY else hit.query


def with_openings(corpus: StoredCorpus, table: pd.DataFrame, ids: Iterable[str]) -> pd.DataFrame:
    """Add how the text of each row's entity begins, if the entities are only numbered."""
    if not is_only_numbered(corpus):
        return table
    texts = openings(corpus, map(corpus.lookup.with_id, ids))
    return table.assign(**{OPENING: texts}) if any(texts) else table
