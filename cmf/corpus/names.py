"""Finding the entity that a term names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmf.corpus.entities import Entities
from cmf.corpus.name_index import Fit, NameIndex
from cmf.corpus.text_column import TextColumn
from cmf.corpus.tokens import is_chinese, simplified
from cmf.errors import CmfError

SENSE = "sense"  # an alias that names a less prominent sense of a term; those of one term are stored in order
_PLAIN = "^[!-^`-~]+( [!-^`-~]+)*$"  # These are words of ASCII, without underscores, between single spaces.
_QUALIFIED = re.compile(r"^(?P<term>.+?) ?[(（].+[)）]$")  # Mercury (planet)


class Match(NamedTuple):
    entity: int
    how: str


class Near(NamedTuple):
    entity: int
    fit: Fit
    alias: str  # what fitted, if not the name


def loosen(name: str, language: str) -> str:
    """Return a name in a form that ignores case, spacing and Chinese script."""
    name = " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").split()).casefold()
    return simplified(name) if is_chinese(language) else name


def offering(names: Iterable[str]) -> str:
    """Return a sentence that offers some names, after a space, or nothing."""
    offered = ", ".join(map(repr, dict.fromkeys(names)))
    return f" Did you mean {offered}?" if offered else ""


class Names:
    """This looks a term up by title, then by id, alias or redirect, then regardless of case or a title's qualifier."""

    def __init__(self, corpus: Entities, prominence: np.ndarray) -> None:
        self.corpus = corpus
        self.prominence = prominence

    def _best_known(self, keys: list[str], entities: np.ndarray) -> dict[str, int]:
        """Return, for each key, the position at which it goes with the best-known entity."""
        order = np.argsort(-self.prominence[entities], kind="stable")[::-1].tolist()
        return {keys[position]: position for position in order}

    def _alias_table(self, spell: Callable[[str], str]) -> dict[str, int]:
        aliases = self.corpus.aliases
        places = [place for place, (_, _, kind) in enumerate(aliases) if kind != SENSE]
        entities = np.array([aliases[place][1] for place in places], np.int64)
        best = self._best_known([spell(aliases[place][0]) for place in places], entities)
        return {key: places[position] for key, position in best.items()}

    def _loosen(self, name: str) -> str:
        return loosen(name, self.corpus.language)

    @cached_property
    def _aliases(self) -> dict[str, int]:
        return self._alias_table(str)

    @cached_property
    def _loose_aliases(self) -> dict[str, int]:
        return self._alias_table(self._loosen)

    @cached_property
    def _by_prominence(self) -> np.ndarray:
        return np.argsort(-self.prominence, kind="stable")

    def _loosened(self, texts: pa.Array) -> TextColumn:
        """Return the texts, loosened. Most names are plain ASCII, which Arrow loosens many times as fast."""
        is_odd = pc.invert(pc.match_substring_regex(texts, _PLAIN))
        odd = pa.array(map(self._loosen, texts.filter(is_odd).to_pylist()), texts.type)
        return TextColumn(pa.chunked_array([pc.replace_with_mask(pc.ascii_lower(texts), is_odd, odd)]))

    def _loose_by_prominence(self, column: TextColumn) -> TextColumn:
        return self._loosened(column.array.combine_chunks().take(self._by_prominence))

    @cached_property
    def _loose_titles(self) -> TextColumn:
        return self._loose_by_prominence(self.corpus.name_column)

    @cached_property
    def _loose_ids(self) -> TextColumn:
        are_names = self.corpus.id_column.array.equals(self.corpus.name_column.array)
        return self._loose_titles if are_names else self._loose_by_prominence(self.corpus.id_column)

    @cached_property
    def _listed_senses(self) -> dict[str, list[int]]:
        senses = defaultdict(list)
        for alias, entity, kind in self.corpus.aliases:
            if kind == SENSE:
                senses[alias].append(entity)
        return {self._loosen(alias): own for alias, own in senses.items()} | senses

    @cached_property
    def _qualified(self) -> tuple[np.ndarray, TextColumn]:
        """Return the entities whose titles add a qualifier to a term, and their terms, loosened."""
        names = self.corpus.name_column.array.combine_chunks()
        bracketed = np.flatnonzero(pc.or_(*(pc.ends_with(names, end) for end in ")）")))
        terms = pc.struct_field(pc.extract_regex(names.take(bracketed), _QUALIFIED.pattern), "term")
        return bracketed[np.asarray(terms.is_valid())], self._loosened(terms.drop_null())

    def _namesakes(self, key: str) -> list[int]:
        """Return the entities that add a qualifier to a loosened term, the best known first."""
        entities, terms = self._qualified
        if terms.row_of(key) is None:
            return []
        found = entities[np.asarray(pc.equal(terms.array, key))]
        return found[np.argsort(-self.prominence[found], kind="stable")].tolist()

    def qualified(self, term: str) -> list[int]:
        """Return the titles that add a qualifier to a term, the best known first, if the term matches no other way."""
        namesakes = self._namesakes(self._loosen(term))
        return namesakes if namesakes and (found := self.match(term)) and found.entity == namesakes[0] else []

    def senses(self, term: str, least_share: float = 0) -> list[int]:
        """Return every entity that a term can mean, starting with its match.

        Unless the corpus lists a term's senses, they are its namesakes, of `least_share` of the match's prominence.
        """
        found = self.match(term)
        if not found:
            return []
        key, prominence = self._loosen(term), self.prominence
        others = self._listed_senses.get(term) or self._listed_senses.get(key)
        if others is None:
            least = least_share * prominence[found.entity]
            others = [entity for entity in self._namesakes(key) if prominence[entity] >= least]
        return list(dict.fromkeys([found.entity, *others]))

    def other_senses(self, entity: int, term: str = "") -> list[int]:
        """Return what else the term that led to an entity can mean; by default, its own name without the qualifier."""
        name = self.corpus.name_column[entity]
        bare = qualified[1] if (qualified := _QUALIFIED.fullmatch(name)) else name
        senses = self.senses(term) if term else []
        return [other for other in (senses if entity in senses else self.senses(bare)) if other != entity]

    def _loosely(self, key: str) -> Match | None:
        ignoring = "ignoring case, spacing or script"
        if (place := self._loose_titles.row_of(key)) is not None:
            return Match(int(self._by_prominence[place]), f"title, {ignoring}")
        if (place := self._loose_ids.row_of(key)) is not None:
            return Match(int(self._by_prominence[place]), f"id, {ignoring}")
        if key in self._loose_aliases:
            _, entity, how = self.corpus.aliases[self._loose_aliases[key]]
            return Match(entity, f"{how}, {ignoring}")
        if namesakes := self._namesakes(key):
            return Match(namesakes[0], "the best-known title with a qualifier")
        return None

    def _spellings(self, term: str) -> list[str]:
        if not self.corpus.manifest["wiki"]:
            return [term]
        title = unquote(term.split("/wiki/", 1)[-1] if "://" in term else term)  # it may be an article's address
        title = (title.split("#")[0] if "://" in term else title).replace("_", " ").strip()
        return [term, title, title[:1].upper() + title[1:]]

    def exactly(self, term: str) -> Match | None:
        for spelling in self._spellings(term):
            if (entity := self.corpus.name_column.row_of(spelling)) is not None:
                return Match(entity, "title")
            if (entity := self.with_id(spelling)) is not None:
                return Match(entity, "id")
            if spelling in self._aliases:
                return Match(*self.corpus.aliases[self._aliases[spelling]][1:])
        return None

    def match(self, term: str) -> Match | None:
        if found := self.exactly(term) or self._loosely(key := self._loosen(self._spellings(term)[-1])):
            return found
        first, _, rest = key.partition(" ")  # A catalogue may file "The Matrix" as "Matrix, The".
        return self._loosely(f"{rest}, {first}") if rest else None

    @cached_property
    def _absent(self) -> dict[str, str]:
        return {self._loosen(name): reason for name, reason in self.corpus.absent.items()}

    def why_absent(self, term: str) -> str | None:
        return self._absent.get(self._loosen(term))

    @cached_property
    def _index(self) -> NameIndex:
        """Return the index of the names, followed by the aliases."""
        corpus = self.corpus
        aliased = np.array([entity for _, entity, _ in corpus.aliases], np.int64)
        is_main = np.array([kind != SENSE for _, _, kind in corpus.aliases], bool)  # a lesser sense comes last
        prominence = np.concatenate([self.prominence, self.prominence[aliased] * is_main])
        names = corpus.name_column.array
        aliases = pa.array([alias for alias, _, _ in corpus.aliases], names.type)
        return NameIndex(pa.chunked_array([*names.chunks, aliases]), prominence, corpus.language)

    def near(self, term: str, limit: int, typos: bool = True) -> list[Near]:
        """Return the entities that a person may mean, the likeliest first."""
        found: dict[int, Near] = {}
        for one in self._index.find(term, 4 * limit, typos):
            is_name = one.row < self.corpus.size
            alias, entity, _ = ("", one.row, "") if is_name else self.corpus.aliases[one.row - self.corpus.size]
            found.setdefault(entity, Near(entity, one.fit, alias))
        return list(found.values())[:limit]

    def whole(self, term: str) -> int | None:
        """Return the entity whose whole name a term is, if need be in another number or without its accents."""
        if found := self.match(term.strip()):
            return found.entity
        line = self._index.whole(term)
        if line is None or line < self.corpus.size:
            return line
        return self.corpus.aliases[line - self.corpus.size][1]

    def is_only_an_id(self, term: str) -> bool:
        """Tell whether a term matches an entity's id, and no name."""
        found = self.match(term)
        return bool(found and found.how.startswith("id") and self._index.whole(term) is None)

    def with_id(self, given: str) -> int | None:
        return self.corpus.id_column.row_of(given)

    def find(self, term: str) -> int:
        if found := self.match(term):
            return found.entity
        if reason := self.why_absent(term):
            raise CmfError(f"'{term}' was left out of corpus '{self.corpus.name}': {reason}.")
        raise self.not_named(term, self.did_you_mean(term))

    def not_named(self, term: str, offer: str) -> CmfError:
        return CmfError(f"No entity named '{term}' in corpus '{self.corpus.name}'.{offer}")

    def did_you_mean(self, term: str) -> str:
        """Return a sentence that offers the likeliest names, after a space, or nothing."""
        likely = (near for near in self.near(term, 3) if near.fit is not Fit.INSIDE)
        return offering(near.alias or self.corpus.name_column[near.entity] for near in likely)
