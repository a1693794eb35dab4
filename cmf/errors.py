"""Failures that a user can act on, as one plain message each."""

import errno


class CmfError(Exception):
    """Its message names the cause and the remedy."""


class DamagedError(CmfError):
    """Stored data is not as it was written."""


class PrivateError(CmfError):
    """Its message holds a path or an address of this machine, so the app's visitors are not shown it."""


EXPECTED = (CmfError, OSError, MemoryError)
OUT_OF_MEMORY = "Close other programs, lower --dimensions, or import with --max-entities."


def describe(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return f"Out of memory. {OUT_OF_MEMORY}"
    if isinstance(error, OSError):
        place = f" ({error.filename})" if error.filename else ""
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return f"The disk is full{place}. Free some space, run `cmf clean`, or set CMF_HOME to a larger disk."
        if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
            return f"Read-only or no permission{place}. Change the permissions, or set CMF_HOME to a writable folder."
        return f"{error.strerror or error}{place}."
    return str(error) if isinstance(error, CmfError) else f"Unexpected {type(error).__name__}: {error}"
