"""The command that marks the entities in a text."""

from pathlib import Path
from typing import Annotated

import typer

from cmf.cli.options import AsFormat, Encoding
from cmf.cli.place import workspace
from cmf.cli.tables import with_ids
from cmf.cli.terminal import Format, say, show
from cmf.errors import CmfError
from cmf.query import mentions as marking
from cmf.sources.files import File
from cmf.sources.tables.read.decoding import text_of


def mentions(
    run: str,
    text: Annotated[list[str] | None, typer.Argument()] = None,
    file: Annotated[Path | None, typer.Option(help="Read the text from this file.")] = None,
    encoding: Encoding = None,
    form: AsFormat = Format.table,
) -> None:
    """List the entities that a text names. Places count characters, from 0."""
    if bool(text) == bool(file):
        raise CmfError("Give a text, or else --file.")
    table = marking.mentions(
        workspace().run(run), text_of(File.at(file), encoding)[0] if file else " ".join(text or ())
    )
    show(table, form, with_ids(table, list(table)))
    if table.empty:
        say("The text has no entity's name or alias, word for word.")
