"""The documented `Corpus`."""

from __future__ import annotations

import weakref
from contextlib import ExitStack
from typing import Any

from cmf.api.notes import aloud, say
from cmf.corpus.stored import StoredCorpus
from cmf.corpus.writing import store
from cmf.errors import CmfError
from cmf.sources.options import ImportOptions
from cmf.sources.tables import reader as tables
from cmf.sources.trim import most_linked
from cmf.storage.folders import make_private
from cmf.workspace import importing
from cmf.workspace.store import Workspace


class Corpus(StoredCorpus):
    """A corpus has entities, with their `names` and `ids`, and the `relations` that describe them."""

    @staticmethod
    def from_frames(name: str | None = None, roles: dict[str, str] | None = None, **frames: Any) -> Corpus:
        """Make a corpus. Each frame is a table as `cmf import` reads it, a networkx graph or a SciPy sparse matrix."""
        if not isinstance(name, str | None):
            raise CmfError("The first argument is the corpus's name. Give each frame a keyword, as in items=frame.")
        return corpus_from_frames(name, frames, ImportOptions(roles=roles or {}))


def accounted_for(corpus: Corpus) -> Corpus:
    say(importing.account_of(corpus))
    return corpus


def corpus_from_frames(name: str | None, frames: dict[str, Any], options: ImportOptions) -> Corpus:
    workspace = Workspace.default()
    if name is not None:
        workspace.check_free("corpus", name)
    with ExitStack() as stack:
        work = stack.enter_context(workspace.scratch())
        draft = make_private(work / "frames")
        store(most_linked(tables.from_frames(frames, options), options.max_entities), draft, aloud())
        if name is not None:
            return accounted_for(Corpus(workspace.place("corpus", workspace.add("corpus", name, draft))))
        corpus = Corpus(draft)
        corpus.scratch = work
        weakref.finalize(corpus.stored, stack.pop_all().close)
        return accounted_for(corpus)
