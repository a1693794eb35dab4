"""`ic` is Resnik's measure: the largest -log p(c) over the categories c that subsume a category of each entity."""

import numpy as np
from scipy import sparse

from cmf.corpus.relation import Relation
from cmf.matrices.compiling import kernel
from cmf.models.baselines.searches import UNREACHED, Adjacency, adjacency, blank, reach
from cmf.models.fitting import Fitting
from cmf.models.interface import Fitted, Reason
from cmf.storage.arrays import load_array, save_array
from cmf.storage.blocks import spans


def _hierarchy(labels: Relation) -> sparse.csr_array:
    return labels.parents.whole() if labels.parents else sparse.csr_array((labels.columns, labels.columns))


@kernel
def _add_to_ancestors(
    up: Adjacency, categories: np.ndarray, labels: np.ndarray, steps: np.ndarray, queue: np.ndarray, out: np.ndarray
) -> None:
    """Count each category's labels once for it and for every ancestor, however many paths or cycles lead there."""
    for index in range(len(categories)):
        for ancestor in queue[: reach(up, categories[index : index + 1], steps, queue)]:
            out[ancestor] += labels[categories[index]]
            steps[ancestor] = UNREACHED


def _labels_under(span: slice, up: Adjacency, labels: np.ndarray) -> np.ndarray:
    out = np.zeros(len(labels), np.int64)
    _add_to_ancestors(up, (span.start + np.flatnonzero(labels[span])).astype(np.int32), labels, *blank(up), out)
    return out


def fit(fitting: Fitting) -> None:
    """Store -log p(c) for each category c, where p(c) is the share of all category labels that are at or under c."""
    labels, up = fitting.relations[0].sizes, adjacency(_hierarchy(fitting.relations[0]))
    fitting.progress.begin("Counting labels under each category")
    under = sum(fitting.pool.map(_labels_under, spans(len(labels)), up, labels))
    save_array(fitting.folder / "information.npy", np.log(labels.sum() / np.maximum(under, 1)))


class InformationContent:
    def __init__(self, fitted: Fitted) -> None:
        self.labels = fitted.relations[0]
        hierarchy = _hierarchy(fitted.relations[0])
        self.up, self.down = adjacency(hierarchy), adjacency(hierarchy.T)
        self.offsets, self.categories = adjacency(fitted.relations[0].matrix.whole())
        self.labelled = np.diff(self.offsets) > 0
        self.information = load_array(fitted.stored.path("information.npy"))

    def _subsumers(self, entity: int, steps: np.ndarray, queue: np.ndarray) -> np.ndarray:
        own = self.categories[self.offsets[entity] : self.offsets[entity + 1]]
        found = queue[: reach(self.up, own, steps, queue)].copy()
        steps[found] = UNREACHED
        return found

    def pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        scores, search = np.full(len(left), np.nan), blank(self.up)
        for pair in np.flatnonzero(self.labelled[left] & self.labelled[right]):
            both = self._subsumers(left[pair], *search), self._subsumers(right[pair], *search)
            scores[pair] = self.information[np.intersect1d(*both, assume_unique=True)].max(initial=0)
        return scores

    def against(self, entity: int) -> np.ndarray:
        scores, (steps, queue) = np.full(len(self.labelled), np.nan), blank(self.up)
        if self.labelled[entity]:
            best, subsumers = np.zeros(len(steps)), self._subsumers(entity, steps, queue)
            # The rarest subsumers go first, so the first to reach a category is its best.
            for top in subsumers[np.argsort(-self.information[subsumers])]:
                best[queue[: reach(self.down, np.array([top], np.int32), steps, queue)]] = self.information[top]
            scores[self.labelled] = np.maximum.reduceat(best[self.categories], self.offsets[:-1][self.labelled])
        return scores

    def reasons(self, first: int, second: int) -> list[Reason]:
        """Return the rarest category that subsumes a category of each entity."""
        search = blank(self.up)
        shared = np.intersect1d(self._subsumers(first, *search), self._subsumers(second, *search))
        rarest = shared[np.argsort(-self.information[shared], kind="stable")[:1]]
        return [Reason(self.labels.name, self.labels.labels[one], "both", self.information[one]) for one in rarest]


load = InformationContent
