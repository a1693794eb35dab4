"""The files behind what a user names: folders are listed, archives unpacked, compression undone."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from cmf import deferred
from cmf.errors import CmfError, PrivateError
from cmf.storage.folders import new_folder

MOST_BYTES = 2 * 2**30  # of one table, or of everything in one archive, unpacked
MOST_MEMBERS = 100_000
UNPACKING_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)
_COMPRESSED: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_ARCHIVES = (".zip", ".tar", ".tgz", ".7z")
_CHUNK_BYTES = 2**24
_SMALL_BYTES = 2**22  # Such a file mostly unpacks to less than a chunk.


class NoTable(CmfError):
    """A file is empty, or was never a table. Among other files it is left out, and the import goes on."""

    def __init__(self, file: str, fact: str, remedy: str = "") -> None:
        self.file = file
        self.fact = fact  # It completes a sentence about the file, as "is empty" does.
        self.remedy = remedy
        super().__init__(f"'{file}' {fact}. {remedy}".strip())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file, self.fact, self.remedy)


class TableInOtherFormat(NoTable):
    """A file holds tables, in a format that is not read."""


@dataclass(frozen=True)
class File:
    name: str  # as the user knows it
    path: Path
    folder: str = ""  # where it lies within the folder or archive that the user named
    held: bytes | None = field(default=None, repr=False)  # the unpacked content, if it is at hand

    @classmethod
    def at(cls, path: str | Path) -> "File":
        path = Path(path).expanduser()
        if not path.exists():
            raise PrivateError(f"There is no file or folder at '{path}'.")
        return cls(path.name, path)

    @property
    def place(self) -> str:
        return f"{self.folder}/{self.name}" if self.folder else self.name

    @property
    def _plain(self) -> PurePosixPath:
        name = PurePosixPath(self.name.lower())
        return PurePosixPath(name.stem) if name.suffix in _COMPRESSED else name

    @property
    def stem(self) -> str:
        return self._plain.stem

    @property
    def suffix(self) -> str:
        """Return the suffix in lower case, without that of any compression."""
        return self._plain.suffix

    @contextmanager
    def open(self) -> Iterator[tuple[Any, IO[bytes]]]:
        """Yield the unpacked stream, and the file itself, whose position tells progress."""
        unpacking = _COMPRESSED.get(PurePosixPath(self.name.lower()).suffix, nullcontext)
        with self.path.open("rb") as raw, unpacking(raw) as stream:
            yield stream if self.held is None else io.BytesIO(self.held), raw

    def at_hand(self) -> "File":
        """Return the file with its content in memory if it is small, so that several passes unpack it once."""
        content = self.read(_CHUNK_BYTES) if self.path.stat().st_size < _SMALL_BYTES else b""
        return replace(self, held=content) if 0 < len(content) < _CHUNK_BYTES else self

    @contextmanager
    def _unpacking(self) -> Iterator[IO[bytes]]:
        try:
            with self.open() as (stream, _):
                yield stream
        except UNPACKING_ERRORS as error:
            raise CmfError(f"'{self.name}' cannot be read, or ends early: {error}.") from error

    def read(self, size: int) -> bytes:
        with self._unpacking() as stream:
            return b"".join(_chunks(stream, size))

    def chunks(self) -> Iterator[bytes]:
        """Yield the whole file, unpacked, in pieces that end with a line. A file past the limit is refused."""
        if self.path.stat().st_size > MOST_BYTES:
            raise too_large(self.name)
        total = 0
        with self._unpacking() as stream:
            while chunk := stream.read(_CHUNK_BYTES) + stream.readline(_CHUNK_BYTES):
                total += len(chunk)
                if total > MOST_BYTES:
                    raise too_large(self.name)
                yield chunk

    def content(self) -> bytes:
        """Return the whole file, unpacked.

        It is measured before it is held, so that refusing a file takes no memory.
        """
        return self.read(sum(map(len, self.chunks())))


def _chunks(stream: IO[bytes], size: int) -> Iterator[bytes]:
    while size > 0 and (chunk := stream.read(min(size, _CHUNK_BYTES))):
        size -= len(chunk)
        yield chunk


def too_large(name: str) -> CmfError:
    return CmfError(f"'{name}' unpacks to more than the limit of {MOST_BYTES / 2**30:g} GiB or {MOST_MEMBERS:,} files.")


def unreadable(file: File, what: str, error: BaseException) -> CmfError:
    return CmfError(f"'{file.name}' is not readable as {what}: {str(error)[:200].rstrip('.')}.")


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


def _copy_members(file: File, folder: Path) -> Iterator[tuple[str, Path]]:
    total = 0
    for number, (name, size, stream) in enumerate(_members(file)):
        total += size
        if total > MOST_BYTES or number >= MOST_MEMBERS:
            raise too_large(file.name)
        with (folder / str(number)).open("wb") as copy:
            copy.writelines(_chunks(stream, size))
        yield name, folder / str(number)


def _copy_7z_members(file: File, folder: Path) -> Iterator[tuple[str, Path]]:
    seven_zip = deferred.load("cmf.sources.seven_zip")
    members = seven_zip.sizes(file.path)
    if sum(members) > MOST_BYTES or len(members) > MOST_MEMBERS:
        raise too_large(file.name)
    yield from seven_zip.extract(file.path, folder)


def _unpack(file: File, scratch: Path) -> Iterator[File]:
    """Yield an archive's files. Members are stored under numbers, so no name in an archive is ever used as a path."""
    copy_members = _copy_7z_members if file.suffix == ".7z" else _copy_members
    try:
        for name, path in copy_members(file, new_folder(scratch)):
            *folders, last = [part for part in name.replace("\\", "/").split("/") if part not in (".", "..")] or [""]
            yield File(last, path, "/".join(filter(None, [file.folder, *folders])))
    except (*UNPACKING_ERRORS, RuntimeError) as error:  # RuntimeError: a password or an unknown method
        if getattr(error, "errno", None):
            raise
        raise CmfError(f"The archive '{file.name}' is damaged or ends early ({error}). Fetch it again.") from error


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))  # Finder's, Git's and Excel's own files


def _walk(root: Path, is_one_of_several: bool) -> Iterator[File]:
    """Yield a folder's files. Among several folders, each one's name is part of its files' places."""
    top = [root.resolve().name.lstrip(".")] * is_one_of_several
    count = 0
    for place, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        count += len(names)
        if count > MOST_MEMBERS:
            raise CmfError(f"The folder '{root.name}' holds more than the limit of {MOST_MEMBERS:,} files.")
        within = "/".join([*top, *Path(place).relative_to(root).parts])
        yield from (File(name, Path(place, name), within) for name in sorted(names) if Path(place, name).is_file())


def gather(paths: Iterable[str | Path], scratch: Path) -> list[File]:
    files: list[File] = []
    named = list(map(File.at, paths))
    for given in named:
        for file in _walk(given.path, len(named) > 1) if given.path.is_dir() else [given]:
            files += _unpack(file, scratch) if file.suffix in _ARCHIVES else [file]
    return [file for file in files if not any(map(_is_hidden, file.place.split("/")))]
