"""This stores the vectors that a model has learned."""

import numpy as np

from cmf.corpus.relation import Relation
from cmf.errors import CmfError
from cmf.models.fitting import Fitting
from cmf.models.space import stem_of, unit
from cmf.storage.arrays import array_writer, save_array
from cmf.storage.blocks import spans

NOTHING_SHARED = "There is nothing to learn from: no two entities share anything in these relations."


def store(
    fitting: Fitting, vectors: np.ndarray, relation: Relation | None = None, columns: np.ndarray | None = None
) -> None:
    """Store the entities' vectors, or those of some `columns` of a relation, at unit length."""
    stem = stem_of(fitting.settings, relation)
    untrained = 0
    with array_writer(fitting.folder / f"{stem}.npy", np.float32, vectors.shape[1:]) as append:
        for span in spans(len(vectors)):
            block = unit(vectors[span])
            if not np.isfinite(block).all():
                raise CmfError("Training gave numbers that are not finite, so nothing was stored.")
            append(block)
            untrained += int((~block.any(axis=1)).sum())
    if columns is not None:
        save_array(fitting.folder / f"{stem}.columns.npy", columns.astype(np.int32))
    elif untrained == len(vectors):
        raise CmfError(NOTHING_SHARED)
    elif untrained:
        subject = "1 entity has" if untrained == 1 else f"{untrained:,} entities have"
        fitting.progress.note(f"{subject} nothing to learn from in these relations, and no vector.")
