"""umap-learn compiles for over a minute, once for each install. The app has that done before anyone asks for a map."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import platformdirs
from filelock import FileLock

from cmf.processes import start_module
from cmf.progress import Progress
from cmf.storage.checksums import fingerprint
from cmf.storage.folders import is_held, make_private


def _stamp() -> Path:
    """Return the file that says that this install has compiled. Its name changes when a library is installed anew."""
    origins = [spec.origin for name in ("umap", "pynndescent", "numba") if (spec := find_spec(name)) and spec.origin]
    install = fingerprint([(origin, Path(origin).stat().st_ctime_ns) for origin in origins])
    return Path(platformdirs.user_cache_dir("cmf-explorer", appauthor=False)) / f"umap-{install}"


@contextmanager
def compiling(progress: Progress) -> Iterator[None]:
    """Wrap a use of UMAP. A process waits for another that is compiling, and does not do the same work again."""
    stamp = _stamp()
    with ExitStack() as stack:
        progress.begin("Loading UMAP" if stamp.exists() else "Compiling UMAP, which takes a minute or two, once")
        if not stamp.exists():
            with suppress(OSError):  # The user's cache folder may be read-only.
                make_private(stamp.parent)
                stack.enter_context(FileLock(stamp.with_suffix(".lock")))
        yield
        with suppress(OSError):
            stamp.touch()


def compile_in_background() -> None:
    stamp = _stamp()
    if not stamp.exists() and not is_held(make_private(stamp.parent) / f"{stamp.name}.lock"):
        start_module("cmf.maps.projection", is_urgent=False)
