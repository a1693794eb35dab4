"""Where a point belongs on a map that was laid out without it."""

import numpy as np

from cmf.query.closest import closest_at_once

MOST_ENTITIES = 25_000  # No more are laid out. They are the best known, and every other point is put among them.
ANCHORS = 5  # A point is placed by this many of its nearest entities.


def among(vectors: np.ndarray, drawn: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a place for each vector, and the nearest of the `drawn` vectors, which lie at `places`.

    A point goes to the median of its anchors, since a mean would fall between clusters. It then moves a little way
    towards the nearest, so that two points seldom coincide.
    """
    near = closest_at_once(vectors, drawn, min(ANCHORS, len(drawn)))
    middle = np.median(places[near.rows], axis=1)
    way = places[near.rows[:, 0]] - middle
    way /= np.maximum(np.linalg.norm(way, axis=1, keepdims=True), 1)
    return middle + way * near.scores[:, :1].clip(0) / 2, near.rows[:, 0]
