"""The task that makes a run of another tool's vectors."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cmf.corpus.omissions import left_out_lines
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.models.settings import ImportedSettings
from cmf.models.space import unit
from cmf.models.training import fit
from cmf.progress import Progress
from cmf.sources.files import gather
from cmf.sources.vectors import GivenVectors, checked, from_frame, read_vectors
from cmf.storage.arrays import save_array
from cmf.storage.cache import Cache
from cmf.storage.folders import new_folder
from cmf.storage.workers import open_pool
from cmf.workspace.store import Workspace
from cmf.workspace.tasks import AddVectors

MOST_KEY_COLUMNS = 10


@dataclass(frozen=True)
class _Matching:
    """A matching holds the rows of a file, matched to entities by one column and one kind of key."""

    column: str
    kind: str  # id or name
    entities: np.ndarray  # for each row, or -1
    is_loose: np.ndarray  # by an alias or another spelling

    @property
    def merit(self) -> tuple[bool, int, bool]:
        """Return a key by which the best matching is the greatest.

        A column headed id or name is taken if it fits at all. Then the most entities win.
        """
        matched = len(np.unique(self.entities[self.entities >= 0]))
        is_said = self.column == self.kind and matched > 0
        return self.column in ("id", "name") and matched > 0, matched, is_said


def _look_up(corpus: StoredCorpus, key: str, kind: str) -> tuple[int, bool]:
    exact = corpus.lookup.with_id(key) if kind == "id" else corpus.name_column.row_of(key)
    if exact is not None:
        return exact, False
    found = corpus.lookup.exactly(key) or corpus.lookup.match(key.replace("_", " "))
    if not found:
        return -1, False
    is_both = corpus.id_column[found.entity] == corpus.name_column[found.entity]
    fits = is_both or found.how.startswith("id") == (kind == "id")
    return found.entity if fits else -1, found.how != "title"


def _matching(corpus: StoredCorpus, found: GivenVectors) -> _Matching:
    """Return the best matching of a file's rows to entities.

    One kind of key serves the whole file, so the film called "21" is never taken for the film whose id is 21.
    """
    candidates = []
    for column in found.keys.columns[:MOST_KEY_COLUMNS]:
        for kind in ("id", "name"):
            looked_up = np.array([_look_up(corpus, key, kind) for key in found.keys[column]], int).reshape(-1, 2)
            candidates.append(_Matching(column, kind, looked_up[:, 0], looked_up[:, 1]))
    # Numbers fit ids by chance, so where another column's names match as many, those win.
    best = max(candidates, key=lambda one: one.merit)
    rivals = (one for one in candidates if one.kind == "name" and one.column != best.column and one.merit == best.merit)
    return next(rivals, best) if best.kind == "id" and best.merit[1] else best


def _arranged(corpus: StoredCorpus, found: GivenVectors, source: str, progress: Progress) -> np.ndarray:
    matching = _matching(corpus, found)
    entities, looseness = matching.entities, matching.is_loose
    matched = np.flatnonzero(entities >= 0)
    matched = matched[np.argsort(looseness[matched], kind="stable")]
    rows = matched[np.unique(entities[matched], return_index=True)[1]]
    vectors = np.zeros((corpus.size, found.values.shape[1]), np.float32)
    vectors[entities[rows]] = unit(found.values[rows].astype(np.float64))
    unknown = found.keys[matching.column][entities < 0]
    examples = ", ".join(repr(name[:60]) for name in unknown[:3])
    lacking = np.flatnonzero(~vectors.any(axis=1))
    if len(lacking) == corpus.size:
        raise CmfError(
            f"'{source}' has a vector for no entity of corpus '{corpus.name}'. It names {examples or 'none'}."
        )
    counts = f"{len(rows):,} of {corpus.size:,} entities by {matching.kind}"
    progress.note(f"Matched {counts}, in {vectors.shape[1]:,} dimensions; {looseness[rows].sum():,} by a variant.")
    if unused := [repr(one) for one in found.keys if one not in (matching.column, "id", "name", "kind", "index")]:
        progress.note(f"Left out: the columns {', '.join(unused[:10])}, which are no dimensions.")
    left_out = {f"name no entity, such as {examples}": len(unknown), "repeat an entity": len(matched) - len(rows)}
    for line in left_out_lines({f"vectors that {why}": count for why, count in (left_out | found.left_out).items()}):
        progress.note(f"{line}.")
    if len(lacking):
        some = ", ".join(repr(corpus.names[entity]) for entity in lacking[:3])
        progress.note(f"{len(lacking):,} entities have no vector, such as {some}.")
    return vectors


def _read(given: Any, work: Path) -> GivenVectors:
    if isinstance(given, list):
        beside = [path for one in given if (path := Path(f"{one}.names.json")).exists() and path not in given]
        return read_vectors(gather([*given, *beside], work), given[0].name, work)
    if not isinstance(given, pd.DataFrame):
        given = pd.DataFrame(given.vectors, given.index_to_key)
    return checked(from_frame(given), "frame")


def add_given(workspace: Workspace, progress: Progress, corpus: StoredCorpus, name: str, given: Any) -> str:
    """Make a run of given vectors, and return its name.

    They come from a path or a list of them, a frame, or gensim's KeyedVectors.
    """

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
