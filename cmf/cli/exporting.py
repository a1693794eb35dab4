"""The command that writes a run's vectors."""

from pathlib import Path
from typing import Annotated

import typer

from cmf.cli.options import Force, Shown, Where
from cmf.cli.place import workspace
from cmf.cli.terminal import say
from cmf.run.export import save_vectors


def export(
    run: str,
    file: Annotated[
        Path, typer.Argument(help=".txt or .bin (word2vec), .parquet, .csv, or .zip (Embedding Projector).")
    ],
    kind: Annotated[
        list[str] | None, typer.Option(help="entity (the default), category, word or all; repeatable.")
    ] = None,
    where: Where = None,
    shown: Shown = None,
    force: Force = False,
) -> None:
    """Write a run's vectors to a file."""

    written = save_vectors(workspace().run(run), file, kind or ["entity"], force, where or (), shown or ())
    say(f"Wrote {' and '.join(map(str, written))}.")
