"""A workspace makes its own copy of a built-in corpus when that is first used."""

from pathlib import Path

from cmf import bundle
from cmf.corpus.writing import store
from cmf.progress import Progress
from cmf.sources import wordnet
from cmf.workspace.editions import BUILT_IN, EDITIONS


def build(name: str, folder: Path) -> None:

    edition = EDITIONS[name]
    store(
        wordnet.read(bundle.ROOT / "data" / BUILT_IN, edition.source, edition.only_common, edition.language),
        folder,
        Progress(),
    )
