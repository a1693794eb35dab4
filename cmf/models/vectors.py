"""Unit vectors for entities and for each relation's columns, in one space. Relatedness is their cosine."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from cmf.corpus.relation import ENTITY
from cmf.errors import CmfError
from cmf.models.run import Fitting, Run
from cmf.storage.arrays import array_writer, load_array, save_array
from cmf.storage.blocks import spans

DIVERGED = "Training diverged, and nothing was stored. Lower --learning-rate, or raise the penalties."


def unit(vectors: np.ndarray) -> np.ndarray:
    """Zero rows stay zero: that is how an untrained vector is stored."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.where(lengths > 0, lengths, 1)[:, None]


def _file(folder: Path, relations: Iterable[str], relation: str | None) -> Path:
    return folder / ("entities.npy" if relation is None else f"relation-{list(relations).index(relation)}.npy")


def store(
    fitting: Fitting, vectors: np.ndarray, relation: str | None = None, columns: np.ndarray | None = None
) -> None:
    """The entities' vectors, or those of some `columns` of a relation."""
    path, untrained = _file(fitting.folder, fitting.settings.relations, relation), 0
    with array_writer(path, np.float32, vectors.shape[1:]) as append:
        for span in spans(len(vectors)):
            if not np.isfinite(block := unit(vectors[span])).all():
                raise CmfError(DIVERGED)
            append(block)
            untrained += int((~block.any(axis=1)).sum())
    if columns is not None:
        save_array(path.with_suffix(".columns.npy"), columns.astype(np.int32))
    elif untrained == len(vectors):
        raise CmfError("There is nothing to learn from: no two entities share anything in these relations.")
    elif untrained:
        fitting.progress.note(f"{untrained:,} entities have nothing to learn from in these relations, and no vector.")


@dataclass
class Space:
    """The vectors of one kind of thing. Row i belongs to `names[i]`."""

    run: Run
    relation: str | None

    @cached_property
    def _path(self) -> Path:
        return _file(self.run.folder, self.run.settings.relations, self.relation)

    @cached_property
    def vectors(self) -> np.ndarray:
        return load_array(self._path)

    @cached_property
    def columns(self) -> np.ndarray:
        return load_array(self._path.with_suffix(".columns.npy"))

    @cached_property
    def names(self) -> list[str]:
        if self.relation is None:
            return self.run.corpus.names
        labels = self.run.corpus.relations[self.relation].labels
        return [labels[column] for column in self.columns.tolist()]

    @cached_property
    def rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names)}

    @cached_property
    def confidence(self) -> np.ndarray:
        """n / (n + 1) for a column that n entities have. One seen once or twice lies on them, and says little."""
        members = np.maximum(self.popularity, 1).astype(np.float32)
        return members / (members + 1)

    @cached_property
    def popularity(self) -> np.ndarray:
        corpus = self.run.corpus
        return corpus.popularity if self.relation is None else corpus.relations[self.relation].sizes[self.columns]

    @cached_property
    def trained(self) -> np.ndarray:
        trained = self.vectors[:, 0] != 0
        trained[~trained] = self.vectors[~trained].any(axis=1)
        return trained

    def cosines(self, vector: np.ndarray) -> np.ndarray:
        scores = self.vectors @ vector
        scores[~self.trained if vector.any() else slice(None)] = np.nan
        return scores


class Vectors:
    def __init__(self, run: Run) -> None:
        self.spaces = {ENTITY: Space(run, None)}
        for name in run.settings.relations:
            if _file(run.folder, run.settings.relations, name).exists():
                self.spaces[run.corpus.relations[name].noun] = Space(run, name)

    def pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        scores, vectors = np.empty(len(left)), self.spaces[ENTITY].vectors
        for span in spans(len(left)):
            first, second = vectors[left[span]], vectors[right[span]]
            cosines = np.where(left[span] == right[span], 1, np.einsum("ij,ij->i", first, second).clip(-1, 1))
            scores[span] = np.where(first.any(axis=1) & second.any(axis=1), cosines, np.nan)
        return scores

    def against(self, entity: int) -> np.ndarray:
        return self.spaces[ENTITY].cosines(self.spaces[ENTITY].vectors[entity])


def spaces_of(run: Run) -> dict[str, Space]:
    """By kind: entity, category, word, or a further relation's name."""
    if not run.has_vectors or not isinstance(scorer := run.scorer, Vectors):
        raise CmfError(f"Run '{run.name}' has no vectors: {run.model} scores pairs from the graph itself.")
    return scorer.spaces


def space_of(run: Run, kind: str) -> Space:
    if kind not in (spaces := spaces_of(run)):
        raise CmfError(f"Run '{run.name}' has no vectors of kind '{kind}'. It has {', '.join(spaces)}.")
    return spaces[kind]
