"""Rows as a person writes them, to and from a relation's columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.corpus.tokens import words_of
from cmf.errors import CmfError
from cmf.models import placement
from cmf.models.joined import ENCODER
from cmf.run.stored import StoredRun


def _column(corpus: StoredCorpus, relation: Relation, name: str) -> int:
    if relation.kind is Kind.GRAPH:
        return corpus.lookup.find(name)
    if (column := relation.column_called(name)) is None:
        raise CmfError(f"Corpus '{corpus.name}' has no {relation.noun} '{name}'.")
    return column


def _as_row(corpus: StoredCorpus, relation: Relation, given: Any) -> placement.Rows:
    """Make a row from a text, a list of names, names with weights, or a vector. Unknown words are left out."""
    if relation.kind is Kind.VECTORS:
        vector = np.asarray(given, np.float32)
        if vector.shape != (relation.columns,) or not np.isfinite(vector).all():
            raise CmfError(f"A row of '{relation.name}' is {relation.columns} finite numbers.")
        return vector[None]
    if isinstance(given, str):
        given = words_of(given, corpus.language) if relation.kind is Kind.TEXT else [given]
    cells: dict[int, float] = {}
    for name, weight in (given if isinstance(given, Mapping) else Counter(given)).items():
        if not 0 <= weight <= 1e18:
            raise CmfError(f"The weight of '{name}' is {weight}. It must be from 0 to 1e18.")
        if relation.kind is not Kind.TEXT or name in relation.column_of:
            column = _column(corpus, relation, str(name))
            cells[column] = cells.get(column, 0) + weight
    return scipy.sparse.csr_array(
        (list(cells.values()), list(cells), [0, len(cells)]), (1, relation.columns), np.float32
    )


def transform(run: StoredRun, given: Mapping[str, Any]) -> np.ndarray:
    if ENCODER in given and ENCODER in run.settings.joined and not run.encoder:
        raise CmfError(f"The encoder of run '{run.name}' knows nothing of its corpus, so it can place no text.")
    if not given or not given.keys() <= run.placers.keys():
        raise CmfError(f"Run '{run.name}' places rows of these relations: {', '.join(run.placers) or 'none'}.")
    if isinstance(given.get(ENCODER), str) and run.encoder:
        given = {**given, ENCODER: run.encoder.of_texts([given[ENCODER]])[0]}
    rows = {name: _as_row(run.corpus, run.placers[name].relation, value) for name, value in given.items()}
    vector = placement.transform(run.placers, rows)[0]
    if not vector.any():
        raise CmfError(f"Run '{run.name}' knows nothing of what was given, so it has no place for it.")
    return vector


def rows_of(run: StoredRun, entity: int) -> dict[str, Any]:
    rows: dict[str, Any] = {}
    for name, placer in run.placers.items():
        row = placer.own_rows(np.array([entity]))
        if isinstance(row, np.ndarray):
            rows[name] = row[0]
        else:
            names = run.corpus.column_names(placer.relation)
            rows[name] = {names[column]: float(value) for column, value in zip(row.indices, row.data, strict=True)}
    return rows
