"""A default of BLAS that makes a person wait."""

import os

SPIN = "18"  # This is log2 of the cycles for which an idle BLAS thread keeps a core from other work.


def let_idle_threads_rest() -> None:
    """Shorten that time. It counts only if NumPy has not been imported yet."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", SPIN)
