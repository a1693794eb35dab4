"""Failures that a user can act on, as one plain message each."""

import errno
import os


class CmfError(Exception):
    """This is a failure that a user can act on. Its message names the cause and the remedy."""


class DamagedError(CmfError):
    """Stored data is not as it was written."""


class PrivateError(CmfError):
    """This error's message holds a path or an address of this machine, so the app's visitors are not shown it."""


EXPECTED = (CmfError, OSError, MemoryError)
OUT_OF_MEMORY = "Close other programs, lower --dimensions, or import with --max-entities."


ONLY_FOR_THE_OWNER = "It failed. The reason is shown to the server's owner only."


def describe(error: BaseException, private: bool = True) -> str:
    """Return an error as a message. Unless it is `private`, no path or address is ever put in."""
    if isinstance(error, MemoryError):
        return f"Out of memory. {OUT_OF_MEMORY}"
    if isinstance(error, OSError) and (private or error.errno):
        place = f" ({error.filename})" if error.filename and private else ""
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return f"The disk is full{place}. Free some space, run `cmf clean`, or set CMF_HOME to a larger disk."
        if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
            return f"Read-only or no permission{place}. Change the permissions, or set CMF_HOME to a writable folder."
        return f"{error.strerror or error}{place}." if private else f"{os.strerror(error.errno or 0)}."
    if not private and not _is_public(error):
        return ONLY_FOR_THE_OWNER
    return str(error) if isinstance(error, CmfError) else f"Unexpected {type(error).__name__}: {error}"


def _is_public(error: BaseException) -> bool:
    """Tell whether anyone may see an error's message.

    Our own are public, unless they quote an error that names a file.
    """
    quotes_a_path = bool(getattr(error.__cause__, "filename", None)) and str(error.__cause__) in str(error)
    return isinstance(error, CmfError) and not isinstance(error, PrivateError) and not quotes_a_path
