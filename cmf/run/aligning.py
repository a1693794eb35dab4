"""A run is turned onto an earlier run's axes, so that their vectors can be compared."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow.parquet as pq

from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.models.placement import Placer
from cmf.models.space import stem_of
from cmf.progress import Progress
from cmf.run.deriving import MOVED, finish
from cmf.run.stored import StoredRun
from cmf.storage.arrays import array_writer
from cmf.storage.blocks import spans

if TYPE_CHECKING:
    import pandas as pd

FEWEST_SHARED = 2


def shared_rows(corpus: StoredCorpus, earlier: StoredRun) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows, in a corpus and in an earlier run, of the ids that both have and that have a vector."""
    theirs = earlier.corpus.rows_of(corpus)
    own = np.flatnonzero((theirs >= 0) & earlier.space().trained[theirs])
    if len(own) < FEWEST_SHARED:
        raise CmfError(f"Run '{earlier.name}' shares too few ids with corpus '{corpus.name}' to align with it.")
    return own, theirs[own]


def _turned(placer: Placer, rotation: np.ndarray) -> Placer:
    """Return a placer for the rotated space.

    Its column vectors turn with the space, so the lens first turns them back.
    """
    lens = placer.lens if placer.column_vectors is None else rotation.T @ placer.lens
    return replace(placer, lens=lens @ rotation)


def align(run: StoredRun, earlier: StoredRun, folder: Path, progress: Progress) -> None:
    """Rotate by orthogonal Procrustes: with new' old = U S V', R = U V' brings the shared entities closest.

    If the earlier run has fewer dimensions, they are the first of the new run's.
    """
    own, theirs = shared_rows(run.corpus, earlier)
    new, old = run.vectors, earlier.vectors
    cross = np.zeros((new.shape[1], max(new.shape[1], old.shape[1])))
    for span in spans(len(own)):
        cross[:, : old.shape[1]] += new[own[span]].T @ old[theirs[span]]
    left, _, right = np.linalg.svd(cross, full_matrices=False)
    rotation = (left @ right).astype(np.float32)
    for space in run.spaces.values():
        path = folder / f"{stem_of(run.settings, space.relation)}.npy"
        with array_writer(path, np.float32, rotation.shape[1:]) as append:
            for span in spans(len(space.vectors)):
                append(space.vectors[span] @ rotation)
    placers = {name: _turned(placer, rotation) for name, placer in run.placers.items()}
    onto_old = rotation[:, : old.shape[1]]
    cosines = [np.einsum("ij,ij->i", new[own[span]] @ onto_old, old[theirs[span]]) for span in spans(len(own))]
    import pandas as pd  # A training that aligns nothing does without it.

    moved = pd.DataFrame({"id": run.ids, "name": run.names}).iloc[own].assign(cosine=np.concatenate(cosines))
    moved[run.space().trained[own]].sort_values("cosine", kind="stable").to_parquet(folder / MOVED, index=False)
    notes = []
    if new.shape[1] < old.shape[1]:
        notes.append(
            f"Its {new.shape[1]} dimensions were turned into the {old.shape[1]} of '{earlier.name}', "
            f"so each vector has {old.shape[1]} numbers. The cosines are unchanged."
        )
    elif new.shape[1] > old.shape[1]:
        notes.append(f"The first {old.shape[1]} of its {new.shape[1]} dimensions are those of '{earlier.name}'.")
    for note in notes:
        progress.note(note)
    parent = {"aligned_to": earlier.name, "aligned_to_created": earlier.manifest["created"]}
    finish(run, placers, folder, notes=run.manifest["notes"] + notes, **parent)


def moved(run: StoredRun) -> "pd.DataFrame":
    """Return each shared entity's cosine with its earlier self, the least first."""
    if not run.stored.has(MOVED):
        raise CmfError(f"Run '{run.name}' was not aligned with an earlier run when it was trained.")
    return pq.read_table(run.stored.path(MOVED)).to_pandas()
