"""A large run takes seconds to open. That is done in the background, while the user reads or types."""

import threading

from cmf.query.names import names_of
from cmf.run.stored import StoredRun
from cmf.ui.kit.background import in_background


def _load_names(run: StoredRun) -> None:
    run.corpus.summary_column  # noqa: B018 (Each is loaded on first use.)
    run.corpus.id_column  # noqa: B018
    names_of(run).search(run.corpus.name_column[0], 1)
    run.corpus.lookup.senses(run.corpus.name_column[0])
    for space in run.spaces.values() if run.has_vectors else []:
        space.trained  # noqa: B018


def begin(run: StoredRun) -> threading.Thread:
    """Start once for each run. Join the thread before a search, which would otherwise do the same work again."""
    return run.memo.get("warming", lambda: in_background(lambda: _load_names(run)))
