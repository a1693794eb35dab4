"""The workspace of a command."""

from cmf.cli.terminal import say
from cmf.corpus.stored import StoredCorpus
from cmf.workspace.store import Workspace


def workspace() -> Workspace:
    return Workspace.default()


def corpus_named(name: str) -> StoredCorpus:
    """Open a corpus, and say so if it has a later version."""
    corpus = workspace().corpus(name)
    for line in workspace().staleness_of(name):
        say(line)
    return corpus
