"""These classes hold what a user can set for each model. The form, the flags and the stored record come from them."""

import shlex
from collections.abc import Iterable, Mapping
from typing import Annotated, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo

from cmf.corpus.kinds import Kind
from cmf.errors import CmfError
from cmf.models.joined import ENCODER, OTHER_RUN

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
Dimensions = Annotated[int, Field(description="Length of each vector.", ge=1, le=4096)]
Walks = Annotated[int, Field(description="Random walks from each vertex.", ge=1, le=1000)]
WalkLength = Annotated[int, Field(description="Vertices in each walk.", ge=2, le=200)]
Window = Annotated[int, Field(description="How many steps or words apart two things still co-occur.", ge=1, le=100)]
Directed = Annotated[bool, Field(description="Walk along links in their own direction only.")]
_MIN_WORD_ENTITIES = Field(description="Drop words that fewer entities than this use.", ge=1, le=10**7)
_ENCODER_MODEL = Field(description=f"A Hugging Face name or a folder with an ONNX model; by default {DEFAULT_ENCODER}.")
EncoderPooling = Annotated[str | None, Field(description="Such as mean or cls, for an encoder that declares none.")]
EncoderPrefix = Annotated[str | None, Field(description="What the encoder wants before each text, such as 'query: '.")]
Negative = Annotated[int, Field(description="Negative samples for each pair in skip-gram.", ge=1, le=100)]
LearningRate = Annotated[float, Field(description="First step size of SGD; it falls linearly.", ge=1e-9, le=10)]
BETWEEN_WEIGHTS = ","  # No relation has a comma in its name.
_WEIGHT = Field(description="FIELD=W, in place of the weight that would be learned, of which the largest is 1.")
_EPOCHS = Field(description="Passes over the data, at most.", ge=1, le=10_000)
_SUBSAMPLE = Field(description="Skip-gram thins out tokens more frequent than this share.", ge=0, le=0.99)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def refusal_of(error: ValidationError) -> CmfError:
    problem = error.errors()[0]
    return CmfError(f"{flag(str(problem['loc'][0]))} {problem['input']}: {problem['msg'].lower()}.")


def weights_in(texts: Iterable[str]) -> dict[str, float]:
    """Return each field's weight from texts such as 'cast=2'. A field without a number has the weight 1."""
    weights = {}
    for text in texts:
        name, sign, number = text.rpartition("=")
        try:
            weight = float(number) if sign else 1
        except ValueError:
            weight = -1
        if not 0 <= weight <= 1000:
            raise CmfError(f"In '{text}', the weight must be a number from 0 to 1000.")
        weights[(name if sign else text).strip()] = weight
    return weights


def _as_weights(given: Mapping[str, float] | Iterable[str] | str | None) -> str | None:
    if isinstance(given, Mapping):
        given = [f"{name}={weight}" for name, weight in given.items()]
    weights = weights_in(given.split(BETWEEN_WEIGHTS) if isinstance(given, str) else given or ())
    return BETWEEN_WEIGHTS.join(f"{name}={weight:g}" for name, weight in sorted(weights.items()) if name) or None


def value_type(field: FieldInfo) -> type:
    return (get_args(field.annotation) or [field.annotation])[0]  # type: ignore[return-value]


