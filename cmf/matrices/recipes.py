"""The constants that shape a matrix. Each is part of its matrix's key in the cache."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Walking:
    walks: int  # from each vertex
    length: int  # in vertices
    seed: int
    directed: bool = False


@dataclass(frozen=True)
class Counting:
    """These settings say how co-occurrences are counted. The defaults give the paper's PPMI."""

    min_count: int = 1  # smaller counts make no cell


@dataclass(frozen=True)
class Weighting:
    name_count: float = 6  # a word of an entity's name or aliases counts as this many uses in its text
    idf_power: float = 2.0
    label_power: float = 0.5  # of the idf in the overlap, where a shared label thus counts by its information
    few_entities: float = 0  # A column or a direction that only this many entities have is trusted by half.
    many_bits: float = 0  # A field that says this much of an entity is half as rich as any can be.
    hub_damping: float = 0.5  # a neighbour counts in proportion to 1 / degree ** this
    parent_share: float = 0.5  # of a label, which its parents share
    degree_power: float = 0.35  # a row of links has length degree ** this: more links make it less noisy
    few_mutual: float = 8  # links an entity. More come from boxes and lists, whose cliques crowd out the rest.

    def richness(self, bits: np.ndarray) -> np.ndarray:
        return bits / (bits + self.many_bits).clip(1e-30)

    @classmethod
    def recorded(cls, manifest: dict[str, Any]) -> "Weighting":
        """Return the weighting that a run was made with."""
        recorded = manifest.get("recipe", {}).get("weighting", {})
        return cls(**{one.name: recorded[one.name] for one in fields(cls) if one.name in recorded})
