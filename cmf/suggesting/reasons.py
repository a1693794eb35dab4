"""Why each answer is suggested, in words."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from cmf.models.space import unit
from cmf.suggesting.evidence import Witnesses, has_other_fields

MOST_NAMED = 3  # in a reason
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


class Reasons:
    def __init__(self, witnesses: Witnesses) -> None:
        self.witnesses, self.asked, self.run = witnesses, witnesses.asked, witnesses.run
        self.names = self.asked.called(self.asked.answers_are_entities)[1]

    def by_own_answers(self, rows: sparse.csr_array, asking: np.ndarray, answers: np.ndarray) -> list[str]:
        """Name the query's own answers that go most with each suggested one. `asking` has the row of each."""
        used, places = np.unique(np.concatenate([rows.indices, answers]), return_inverse=True)
        table = unit(self.witnesses.factors.damped[used])
        if self.asked.answers_are_entities and has_other_fields(self.run, self.asked):
            table = np.hstack([table, self.run.vectors[used]])
        owned, suggested = np.split(places, [rows.nnz])
        named = np.full((len(answers), MOST_NAMED), -1)
        for row, (start, stop) in enumerate(pairwise(np.searchsorted(asking, np.arange(rows.shape[0] + 1)))):
            own = owned[rows.indptr[row] : rows.indptr[row + 1]]
            together = table[suggested[start:stop]] @ table[own].T
            for place in range(min(MOST_NAMED, len(own))):
                best = together.argmax(axis=1)
                named[start:stop, place] = used[own[best]]
                together[np.arange(stop - start), best] = -np.inf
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
