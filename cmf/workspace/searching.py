"""A run's index of free text is built when it is first needed, and stored with the run."""

from cmf.query.text import indexing
from cmf.query.text.search import place_of
from cmf.run.stored import StoredRun
from cmf.storage.folders import new_folder, publish
from cmf.workspace.store import Workspace


def indexed(workspace: Workspace, run: StoredRun, with_columns: bool = True) -> StoredRun:
    if not (place := place_of(run, with_columns)).exists():
        with workspace.holding(f"the index of '{run.name}'", run) as work:
            indexing.build(run, draft := new_folder(work), with_columns)
            publish(draft, place)
    return run
