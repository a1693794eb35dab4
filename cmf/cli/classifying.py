"""The command that scores runs on labels."""

from pathlib import Path
from typing import Annotated

import typer

from cmf.cli.options import AsFormat
from cmf.cli.place import workspace
from cmf.cli.terminal import Format, progress_bar, say, show
from cmf.evaluation import classification
from cmf.evaluation.labels import read_labels
from cmf.sources.files import File
from cmf.sources.options import Layout


def classify(
    runs: list[str],
    labels: Annotated[Path, typer.Option(help="A file with an entity and its label or labels on each line.")],
    share: Annotated[float, typer.Option(help="Of the entities, whose labels are learned from.")] = 0.1,
    columns: Annotated[str | None, typer.Option(help="ENTITY,LABEL by heading or number, if in doubt.")] = None,
    encoding: Annotated[str | None, typer.Option(help="The file's, if in doubt.")] = None,
    sheet: Annotated[str | None, typer.Option(help="Of a workbook, if in doubt.")] = None,
    form: AsFormat = Format.table,
) -> None:
    """Predict labels from runs' vectors, by DeepWalk's protocol, and print F1."""

    chosen = [workspace().run(name) for name in runs]
    layout = Layout(encoding=encoding, sheet=sheet)
    given = read_labels(File.at(labels), chosen[0].corpus, columns, layout)
    with progress_bar("Classifying") as progress:
        table = classification.classify(chosen, given, share, progress)
    for note in table.attrs["notes"]:
        say(note)
    show(table, form)
