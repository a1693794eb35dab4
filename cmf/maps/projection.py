"""Vectors get two coordinates here: at once from their principal components, or better from umap-learn."""

import io
import warnings

import numpy as np

from cmf.maps.readiness import compiling
from cmf.maps.settings import MapSettings
from cmf.progress import Progress
from cmf.query.closest import closest_at_once

FEWEST_TO_LAY_OUT = 30
EPOCHS = 200
EXTENT = 10  # UMAP starts from places that reach this far.


def principal_axes(vectors: np.ndarray) -> np.ndarray:
    """Return the two directions of greatest variance, as columns. A space of one dimension gets a column of zeros."""
    centred = vectors - vectors.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :2]
    return np.pad(axes, ((0, 0), (0, 2 - axes.shape[1]))).astype(np.float32)


def exact_neighbours(vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return rows and cosine distances as UMAP takes them. Each point is its own first, even among its twins."""
    near = closest_at_once(vectors, vectors, count)
    own = np.arange(len(vectors), dtype=np.int32)[:, None]
    others = np.argsort(near.rows == own, axis=1, kind="stable")[:, : count - 1]
    rows = np.hstack([own, np.take_along_axis(near.rows, others, 1)])
    distances = np.pad(1 - np.take_along_axis(near.scores, others, 1), ((0, 0), (1, 0)))
    return rows, distances.clip(0).astype(np.float32)


class _EpochCounter(io.StringIO):
    """UMAP's progress bar writes the number of finished epochs to this."""

    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self.progress = progress

    def write(self, text: str) -> int:
        if text.strip().isdigit():
            self.progress.advance(int(text) - self.progress.done)
        return len(text)


def project(vectors: np.ndarray, settings: MapSettings, progress: Progress) -> np.ndarray:
    """Lay unit vectors out by UMAP. A handful of points, or points on one line, keep their principal components."""
    flat = (vectors - vectors.mean(axis=0)) @ principal_axes(vectors)
    if len(vectors) < FEWEST_TO_LAY_OUT or not np.ptp(flat, axis=0).min() > 1e-6:
        return flat
    progress.begin("Finding neighbours")
    count = min(settings.neighbors, len(vectors) - 1)
    neighbours = exact_neighbours(vectors, count)
    jitter = np.random.default_rng(settings.seed).normal(0, 1e-3, flat.shape)  # It parts points that coincide.
    # UMAP warns that a seed takes one thread, and that it cannot place further points. Neither matters here.
    with compiling(progress), warnings.catch_warnings(action="ignore", category=UserWarning):
        from umap import UMAP

        progress.begin("Laying out the map", EPOCHS)
        layout = UMAP(
            n_neighbors=count,
            min_dist=settings.min_distance,
            metric="cosine",
            n_epochs=EPOCHS,
            init=(flat * (EXTENT / np.abs(flat).max()) + jitter).astype(np.float32),
            precomputed_knn=neighbours,
            random_state=settings.seed,
            compatibility_layout=True,
            tqdm_kwds={"disable": False, "file": _EpochCounter(progress), "bar_format": "{n}"},
        )
        return layout.fit_transform(vectors)


if __name__ == "__main__":  # The app runs this in the background, so that UMAP is compiled before anyone waits for it.
    points = np.random.default_rng(0).standard_normal((100, 8), np.float32)
    project(points / np.linalg.norm(points, axis=1, keepdims=True), MapSettings(), Progress())
