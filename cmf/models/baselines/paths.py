"""`sp` and `id` are Leacock-Chodorow's measure, -log(length / (2 depth)). A path's length is counted in vertices."""

import numpy as np

from cmf.models.baselines.routes import shortest_path
from cmf.models.baselines.searches import UNREACHED, adjacency, distances, pair_distances
from cmf.models.fitting import Fitting
from cmf.models.interface import Fitted, Reason


def fit(fitting: Fitting) -> None:
    """There is nothing to fit, since the scores come from the corpus's links."""


class PathLength:
    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted
        graph = fitted.relations[0]
        self.directed = fitted.settings.model == "id"
        links = graph.matrix.whole() if self.directed else fitted.corpus.both_ways(graph)
        self.links = links
        self.forward = adjacency(links)
        self.backward = adjacency(links.T) if self.directed else self.forward
        self.degrees = np.diff(self.forward[0]) + np.diff(self.backward[0])
        # Depth does not affect ranks, so two searches estimate it. The first finds the vertex farthest from the largest
        # hub, and the second goes on from there.
        farthest = int(distances(self.backward, int(self.degrees.argmax())).argmax())
        self.depth = int(distances(self.forward, farthest).max()) + 1

    def _score(self, there: np.ndarray, back: np.ndarray, linked: np.ndarray) -> np.ndarray:
        answered = linked & (np.minimum(there, back) != UNREACHED)
        return np.where(answered, -np.log((np.maximum(there, back).clip(0) + 1) / (2 * self.depth)), np.nan)

    def pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        left, right = left.astype(np.int32), right.astype(np.int32)
        there = pair_distances(self.forward, self.backward, left, right)
        back = pair_distances(self.forward, self.backward, right, left) if self.directed else there
        return self._score(there, back, self.degrees[left] > 0)

    def against(self, entity: int) -> np.ndarray:
        there = distances(self.forward, entity)
        return self._score(there, distances(self.backward, entity) if self.directed else there, self.degrees > 0)

    def reasons(self, first: int, second: int) -> list[Reason]:
        """Return the path whose length gives the score. On directed links, it is the longer of the two ways."""
        backward = self.links.T.tocsr() if self.directed else self.links
        ways = [shortest_path(self.links, *ends, backward) for ends in ((first, second), (second, first))]
        names = [self.fitted.corpus.names[entity] for entity in max(ways, key=len)]
        return [Reason("path", (" → " if self.directed else " - ").join(names), "both", 1)]


load = PathLength