class Settings(BaseModel):
    """These are the settings that every model has. A graph measure has no others."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    model: str
    relations: tuple[str, ...]
    seed: int = Field(0, description="Seed of every random choice.", ge=0, le=2**32 - 1)

    @classmethod
    def tunable(cls) -> dict[str, FieldInfo]:
        return {name: field for name, field in cls.model_fields.items() if name not in ("model", "relations")}

    @property
    def joined(self) -> tuple[str, ...]:
        """Return the names of the relations that the run has and its corpus does not."""
        return ()

    def command(self, corpus: str, **options: object) -> str:
        """Return the command that trains the same run."""
        words = ["cmf", "train", "--corpus", corpus, "--model", self.model]
        words += ["--relations", ",".join(self.relations)] if self.relations else []
        for name, field in self.tunable().items():
            value = getattr(self, name)
            if value != field.default:
                words += [flag(name)] if value is True else [flag(name), str(value)]
        words += [word for name, value in options.items() if value for word in (flag(name), str(value))]
        return shlex.join(words)


class VectorSettings(Settings):
    dimensions: Dimensions = 200


class WalkSettings(VectorSettings):
    epochs: Annotated[int, _EPOCHS]
    walks: Walks = 50
    walk_length: WalkLength = 10
    window: Window = 5
    min_word_entities: Annotated[int | None, _MIN_WORD_ENTITIES] = 2

    def min_entities(self, kind: Kind) -> int:
        """Return how many entities must have a column for it to be kept."""
        return (self.min_word_entities or 2) if kind is Kind.TEXT else 1


class CmfSettings(WalkSettings):
    epochs: Annotated[int, _EPOCHS] = 3
    walks: Walks = 20
    window: Window = 3
    top_cells: int = Field(
        1000, description="Words or labels that each entity keeps: its most telling.", ge=1, le=10**6
    )
    encoder: bool = Field(False, description="Add a text encoder's vectors as a further matrix. It is fetched once.")
    encoder_model: Annotated[str | None, _ENCODER_MODEL] = None
    encoder_pooling: EncoderPooling = None
    encoder_prefix: EncoderPrefix = None
    join: str | None = Field(None, description="Add this run's vectors as a further matrix.")
    weight: Annotated[str | None, BeforeValidator(_as_weights), _WEIGHT] = None
    overlap: float | None = Field(
        None, description="What the exact overlap counts beside the cosine's 1.", ge=0, le=1000
    )
    no_mentions: bool = Field(False, description="Leave out the links to the entities that texts name.")

    @property
    def weights(self) -> dict[str, float]:
        return weights_in(self.weight.split(BETWEEN_WEIGHTS)) if self.weight else {}

    @property
    def encoder_source(self) -> str | None:
        """Return the encoder to use, if any. Naming one turns it on, even without --encoder."""
        return self.encoder_model or (DEFAULT_ENCODER if self.encoder else None)

    @property
    def joined(self) -> tuple[str, ...]:
        asked = {ENCODER: self.encoder_source, OTHER_RUN: self.join}
        return tuple(name for name, source in asked.items() if source)


class EncoderSettings(VectorSettings):
    dimensions: Dimensions = 4096  # This is the maximum, so all of the encoder's dimensions are kept.
    encoder_model: Annotated[str, _ENCODER_MODEL] = DEFAULT_ENCODER
    encoder_pooling: EncoderPooling = None
    encoder_prefix: EncoderPrefix = None

    @property
    def joined(self) -> tuple[str, ...]:
        return (ENCODER,)


class ImportedSettings(VectorSettings):
    def command(self, corpus: str, **options: object) -> str:
        return shlex.join(["cmf", "runs", "--add", "FILE", "--corpus", corpus])


class LsaSettings(VectorSettings):
    epochs: Annotated[int, _EPOCHS] = 6
    min_word_entities: Annotated[int, _MIN_WORD_ENTITIES] = 2


class PaperSettings(WalkSettings):
    epochs: Annotated[int, _EPOCHS] = 220
    # None stands for the threshold that gives words the share of the cells that they had in the paper.
    min_word_entities: Annotated[int | None, _MIN_WORD_ENTITIES] = None
    directed: Directed = False
    learning_rate: LearningRate = 0.01
    centre: bool = Field(False, description="Take the mean and the first direction out of the fitted vectors.")
    tolerance: float = Field(1e-4, description="Stop when a pass changes the loss by less than this share.", ge=0, le=1)
    entity_penalty: float = Field(0.01, description="The paper's lambda: weight decay of entities.", ge=0, le=1000)
    category_penalty: float = Field(0.005, description="The paper's gamma: weight decay of labels.", ge=0, le=1000)
    word_penalty: float = Field(0.005, description="The paper's delta: weight decay of words.", ge=0, le=1000)


class DeepWalkSettings(WalkSettings):
    epochs: Annotated[int, _EPOCHS] = 1
    directed: Directed = False
    learning_rate: LearningRate = 0.025
    negative: Negative = 5
    subsample: Annotated[float, _SUBSAMPLE] = 1e-3


class SkipGramSettings(VectorSettings):
    """These are the settings of skip-gram on text. One that is None is worked out from the corpus's size."""

    epochs: Annotated[int | None, _EPOCHS] = None
    window: Window = 10
    learning_rate: LearningRate = 0.025
    negative: Negative = 5
    subsample: Annotated[float | None, _SUBSAMPLE] = None
