"""The command that starts the app."""

import os
import runpy
import sys

import typer

from cmf import bundle


def start_app(
    port: int = typer.Option(8501, min=1, max=65535),
    host: str = typer.Option("127.0.0.1", help="Beyond loopback, visitors can only look."),
    share: bool = typer.Option(False, "--share", help="Let other accounts and proxies in, as visitors."),
    allow_changes: bool = typer.Option(False, "--allow-changes", help="Let visitors train, upload and delete."),
    browser: bool = typer.Option(True, help="Open the app in a browser."),
) -> None:
    """Start the app."""

    for variable, asked in {"CMF_SHARE": share, "CMF_ALLOW_CHANGES": allow_changes}.items():
        if asked:
            os.environ[variable] = "1"
    flags = [f"--server.port={port}", f"--server.address={host}", *([] if browser else ["--server.headless=true"])]
    sys.argv = ["streamlit", "run", str(bundle.ROOT / "app.py"), *flags]  # it reads .streamlit/ beside app.py
    runpy.run_module("streamlit", run_name="__main__")
