"""What a reader of one format hands back, or raises."""

from dataclasses import dataclass, field

from cmf.sources.tables.table import Table


@dataclass
class Grid:
    """A grid is a table whose header is yet to be found, unless its format gives the headings."""

    table: Table
    finished: bool = True
    comment: list[str] = field(default_factory=list)
