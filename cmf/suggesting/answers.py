"""This gives suggestions as tables, each with its reason."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from cmf.corpus.conditions import Where, fitting
from cmf.corpus.holdout import mask_of
from cmf.corpus.kinds import ENTITY
from cmf.corpus.rows import with_columns
from cmf.errors import CmfError
from cmf.progress import Progress
from cmf.query.names import offering_labels
from cmf.query.resolving import locate
from cmf.storage.pool import in_order
from cmf.suggesting import blend
from cmf.suggesting.cells import Asked
from cmf.suggesting.reasons import Reasons, strongest_families
from cmf.suggesting.suggester import Suggester

BASKET = "(these)"


@dataclass
class Answers:
    suggester: Suggester
    count: int = 10
    where: Where = ()
    show: Where = ()

    def __post_init__(self) -> None:
        self.witnesses = self.suggester.witnesses
        self.asked: Asked = self.witnesses.asked
        self.run = self.witnesses.run
        if self.count < 1:
            raise CmfError("The count must be at least 1.")
        if (self.where or self.show) and not self.asked.answers_are_entities:
            raise CmfError(
                f"The answers are {self.asked.name}, and only entities have columns. Did you mean --reverse?"
            )
        self.reasons = Reasons(self.witnesses)
        self.allowed = fitting(self.run.corpus, self.where)
        self.ids, self.names = self.asked.called(self.asked.answers_are_entities)
        self.query_ids, self.query_names = self.asked.called(self.asked.queries_are_entities)

    def _find(self, name: str | int, is_entity: bool) -> int:
        if is_entity:
            return locate(self.run, name, ENTITY).row
        relation = self.asked.relation
        label = str(name) if str(name) in relation.column_of else str(name).removeprefix(f"{relation.noun}:")
        if (column := relation.column_called(label)) is not None:
            return column
        for column, other in enumerate(relation.labels):
            if other.casefold() == label.casefold():
                return column
        corpus = self.run.corpus
        offer = offering_labels(corpus, [relation], label)
        raise CmfError(f"Corpus '{corpus.name}' has no {relation.noun} '{name}'.{offer} For a new one, use --having.")

    def _table(self, rows: sparse.csr_array, queries: np.ndarray | None) -> pd.DataFrame:
        listed, weights = self.suggester.listed(rows, queries, self.allowed, self.count)
        chances = blend.chances(listed, weights)
        order = np.lexsort((listed.answers, -chances))[:, : self.count]
        asking, ranks = np.nonzero(np.take_along_axis(chances, order, 1) > -np.inf)
        places = order[asking, ranks]
        answers = listed.answers[asking, places]
        reasons = self.reasons.by_own_answers(rows, asking, answers)
        if queries is not None and self.asked.queries_are_entities:
            lifts = (listed.features[asking, places] - listed.features.mean(axis=1)[asking]) * weights[asking]
            for place, family in enumerate(strongest_families(lifts, listed.names)):
                query, answer = int(queries[asking[place]]), int(answers[place])
                if family == "links":
                    reasons[place] = self.reasons.by_links(query, answer)
                elif family == "entities" or not self.asked.lengths[query]:
                    reasons[place] = self.reasons.by_alike_entities(query, answer)
        found = {
            "query_id": BASKET if queries is None else self.query_ids.take(queries[asking]).array.to_pandas(),
            "query": BASKET if queries is None else self.query_names.take(queries[asking]).array.to_pandas(),
            "rank": ranks + 1,
            "id": self.ids.take(answers).array.to_pandas(),
            "name": self.names.take(answers).array.to_pandas(),
            "score": chances[asking, places],
            "reason": reasons,
        }
        return with_columns(self.run.corpus, pd.DataFrame(found), answers, self.show)

    def of_queries(self, queries: np.ndarray, progress: Progress) -> Iterator[pd.DataFrame]:
        progress.begin("Suggesting", len(queries))
        parts = self.asked.batches(queries)
        for part, table in zip(
            parts, in_order(lambda part: self._table(self.witnesses.matrix[part], part), parts), strict=True
        ):
            progress.advance(len(part))
            yield table

    def of_all(self, progress: Progress) -> Iterator[pd.DataFrame]:
        return self.of_queries(np.arange(self.witnesses.matrix.shape[0]), progress)

    def of_names(self, names: Sequence[str | int]) -> pd.DataFrame:
        queries = np.array([self._find(name, self.asked.queries_are_entities) for name in names])
        return pd.concat(self.of_queries(queries, Progress()), ignore_index=True)

    def of_basket(self, having: Sequence[str | int]) -> pd.DataFrame:
        """Answer for a user or a basket that the run has never seen."""
        own = np.array([self._find(name, self.asked.answers_are_entities) for name in having])
        return self._table(mask_of(np.zeros(len(own), int), own, (1, self.witnesses.matrix.shape[1])), None)
