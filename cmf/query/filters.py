"""Which neighbours are wanted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.conditions import fitting, holders
from cmf.corpus.kinds import ENTITY, Kind
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.query.names import offering_labels
from cmf.run.stored import StoredRun


def members(corpus: StoredCorpus, category: str) -> np.ndarray:
    """Return the entities that have a label of any relation, in any letter case or by its id.

    `tags:x` names the relation.
    """
    for spell in (str, str.casefold):
        for labels in corpus.of_kind(Kind.LABELS):
            wanted = {spell(category.removeprefix(f"{prefix}:")) for prefix in (labels.name, labels.noun)}
            columns = [column for column, label in enumerate(labels.labels) if spell(label) in wanted]
            if columns:
                return holders(labels, np.array(columns))
    for labels in corpus.of_kind(Kind.LABELS):
        if (column := labels.column_called(category.removeprefix(f"{labels.name}:"))) is not None:
            return holders(labels, np.array([column]))
    offer = offering_labels(corpus, corpus.of_kind(Kind.LABELS), category)
    raise CmfError(f"Corpus '{corpus.name}' has no category or other label '{category}'.{offer}")


@dataclass(frozen=True)
class Wanted:
    kind: str = ENTITY
    count: int = 10
    categories: Sequence[str] = ()  # any one of them
    min_score: float | None = None
    exclude_linked: bool = False  # what the query already has: its links, its labels, a label's entities
    by: Sequence[str] = ()  # Only these fields count, each written as FIELD or FIELD=W.
    where: Sequence[str] = ()  # All of these conditions must hold.
    show: Sequence[str] = ()  # The answer has these of the user's columns.

    def __post_init__(self) -> None:
        if self.count < 1:
            raise CmfError("The count must be at least 1.")
        if (self.categories or self.where or self.show or self.by) and self.kind != ENTITY:
            raise CmfError(
                f"Only entities have categories and columns. A {self.kind} has none to choose by or to show."
            )

    def allowed(self, corpus: StoredCorpus) -> np.ndarray | None:
        """Return whether each entity may be a neighbour, or None if any may."""
        fits = fitting(corpus, self.where)
        if not self.categories:
            return fits

        def build() -> np.ndarray:
            mask = np.zeros(corpus.size, bool)
            for category in self.categories:
                mask[members(corpus, str(category))] = True
            return mask

        labelled = corpus.memo.get(("members", *self.categories), build)
        return labelled if fits is None else labelled & fits


def _linked(run: StoredRun, query_kind: str, kind: str) -> scipy.sparse.csr_array:
    corpus = run.corpus
    if query_kind == kind == ENTITY:
        nothing = scipy.sparse.csr_array((corpus.size, corpus.size), dtype=np.float32)
        return sum((corpus.both_ways(graph) for graph in corpus.of_kind(Kind.GRAPH)), nothing)
    if ENTITY not in (query_kind, kind):
        raise CmfError(f"A {query_kind} has no links with a {kind}, so there are none to exclude.")
    space = run.space(kind if query_kind == ENTITY else query_kind)
    assert space.relation
    cells = space.relation.matrix.whole()[:, space.columns]
    return cells if query_kind == ENTITY else cells.T.tocsr()


def linked(run: StoredRun, query_kind: str, kind: str) -> scipy.sparse.csr_array:
    """Return a matrix of query by neighbour, with sorted rows, which marks the pairs that the corpus joins."""
    return run.memo.get(("linked", query_kind, kind), lambda: _linked(run, query_kind, kind).sorted_indices())
