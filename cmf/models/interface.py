"""What a fitted model is given to load, and what it then answers."""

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
    """Something that draws two entities together. A scorer without vectors may list its own, in `reasons`."""

    relation: str
    name: str
    side: str  # whose it is: first, second or both
    weight: float


class Scorer(Protocol):
    """The relatedness interface. Higher is more related, and NaN means no answer."""

    def pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """A score for each (left[i], right[i])."""

    def against(self, entity: int) -> np.ndarray:
        """One entity's score with every entity."""


@dataclass(frozen=True)
class Fitted:
    """A fitted model as it is stored, which is what a model's `load` is given."""

    name: str
    corpus: StoredCorpus
    settings: Settings
    stored: Stored

    @cached_property
    def relations(self) -> list[Relation]:
        learned = self.stored.manifest.get("fields", {})
        own = [self.corpus.relations[name].as_learned(learned) for name in self.settings.relations]
        return own + [joined.relation_of(name, self.stored.path) for name in self.settings.joined]
