"""This says in words why each answer is suggested."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from cmf.models.space import unit
from cmf.suggesting.evidence import Witnesses, has_other_fields

REASON_RANK = 48  # In a crowded relation, the leading factors choose what a reason names.
MOST_NAMED = 3  # A reason names at most this many things.
FAMILIES = ("own", "entities", "links")
_OF_LINKS = ("linked", "chain", "common neighbours")
_OF_ENTITIES = ("entities alike", "own vector", "own overlap")


def _family_of(feature: str) -> str:
    if any(word in feature for word in _OF_LINKS):
        return "links"
    return "entities" if any(word in feature for word in _OF_ENTITIES) or feature.endswith("regression") else "own"


def strongest_families(lifts: np.ndarray, features: list[str]) -> list[str]:
    """Return the family of evidence that lifts each answer most above the rest of the shortlist."""
    belongs = np.array([[_family_of(feature) == family for family in FAMILIES] for feature in features])
    return [FAMILIES[place] for place in np.where(belongs.any(axis=0), lifts @ belongs, -np.inf).argmax(axis=1)]


def _padded(values: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return some stretches of `values` as the rows of one array, and which of its places are theirs."""
    places = offsets[rows, None] + np.arange(np.diff(offsets)[rows].max())
    return values.take(places, mode="clip"), places < offsets[rows + 1, None]


def closest_own(
    table: np.ndarray, owned: np.ndarray, owned_offsets: np.ndarray, suggested: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """For each suggested row of a table, return the rows that its query owns with the greatest products, or -1.

    Queries that own about as many are worked out together.
    """
    named = np.full((len(suggested), MOST_NAMED), -1)
    lengths = np.diff(owned_offsets) * (np.diff(offsets) > 0)
    sizes = np.ceil(2 * np.log2(lengths + 1))
    for size in np.unique(sizes[lengths > 0]):
        queries = np.flatnonzero(sizes == size)
        own, is_own = _padded(owned, owned_offsets, queries)
        places, is_asked = _padded(np.arange(len(suggested)), offsets, queries)
        together = table[suggested[places]] @ table[own].transpose(0, 2, 1)
        together += np.where(is_own, np.float32(0), np.float32(-np.inf))[:, None]
        for place in range(MOST_NAMED):
            best = together.argmax(axis=2)
            found = np.where(lengths[queries, None] > place, np.take_along_axis(own, best, 1), -1)
            named[places[is_asked], place] = found[is_asked]
            np.put_along_axis(together, best[:, :, None], -np.inf, 2)
    return named


class Reasons:
    def __init__(self, witnesses: Witnesses) -> None:
        self.witnesses, self.asked, self.run = witnesses, witnesses.asked, witnesses.run
        self.names = self.asked.called(self.asked.answers_are_entities)[1]

    def _likeness_rows(self, answers: np.ndarray) -> np.ndarray:
        """Return a row for each answer, such that the product of two rows says how far those answers go together."""
        table = unit(self.witnesses.factors.outward[answers, : REASON_RANK if self.asked.is_crowded else None])
        has_vectors = self.asked.answers_are_entities and has_other_fields(self.run, self.asked)
        return np.hstack([table, self.run.vectors[answers]]) if has_vectors else table

    def by_own_answers(self, rows: sparse.csr_array, asking: np.ndarray, answers: np.ndarray) -> list[str]:
        """Name the query's own answers that go most with each suggested one. `asking` has the row of each."""
        is_used = np.zeros(rows.shape[1], bool)
        is_used[rows.indices] = is_used[answers] = True
        used, places = np.flatnonzero(is_used), np.cumsum(is_used) - 1
        starts = np.searchsorted(asking, np.arange(rows.shape[0] + 1))
        named = closest_own(self._likeness_rows(used), places[rows.indices], rows.indptr, places[answers], starts)
        named = np.where(named < 0, -1, used[named])
        counts = np.append(0, np.cumsum((named >= 0).sum(axis=1)))
        lists = pa.ListArray.from_arrays(counts, self.names.take(named[named >= 0]).array.combine_chunks())
        return [
            f"because it has {text}" if text else "many have it" for text in pc.binary_join(lists, "; ").to_pylist()
        ]

    def _listed(self, entities: np.ndarray, strengths: np.ndarray) -> str:
        chosen = entities[np.argsort(-strengths, kind="stable")[:MOST_NAMED]]
        return "; ".join(self.run.corpus.name_column.take(chosen).texts)

    def by_alike_entities(self, query: int, answer: int) -> str:
        holders = self.witnesses.holders
        having = holders.indices[holders.indptr[answer] : holders.indptr[answer + 1]]
        if not len(having):
            return "it is like this one"
        return f"entities like it have this: {self._listed(having, self.run.vectors[having] @ self.run.vectors[query])}"

    def by_links(self, query: int, answer: int) -> str:
        links = self.run.corpus.both_ways(self.asked.relation)
        first, second = (links.indices[links.indptr[one] : links.indptr[one + 1]] for one in (query, answer))
        if answer in first:
            return "the two are linked in another way"
        if not len(between := np.intersect1d(first, second)):
            return self.by_alike_entities(query, answer)
        return f"both are linked with {self._listed(between, links.indptr[between] - links.indptr[between + 1])}"
