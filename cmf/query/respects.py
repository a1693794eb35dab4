"""Relatedness in some respects only, such as the cast. It needs no training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cmf.corpus.kinds import Kind
from cmf.errors import CmfError
from cmf.models.bonds import Bonds, raised
from cmf.models.interface import Scorer
from cmf.models.overlap import Overlap
from cmf.models.settings import weights_in
from cmf.models.space import unit
from cmf.run.stored import StoredRun


@dataclass
class ByFields:
    """The score is the exact overlap in the chosen fields. It is 0 if the two share nothing there, and no link."""

    overlap: Overlap
    weights: np.ndarray  # of the overlap's fields
    dense: list[tuple[float, np.ndarray]]  # These are the relations of vectors, each after its weight.
    bonds: Bonds

    @property
    def _total(self) -> float:
        return float(self.weights.sum() + sum(weight for weight, _ in self.dense))

    def pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        scores = self.weights.sum() * self.overlap.pairs(left, right, self.weights)
        for weight, rows in self.dense:
            scores += weight * np.einsum("ij,ij->i", *(unit(rows[side].astype(np.float32)) for side in (left, right)))
        return raised(scores / self._total, self.bonds.pairs(left, right))

    def against(self, entity: int) -> np.ndarray:
        scores = self.weights.sum() * self.overlap.against(entity, self.weights)
        for weight, rows in self.dense:
            vectors = unit(rows.astype(np.float32))
            scores += weight * (vectors @ vectors[entity])
        return raised(scores / self._total, self.bonds.against(entity))


def fields_of(run: StoredRun) -> list[str]:
    """Return the respects in which a run can relate entities."""
    dense = [relation.name for relation in run.fitted.relations if relation.kind is Kind.VECTORS]
    return [*run.overlap.fields, *dense] if run.overlap else []


def by_fields(run: StoredRun, by: Sequence[str]) -> ByFields:
    """Return a scorer of some fields only. `by` has texts such as 'cast' or 'cast=2'."""
    if not run.overlap:
        raise CmfError(
            f"Run '{run.name}' does not keep its fields apart. Train the default model to get one that does."
        )
    weights = {run.corpus.field_named(name, fields_of(run)): weight for name, weight in weights_in(by).items()}
    if not any(weights.values()):
        raise CmfError("Give at least one field a weight above 0.")
    dense = [
        (weights[one.name], one.vectors())
        for one in run.fitted.relations
        if one.kind is Kind.VECTORS and one.name in weights
    ]
    shares = {name: weights.get(name, 0) / sum(weights.values()) for name in run.manifest.get("bonds", {})}
    return ByFields(run.overlap, run.overlap.weights_for(weights), dense, Bonds(run.overlap, shares))


def scorer_of(run: StoredRun, by: Sequence[str] = ()) -> Scorer:
    return by_fields(run, by) if by else run.scorer
