"""What the app tells a user before an import."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from cmf import bundle
from cmf.models.estimate import memory_at_hand
from cmf.sources.files import gather
from cmf.sources.options import ImportOptions
from cmf.sources.readers import reader_for
from cmf.sources.tables import reader as tables
from cmf.workspace.jobs import save_uploads
from cmf.workspace.store import Workspace

BYTES_PER_ENTITY = 16_000  # the default model's peak on a wiki, with room to spare


def reading(
    workspace: Workspace, paths: Sequence[str | Path], uploads: Mapping[str, bytes], header: bool | None
) -> pd.DataFrame | None:
    """How each column would be read, or None if the files are not tables."""
    with workspace.scratch() as work:
        files = gather([*paths, *save_uploads(work, uploads)], work)
        if reader_for(files) is not tables:
            return None
        return pd.concat([table.describe() for table in tables.read_columns(files, ImportOptions(header=header))])


def entities_that_fit() -> int:
    return max(10_000, int(round(memory_at_hand() / BYTES_PER_ENTITY, -4)))


def example_archive() -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for path in sorted((bundle.ROOT / "data" / "example").iterdir()):
            archive.write(path, path.name)
    return buffer.getvalue()
