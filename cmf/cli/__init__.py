"""The `cmf` command. Each command imports what it needs when it runs, so `--help` is quick."""

import atexit
import gc
import sys

import typer

from cmf.cli import classifying, comparing, data, extending, importing, queries, results, training
from cmf.cli.terminal import Command, say
from cmf.errors import EXPECTED, describe
from cmf.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for commands in (importing, data, training, extending, comparing, classifying, queries, results):
    for registered in commands.app.registered_commands:
        registered.cls = Command
    app.add_typer(commands.app)


def _version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def options(version: bool = typer.Option(False, "--version", callback=_version, is_eager=True)) -> None:
    """How related are these two things, and why? The workspace is CMF_HOME, else your user data folder."""


@app.command("app", cls=Command)
def start_app(
    port: int = typer.Option(8501, min=1, max=65535),
    host: str = typer.Option("127.0.0.1", help="Beyond loopback, visitors can only look."),
    share: bool = typer.Option(False, "--share", help="Let other accounts and proxies in, as visitors."),
    allow_changes: bool = typer.Option(False, "--allow-changes", help="Let visitors train, upload and delete."),
    browser: bool = typer.Option(True, help="Open the app in a browser."),
) -> None:
    """Start the app."""
    import os
    import runpy

    from cmf import bundle

    for variable, asked in {"CMF_SHARE": share, "CMF_ALLOW_CHANGES": allow_changes}.items():
        if asked:
            os.environ[variable] = "1"
    flags = [f"--server.port={port}", f"--server.address={host}", *([] if browser else ["--server.headless=true"])]
    sys.argv = ["streamlit", "run", str(bundle.ROOT / "app.py"), *flags]  # it reads .streamlit/ beside app.py
    runpy.run_module("streamlit", run_name="__main__")


def main() -> None:
    atexit.register(gc.freeze)  # or exit spends half a second looking for cycles in the libraries' objects
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="cmf")
    except EXPECTED as error:
        for line in f"Error: {describe(error)}".split("\n"):
            say(line)
        sys.exit(1)
