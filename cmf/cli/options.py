"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from cmf.cli.terminal import Format

AsFormat = Annotated[Format, typer.Option("--format", case_sensitive=False)]
Threads = Annotated[int | None, typer.Option(min=1, max=1024, help="By default, every core.")]
Scheduler = Annotated[str, typer.Option(help="The address of a Dask scheduler to do the work on.")]
Benchmarks = Annotated[list[str] | None, typer.Option("--benchmark", help="A name or a file; repeat it for more.")]
Columns = Annotated[str | None, typer.Option(help="TERM,TERM,RATING by heading or number, if a file leaves doubt.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]
Count = Annotated[int, typer.Option(min=1)]
MaxEntities = Annotated[int | None, typer.Option(help="Keep only this many, the most linked.")]
Header = Annotated[bool | None, typer.Option(help="Whether a table has a header; else it is worked out.")]
Encoding = Annotated[str | None, typer.Option(help="Of text files, such as cp1252; else it is worked out.")]
Separator = Annotated[str | None, typer.Option(help="tab, comma, semicolon, space, bar, or the characters.")]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark, '.' or ',', where 1.200 leaves doubt.")]
Sheet = Annotated[str | None, typer.Option(help="One sheet of a workbook, by title or number.")]
Undirected = Annotated[bool, typer.Option("--undirected", help="Store each link both ways.")]
Where = Annotated[
    list[str] | None, typer.Option(help="A condition such as 'year>=2000' or 'genres=Comedy'; repeatable.")
]
Shown = Annotated[list[str] | None, typer.Option("--show", help="One of your columns, or * for all; repeatable.")]
Output = Annotated[Path | None, typer.Option(help="Write to this .csv or .parquet file.")]
By = Annotated[list[str] | None, typer.Option(help="FIELD or FIELD=W: related in that respect; repeatable.")]
