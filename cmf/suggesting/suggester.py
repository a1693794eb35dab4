"""Evidence with its blend, and how that is fitted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from cmf.corpus.kinds import Kind
from cmf.corpus.stored import StoredCorpus
from cmf.models import training
from cmf.models.registry import resolve
from cmf.models.settings import CmfSettings
from cmf.run.stored import StoredRun
from cmf.storage.cache import Cache
from cmf.storage.folders import new_folder
from cmf.storage.pool import Pool
from cmf.suggesting import blend, cells
from cmf.suggesting.cells import UNTYPED, Asked
from cmf.suggesting.evidence import Witnesses

HELD_SHARE, BLANKED_SHARE = 0.12, 0.02
MOST_HELD, MOST_ERASED = 100_000, 3000  # cells. A link's traces are taken out of the texts, which is slow.
MOST_EXAMPLES = 2000  # queries
POOLED_TYPES = 8
Weights = dict[str, dict[str, float]]  # There is a blend for the queries that have answers, and one for the others.


def retrained(corpus: StoredCorpus, settings: CmfSettings, pool: Pool) -> StoredRun:
    """Train the default model on a corpus that lacks some cells. What is joined may have seen them, and stays out."""
    folder, notes = new_folder(pool.scratch), len(pool.progress.notes)
    own = {name: getattr(settings, name) for name in settings.tunable() if not name.startswith(("encoder", "join"))}
    own["weight"] = {name: weight for name, weight in settings.weights.items() if name in settings.relations}
    plain = resolve(corpus, "cmf", settings.relations, **own)
    training.fit(corpus, plain, folder, Cache(new_folder(pool.scratch), pool.scratch), pool)
    del pool.progress.notes[notes:]
    return StoredRun(folder, corpus)


def batches(witnesses: Witnesses, queries: np.ndarray) -> Iterator[np.ndarray]:
    return (queries[start : start + witnesses.together] for start in range(0, len(queries), witnesses.together))


def barred_for(asked: Asked, rows: sparse.csr_array, queries: np.ndarray | None) -> np.ndarray:
    """Nothing is suggested that the query has, or that is the query itself."""
    barred = rows.toarray() > 0
    if asked.is_graph and queries is not None:
        barred[np.arange(len(queries)), queries] = True
    return barred


@dataclass
class Suggester:
    witnesses: Witnesses
    weights: Weights

    def listed(
        self, rows: sparse.csr_array, queries: np.ndarray | None, allowed: np.ndarray | None = None, fewest: int = 0
    ) -> tuple[blend.Shortlist, np.ndarray]:
        """Return the queries' shortlists, and the weights of each query."""
        barred = barred_for(self.witnesses.asked, rows, queries)
        listed = blend.shortlist(
            self.witnesses.of(rows, queries), barred if allowed is None else barred | ~allowed, fewest
        )
        both = np.array(
            [[self.weights[kind][name] for name in listed.names] for kind in ("empty", "usual")], np.float32
        )
        return listed, both[np.sign(np.diff(rows.indptr))]

    def scores(self, queries: np.ndarray, allowed: np.ndarray | None = None) -> np.ndarray:
        """Score every answer. Those off the shortlist have scores below 0, in their rough order."""
        listed, weights = self.listed(self.witnesses.matrix[queries], queries, allowed)
        scores = listed.rough.astype(np.float64) - 1000
        np.put_along_axis(scores, listed.answers, blend.chances(listed, weights), 1)
        return scores


@dataclass
class Rehearsal:
    """A run is trained again without some cells, so that the blend learns from evidence that has not seen them."""

    run: StoredRun
    asked: Asked
    pool: Pool

    def __post_init__(self) -> None:
        asked, settings = self.asked, self.run.settings
        assert isinstance(settings, CmfSettings)
        is_erased = asked.is_graph and asked.type == UNTYPED and asked.corpus.main(Kind.TEXT)
        blanked = 0 if asked.is_graph else BLANKED_SHARE
        self.held = cells.some_cells(asked, HELD_SHARE, MOST_ERASED if is_erased else MOST_HELD, 1, blanked)
        self._examples: dict[tuple[int, bool], tuple[blend.Examples, np.ndarray]] = {}
        self._pooled: dict[str, float] | None = None
        self.settings = settings

    @cached_property
    def understudy(self) -> StoredRun:
        return retrained(cells.without(self.asked, self.held, self.pool.scratch), self.settings, self.pool)

    def examples(self, asked: Asked) -> tuple[blend.Examples, np.ndarray]:
        """Return the held-out cells as examples, and whether the query of each has any other answer."""
        if (asked.type, asked.reverse) not in self._examples:
            witnesses = Witnesses(self.understudy, asked.on(self.understudy.corpus), self.run.overlap is not None)
            held = asked.of(self.held)
            asking = np.flatnonzero(np.diff(held.indptr))
            asking = np.random.default_rng(0).permutation(asking)[:MOST_EXAMPLES] if len(asking) else np.zeros(1, int)
            self.pool.progress.begin("Learning to blend the evidence", len(asking))
            parts, has_answers = [], []
            for queries in batches(witnesses, asking):
                rows = witnesses.matrix[queries]
                listed = blend.shortlist(witnesses.of(rows, queries), barred_for(asked, rows, queries))
                examples, useful = blend.Examples.of(listed, held[queries])
                parts.append(examples)
                has_answers.append(np.diff(rows.indptr)[useful] > 0)
                self.pool.progress.advance(len(queries))
            self._examples[asked.type, asked.reverse] = blend.joined(parts), np.concatenate(has_answers)
        return self._examples[asked.type, asked.reverse]

    def _prior(self, asked: Asked) -> dict[str, float] | None:
        """A rare type of link starts from the blend of the commonest types together."""
        if asked.type == UNTYPED or not len(self.held):
            return None
        if not self._pooled:
            commonest = np.argsort(-np.bincount(self.held[:, 1]), kind="stable")[:POOLED_TYPES].tolist()
            each = [
                self.examples(replace(asked, type=kind, reverse=way))[0] for kind in commonest for way in (False, True)
            ]
            self._pooled = blend.fit(blend.joined([one.take(np.arange(len(one))[:200]) for one in each]))
        return self._pooled

    def weights(self, asked: Asked) -> Weights:
        examples, has_answers = self.examples(asked)
        usual = blend.fit(examples, self._prior(asked))
        return {
            "usual": blend.fit(examples.take(has_answers), usual),
            "empty": blend.fit(examples.take(~has_answers), usual),
        }
