"""The entities with the user's own columns."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cmf.corpus.conditions import Where, as_tuple, column_named, fitting, no_column
from cmf.corpus.finder import without_qualifier
from cmf.corpus.stored import StoredCorpus
from cmf.printable import shortened
from cmf.storage.blocks import spans

BETWEEN_ITEMS = "|"
LONGEST_SHOWN, LONGEST_BRIEF = 160, 30  # characters of a cell
CELLS_IN_BRIEF = 4
_ID = re.compile(r"(?i:^|[\W_])(?i:id|isbn\d*)$|[a-z]I[Dd]$")
_TYPES = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}  # These stay exact beside a blank.


def columns_named(corpus: StoredCorpus, show: Where) -> list[str]:
    """Return the user's columns that are asked for. '*' stands for all of them."""
    found = []
    for name in as_tuple(show):
        column = column_named(corpus, name)
        if not column and name != "*" and name.casefold() not in ("id", "name"):
            raise no_column(corpus, name)
        found += list(corpus.attributes) if name == "*" else [column] if column else []
    return list(dict.fromkeys(found))


def cells_of(corpus: StoredCorpus, columns: list[str], entities: np.ndarray) -> pa.Table:
    """Return some columns of some entities. A negative entity has blanks."""
    table = corpus.memo.get(("columns", *columns), lambda: corpus.attribute_table(columns).combine_chunks())
    return table.take(pa.array(entities, pa.int64(), mask=entities < 0))


def as_frame(cells: pa.Table, lists_as_text: bool = False) -> pd.DataFrame:
    columns = {}
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        if not pa.types.is_list(column.type):
            columns[name] = column.to_pandas(date_as_object=False, types_mapper=_TYPES.get)
        elif lists_as_text:
            columns[name] = pc.binary_join(column, pa.scalar(BETWEEN_ITEMS, column.type.value_type)).to_pandas()
        else:
            columns[name] = pd.Series([items or [] for items in column.to_pylist()], dtype=object)
    return pd.DataFrame(columns)


def with_columns(corpus: StoredCorpus, table: pd.DataFrame, entities: np.ndarray, show: Where) -> pd.DataFrame:
    """Add the user's columns to an answer. One with the name of a column of ours is told apart."""
    if not (columns := columns_named(corpus, show)):
        return table
    own = as_frame(cells_of(corpus, columns, entities), lists_as_text=True).set_axis(table.index)
    return table.assign(**{f"{name} (column)" if name in table else name: own[name] for name in columns})


def rows(corpus: StoredCorpus, where: Where = (), show: Where = (), as_text: bool = False) -> Iterator[pd.DataFrame]:
    """Yield the entities that meet the conditions, a block at a time, and at least one block."""
    columns = columns_named(corpus, show or "*")
    allowed = fitting(corpus, where)
    entities = np.arange(corpus.size) if allowed is None else np.flatnonzero(allowed)
    for span in spans(len(entities)) or [slice(0)]:
        chosen = entities[span]
        own = {"id": corpus.id_column.take(chosen).array, "name": corpus.name_column.take(chosen).array}
        cells = cells_of(corpus, columns, chosen) if columns else pa.table({})
        yield as_frame(pa.table(own | dict(zip(cells.column_names, cells.columns, strict=True))), as_text)


def cells_in_words(corpus: StoredCorpus, entities: np.ndarray) -> list[dict[str, str]]:
    """Return each entity's cells that are not blank, short enough to be read on a page."""

    def worded(cell: object) -> str:
        text = ", ".join(map(str, cell)) if isinstance(cell, list) else str(cell).removesuffix(" 00:00:00")
        return shortened(text, LONGEST_SHOWN)

    found = cells_of(corpus, list(corpus.attributes), entities).to_pylist()
    return [{name: worded(cell) for name, cell in row.items() if cell not in (None, "", [])} for row in found]


def briefs(corpus: StoredCorpus, entities: np.ndarray) -> list[str]:
    """Return a line of a few of each entity's short cells.

    Words come first. An address, an id or the name again tells a reader nothing, nor does a number without its heading.
    """

    def brief(name: str, row: dict[str, str]) -> str:
        short = {heading: cell for heading, cell in row.items() if len(cell) <= LONGEST_BRIEF and "://" not in cell}
        known = name, without_qualifier(name)
        short = {heading: cell for heading, cell in short.items() if not _ID.search(heading) and cell not in known}
        worded = [cell for cell in short.values() if any(map(str.isalpha, cell)) and cell not in ("True", "False")]
        headed = [f"{heading} {cell}" for heading, cell in short.items() if cell not in worded]
        return " · ".join([*worded, *headed][:CELLS_IN_BRIEF])

    return list(map(brief, corpus.name_column.take(entities).texts, cells_in_words(corpus, entities)))
