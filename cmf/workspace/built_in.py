"""The corpus that comes with the package."""

from pathlib import Path

from cmf import bundle
from cmf.progress import Progress
from cmf.storage.pool import open_pool

BUILT_IN = "wordnet"
SOURCE = "WordNet 3.0, not Wikipedia: common noun concepts with their pointers, hypernyms and glosses"


def build(folder: Path, work: Path) -> None:
    from cmf.sources.options import ImportOptions
    from cmf.sources.readers import import_files

    with open_pool(work, Progress()) as pool:
        import_files([bundle.ROOT / "data" / BUILT_IN], folder, ImportOptions(description=SOURCE), pool)
