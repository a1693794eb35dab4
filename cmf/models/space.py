"""Unit vectors for entities and for each relation's columns lie in one space. Relatedness is their cosine."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cmf.corpus.kinds import ENTITY
from cmf.corpus.relation import Relation
from cmf.corpus.text_column import TextColumn
from cmf.models.bonds import Bonds, raised
from cmf.models.interface import Fitted
from cmf.models.overlap import Overlap
from cmf.models.settings import Settings
from cmf.storage.arrays import load_array
from cmf.storage.blocks import spans


def unit(vectors: np.ndarray) -> np.ndarray:
    """Return the rows at unit length. A zero row stays zero, since that is how an untrained vector is stored."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.where(lengths > 0, lengths, 1)[:, None]


def stem_of(settings: Settings, relation: Relation | None) -> str:
    """Return how the names of a relation's files start. With None, return how those of the entities' files do."""
    return "entities" if relation is None else f"relation-{(settings.relations + settings.joined).index(relation.name)}"


@dataclass
class Space:
    """These are the vectors of one kind of thing. Row i belongs to `names[i]`."""

    fitted: Fitted
    relation: Relation | None

    @property
    def noun(self) -> str:
        return ENTITY if self.relation is None else self.relation.noun

    def _array(self, ending: str) -> np.ndarray:
        return load_array(self.fitted.stored.path(stem_of(self.fitted.settings, self.relation) + ending))

    @cached_property
    def vectors(self) -> np.ndarray:
        return self._array(".npy")

    @cached_property
    def columns(self) -> np.ndarray:
        """Return the column of the relation that each row stands for."""
        return self._array(".columns.npy")

    @cached_property
    def name_column(self) -> TextColumn:
        if self.relation is None:
            return self.fitted.corpus.name_column
        return self.relation.label_column().take(self.columns)

    @property
    def names(self) -> list[str]:
        return self.name_column.texts

    @cached_property
    def id_column(self) -> TextColumn:
        if self.relation is None:
            return self.fitted.corpus.id_column
        return self.relation.label_ids.take(self.columns)

    @property
    def ids(self) -> list[str]:
        return self.id_column.texts

    @cached_property
    def confidence(self) -> np.ndarray:
        """Return n / (n + 1) for a column that n entities have.

        A column that only one or two entities have lies right on them, and says little.
        """
        members = np.maximum(self.popularity, 1).astype(np.float32)
        return members / (members + 1)

    @cached_property
    def popularity(self) -> np.ndarray:
        return self.fitted.corpus.popularity if self.relation is None else self.relation.sizes[self.columns]

    @cached_property
    def trained(self) -> np.ndarray:
        trained = self.vectors[:, 0] != 0
        trained[~trained] = self.vectors[~trained].any(axis=1)
        return trained

    def cosines(self, vector: np.ndarray) -> np.ndarray:
        scores = self.vectors @ vector
        scores[~self.trained if vector.any() else slice(None)] = np.nan
        return scores


class CosineScorer:
    """This is the scorer of every model with vectors."""

    def __init__(self, fitted: Fitted) -> None:
        self.entities = Space(fitted, None)
        self.spaces = {ENTITY: self.entities}  # The keys are nouns.
        for relation in fitted.relations:
            if fitted.stored.has(f"{stem_of(fitted.settings, relation)}.npy"):
                self.spaces[relation.noun] = Space(fitted, relation)
        self.overlap = Overlap(fitted.stored) if "overlap" in fitted.stored.manifest else None
        weight = fitted.stored.manifest["overlap_weight"] if self.overlap else 0
        self.share = weight / (1 + weight)  # The overlap has this share of a score, and the cosine the rest.

    @cached_property
    def bonds(self) -> Bonds:
        assert self.overlap
        return Bonds(self.overlap, self.overlap.stored.manifest.get("bonds", {}))

    def pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        cosines = self.cosines(left, right)
        if not self.overlap or not self.share:
            return cosines
        shared = self.overlap.pairs(left, right, self.overlap.weights)
        scores = raised(self.with_overlap(cosines, shared, left, right), self.bonds.pairs(left, right))
        return np.where(left == right, cosines, scores)

    def with_overlap(
        self, cosines: np.ndarray, shared: np.ndarray, left: np.ndarray | int, right: np.ndarray | slice
    ) -> np.ndarray:
        """Return the scores of some pairs of entities but for their bonds, from their cosines and plain overlaps."""
        assert self.overlap
        return cosines + np.float32(self.share) * (self.overlap.tempered(shared, left, right) - cosines)

    def cosines(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        scores = np.empty(len(left))
        for span in spans(len(left)):
            first, second = self.entities.vectors[left[span]], self.entities.vectors[right[span]]
            cosines = np.where(left[span] == right[span], 1, np.einsum("ij,ij->i", first, second).clip(-1, 1))
            scores[span] = np.where(first.any(axis=1) & second.any(axis=1), cosines, np.nan)
        return scores

    def against(self, entity: int) -> np.ndarray:
        cosines = self.entities.cosines(self.entities.vectors[entity])
        if not self.overlap or not self.share:
            return cosines
        scores = self.with_overlap(cosines, self.overlap.against(entity, self.overlap.weights), entity, slice(None))
        return raised(scores, self.bonds.against(entity))


def ridge_inverse(vectors: np.ndarray, share: float, floor: float, among: np.ndarray | None = None) -> np.ndarray:
    """Return the inverse of V'V + rI, where r is `floor` plus a share of the mean eigenvalue of V'V.

    `among` is a mask of the rows that count.
    """
    blocks = (vectors[span] if among is None else vectors[span][among[span]] for span in spans(len(vectors)))
    gram = sum((block.T @ block for block in blocks), np.zeros((vectors.shape[1],) * 2))
    ridge = share * np.trace(gram) / len(gram) + floor
    return np.linalg.inv(gram + ridge * np.eye(len(gram))).astype(np.float32)
