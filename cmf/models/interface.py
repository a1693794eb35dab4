"""What a model is given to fit, what it is given to load, and what it then answers."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import numpy as np

from cmf.corpus.corpus import Corpus
from cmf.corpus.relation import Relation
from cmf.models import joined
from cmf.models.recipes import Recipe, VectorRecipe
from cmf.models.settings import Settings, VectorSettings
from cmf.progress import Progress
from cmf.storage.cache import Cache, Checkpoints
from cmf.storage.manifests import Stored
from cmf.storage.pool import Pool

if TYPE_CHECKING:
    from cmf.matrices.builder import Matrices

OwnSettings = TypeVar("OwnSettings", bound=Settings, covariant=True)
OwnRecipe = TypeVar("OwnRecipe", bound=Recipe, covariant=True)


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
class Fitting(Generic[OwnSettings, OwnRecipe]):
    """What a model's `fit` is given. It writes the fitted model's arrays into `folder`."""

    corpus: Corpus
    settings: OwnSettings
    recipe: OwnRecipe
    folder: Path
    cache: Cache
    pool: Pool
    facts: dict[str, Any] = field(default_factory=lambda: {"losses": []})  # for the manifest

    @property
    def progress(self) -> Progress:
        return self.pool.progress

    @property
    def relations(self) -> list[Relation]:
        own = [self.corpus.relations[name] for name in self.settings.relations]
        return own + [joined.relation_of(name, self.folder.joinpath) for name in self.settings.joined]

    @cached_property
    def matrices(self: "Fitting[Settings, VectorRecipe]") -> "Matrices":
        from cmf.matrices.builder import Matrices  # it loads Numba, which queries do without

        return Matrices(self.corpus, self.cache, self.pool, self.recipe.weighting)

    @cached_property
    def checkpoints(self) -> Checkpoints:
        return Checkpoints(self.cache, [self.corpus.hash, self.settings.model_dump(), self.recipe.as_record()])

    def report_losses(self, losses: list[float]) -> None:
        self.facts["losses"] = list(losses)
        self.progress.show_losses(losses)

    def report_dimensions(self: "Fitting[VectorSettings, Recipe]", dimensions: int) -> None:
        asked = self.settings.dimensions
        if dimensions < asked:
            self.progress.note(f"Dimensions reduced from {asked} to {dimensions}, the most that this corpus supports.")


@dataclass(frozen=True)
class Fitted:
    """A fitted model as it is stored, which is what a model's `load` is given."""

    name: str
    corpus: Corpus
    settings: Settings
    stored: Stored

    @cached_property
    def relations(self) -> list[Relation]:
        own = [self.corpus.relations[name] for name in self.settings.relations]
        return own + [joined.relation_of(name, self.stored.path) for name in self.settings.joined]
