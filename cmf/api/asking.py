"""The functions that have their commands' names, and ask a run or the run of a name."""

from pathlib import Path
from typing import Any

import pandas as pd

from cmf.api.run import Run
from cmf.api.workspace import as_run
from cmf.corpus.conditions import Where
from cmf.corpus.kinds import ENTITY
from cmf.run.export import save_vectors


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


def relate(run: Run | str, first: str | int, second: str | int, **options: Any) -> pd.DataFrame:
    """See `Run.explain`."""
    return as_run(run).explain(first, second, **options)


def export(
    run: Run | str, file: str | Path, *kinds: str, where: Where = (), show: Where = (), force: bool = False
) -> list[Path]:
    """Write a run's vectors, of the entities unless other kinds are named, and return the files."""
    return save_vectors(as_run(run), Path(file), kinds or [ENTITY], force, where, show)
