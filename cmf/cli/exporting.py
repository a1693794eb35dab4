"""The command that writes a run's vectors."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cmf.cli.options import Force
from cmf.cli.running import workspace
from cmf.cli.terminal import say
from cmf.run.export import save_vectors

if TYPE_CHECKING:
    pass


def export(
    run: str,
    file: Annotated[
        Path, typer.Argument(help=".txt or .bin (word2vec), .parquet, .csv, or .zip (Embedding Projector).")
    ],
    kind: Annotated[
        list[str] | None, typer.Option(help="entity (the default), category, word or all; repeatable.")
    ] = None,
    force: Force = False,
) -> None:
    """Write a run's vectors to a file."""

    written = save_vectors(workspace().run(run), file, kind or ["entity"], force)
    say(f"Wrote {' and '.join(map(str, written))}.")
