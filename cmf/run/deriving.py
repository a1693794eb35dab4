"""What every run that is derived from another has in common."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from cmf.models import placement
from cmf.models.placement import Placer
from cmf.run.stored import StoredRun
from cmf.storage.manifests import write_manifest

MOVED = "moved.parquet"


def finish(run: StoredRun, placers: Mapping[str, Placer], folder: Path, **changes: object) -> None:
    """Store the placers and the manifest, and copy every file that has not been written anew."""
    for placer in placers.values():
        placement.save(placer, run.settings, folder)
    for name in run.manifest["files"]:
        if not (folder / name).exists() and name != MOVED:
            shutil.copyfile(run.stored.path(name), folder / name)
    write_manifest(folder, None, **run.stored.fields | changes)
