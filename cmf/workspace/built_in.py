"""The corpora that come with the package. A workspace makes its own copy of one when it is first used."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cmf import bundle
from cmf.progress import Progress

if TYPE_CHECKING:
    from cmf.workspace.store import Workspace

BUILT_IN = "wordnet"
NEWER = "wordnet-senses"  # today's `wordnet`, for a workspace in which an earlier one has that name


@dataclass(frozen=True)
class Edition:
    source: str
    only_common: bool


_COMMON = Edition("WordNet 3.0, not Wikipedia: the senses in real use of common nouns, with pointers and glosses", True)
EDITIONS = {
    BUILT_IN: _COMMON,
    NEWER: _COMMON,
    "wordnet-full": Edition("WordNet 3.0, not Wikipedia: all 82,115 noun senses, with pointers and glosses", False),
}


def build(name: str, folder: Path) -> None:
    from cmf.corpus.writing import store
    from cmf.sources import wordnet

    edition = EDITIONS[name]
    store(wordnet.read(bundle.ROOT / "data" / BUILT_IN, edition.source, edition.only_common), folder, Progress())


def offers(workspace: "Workspace") -> dict[str, str]:
    """The built-in corpora that a workspace has no copy of yet, and what each would give it."""
    stored = workspace.names("corpus")
    found = {name: EDITIONS[name].source for name in EDITIONS if name not in (BUILT_IN, NEWER)}
    if any(one.name == BUILT_IN and one.manifest["source"] != _COMMON.source for one in workspace.corpora()[0]):
        found = {NEWER: f"Newer than this workspace's {BUILT_IN}, which has one sense a noun. {_COMMON.source}"} | found
    return {name: about for name, about in found.items() if name not in stored}
