"""A run can have relations of vectors that its corpus does not: an encoder's rows, or another run's."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.storage.arrays import load_array

ENCODER, OTHER_RUN = "encoder", "joined run"
LABELS_SEEN = "joined-run.labels.parquet"  # This file holds the labels that the joined run was trained on, by relation.
ITS_JOINED = ":joined"  # After the name of a run, it stands for the vectors that the run joined.


def file_of(name: str) -> str:
    return f"{name.replace(' ', '-')}.rows.npy"


def relation_of(name: str, path_of: Callable[[str], Path]) -> Relation:
    """Return the relation of joined vectors with this name. `path_of` gives the path of one of the run's files."""
    path = partial(path_of, file_of(name))
    entities, width = load_array(path()).shape
    return Relation(name, Kind.VECTORS, name, False, width, width, entities * width, {"vectors": path})
