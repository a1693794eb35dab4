"""Defaults of Python, BLAS and Streamlit that make a person wait for the app."""

import gc
import os
import sys

from streamlit import delta_generator
from streamlit.components.v2.component_manager import BidiComponentManager

OBJECTS_BETWEEN_SWEEPS = 20_000  # at Python's 700, loading spends much of its time looking for cycles
TURN_SECONDS = 0.0003  # a request waits for the GIL many times, and at Python's 5 ms a page's files come slowly
SPIN = "18"  # log2 of the cycles for which an idle BLAS thread keeps a core from the browser


def apply() -> None:
    """Before the server starts."""
    gc.set_threshold(OBJECTS_BETWEEN_SWEEPS)
    sys.setswitchinterval(TURN_SECONDS)
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", SPIN)
    # The app has only its own components, so no installed package need be searched for others.
    BidiComponentManager.discover_and_register_components = lambda *_, **__: None  # type: ignore[method-assign]
    # To word a warning that is not for a server, the first element drawn would look up the path of every module.
    delta_generator._use_warning_has_been_displayed = True
