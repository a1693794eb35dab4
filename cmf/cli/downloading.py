"""The command that fetches a published corpus or benchmark."""

from typing import Annotated

import typer

from cmf.cli.importing import report
from cmf.cli.options import MaxEntities
from cmf.cli.running import run_job
from cmf.cli.terminal import say
from cmf.sources.downloads.published import BENCHMARKS
from cmf.workspace.tasks import Download


def download(
    source: Annotated[
        str, typer.Argument(help="A wiki's database name (zhwiki), wikispeedia, or a benchmark (words-240).")
    ],
    name: Annotated[str | None, typer.Option(help="By default, the source's.")] = None,
    max_entities: MaxEntities = None,
    contact: Annotated[str, typer.Option(help="Your email or web address, which Wikimedia asks for.")] = "",
) -> None:
    """Fetch and import a known corpus or benchmark."""

    made = run_job(Download(source=source, name=name, max_entities=max_entities, contact=contact))
    if source.casefold() in BENCHMARKS:
        say(f"Saved benchmark '{made}'.")
    else:
        report(made)
