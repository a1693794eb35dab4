"""What a user asks about: a name, an id, a vector, or a list of them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from cmf.corpus.kinds import ENTITY, Kind
from cmf.corpus.names import loosen
from cmf.errors import CmfError
from cmf.models.space import unit
from cmf.query.names import Hit, names_of, offering_labels
from cmf.run.stored import StoredRun


@dataclass(frozen=True)
class Point:
    """A point is a query that is given as a vector."""

    name: str
    vector: np.ndarray


def entity_of(run: StoredRun, query: object) -> int:
    """Find an entity strictly, for an answer that has no room to say what was meant."""
    if isinstance(query, Integral):
        entity = run.corpus.lookup.with_id(str(query))
        if entity is None:
            raise CmfError(f"No entity has the id {query} in corpus '{run.corpus.name}'.")
        return entity
    if not isinstance(query, str):
        raise CmfError(f"An entity is given by its name or id, not by a {type(query).__name__}.")
    return run.corpus.lookup.find(query)


def entity_hit(run: StoredRun, entity: int) -> Hit:
    return Hit(run.corpus.name_column[entity], ENTITY, entity)


def column_named(run: StoredRun, name: str, kind: str, by_id: bool = False) -> Hit | None:
    space = run.space(kind)
    rows = map(space.name_column.row_of, (name, name.lower(), loosen(name, run.corpus.language)))
    row = next((row for row in rows if row is not None), None)
    if row is None and space.relation and space.relation.kind is Kind.LABELS:
        row = next((row for row, one in enumerate(space.names) if one.casefold() == name.casefold()), None)
        row = space.id_column.row_of(name) if row is None and by_id else row
    return None if row is None else Hit(space.name_column[row], space.noun, row)


def sought(run: StoredRun, query: str | int, kind: str | None = None) -> Hit | None:
    """Find an entity by its name, id, alias or code, or by a clear part of its name, or else a label or word.

    `kind`, or a prefix as in `word:bank`, settles it.
    """
    name, lookup = str(query), run.corpus.lookup
    if kind in (None, ENTITY) and ":" in name and (split := names_of(run).split_kind(name))[0]:
        kind, name = split
    if kind not in (None, ENTITY):
        if hit := column_named(run, name, str(kind), by_id=True):
            return hit
        offer = offering_labels(run.corpus, filter(None, [run.space(str(kind)).relation]), name)
        raise CmfError(f"Run '{run.name}' has no {kind} '{name}'.{offer}")
    if not isinstance(query, str) or lookup.match(name) or lookup.why_absent(name):
        return entity_hit(run, entity_of(run, query))
    names = names_of(run)
    if hit := names.coded(name):
        return hit
    others = [other for other in run.spaces if other != ENTITY] if run.has_vectors and kind is None else []
    columns = [hit for other in others if (hit := column_named(run, name, other))]
    if columns and columns[0].kind != "word" and columns[0].name == name:
        return columns[0]  # a label, typed as it is
    if hit := (names.label(name) if kind is None else None) or names.meant(name) or next(iter(columns), None):
        return hit
    if kind == ENTITY and (label := names.label(name)):
        raise CmfError(f"'{name}' is no entity, but a value of '{label.kind}'. To ask for that, write '{label.query}'.")
    return None


def locate(run: StoredRun, query: str | int, kind: str | None = None) -> Hit:
    """Return what `sought` finds, or else raise an error that offers the likeliest names."""
    if hit := sought(run, query, kind):
        return hit
    name, lookup = str(query), run.corpus.lookup
    offer = lookup.did_you_mean(name)
    if not offer and kind is None and run.has_vectors:
        learned = (space.relation for space in run.spaces.values())
        offer = offering_labels(run.corpus, (one for one in learned if one and one.kind is Kind.LABELS), name)
    raise lookup.not_named(name, offer)


def strictly(run: StoredRun, query: str | int) -> Hit:
    """Find an entity by its name, id or alias, or what a query such as `word:bank` names. Nothing is guessed."""
    kind, name = names_of(run).split_kind(query) if isinstance(query, str) and ":" in query else (None, "")
    return locate(run, name, kind) if kind else entity_hit(run, entity_of(run, query))


def _is_vector(given: Any) -> bool:
    """Tell whether a list is a vector. A list of whole numbers is a list of ids."""
    return all(isinstance(value, Real) for value in given) and not all(isinstance(value, Integral) for value in given)


def _point(run: StoredRun, given: list[float], number: int) -> Point:
    vector, width = np.array(given, np.float64), run.vectors.shape[1]
    if len(vector) != width or not np.isfinite(vector).all() or not vector.any():
        raise CmfError(f"A vector of run '{run.name}' is {width} finite numbers, not all 0. Ids must be whole numbers.")
    return Point(f"vector {number}", unit(vector[None])[0].astype(np.float32))


def _flattened(queries: Iterable[Any]) -> Iterator[str | int | list[float]]:
    for query in queries:
        if isinstance(query, str | Integral):
            yield query if isinstance(query, str) else int(query)
        elif not isinstance(query, Iterable) or isinstance(query, bytes):
            raise CmfError(f"A query is a name, an id, a vector or a list of them, not {query!r}.")
        elif _is_vector(members := list(query)):
            yield members
        else:
            yield from _flattened(members)


def resolve_all(run: StoredRun, queries: Iterable[Any], kind: str | None = None) -> list[Hit | Point]:
    resolved = [
        _point(run, query, number) if isinstance(query, list) else locate(run, query, kind)
        for number, query in enumerate(_flattened(queries), 1)
    ]
    if not resolved:
        raise CmfError("Give a name, an id or a vector, or ask for all.")
    return resolved


def untrained(run: StoredRun, hit: Hit) -> CmfError:
    if not run.settings.relations:
        return CmfError(f"Run '{run.name}' has no vector for '{hit.name}'.")
    used = ", ".join(run.settings.relations)
    return CmfError(f"Run '{run.name}' learned nothing about '{hit.name}': it shares no {used} with anything.")


def vector_of(run: StoredRun, query: Hit | Point) -> np.ndarray:
    if isinstance(query, Point):
        return query.vector
    vector = run.space(query.kind).vectors[query.row]
    if not vector.any():
        raise untrained(run, query)
    return vector
