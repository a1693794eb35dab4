"""Links without a direction are stored both ways."""

import re

import numpy as np
import pyarrow as pa

from cmf.sources.tables.build.relations import Cells, numbered
from cmf.sources.tables.column import Column
from cmf.sources.tables.table import Table

DIRECTIONS = {"directed": False, "undirected": True, "mutual": True, "mixed": False}  # as in Gephi's column "Type"
_IS_DIRECTED = {"true": False, "false": True}  # in a column headed "directed"
UNDIRECTED_COMMENT = re.compile(r"(?im)^(#\s*undirected graph\b|%\s*sym\s)")  # as SNAP and KONECT open their files


def undirected_rows(table: Table) -> np.ndarray:
    """Return whether each row's link goes both ways, by the word of the whole table or of one of its columns."""
    for column in [] if table.undirected else table.columns:
        meanings = _IS_DIRECTED if column.words == {"directed"} else DIRECTIONS
        values = [cell.casefold() for cell in column.values[: len(meanings) + 9].to_pylist()]
        if column.count and len(values) == len(column.values) and set(values) <= {*meanings, ""}:
            return np.array([meanings.get(value, False) for value in values])[column.codes]
    return np.full(len(table), table.undirected)


def both_ways(cells: Cells, chosen: np.ndarray, ids: pa.Array) -> list[Cells]:
    """Return the links, and the reverse of each chosen one. A pair that is listed both ways gets its mean weight."""
    sources, targets = cells.rows[chosen], numbered(cells.column, ids)[chosen]
    types = cells.types and cells.types.take(chosen)
    weights = cells.weights
    if weights is not None:
        planes = types.codes.astype(np.int64) * len(ids) if types else np.int64(0)
        is_listed_back = np.isin((planes + targets) * len(ids) + sources, (planes + sources) * len(ids) + targets)
        weights = weights.copy()
        weights[np.flatnonzero(chosen)[is_listed_back]] /= 2
    reverse = Cells(targets, Column(sources, ids), None if weights is None else weights[chosen], types)
    return [Cells(cells.rows, cells.column, weights, cells.types), reverse]
