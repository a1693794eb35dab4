"""The workspace as the API sees it. A corpus or run is kept there only if it is given a name."""

import shutil
from collections.abc import Sequence
from typing import cast

import pandas as pd

from cmf.api.corpus import Corpus
from cmf.api.notes import say
from cmf.api.run import Run
from cmf.storage.folders import new_folder
from cmf.workspace import store, upkeep
from cmf.workspace.shelves import survey


class Workspace(store.Workspace):
    """This workspace opens corpora and runs as the documented classes."""

    corpus_type = Corpus
    run_type = Run

    def corpus(self, name: str) -> Corpus:
        return cast(Corpus, super().corpus(name))

    def run(self, name: str) -> Run:
        return cast(Run, super().run(name))


def load_corpus(name: str) -> Corpus:
    workspace = Workspace.default()
    corpus = workspace.corpus(name)
    say(workspace.staleness_of(name))
    return corpus


def load_run(name: str) -> Run:
    return Workspace.default().run(name)


def as_run(run: Run | str) -> Run:
    return load_run(run) if isinstance(run, str) else run


def as_runs(given: Run | str | Sequence[Run | str]) -> list[Run]:
    return [as_run(run) for run in ([given] if isinstance(given, Run | str) else given)]


def check(name: str | None = None) -> pd.DataFrame:
    """Verify stored files against their checksums. Each row's `status` is ok or damaged."""
    return upkeep.check(Workspace.default(), name)


def kept(workspace: Workspace, corpus: Corpus, name: str) -> Corpus:
    """Return the corpus as the workspace keeps it.

    A named run needs a named corpus, so one made from frames is saved under the run's name.
    """
    if corpus.folder.parent == workspace.place("corpus", name).parent:
        return corpus
    for other in survey(workspace.names("corpus"), workspace.corpus)[0]:
        if other.hash == corpus.hash:
            return other
    with workspace.scratch() as work:
        copy = shutil.copytree(corpus.folder, new_folder(work) / "copy")
        return workspace.corpus(workspace.add("corpus", name, copy))
