"""Files for the user's own folders. They appear whole and together, or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from cmf.errors import CmfError
from cmf.storage.folders import new_folder, scratch


def check_target(path: Path, replace: bool) -> None:
    if path.exists() and not path.is_file():
        raise CmfError(f"'{path}' is a folder or a device. Give the name of a file.")
    if not replace and os.path.lexists(path):
        raise CmfError(f"'{path}' already exists. Choose another name, or pass --force.")
    if not (folder := Path(os.path.realpath(path)).parent).is_dir():
        raise CmfError(f"There is no folder '{folder}'.")


class Outputs:
    """This holds files until they are published together.

    On Linux a file has no name until it is whole, so a kill leaves nothing.
    Elsewhere it lies in a scratch folder beside its target, which the next output to that folder sweeps away.
    """

    def __init__(self, stack: ExitStack, replace: bool) -> None:
        self._stack = stack
        self._replace = replace
        self._files: dict[Path, IO[bytes]] = {}

    def _draft_beside(self, target: Path) -> Path:
        return new_folder(self._stack.enter_context(scratch(target.parent))) / "draft"

    def open(self, path: Path) -> IO[bytes]:
        check_target(path, self._replace)
        target = Path(os.path.realpath(path))  # a symbolic link stays, and what it points to is replaced
        try:
            file = os.fdopen(os.open(target.parent, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
        except (AttributeError, OSError):  # not Linux, or not on this file system
            file = self._draft_beside(target).open("wb")
        self._files[target] = self._stack.enter_context(file)
        return file

    def _finished(self, target: Path, file: IO[bytes]) -> Path:
        file.flush()
        os.fsync(file.fileno())
        if isinstance(file.name, int):
            draft = self._draft_beside(target)
            # Naming any folder makes Python call linkat, which follows /proc's link; the path is absolute.
            os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())
        else:
            draft = Path(file.name)
        file.close()
        check_target(target, self._replace)
        if target.exists():
            shutil.copymode(target, draft)
            with suppress(AttributeError, OSError):
                os.chown(draft, target.stat().st_uid, target.stat().st_gid)
        return draft

    def publish(self) -> None:
        """Put the files in their places. The first one opened appears last."""
        drafts = {target: self._finished(target, file) for target, file in self._files.items()}
        for target, draft in reversed(drafts.items()):
            draft.replace(target)


@contextmanager
def outputs(replace: bool) -> Iterator[Outputs]:
    try:
        with ExitStack() as stack:
            files = Outputs(stack, replace)
            yield files
            files.publish()
    except OSError as error:  # the usual advice is about the workspace, which is not at fault here
        raise CmfError(
            f"Nothing was written: {error.strerror or error}. Choose another folder, or mend that."
        ) from error
