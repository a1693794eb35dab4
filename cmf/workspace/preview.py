"""What the app tells a user before an import."""

import io
import zipfile

from cmf import bundle
from cmf.models.estimate import memory_at_hand

BYTES_PER_ENTITY = 16_000  # the default model's peak on a wiki, with room to spare


def entities_that_fit() -> int:
    return max(10_000, int(round(memory_at_hand() / BYTES_PER_ENTITY, -4)))


def example_archive() -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted((bundle.ROOT / "data" / "example").iterdir()):
            archive.write(path, path.name)
    return buffer.getvalue()
