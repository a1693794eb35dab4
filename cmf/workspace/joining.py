"""Another run's vectors, copied into a new run as a further matrix."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cmf.corpus.stored import StoredCorpus
from cmf.corpus.writing import write_columns
from cmf.errors import CmfError
from cmf.models.joined import ITS_JOINED, LABELS_SEEN, OTHER_RUN, file_of, relation_of
from cmf.progress import Progress
from cmf.run import lineage
from cmf.run.stored import StoredRun
from cmf.storage.arrays import array_writer, load_array
from cmf.storage.blocks import spans
from cmf.workspace.store import Workspace


@dataclass(frozen=True)
class Joined:
    """This stands for a run's own vectors or, with `its_copy`, those that it joined."""

    run: StoredRun
    its_copy: bool = False

    @classmethod
    def named(cls, workspace: Workspace, name: str) -> "Joined":
        found = cls(workspace.run(name.removesuffix(ITS_JOINED)), name.endswith(ITS_JOINED))
        if found.its_copy and OTHER_RUN not in found.run.settings.joined:
            raise CmfError(f"Run '{found.run.name}' joined no other run.")
        return found

    @property
    def vectors(self) -> np.ndarray:
        return relation_of(OTHER_RUN, self.run.stored.path).vectors() if self.its_copy else self.run.vectors

    def rows_for(self, corpus: StoredCorpus) -> tuple[np.ndarray, np.ndarray]:
        """Return the row of each entity's id, and whether there is one that has a vector."""
        rows = self.run.corpus.rows_of(corpus)
        return rows, np.isin(rows, np.flatnonzero(self.vectors.any(axis=1)))

    def labels_seen(self) -> list[tuple[str, str]]:
        groups = [lineage.labels_of_joined(self.run), {} if self.its_copy else lineage.own_labels(self.run)]
        return [(relation, label) for group in groups for relation, labels in group.items() for label in labels]


def joins_what_is_there(workspace: Workspace, run: StoredRun) -> bool:
    """Return False if the run that it joined has since been replaced by another of that name."""
    name = getattr(run.settings, "join", None)
    if not name or not workspace.is_taken("run", name):
        return True
    other, copied = Joined.named(workspace, name), load_array(run.stored.path(file_of(OTHER_RUN)))
    rows, found = other.rows_for(run.corpus)
    return np.array_equal(copied[found], other.vectors[rows[found]].astype(np.float16))


def copy_vectors(workspace: Workspace, progress: Progress, other: Joined, corpus: StoredCorpus, draft: Path) -> None:
    """Give the new run its own copy of the joined vectors, by id."""
    name = other.run.name
    with workspace.holding(f"a training that joins '{name}'", other.run):
        vectors, (rows, found) = other.vectors, other.rows_for(corpus)
        if not found.any():
            raise CmfError(f"Run '{name}' has a vector for no id of corpus '{corpus.name}', so it cannot join.")
        if not found.all():
            progress.note(f"Run '{name}' has no vector for {np.count_nonzero(~found):,} of the entities.")
        with array_writer(draft / file_of(OTHER_RUN), np.float16, vectors.shape[1:]) as append:
            for span in spans(corpus.size):
                append((vectors[rows[span]] * found[span, None]).astype(np.float16))
        seen = other.labels_seen()
        write_columns(draft / LABELS_SEEN, relation=[one for one, _ in seen], label=[label for _, label in seen])
