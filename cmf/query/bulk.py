"""Everything's neighbours, a table at a time."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import scipy  # It loads scipy.sparse on first use.

from cmf.corpus.kinds import ENTITY
from cmf.corpus.rows import with_columns
from cmf.errors import CmfError
from cmf.models.space import CosineScorer
from cmf.progress import Progress
from cmf.query.closest import NOBODY, closest
from cmf.query.filters import Wanted, linked
from cmf.query.names import Hit
from cmf.query.neighbors import COLUMNS, best_known, discount, nearest_wanted, noun_of
from cmf.query.overlapping import closest_overlapping
from cmf.query.resolving import entity_hit
from cmf.query.respects import scorer_of
from cmf.run.stored import StoredRun
from cmf.storage.blocks import spans
from cmf.storage.spreadsheet import to_csv

FORMATS = (".csv", ".parquet")
_TYPES = dict.fromkeys(COLUMNS, pa.string()) | {"rank": pa.int32(), "score": pa.float32()}


def _of_each(run: StoredRun, queries: Iterable[Hit], wanted: Wanted) -> pd.DataFrame:
    tables = [pd.DataFrame(columns=COLUMNS).astype({"rank": int, "score": float})]
    # A damaged run or an unknown category is an error, so both are looked at before errors are suppressed.
    scorer_of(run, wanted.by)
    wanted.allowed(run.corpus)
    tables[0] = with_columns(run.corpus, tables[0], np.zeros(0, int), wanted.show)
    for query in queries:
        with suppress(CmfError):  # the model knows nothing of it
            tables.append(nearest_wanted(run, query, wanted))
    return pd.concat(tables, ignore_index=True)


def _one_by_one(run: StoredRun, wanted: Wanted, progress: Progress) -> Iterator[pd.DataFrame]:
    """Ask for each entity's neighbours in turn, as a model without vectors must."""
    progress.begin("Finding neighbours", run.corpus.size)
    for span in spans(run.corpus.size):
        yield _of_each(run, (entity_hit(run, entity) for entity in range(span.start, span.stop)), wanted)
        progress.advance(span.stop - span.start)


def sample(run: StoredRun, wanted: Wanted, query_kind: str, size: int = 3) -> pd.DataFrame:
    """Return the rows of a few queries, the best known where they are entities."""
    if wanted.exclude_linked:
        linked(run, query_kind, wanted.kind)  # refuses kinds that have no links
    if query_kind == ENTITY:
        queries = best_known(run, size)
    else:
        space = run.space(query_kind)
        queries = [Hit(space.names[row], query_kind, int(row)) for row in np.flatnonzero(space.trained)[:size]]
    return _of_each(run, queries, wanted)


def _by_vectors(run: StoredRun, wanted: Wanted, query_kind: str, progress: Progress) -> Iterator[pd.DataFrame]:
    sources, things = run.space(query_kind), run.space(wanted.kind)
    allowed = wanted.allowed(run.corpus)
    query_rows = np.flatnonzero(sources.trained)
    target_rows = np.flatnonzero(things.trained if allowed is None else things.trained & allowed)
    queries = sources.vectors if sources.trained.all() else sources.vectors[query_rows]
    targets = queries if sources is things and allowed is None else things.vectors[target_rows]
    if (factors := discount(run, sources.noun, wanted)) is not None:
        targets *= factors[target_rows, None]
    shape = len(sources.vectors), len(things.vectors)
    barred = scipy.sparse.eye_array(*shape, format="csr") if sources is things else scipy.sparse.csr_array(shape)
    if wanted.exclude_linked:
        barred = barred + linked(run, sources.noun, things.noun)
    query_names, query_ids, names, ids = (
        pd.array(column, "str") for column in (sources.names, sources.ids, things.names, things.ids)
    )
    progress.begin("Finding neighbours", len(queries) ** 2 if targets is queries else len(queries))
    if isinstance(run.scorer, CosineScorer) and run.scorer.share and sources.noun == things.noun == ENTITY:
        blocks = closest_overlapping(run.scorer, query_rows, target_rows, wanted.count, wanted.min_score, barred)
        target_rows = np.arange(run.corpus.size)
    else:
        blocks = closest(queries, targets, wanted.count, wanted.min_score, barred[query_rows][:, target_rows])
    for block in blocks:
        asking, places = np.nonzero(block.rows != NOBODY)
        asked, found = query_rows[block.span][asking], target_rows[block.rows[asking, places]]
        table = pd.DataFrame(
            {
                "query": query_names[asked],
                "rank": places + 1,
                "name": names[found],
                "kind": things.noun,
                "score": block.scores[asking, places],
                "id": ids[found],
                "query_id": query_ids[asked],
                "query_kind": sources.noun,
            }
        )
        yield with_columns(run.corpus, table, found, wanted.show)
        left = len(queries) - block.span.stop  # in a triangle, the work that is left goes with its square
        progress.advance((progress.total or 0) - (left**2 if targets is queries else left) - progress.done)


def all_neighbors(run: StoredRun, wanted: Wanted, query_kind: str | None, progress: Progress) -> Iterator[pd.DataFrame]:
    """Find the neighbours of every entity, or of everything of another kind that the run has learned about."""
    kinds = {noun_of(run, query_kind or ENTITY), noun_of(run, wanted.kind)}
    if wanted.by or (not run.has_vectors and kinds == {ENTITY}):
        return _one_by_one(run, wanted, progress)
    return _by_vectors(run, wanted, query_kind or ENTITY, progress)


def csv_pieces(tables: Iterable[pd.DataFrame]) -> Iterator[str]:
    """Yield the header, and then the lines of each table."""
    for index, table in enumerate(tables):
        yield to_csv(table, header=index == 0)


def write_tables(tables: Iterable[pd.DataFrame], file: IO[bytes], suffix: str) -> int:
    """Write the tables as one file, and return the number of rows."""
    if suffix not in FORMATS:
        raise CmfError(f"Cannot tell the format from '{suffix}'. End the name with {' or '.join(FORMATS)}.")
    lengths = []

    def counted() -> Iterator[pd.DataFrame]:
        for table in tables:
            lengths.append(len(table))
            yield table

    if suffix == ".parquet":
        first = next(stream := counted())
        found = pa.Schema.from_pandas(first, preserve_index=False)
        schema = pa.schema({field.name: _TYPES.get(field.name, field.type) for field in found})
        with pq.ParquetWriter(file, schema) as writer:
            for table in chain([first], stream):
                writer.write_table(pa.Table.from_pandas(table, schema, preserve_index=False))
    else:
        file.write(codecs.BOM_UTF8)  # Excel takes a CSV for UTF-8 only with this mark.
        file.writelines(piece.encode() for piece in csv_pieces(counted()))
    return sum(lengths)
