"""The settings of a run. The form, the flags and the stored record all come from this class."""

import shlex
from typing import TYPE_CHECKING, Any, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cmf.errors import CmfError
from cmf.models.registry import MODELS

if TYPE_CHECKING:
    from cmf.corpus.corpus import Corpus


def _setting(description: str, low: float, high: float) -> Any:
    return Field(None, description=description, ge=low, le=high)


class Settings(BaseModel):
    """After `resolve`, a setting is None only if the model has no use for it, or works it out from the corpus."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: str = "cmf"
    relations: tuple[str, ...] = ()
    seed: int = Field(0, description="Seed of every random choice.", ge=0, le=2**32 - 1)
    dimensions: int | None = _setting("Length of each vector.", 1, 4096)
    epochs: int | None = _setting("Passes over the data, at most.", 1, 10_000)
    walks: int | None = _setting("Random walks from each vertex.", 1, 1000)
    walk_length: int | None = _setting("Vertices in each walk.", 2, 200)
    window: int | None = _setting("How many steps or words apart two things still occur together.", 1, 100)
    directed: bool | None = Field(None, description="Walk along links in their own direction only.")
    min_word_entities: int | None = _setting("Drop words that fewer entities than this use.", 1, 10**6)
    top_cells: int | None = _setting("Words, or other cells, that each entity keeps: its most telling.", 1, 10**6)
    learning_rate: float | None = _setting("First step size of SGD; it falls linearly.", 1e-9, 10)
    tolerance: float | None = _setting("Stop when a pass changes the loss by less than this share.", 0, 1)
    entity_penalty: float | None = _setting("The paper's lambda: weight decay of entity vectors.", 0, 1000)
    category_penalty: float | None = _setting("The paper's gamma: weight decay of category vectors.", 0, 1000)
    word_penalty: float | None = _setting("The paper's delta: weight decay of word and other vectors.", 0, 1000)
    negative: int | None = _setting("Negative samples for each pair in skip-gram.", 1, 100)
    subsample: float | None = _setting("Skip-gram thins out tokens more frequent than this share.", 0, 0.99)

    def __getitem__(self, name: str) -> Any:
        """A setting that the model is known to take."""
        return getattr(self, name)

    def least(self, relation: str) -> int:
        """How many entities must have a column of a relation for it to be kept."""
        return self["min_word_entities"] if relation == "words" else 1

    def command(self, corpus: str, **options: str | None) -> str:
        """The command that trains the same run."""
        words = ["cmf", "train", "--corpus", corpus, "--model", self.model]
        if not MODELS[self.model].needs:
            words += ["--relations", ",".join(self.relations)]
        for name, default in ({"seed": 0} | MODELS[self.model].defaults).items():
            if self[name] != default:
                words += [flag(name)] if self[name] is True else [flag(name), str(self[name])]
        words += [word for name, value in options.items() if value for word in (flag(name), value)]
        return shlex.join(words)


TUNABLE = {name: field for name, field in Settings.model_fields.items() if name not in ("model", "relations")}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def value_type(name: str) -> type:
    annotation = TUNABLE[name].annotation
    return (get_args(annotation) or [annotation])[0]  # type: ignore[return-value]


def resolve(corpus: "Corpus", model: str = "cmf", relations: str | list[str] | None = None, **given: Any) -> Settings:
    """Complete settings for a corpus, from whichever a user gave. Those that the model does not take are dropped."""
    if (model := model.lower()) not in MODELS:
        raise CmfError(f"There is no model '{model}'. Choose from {', '.join(MODELS)}.")
    spec = MODELS[model]
    if reason := spec.lacks(corpus):
        raise CmfError(f"{model} is not applicable to '{corpus.name}': {reason}.")
    asked = [name.strip() for name in relations.split(",") if name.strip()] if isinstance(relations, str) else relations
    spelled = {name.casefold(): name for name in corpus.relations}
    asked = [name if name in corpus.relations else spelled.get(name.casefold(), name) for name in asked or []]
    if unknown := [name for name in asked if name not in corpus.relations]:
        raise CmfError(f"Corpus '{corpus.name}' has no relation '{unknown[0]}'. It has {', '.join(corpus.relations)}.")
    chosen = [spec.needs] if spec.needs else [name for name in corpus.relations if name in asked or not asked]
    given = {name: value for name, value in given.items() if value is not None}
    try:
        checked = Settings(**given).model_dump(include=set(given) & {"seed", *spec.defaults})
    except ValidationError as error:
        problem = error.errors()[0]
        raise CmfError(f"{flag(str(problem['loc'][0]))} {problem['input']}: {problem['msg'].lower()}.") from None
    return Settings(model=model, relations=tuple(chosen), **(spec.defaults | checked))
