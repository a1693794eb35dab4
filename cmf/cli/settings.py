"""A flag for each setting of any model."""

import inspect
from collections.abc import Callable
from typing import Annotated

import typer

from cmf.models.registry import TUNABLE
from cmf.models.settings import value_type


def with_settings(command: Callable[..., None], as_lists: bool = False) -> Callable[..., None]:
    """Give a command's `**settings` a flag for each setting of any model. With `as_lists`, numbers come as text."""
    own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
    flags = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                (str if as_lists and value_type(field) is not bool else value_type(field)) | None,
                typer.Option(help=field.description),
            ],
        )
        for name, field in TUNABLE.items()
    ]
    command.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
    return command
