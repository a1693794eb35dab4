"""The cells that columns feed into one relation, joined; and a relation for each type of link."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmf.corpus.draft import Edges
from cmf.sources.tables.cells import TEXT, column_of
from cmf.sources.tables.column import Column

MOST_TYPES = 12  # of links; the rest, and any under RARE_SHARE, are pooled
RARE_SHARE = 0.01
POOLED = "other"


@dataclass
class Cells:
    rows: np.ndarray  # entities
    column: Column  # what each has, row for row
    weights: np.ndarray | None
    types: Column | None = None


def distinct(columns: list[Column]) -> pa.Array:
    """Return the columns' distinct values.

    They are sorted, so that the order of a file's rows does not change the result.
    """
    values = pc.unique(pa.chunked_array([column.values for column in columns], TEXT))
    values = values.filter(pc.not_equal(values, ""))
    return values.take(pc.sort_indices(values))


def numbered(column: Column, values: pa.Array) -> np.ndarray:
    """Return the place of each row's cell in `values`, or -1."""
    return column.codes_in(values)[column.codes]


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def edges_of(parts: list[Cells], columns: pa.Array) -> Edges:
    weights = None
    if any(part.weights is not None for part in parts):
        weights = _joined([np.ones(len(p.rows), np.float32) if p.weights is None else p.weights for p in parts])
    rows = _joined([part.rows for part in parts])
    return Edges(rows, _joined([numbered(part.column, columns) for part in parts]), weights=weights)


def by_type(edges: Edges, parts: list[Cells], names: dict[str, str]) -> Iterator[tuple[str, Edges]]:
    """Yield each type of link with its edges.

    `names` translates codes. Links from tables that give no type stay out of these. `edges` keeps every type.
    """
    columns = [part.types for part in parts if part.types]
    types = distinct(columns)
    if len(types) < 2:
        return
    untyped = -2
    of_link = _joined([numbered(p.types, types) if p.types else np.full(len(p.rows), untyped) for p in parts])
    edges.types, edges.type_names = of_link, [names.get(code, code).replace(",", " ") for code in types.to_pylist()]
    counts = np.bincount(of_link[of_link >= 0], minlength=len(types))
    common = [
        code for code in np.argsort(-counts, kind="stable")[:MOST_TYPES] if counts[code] >= RARE_SHARE * counts.sum()
    ]
    chosen = [(names.get(types[code].as_py(), types[code].as_py()), of_link == code) for code in common]
    for name, rows in [*chosen, (POOLED, ~np.isin(of_link, [*common, untyped]))]:
        if rows.any():
            weights = None if edges.weights is None else edges.weights[rows]
            yield name, Edges(edges.rows[rows], edges.columns[rows], weights=weights)


def display_names(ids: list[str], given: list[str]) -> list[str]:
    """Return a distinct name for each entity. A name that two would share is followed by the id."""
    names = [name or key for key, name in zip(ids, given, strict=True)]
    while len(times := Counter(names)) < len(names):
        names = [n if times[n] == 1 or n == key else f"{n} ({key})" for key, n in zip(ids, names, strict=True)]
    return names


def flag_cells(rows: np.ndarray, numbers: np.ndarray, headings: list[str]) -> Cells:
    """Return the cells of a block that is mostly zeros, in which each column is a feature that some entities have."""
    row, place = np.nonzero((numbers > 0) & (rows >= 0)[:, None])
    labels = column_of(headings)
    labels.codes = labels.codes[place]
    weights = numbers[row, place]
    return Cells(rows[row], labels, weights if (weights != 1).any() else None)
