"""What a corpus stores, as rows that a person can check."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cmf.corpus.kinds import Kind
from cmf.corpus.stored import StoredCorpus
from cmf.storage.blocks import spans


def cells_of(corpus: StoredCorpus, name: str) -> Iterator[pd.DataFrame]:
    """Yield entity, value and weight, a block at a time.

    A word's weight is its count; a vector's value is a dimension.
    """
    relation = corpus.relation(name)
    names = np.array(corpus.names, object)
    if relation.kind is Kind.VECTORS:
        values = np.arange(relation.columns).astype(str)
    else:
        values = np.array(corpus.column_names(relation), object)
    for span in spans(corpus.size):
        if relation.kind is Kind.VECTORS:
            vectors = relation.vectors()[span]
            rows, columns = np.nonzero(np.broadcast_to(vectors.any(axis=1, keepdims=True), vectors.shape))
            weights = vectors[rows, columns]
        else:
            block = relation.matrix.block(span).tocoo()
            rows, columns, weights = block.row, block.col, block.data
        yield pd.DataFrame({"entity": names[span][rows], "value": values[columns], "weight": weights})


def reading_table(records: list[dict[str, Any]]) -> pd.DataFrame:
    """Return a table of how each column of each file was read."""
    rows = [
        {"file": record["file"], "rows": record["rows"], **record["how"]}
        | {fact: column[fact] for fact in ("column", "role", "relation")}
        | {"split_at": column["separator"], "cells": " | ".join(column["cells"])}
        for record in records
        for column in record["columns"]
    ]
    lead = ["file", "column", "role", "relation", "split_at", "cells", "rows"]
    table = pd.DataFrame(rows, columns=None if rows else lead)
    return table[[*lead, *table.columns.drop(lead)]].fillna("")
