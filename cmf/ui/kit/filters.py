"""The one control that filters entities by the user's columns. Its conditions live in the URL."""

from typing import Any

from cmf.run.stored import StoredRun
from cmf.sources.tables.words import ID, words_of
from cmf.ui.kit import address, controls
from cmf.ui.security import access


def has_columns(run: StoredRun) -> bool:
    """Tell whether there are columns to show.

    A user's columns may be private, so a visitor neither sees them nor filters by them.
    """
    return access.is_owner() and bool(run.corpus.attributes)


def asked(run: StoredRun) -> list[str]:
    return address.get_all("where") if has_columns(run) else []


def control(run: StoredRun, **options: Any) -> list[str]:
    if not has_columns(run):
        return []
    numbers = [f"{name} > …" for name, kind in run.corpus.attributes.items() if kind.endswith("number")]
    numbers.sort(key=lambda condition: bool(words_of(condition) & ID))
    hint = f"Only where {next(iter(numbers), f'{next(iter(run.corpus.attributes))} = …')}"
    explanation = "Type a column, then one of = != < <= > >= ~, then a value."
    return controls.several(
        "Filters", "where", [], placeholder=hint, accept_new_options=True, help=explanation, **options
    )
