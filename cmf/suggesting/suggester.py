"""A suggester is evidence together with the weights that blend it. Those weights are fitted here."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from cmf.corpus.kinds import NAMES, Kind
from cmf.corpus.stored import StoredCorpus
from cmf.models import training
from cmf.models.registry import resolve
from cmf.models.settings import CmfSettings
from cmf.run.stored import StoredRun
from cmf.storage.cache import Cache
from cmf.storage.folders import new_folder
from cmf.storage.pool import Pool, in_order
from cmf.suggesting import blend, cells
from cmf.suggesting.cells import UNTYPED, Asked
from cmf.suggesting.evidence import Witnesses, has_other_fields
from cmf.suggesting.factors import Factors, factors_of

HELD_SHARE, BLANKED_SHARE = 0.12, 0.02
# At most this many cells are held out. The second limit is for links whose traces must be taken out of the texts, which
# is slow.
MOST_HELD, MOST_ERASED = 100_000, 3000
MOST_EXAMPLES = 2000  # queries
MOST_SCORES = 80_000_000  # Where there are many answers, fewer queries are examples.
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


def witnesses_without(run: StoredRun, asked: Asked, held: np.ndarray, pool: Pool) -> Callable[[Asked], Witnesses]:
    """Return what gives the witnesses of a question, from a run that has not seen some cells."""
    assert isinstance(run.settings, CmfSettings)
    corpus = cells.without(asked, held, pool.scratch)
    understudy = retrained(corpus, run.settings, pool) if has_other_fields(run, asked) else run

    def witnesses_of(question: Asked) -> Witnesses:
        own = question.on(corpus)
        return Witnesses(understudy, own, factors_of(own, pool), run.overlap is not None)

    return witnesses_of


@dataclass
class Suggester:
    witnesses: Witnesses
    weights: Weights

    def listed(
        self, rows: sparse.csr_array, queries: np.ndarray | None, allowed: np.ndarray | None = None, fewest: int = 0
    ) -> tuple[blend.Shortlist, np.ndarray]:
        """Return the queries' shortlists, and the weights of each query."""
        listed = _shortlist(self.witnesses, rows, queries, allowed, fewest)
        both = np.array(
            [[self.weights[kind].get(name, 0) for name in listed.names] for kind in ("empty", "usual")], np.float32
        )
        return listed, both[np.sign(np.diff(rows.indptr))]

    def scores(self, queries: np.ndarray, allowed: np.ndarray | None = None) -> np.ndarray:
        """Score every answer. Those off the shortlist have scores below 0, in their rough order."""
        listed, weights = self.listed(self.witnesses.matrix[queries], queries, allowed)
        scores = listed.rough.astype(np.float64) - 1000
        np.put_along_axis(scores, listed.answers, blend.chances(listed, weights), 1)
        return scores


def _shortlist(
    witnesses: Witnesses,
    rows: sparse.csr_array,
    queries: np.ndarray | None,
    allowed: np.ndarray | None = None,
    fewest: int = 0,
) -> blend.Shortlist:
    bars = blend.Bars(witnesses.asked.barred(rows, queries), allowed)
    return blend.shortlist(witnesses.of(rows, queries), witnesses.asked, bars, fewest)


@dataclass
class Rehearsal:
    """A run is trained again without some cells, so that the blend learns from evidence that has not seen them."""

    run: StoredRun
    asked: Asked
    pool: Pool

    def __post_init__(self) -> None:
        asked = self.asked
        is_erased = asked.is_graph and any(text.name != NAMES for text in asked.corpus.of_kind(Kind.TEXT))
        blanked = 0 if asked.is_graph else BLANKED_SHARE
        self.held = cells.some_cells(asked, HELD_SHARE, MOST_ERASED if is_erased else MOST_HELD, 1, blanked)
        self._examples: dict[tuple[int, bool], tuple[blend.Examples, np.ndarray]] = {}
        self._pooled: dict[str, float] | None = None
        self._witnesses_of = witnesses_without(self.run, asked, self.held, self.pool)
        self._latest: Witnesses | None = None

    def factors(self, asked: Asked) -> Factors:
        """Return the factors of a question. If hardly any cell was held out, those of the latest rehearsal serve."""
        is_small = len(self.held) < asked.matrix.nnz / 50 and asked.type == UNTYPED
        return self._latest.factors if self._latest and is_small else factors_of(asked, self.pool)

    def examples(self, asked: Asked) -> tuple[blend.Examples, np.ndarray]:
        """Return the held-out cells as examples, and whether the query of each has any other answer."""
        if (asked.type, asked.reverse) not in self._examples:
            witnesses = self._latest = self._witnesses_of(asked)
            held = asked.of(self.held)
            asking = np.flatnonzero(np.diff(held.indptr))
            most = int(np.clip(MOST_SCORES // witnesses.matrix.shape[1], MOST_EXAMPLES // 5, MOST_EXAMPLES))
            asking = np.random.default_rng(0).permutation(asking)[:most] if len(asking) else np.zeros(1, int)
            self.pool.progress.begin("Learning to blend the evidence", len(asking))
            parts, has_answers = [], []
            batches = witnesses.asked.batches(asking)
            shortlists = in_order(lambda queries: _shortlist(witnesses, witnesses.matrix[queries], queries), batches)
            for queries, listed in zip(batches, shortlists, strict=True):
                examples, useful = blend.Examples.of(listed, held[queries])
                parts.append(examples)
                has_answers.append(witnesses.lengths[queries][useful] > 0)
                self.pool.progress.advance(len(queries))
            self._examples[asked.type, asked.reverse] = blend.joined(parts), np.concatenate(has_answers)
        return self._examples[asked.type, asked.reverse]

    def _prior(self, asked: Asked) -> dict[str, float] | None:
        """Return the weights that a type of link starts from, which are the blend of the commonest types together.

        A rare type has few examples, and so stays near them.
        """
        if asked.type == UNTYPED or not len(self.held):
            return None
        if not self._pooled:
            commonest = np.argsort(-np.bincount(self.held[:, 1]), kind="stable")[:POOLED_TYPES].tolist()
            each = [
                self.examples(replace(asked, type=kind, reverse=way))[0] for kind in commonest for way in (False, True)
            ]
            self._pooled = blend.fit(blend.joined([one.take(np.arange(len(one))[:200]) for one in each]))
        return self._pooled

    def suggester(self, asked: Asked) -> Suggester:
        examples, has_answers = self.examples(asked)
        both = blend.fit(examples, self._prior(asked))
        usual = both if has_answers.all() else blend.fit(examples.take(has_answers), both)
        weights = {"usual": usual, "empty": blend.fit(examples.take(~has_answers), both)}
        return Suggester(Witnesses(self.run, asked, self.factors(asked)), weights)
