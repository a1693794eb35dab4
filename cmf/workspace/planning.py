"""Which runs a comparison consists of."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from cmf.corpus.kinds import MENTIONS, NAMES, Kind
from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.models.recipes import SkipGramRecipe
from cmf.models.registry import MODELS, TUNABLE, model_named, resolve
from cmf.models.settings import Settings, flag
from cmf.workspace.tasks import Compare

ORDER = sorted(MODELS, key=lambda name: (not MODELS[name].baseline, name == "cmf"))  # of the paper's table
MOST_RUNS = 1000
MOST_SUBSETS = 5  # With more relations beside the first, a model is fitted only to all of them.
# Short budgets take fewer steps, and so longer ones. docs/quality.md has what they cost.
PAPER_BUDGET = {"epochs": 6, "learning_rate": 0.025}  # at 0.1 it diverges
SKIP_GRAM_RATE = 0.06
LEAST_WALKS, WALKS_IN_ALL = 10, 2_500_000  # from each vertex of each graph; from all
SGM_TOKENS = 2_000_000  # that its epochs see in all


def _vertices(corpus: StoredCorpus, relation: Relation) -> int:
    return corpus.size + (0 if relation.kind is Kind.GRAPH else int((relation.sizes > 1).sum()))


def short_budget(corpus: StoredCorpus, model: str) -> dict[str, Any]:
    """Return the settings that a comparison gives a slow model, unless it is asked for the full settings.

    A small corpus needs none.
    """
    if model == "cmf-paper":
        return PAPER_BUDGET
    if model == "deepwalk":
        vertices = sum(_vertices(corpus, corpus.relations[name]) for name in MODELS[model].usual(corpus))
        walks = max(LEAST_WALKS, WALKS_IN_ALL // max(vertices, 1))
        if walks < MODELS[model].settings.model_fields["walks"].default:
            return {"walks": walks, "learning_rate": SKIP_GRAM_RATE}
    if model == "sgm" and (text := corpus.main(Kind.TEXT)):
        tokens = len(text.tokens()[0])
        epochs = SkipGramRecipe(tokens_to_see=SGM_TOKENS).epochs_for(tokens)
        if epochs < SkipGramRecipe().epochs_for(tokens):
            return {"epochs": epochs, "learning_rate": SKIP_GRAM_RATE}
    return {}


def _budget(corpus: StoredCorpus, model: str, task: Compare) -> dict[str, Any]:
    """Return a model's short budget, less what the user gave.

    Its long steps are for its few passes or walks, and go with them.
    """
    budget = {} if task.full else short_budget(corpus, model)
    left = {key: value for key, value in budget.items() if task.settings.get(key) is None}
    return {} if left.keys() == {"learning_rate"} else left


def chosen_models(task: Compare) -> list[str]:
    asked = [name.strip().lower() for names in task.models for name in names.split(",")]
    for name in asked:
        model_named(name)
    if not asked:
        asked = [name for name, model in MODELS.items() if not model.on_request]
        asked += ["encoder"] if task.settings.get("encoder") or task.settings.get("encoder_model") else []
    return [name for name in ORDER if name in asked]


def _subsets(relations: list[str]) -> list[list[str]]:
    """Return the sets of relations to compare: X, then X with each other relation, then all.

    For a wiki, those are the paper's X, XY, XZ and XYZ.
    """
    first, *others = relations
    if len(others) > MOST_SUBSETS:
        return [relations]
    others = [name for name in others if name not in (NAMES, MENTIONS)]
    return [
        [first],
        *([first, other] for other in others),
        *([relations] if len(relations) > 1 + (len(others) == 1) else []),
    ]


def _values(setting: str, given: Any) -> Sequence[Any]:
    if isinstance(given, str) and setting not in ("encoder_prefix", "weight"):  # Its commas and spaces are its own.
        return [value.strip() for value in given.split(",")]
    return given if isinstance(given, list) and setting != "weight" else [given]


def rows_of(corpus: StoredCorpus, name: str, task: Compare) -> Iterator[Settings]:
    """Yield the settings that a model takes, in every combination. A model without vectors has no use for a seed."""
    model = MODELS[name]
    if unknown := [key for key in task.settings if key not in TUNABLE]:
        raise CmfError(f"No model takes {flag(unknown[0])}.")
    if task.link_prediction and task.settings.get("join"):
        raise CmfError("A joined run has seen the links that would be held out. Leave out --join.")
    taken = model.settings.tunable() if model.has_vectors else {}
    swept = {key: _values(key, value) for key, value in task.settings.items() if key in taken and value is not None}
    budget = _budget(corpus, name, task)
    subsets = [[]] if model.baseline else _subsets(model.usual(corpus))
    variants: list[tuple[list[str], dict[str, Any]]] = [(subset, {}) for subset in subsets]
    if "centre" in taken and "centre" not in swept:  # The paper's model is shown centred, and once as published.
        variants = [variants[-1], *((subset, {"centre": True}) for subset in subsets)]
    for (subset, variant), values in product(variants, product(*swept.values())):
        given = budget | variant | dict(zip(swept, values, strict=True))
        first = resolve(corpus, name, subset, **given).seed
        for seed in range(first, first + (task.seeds if model.has_vectors else 1)):
            yield resolve(corpus, name, subset, **given | {"seed": seed})


def is_shortened(corpus: StoredCorpus, row: dict[str, Any], task: Compare) -> bool:
    """Tell whether a row of settings, or of results, has a short budget that the user did not ask for."""
    budget = _budget(corpus, row["model"], task)
    return bool(budget) and all(row.get(key) == value for key, value in budget.items())
