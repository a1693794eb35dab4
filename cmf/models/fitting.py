"""This holds what a model needs while it is fitted."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.matrices.builder import Matrices
from cmf.models import joined
from cmf.models.recipes import Recipe, VectorRecipe
from cmf.models.settings import Settings, VectorSettings
from cmf.progress import Progress
from cmf.storage.cache import Cache, Checkpoints
from cmf.storage.pool import Pool

OwnSettings = TypeVar("OwnSettings", bound=Settings, covariant=True)
OwnRecipe = TypeVar("OwnRecipe", bound=Recipe, covariant=True)


@dataclass(frozen=True)
class Fitting(Generic[OwnSettings, OwnRecipe]):
    """This is what a model's `fit` is given. That function writes the fitted model's arrays into `folder`."""

    corpus: StoredCorpus
    settings: OwnSettings
    recipe: OwnRecipe
    folder: Path
    cache: Cache
    pool: Pool
    facts: dict[str, Any] = field(default_factory=lambda: {"losses": []})  # These go into the manifest.

    @property
    def progress(self) -> Progress:
        return self.pool.progress

    @property
    def relations(self) -> list[Relation]:
        own = [self.corpus.relations[name].as_learned(self.facts.get("fields", {})) for name in self.settings.relations]
        return own + [joined.relation_of(name, self.folder.joinpath) for name in self.settings.joined]

    @cached_property
    def matrices(self: "Fitting[Settings, VectorRecipe]") -> Matrices:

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
