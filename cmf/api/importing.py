"""The functions that read users' files, and show what was stored."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from cmf.api.corpus import Corpus, accounted_for, corpus_from_frames
from cmf.api.notes import aloud, say
from cmf.api.workspace import Workspace, load_corpus
from cmf.corpus.conditions import Where, unmet
from cmf.corpus.listing import cells_of, reading_table
from cmf.corpus.rows import rows as rows_of
from cmf.errors import CmfError
from cmf.sources.options import ImportOptions
from cmf.sources.tables.schema import read_schema, schema_of
from cmf.workspace import importing
from cmf.workspace.tasks import Import
from cmf.workspace.worker import perform


def paths_of(sources: Sequence[object]) -> list[str]:
    if not sources or not all(isinstance(source, str | Path) for source in sources):
        raise CmfError("Give the paths of files. Tables in memory become a corpus through Corpus.from_frames.")
    return list(map(str, sources))


def options_of(given: dict[str, Any]) -> ImportOptions:
    """Return the options of an import. A schema may be a file, or what `table` returned."""
    schema = given.pop("schema", None)
    return ImportOptions(**given, schema=read_schema(schema) if schema else None)


def import_corpus(
    *sources: str | Path, name: str, threads: int | None = None, scheduler: str = "", **options: Any
) -> Corpus:
    """Make a corpus from files. The options are those of `cmf import`, such as roles, header and encoding."""
    if sources and not all(isinstance(source, str | Path) for source in sources):
        frames = {"links" if number == 1 else f"table {number}": one for number, one in enumerate(sources, 1)}
        return corpus_from_frames(name, frames, options_of(options))
    task = Import(
        name=name,
        sources=paths_of(sources),
        options=options_of(options),
        threads=threads,
        scheduler=scheduler,
    )
    return accounted_for(load_corpus(perform(Workspace.default(), aloud(), task)))


def dry_run(*sources: str | Path, **options: Any) -> pd.DataFrame:
    """Return how `import_corpus` would read each column."""
    seen = importing.preview(Workspace.default(), paths_of(sources), options_of(options))
    if seen.problem:
        raise seen.problem
    return reading_table(seen.records)


def table(corpus: Corpus | str, relation: str | None = None, schema: bool = False) -> Any:
    """Return the entity, value and weight of a relation's cells, or else how each column of the files was read.

    With `schema`, return that as plain data, which `import_corpus` takes back.
    """
    source = load_corpus(corpus) if isinstance(corpus, str) else corpus
    if schema:
        return schema_of(source).model_dump(mode="json", exclude_defaults=True)
    if relation is None:
        return reading_table(source.manifest["reading"])
    return pd.concat(cells_of(source, relation), ignore_index=True)


def rows(corpus: Corpus | str, where: Where = (), show: Where = ()) -> pd.DataFrame:
    """Return the entities that meet some conditions, with the user's own columns."""
    source = load_corpus(corpus) if isinstance(corpus, str) else corpus
    say(unmet(source, where))
    return pd.concat(rows_of(source, where, show), ignore_index=True)
