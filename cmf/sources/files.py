"""The files behind what a user names: folders are listed, archives unpacked, compression undone."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

import chardet
from smart_open.compression import compression_wrapper

from cmf.errors import CmfError
from cmf.storage.folders import new_folder

MOST_BYTES = 2 * 2**30  # of one table, or of everything in one archive, unpacked
MOST_MEMBERS = 100_000
UNPACKING_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)
_COMPRESSED = (".gz", ".bz2", ".xz")


@dataclass(frozen=True)
class File:
    name: str  # as the user knows it
    path: Path

    @classmethod
    def at(cls, path: str | Path) -> "File":
        path = Path(path).expanduser()
        if not path.exists():
            raise CmfError(f"There is no file or folder at '{path}'.")
        return cls(path.name, path)

    @property
    def _plain(self) -> PurePosixPath:
        name = PurePosixPath(self.name.lower())
        return PurePosixPath(name.stem) if name.suffix in _COMPRESSED else name

    @property
    def stem(self) -> str:
        return self._plain.stem

    @property
    def suffix(self) -> str:
        """In lower case, and under any compression."""
        return self._plain.suffix

    @contextmanager
    def open(self) -> Iterator[tuple[Any, IO[bytes]]]:
        """The unpacked stream, and the file itself, whose position tells progress."""
        with self.path.open("rb") as raw:
            yield compression_wrapper(raw, "rb", filename=self.name.lower()), raw

    def _pieces(self, size: int) -> Iterator[bytes]:
        try:
            with self.open() as (stream, _):
                yield from _chunks(stream, size)
        except UNPACKING_ERRORS as error:
            raise CmfError(f"'{self.name}' cannot be read, or ends early: {error}.") from error

    def read(self, size: int) -> bytes:
        return b"".join(self._pieces(size))

    def content(self) -> bytes:
        """Measured before it is held, so that refusing a file takes no memory."""
        if self.path.stat().st_size > MOST_BYTES or sum(map(len, self._pieces(MOST_BYTES + 1))) > MOST_BYTES:
            raise too_large(self.name)
        return self.read(MOST_BYTES)

    def text(self) -> str:
        data = self.content()
        encoding = chardet.detect(data, max_bytes=max(len(data), 1), prefer_superset=True)["encoding"]
        if not encoding:
            raise CmfError(f"'{self.name}' is not a text file, a spreadsheet or a wiki dump.")
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise CmfError(
                f"'{self.name}', line {line}: the text is cut or damaged. Save it again as UTF-8."
            ) from error


def _chunks(stream: IO[bytes], size: int) -> Iterator[bytes]:
    while size > 0 and (chunk := stream.read(min(size, 2**24))):
        size -= len(chunk)
        yield chunk


def too_large(name: str) -> CmfError:
    return CmfError(f"'{name}' unpacks to more than the limit of {MOST_BYTES / 2**30:g} GiB or {MOST_MEMBERS:,} files.")


def check_zip(file: File, archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise too_large(file.name)


def _members(file: File) -> Iterator[tuple[str, int, IO[bytes]]]:
    if file.suffix == ".zip":
        with zipfile.ZipFile(file.path) as zipped:
            check_zip(file, zipped)
            yield from ((m.filename, m.file_size, zipped.open(m)) for m in zipped.infolist() if not m.is_dir())
    else:
        with tarfile.open(file.path) as tar:
            yield from ((m.name, m.size, stream) for m in tar if m.isfile() and (stream := tar.extractfile(m)))


def _unpack(file: File, scratch: Path) -> Iterator[File]:
    """Members are stored under numbers, so no name in an archive is ever used as a path."""
    folder, total = new_folder(scratch), 0
    try:
        for number, (name, size, stream) in enumerate(_members(file)):
            if (total := total + size) > MOST_BYTES or number >= MOST_MEMBERS:
                raise too_large(file.name)
            with (folder / str(number)).open("wb") as copy:
                copy.writelines(_chunks(stream, size))
            yield File(PurePosixPath(name.replace("\\", "/")).name, folder / str(number))
    except (*UNPACKING_ERRORS, RuntimeError) as error:  # RuntimeError: a password or an unknown method
        if getattr(error, "errno", None):
            raise
        raise CmfError(f"The archive '{file.name}' is damaged or ends early ({error}). Fetch it again.") from error


def gather(paths: Iterable[str | Path], scratch: Path) -> list[File]:
    files: list[File] = []
    for given in map(File.at, paths):
        inside = sorted(path for path in given.path.iterdir() if path.is_file()) if given.path.is_dir() else None
        for file in [given] if inside is None else [File(path.name, path) for path in inside]:
            files += _unpack(file, scratch) if file.suffix in (".zip", ".tar", ".tgz") else [file]
    return [file for file in files if not file.name.startswith((".", "~$"))]  # Finder's and Excel's own files
