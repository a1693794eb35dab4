"""This finds out how an encoder is meant to be used: how its tokens are pooled, and what is put before a text.

A model says so in the files that sentence-transformers writes. A wrong guess gives worse vectors and no error, so
where the model says nothing, the user is asked.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cmf.errors import CmfError
from cmf.models.encoder.files import MODULES, Files, original_of, small_file
from cmf.models.settings import DEFAULT_ENCODER

POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"

# Each turns the vectors of a text's tokens into one. Its length does not matter.
POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "lasttoken": lambda tokens: tokens[-1],
    "weightedmean": lambda tokens: np.arange(1, len(tokens) + 1, dtype=np.float32) @ tokens,
}
_OTHER_SPELLINGS = {"cls_token": "cls", "max_tokens": "max", "weightedmean_tokens": "weightedmean"}
_OTHER_SPELLINGS |= dict.fromkeys(["mean_tokens", "mean_sqrt_len_tokens"], "mean")
_PLAIN_MODULES = ("Transformer", "Pooling", "Normalize")


@dataclass(frozen=True)
class Usage:
    pooling: str = "mean"
    prefix: str = ""


def _json_in(place: Path | None) -> Any:
    try:
        return json.loads(place.read_bytes()) if place else None
    except ValueError as error:
        raise CmfError(f"The encoder's file {place and place.name} is not JSON: {error}.") from error


def _declarations(files: Files) -> dict[str, Any]:
    """Read the model's own files or, where it is a bare ONNX copy, those of its original."""
    find = partial(small_file, files.source, files.revision)
    if not find(POOLING) and (original := original_of(files)):
        find = partial(small_file, original, None)
    return {name: _json_in(find(name)) for name in (POOLING, PROMPTS, MODULES)}


def _declared_pooling(config: dict[str, Any]) -> str | None:
    """Return the pooling that a model declares. Newer files name the mode, and older ones have a flag for each."""
    flagged = [key.removeprefix("pooling_mode_") for key, value in config.items() if "_mode_" in key and value is True]
    named = config.get("pooling_mode") or flagged
    modes = [named] if isinstance(named, str) else named
    return "+".join(_OTHER_SPELLINGS.get(mode, mode) for mode in modes) or None


def _declared_prefix(config: dict[str, Any]) -> str:
    """Return the prompt to put before every text: the model's default, or else that of a query.

    Entities and queries lie in one space here, so all take the same prompt.

    A model that gives its documents an empty prompt means its query's prompt for retrieval alone.
    """
    prompts = config.get("prompts") or {}
    if default := config.get("default_prompt_name"):
        return prompts.get(default, "")
    return "" if "" in (prompts.get("document"), prompts.get("passage")) else prompts.get("query", "")


def usage_of(files: Files, pools_itself: bool, pooling: str | None, prefix: str | None) -> Usage:
    """Return what the user gave, completed by what the model declares."""
    declared: dict[str, Any]
    if files.source == DEFAULT_ENCODER:
        declared = {POOLING: {"pooling_mode": "mean"}, PROMPTS: {}, MODULES: []}  # This is what its original declares.
    else:
        declared = _declarations(files)
    name = Path(files.source).name
    steps = [module["type"].rpartition(".")[2] for module in declared[MODULES] or []]
    if not pools_itself and (further := [step for step in steps if step not in _PLAIN_MODULES]):
        raise CmfError(f"The encoder '{name}' has a {further[0]} step that its ONNX file lacks. Export it whole.")
    chosen = pooling or _declared_pooling(declared[POOLING] or {}) or ("mean" if pools_itself else None)
    if chosen is None or (declared[PROMPTS] is None and pooling is None and prefix is None):
        unknown = "how its tokens are pooled" if chosen is None else "whether a text needs a prefix"
        raise CmfError(
            f"The encoder '{name}' does not declare {unknown}. Look at its model card, and pass --encoder-pooling "
            f"({chosen or ', '.join(POOLINGS)}). If it wants a prefix, as E5 does, pass --encoder-prefix too."
        )
    if chosen not in POOLINGS and not pools_itself:
        raise CmfError(f"The pooling '{chosen}' is not known. Pass --encoder-pooling: {', '.join(POOLINGS)}.")
    return Usage(chosen, _declared_prefix(declared[PROMPTS] or {}) if prefix is None else prefix)


def recorded_usage(files: Files, record: dict[str, Any]) -> Usage:
    """Return how a run used its encoder. One that recorded nothing took the mean, unless a flag said otherwise."""
    if "pooling" in record:
        return Usage(record["pooling"], record["prefix"])
    flags = _json_in(files.folder / POOLING) if (files.folder / POOLING).exists() else {}
    return Usage("cls" if flags.get("pooling_mode_cls_token") else "mean")
