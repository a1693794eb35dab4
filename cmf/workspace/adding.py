"""The task that makes a run of another tool's vectors."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cmf.corpus.corpus import Corpus
from cmf.errors import CmfError
from cmf.models.settings import ImportedSettings
from cmf.models.vectors import unit
from cmf.progress import Progress
from cmf.sources.files import gather
from cmf.sources.vectors import Vectors, checked, from_frame, read_vectors
from cmf.storage.arrays import save_array
from cmf.storage.cache import Cache
from cmf.storage.folders import new_folder
from cmf.storage.pool import open_pool
from cmf.workspace.store import Workspace
from cmf.workspace.tasks import AddVectors


def _entities(corpus: Corpus, found: Vectors) -> tuple[np.ndarray, np.ndarray]:
    """Each row's entity or -1, and how loose the match is: an id or title wins over an alias or another spelling."""
    entities, looseness = np.full(len(found.keys), -1), np.zeros(len(found.keys), int)
    blank = [""] * len(found.keys)
    keys = zip(found.keys.get("id", blank), found.keys.get("name", found.keys.get("id")), strict=True)
    for row, (given_id, name) in enumerate(keys):
        by_id = corpus.lookup.with_id(given_id)
        if by_id is not None:
            entities[row] = by_id
        elif match := corpus.lookup.exactly(name) or corpus.lookup.match(name.replace("_", " ")):
            entities[row], looseness[row] = match.entity, 1 if match.how in ("title", "id") else 2
    return entities, looseness


def _arranged(corpus: Corpus, found: Vectors, source: str, progress: Progress) -> np.ndarray:
    entities, looseness = _entities(corpus, found)
    matched = np.flatnonzero(entities >= 0)
    matched = matched[np.argsort(looseness[matched], kind="stable")]
    rows = matched[np.unique(entities[matched], return_index=True)[1]]
    vectors = np.zeros((corpus.size, found.values.shape[1]), np.float32)
    vectors[entities[rows]] = unit(found.values[rows].astype(np.float64))
    unknown = found.keys.get("name", found.keys.get("id"))[entities < 0]
    examples = ", ".join(repr(name[:60]) for name in unknown[:3])
    lacking = np.flatnonzero(~vectors.any(axis=1))
    if len(lacking) == corpus.size:
        raise CmfError(
            f"'{source}' has a vector for no entity of corpus '{corpus.name}'. It names {examples or 'none'}."
        )
    progress.note(f"Matched {len(rows):,} of {corpus.size:,} entities; {(looseness[rows] == 2).sum():,} by a variant.")
    left_out = {f"name no entity, such as {examples}": len(unknown), "repeat an entity": len(matched) - len(rows)}
    for reason, count in (left_out | found.left_out).items():
        if count:
            progress.note(f"Left out: {count:,} vectors that {reason}.")
    if len(lacking):
        some = ", ".join(repr(corpus.names[entity]) for entity in lacking[:3])
        progress.note(f"{len(lacking):,} entities have no vector, such as {some}.")
    return vectors


def _read(given: Any, work: Path) -> Vectors:
    if isinstance(given, list):
        beside = [path for one in given if (path := Path(f"{one}.names.json")).exists() and path not in given]
        return read_vectors(gather([*given, *beside], work), given[0].name, work)
    if not isinstance(given, pd.DataFrame):
        given = pd.DataFrame(given.vectors, given.index_to_key)
    return checked(from_frame(given), "frame")


def add_given(workspace: Workspace, progress: Progress, corpus: Corpus, name: str, given: Any) -> str:
    """From a path or a list of them, a frame, or gensim's KeyedVectors."""
    from cmf.models.fitting import fit

    workspace.check_free("run", name)
    given = [Path(given)] if isinstance(given, str | Path) else given
    source = given[0].name if isinstance(given, list) else "frame"
    with workspace.holding(f"the adding of '{name}'", corpus) as work, open_pool(work, progress) as pool:
        progress.begin("Reading the vectors")
        vectors, draft = _arranged(corpus, _read(given, work), source, progress), new_folder(work)
        save_array(draft / "entities.npy", vectors)
        settings = ImportedSettings(model="imported", relations=(), seed=0, dimensions=vectors.shape[1])
        fit(corpus, settings, draft, Cache(new_folder(work), work), pool)
        return workspace.add("run", name, draft)


def add(workspace: Workspace, progress: Progress, task: AddVectors) -> str:
    return add_given(workspace, progress, workspace.corpus(task.corpus), task.name, list(map(Path, task.sources)))
