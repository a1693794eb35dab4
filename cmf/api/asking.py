"""The functions that have their commands' names, and ask a run or the run of a name."""

from typing import Any

import pandas as pd

from cmf.api.run import Run
from cmf.api.workspace import as_run


def neighbors(run: Run | str, *queries: Any, **options: Any) -> pd.DataFrame:
    """See `Run.neighbors`."""
    return as_run(run).neighbors(*queries, **options)


def search(run: Run | str, text: str, count: int = 10, **options: Any) -> pd.DataFrame:
    """See `Run.search`."""
    return as_run(run).search(text, count, **options)


def regions(run: Run | str) -> pd.DataFrame:
    return as_run(run).regions()


def suggest(run: Run | str, relation: str, *names: str | int, **options: Any) -> pd.DataFrame:
    """See `Run.suggest`."""
    return as_run(run).suggest(relation, *names, **options)


def mentions(run: Run | str, text: str) -> pd.DataFrame:
    """See `Run.mentions`."""
    return as_run(run).mentions(text)
