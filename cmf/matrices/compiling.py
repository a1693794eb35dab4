"""How a function becomes a kernel, which is serial, free of the GIL, and cached on disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any


def kernel(function: Callable[..., Any]) -> Any:
    """Make a function a kernel.

    Numba caches beside the code, or in the user's cache folder. Where it can do neither, each process compiles.
    """
    import numba

    compiled = partial(numba.njit, nogil=True, fastmath=True, error_model="numpy")
    try:
        return compiled(cache=True)(function)
    except RuntimeError:
        return compiled(function)


@contextmanager
def on_compile(callback: Callable[[], None]) -> Iterator[None]:
    """Call back when a kernel has to be compiled, as opposed to loaded."""
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            callback()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
