"""Which runs a comparison consists of."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from cmf.corpus.corpus import Corpus
from cmf.corpus.kinds import Kind
from cmf.errors import CmfError
from cmf.models.recipes import SkipGramRecipe
from cmf.models.registry import MODELS, TUNABLE, model_named, resolve
from cmf.models.settings import Settings, flag
from cmf.workspace.tasks import Compare

ORDER = sorted(MODELS, key=lambda name: (not MODELS[name].baseline, name == "cmf"))  # of the paper's table
MOST_RUNS = 1000
# Short budgets. A small corpus is quick anyway, and needs all its walks and epochs.
PAPER_PASSES = 20
LEAST_WALKS, WALKS_IN_ALL = 10, 330_000  # from each entity; from all
SGM_EPOCHS, SMALL_TEXT = 20, 100_000  # tokens


def short_budget(corpus: Corpus, model: str) -> dict[str, Any]:
    """The settings of a slow model that a comparison lowers, unless it is asked for the full ones."""
    if model == "cmf-paper":
        return {"epochs": PAPER_PASSES}
    if model == "deepwalk":
        walks = max(LEAST_WALKS, WALKS_IN_ALL // corpus.size)
        return {"walks": walks} if walks < MODELS[model].settings.model_fields["walks"].default else {}
    if model == "sgm" and (text := corpus.main(Kind.TEXT)):
        tokens = len(text.tokens()[0])
        is_slow = tokens > SMALL_TEXT and SkipGramRecipe().epochs_for(tokens) > SGM_EPOCHS
        return {"epochs": SGM_EPOCHS} if is_slow else {}
    return {}


def chosen_models(task: Compare) -> list[str]:
    asked = [name.strip().lower() for names in task.models for name in names.split(",")]
    for name in asked:
        model_named(name)
    if not asked:
        asked = [name for name, model in MODELS.items() if not model.on_request]
        asked += ["encoder"] if task.settings.get("encoder") or task.settings.get("encoder_model") else []
    return [name for name in ORDER if name in asked]


def _subsets(relations: list[str]) -> list[list[str]]:
    """X, then X with each other relation, then all: for a wiki, the paper's X, XY, XZ and XYZ."""
    first, *others = relations
    return [[first], *([first, other] for other in others), *([relations] if len(others) > 1 else [])]


def _values(given: Any) -> Sequence[Any]:
    if isinstance(given, str):
        return [value.strip() for value in given.split(",")]
    return given if isinstance(given, list) else [given]


def rows_of(corpus: Corpus, name: str, task: Compare) -> Iterator[Settings]:
    """A model gets the settings that it takes, in every combination. One without vectors has no use for a seed."""
    model = MODELS[name]
    if unknown := [key for key in task.settings if key not in TUNABLE]:
        raise CmfError(f"No model takes {flag(unknown[0])}.")
    if task.link_prediction and task.settings.get("join"):
        raise CmfError("A joined run has seen the links that would be held out. Leave out --join.")
    taken = model.settings.tunable() if model.has_vectors else {}
    swept = {key: _values(value) for key, value in task.settings.items() if key in taken and value is not None}
    budget = {} if task.full else short_budget(corpus, name)
    for subset in [[]] if model.baseline else _subsets(model.readable(corpus)):
        for values in product(*swept.values()):
            given = budget | dict(zip(swept, values, strict=True))
            first = resolve(corpus, name, subset, **given).seed
            for seed in range(first, first + (task.seeds if model.has_vectors else 1)):
                yield resolve(corpus, name, subset, **given | {"seed": seed})


def is_shortened(corpus: Corpus, row: dict[str, Any], task: Compare) -> bool:
    """Whether a row of settings, or of results, has a short budget that the user did not ask for."""
    budget = {} if task.full else short_budget(corpus, row["model"])
    return any(task.settings.get(key) is None and row.get(key) == value for key, value in budget.items())
