"""The functions that read users' files, and show what was stored."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from cmf.api.corpus import Corpus, accounted_for, corpus_from_frames
from cmf.api.notes import aloud
from cmf.api.workspace import Workspace, load_corpus
from cmf.corpus.listing import cells_of, reading_table
from cmf.errors import CmfError
from cmf.sources.options import ImportOptions
from cmf.workspace import importing
from cmf.workspace.tasks import Import
from cmf.workspace.worker import perform


def paths_of(sources: Sequence[object]) -> list[str]:
    if not sources or not all(isinstance(source, str | Path) for source in sources):
        raise CmfError("Give the paths of files. Tables in memory become a corpus through Corpus.from_frames.")
    return list(map(str, sources))


def import_corpus(
    *sources: str | Path, name: str, threads: int | None = None, scheduler: str = "", **options: Any
) -> Corpus:
    """Make a corpus from files. The options are those of `cmf import`, such as roles, header and encoding."""
    if sources and not all(isinstance(source, str | Path) for source in sources):
        frames = {"links" if number == 1 else f"table {number}": one for number, one in enumerate(sources, 1)}
        return corpus_from_frames(name, frames, ImportOptions(**options))
    task = Import(
        name=name,
        sources=paths_of(sources),
        options=ImportOptions(**options),
        threads=threads,
        scheduler=scheduler,
    )
    return accounted_for(load_corpus(perform(Workspace.default(), aloud(), task)))


def dry_run(*sources: str | Path, **options: Any) -> pd.DataFrame:
    """Return how `import_corpus` would read each column."""
    seen = importing.preview(Workspace.default(), paths_of(sources), ImportOptions(**options))
    if seen.problem:
        raise seen.problem
    return reading_table(seen.records)


def table(corpus: Corpus | str, relation: str | None = None) -> pd.DataFrame:
    """Return the entity, value and weight of a relation's cells, or else how each column of the files was read."""
    source = load_corpus(corpus) if isinstance(corpus, str) else corpus
    if relation is None:
        return reading_table(source.manifest.get("reading", []))
    return pd.concat(cells_of(source, relation), ignore_index=True)
