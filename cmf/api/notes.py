"""What the API tells a program goes to the `cmf` logger."""

import logging
from collections.abc import Sequence

from cmf.printable import printable
from cmf.progress import Progress


def say(lines: Sequence[str]) -> None:
    """Log some lines. They go to standard error, unless the program has set up logging."""
    if lines:
        logging.getLogger("cmf").warning(printable("\n".join(lines)))


def aloud() -> Progress:
    """Return a progress that says each note as it comes: a guess, something left out, or a download."""
    said: list[str] = []

    def say_new(progress: Progress) -> None:
        say(progress.notes[len(said) :])
        said[:] = progress.notes

    return Progress(say_new)
