"""Where a point belongs on a map that was laid out without it."""

import numpy as np

ANCHORS = 5  # A point is placed by this many of its nearest entities.


def among(places: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """Place points from their anchors' places, as (points, anchors, 2), and cosines. The nearest anchor is the first.

    A point goes to the median, since a mean would fall between clusters. It then moves a little way towards the
    nearest anchor, so that two points seldom coincide.
    """
    middle = np.median(places, axis=1)
    way = places[:, 0] - middle
    way /= np.maximum(np.linalg.norm(way, axis=1, keepdims=True), 1)
    return middle + way * cosines[:, :1].clip(0) / 2
