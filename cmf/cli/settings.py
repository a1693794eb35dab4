"""A flag for each setting of any model."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from cmf.models.registry import TUNABLE
from cmf.models.settings import flag, value_type


def _option(name: str, as_lists: bool) -> object:
    field = TUNABLE[name]
    kind: Any = list[str] if name == "weight" else value_type(field)
    kind = str if as_lists and kind in (int, float) else kind
    only_flag = [flag(name)] if name.startswith("no_") else []
    return Annotated[kind | None, typer.Option(*only_flag, help=field.description)]


def with_settings(command: Callable[..., None], as_lists: bool = False) -> Callable[..., None]:
    """Give a command's `**settings` a flag for each setting of any model. With `as_lists`, numbers come as text."""
    own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
    flags = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_option(name, as_lists))
        for name in TUNABLE
    ]
    command.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
    return command
