"""This defines what a fitted model is loaded from, and what it then answers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.models import joined
from cmf.models.settings import Settings
from cmf.storage.manifests import Stored


@dataclass(frozen=True)
class Reason:
    """This is something that draws two entities together. A scorer without vectors may list its own, in `reasons`."""

    relation: str
    name: str
    side: str  # This says which entity has it: first, second or both.
    weight: float


class Scorer(Protocol):
    """This is the interface for relatedness. A higher score means more related, and NaN means no answer."""

    def pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return a score for each pair (left[i], right[i])."""

    def against(self, entity: int) -> np.ndarray:
        """Return one entity's score with every entity."""


@dataclass(frozen=True)
class Fitted:
    """This is a fitted model as it is stored, which is what a model's `load` is given."""

    name: str
    corpus: StoredCorpus
    settings: Settings
    stored: Stored

    @cached_property
    def relations(self) -> list[Relation]:
        learned = self.stored.manifest.get("fields", {})
        own = [self.corpus.relations[name].as_learned(learned) for name in self.settings.relations]
        return own + [joined.relation_of(name, self.stored.path) for name in self.settings.joined]
