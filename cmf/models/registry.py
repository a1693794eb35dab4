"""This lists the models. Each is a module with `fit(fitting)` and `load(fitted)`, imported only when it is used."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from pydantic import ValidationError

from cmf import deferred
from cmf.corpus.kinds import MENTIONS, NAMES, Kind
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.models.recipes import (
    CmfRecipe,
    DeepWalkRecipe,
    EncoderModelRecipe,
    LsaRecipe,
    PaperRecipe,
    Recipe,
    SkipGramRecipe,
    VectorRecipe,
)
from cmf.models.settings import (
    CmfSettings,
    DeepWalkSettings,
    EncoderSettings,
    ImportedSettings,
    LsaSettings,
    PaperSettings,
    Settings,
    SkipGramSettings,
    VectorSettings,
    flag,
    refusal_of,
)

SPARSE = (Kind.GRAPH, Kind.LABELS, Kind.TEXT)


@dataclass(frozen=True)
class Model:
    module: str
    about: str
    reads: tuple[Kind, ...]  # A model that reads only one kind reads only one relation of that kind.
    settings: type[Settings] = Settings
    recipe: Recipe = field(default_factory=Recipe)
    baseline: bool = True
    distributes: bool = False
    zero_is_unrelated: bool = False  # If so, an entity with a score of 0 is no neighbour.
    on_request: bool = False  # If so, a comparison includes the model only when it is named.
    trains: bool = True
    reads_all: bool = False

    @property
    def has_vectors(self) -> bool:
        return issubclass(self.settings, VectorSettings)

    @property
    def reads_one(self) -> bool:
        return len(self.reads) == 1

    @property
    def needs(self) -> str:
        return " or ".join(kind.usual_name for kind in self.reads)

    def code(self) -> ModuleType:
        return deferred.load(self.module)

    def readable(self, corpus: StoredCorpus) -> list[str]:
        return [name for name, relation in corpus.relations.items() if relation.kind in self.reads]

    def usual(self, corpus: StoredCorpus) -> list[str]:
        """Return the relations that the model reads by default.

        Names and mentions are made from other things, so most models read them only if there is nothing else.
        """
        readable = self.readable(corpus)
        own = [name for name in readable if self.reads_all or name not in (NAMES, MENTIONS)] or readable
        return own[:1] if self.reads_one else own

    def lacks(self, corpus: StoredCorpus) -> str | None:
        """Return the reason why the model cannot use a corpus, or None if it can."""
        return None if self.readable(corpus) or not self.reads else f"the corpus has no {self.needs}"


MODELS = {
    "cmf": Model(
        "cmf.models.cmf",
        "Coordinate matrix factorization with zero cells counted: fast, repeatable and the most accurate",
        tuple(Kind),
        CmfSettings,
        CmfRecipe(),
        baseline=False,
        distributes=True,
        reads_all=True,
    ),
    "cmf-paper": Model(
        "cmf.models.paper",
        "The paper's model: SGD on the non-zero cells of three PPMI matrices",
        SPARSE,
        PaperSettings,
        PaperRecipe(),
        baseline=False,
    ),
    "ic": Model(
        "cmf.models.baselines.information",
        "Resnik's information content of the closest shared category",
        (Kind.LABELS,),
        zero_is_unrelated=True,
    ),
    "sp": Model("cmf.models.baselines.paths", "Leacock-Chodorow on the shortest undirected link path", (Kind.GRAPH,)),
    "id": Model(
        "cmf.models.baselines.paths", "Leacock-Chodorow on directed links, the longer way round", (Kind.GRAPH,)
    ),
    "wlm": Model(
        "cmf.models.baselines.wlm",
        "Milne and Witten's overlap of incoming links",
        (Kind.GRAPH,),
        zero_is_unrelated=True,
    ),
    "sgm": Model(
        "cmf.models.baselines.skipgram",
        "gensim's skip-gram on the text, with a token for each link",
        (Kind.TEXT,),
        SkipGramSettings,
        SkipGramRecipe(),
    ),
    "deepwalk": Model(
        "cmf.models.baselines.deepwalk",
        "gensim's skip-gram on the walks of all the graphs together",
        SPARSE,
        DeepWalkSettings,
        DeepWalkRecipe(),
    ),
    "lsa": Model(
        "cmf.models.baselines.lsa",
        "Latent semantic analysis: an SVD of the texts' tf-idf",
        (Kind.TEXT,),
        LsaSettings,
        LsaRecipe(),
    ),
    "tfidf": Model(
        "cmf.models.baselines.tfidf",
        "The exact cosine of tf-idf, with all the texts, names and labels as one text",
        (Kind.TEXT, Kind.LABELS),
        zero_is_unrelated=True,
        reads_all=True,
    ),
    "encoder": Model(
        "cmf.models.baselines.encoder",
        "A pretrained text encoder alone, on names and summaries. It is downloaded once (23 MB)",
        (),
        EncoderSettings,
        EncoderModelRecipe(),
        on_request=True,
    ),
    "imported": Model(
        "cmf.models.baselines.imported",
        "Another tool's vectors",
        (),
        ImportedSettings,
        VectorRecipe(),
        on_request=True,
        trains=False,
    ),
}
TRAINABLE = [name for name, model in MODELS.items() if model.trains]
TUNABLE = {name: field for model in MODELS.values() for name, field in model.settings.tunable().items()}


def model_named(name: str) -> Model:
    if name not in MODELS:
        raise CmfError(f"There is no model '{name}'. Choose from {', '.join(TRAINABLE)}.")
    return MODELS[name]


def _relations(corpus: StoredCorpus, model: str, asked: str | Sequence[str] | None) -> tuple[str, ...]:
    spec = MODELS[model]
    if reason := spec.lacks(corpus):
        raise CmfError(f"{model} is not applicable to '{corpus.name}': {reason}.")
    readable = spec.readable(corpus)
    names = asked.split(",") if isinstance(asked, str) else asked or []
    chosen = {corpus.relation(name.strip()).name for name in names if name.strip()}
    if chosen and not spec.reads:
        raise CmfError(f"{model} reads names and summaries, not relations. Leave out --relations.")
    if not chosen:
        return tuple(spec.usual(corpus))
    if not chosen <= set(readable) or (spec.reads_one and len(chosen) > 1):
        raise CmfError(f"{model} reads {'one' if spec.reads_one else 'any'} of these relations: {', '.join(readable)}.")
    return tuple(name for name in readable if name in chosen)


def resolve(
    corpus: StoredCorpus, model: str = "cmf", relations: str | Sequence[str] | None = None, **given: Any
) -> Settings:
    """Return complete settings for a corpus, from those that a user gave. None stands for the default."""
    model = model.lower()
    settings = model_named(model).settings
    if not MODELS[model].trains:
        raise CmfError("Another tool's vectors are not trained here. Add them with `cmf runs --add FILE`.")
    given = {name: value for name, value in given.items() if value is not None}
    if unused := [flag(name) for name in given if name not in settings.tunable()]:
        raise CmfError(
            f"{model} does not take {', '.join(unused)}. It takes {', '.join(map(flag, settings.tunable()))}."
        )
    read = _relations(corpus, model, relations)
    read = tuple(name for name in read if name != MENTIONS) or read if given.get("no_mentions") else read
    try:
        resolved = settings(model=model, relations=read, **given)
    except ValidationError as error:
        raise refusal_of(error) from None
    for name in set(resolved.joined) & set(resolved.relations):
        raise CmfError(f"The corpus has a relation named '{name}' already. Leave it out with --relations.")
    return _with_fields_named(corpus, resolved) if isinstance(resolved, CmfSettings) and resolved.weight else resolved


def _with_fields_named(corpus: StoredCorpus, settings: CmfSettings) -> CmfSettings:
    fields = [*settings.relations, *settings.joined]
    weights = {corpus.field_named(name, fields): weight for name, weight in settings.weights.items()}
    return CmfSettings.model_validate(dict(settings) | {"weight": weights})
