"""The `cmf` command."""

import atexit
import gc
import sys

import typer

from cmf.blas import let_idle_threads_rest
from cmf.cli.commands import Commands
from cmf.cli.terminal import say
from cmf.errors import EXPECTED, describe
from cmf.version import __version__

OBJECTS_BETWEEN_SWEEPS = 300_000  # The libraries load without a sweep. At Python's 700, those are a tenth of a run.

app = typer.Typer(
    cls=Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def options(version: bool = typer.Option(False, "--version", callback=_version, is_eager=True)) -> None:
    """How related are these two things, and why? The workspace is CMF_HOME, else your user data folder."""


def main() -> None:
    atexit.register(gc.freeze)  # or exit spends half a second looking for cycles in the libraries' objects
    gc.set_threshold(OBJECTS_BETWEEN_SWEEPS)
    let_idle_threads_rest()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="cmf")
    except EXPECTED as error:
        for line in f"Error: {describe(error)}".split("\n"):
            say(line)
        sys.exit(1)
