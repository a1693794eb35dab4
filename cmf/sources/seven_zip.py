"""7z archives, through py7zr. Its faults come out as RuntimeError, as zipfile's do."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import py7zr
from py7zr.io import NullIO, Py7zIO, WriterFactory


class _Copy(NullIO):
    def __init__(self, path: Path) -> None:
        self.path = path
        path.touch()

    def write(self, data: bytes | bytearray) -> int:
        with self.path.open("ab") as copy:
            return copy.write(data)


class _NumberedCopies(WriterFactory):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.members: list[tuple[str, Path]] = []

    def create(self, filename: str) -> Py7zIO:
        path = self.folder / str(len(self.members))
        self.members.append((filename, path))
        return _Copy(path)


@contextmanager
def _opened(path: Path) -> Iterator[py7zr.SevenZipFile]:
    try:
        with path.open("rb") as stream, py7zr.SevenZipFile(stream) as archive:  # given a stream, it uses one thread
            yield archive
    except py7zr.PasswordRequired as error:
        raise RuntimeError("it needs a password") from error
    except (py7zr.exceptions.ArchiveError, py7zr.exceptions.AbsolutePathError) as error:
        raise RuntimeError(str(error) or type(error).__name__) from error


def sizes(path: Path) -> list[int]:
    with _opened(path) as archive:
        return [member.uncompressed for member in archive.list()]


def extract(path: Path, folder: Path) -> list[tuple[str, Path]]:
    """Unpack an archive, and return each member's name with its copy."""
    copies = _NumberedCopies(folder)
    with _opened(path) as archive:
        archive.extractall(factory=copies)
    return copies.members
