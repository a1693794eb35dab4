"""Suggestions are scored on cells that the run has never seen, beside simple ways to suggest."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from cmf.corpus.kinds import Kind
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.evaluation.measures import metrics_of, ranks_of, summary
from cmf.matrices.weights import unit_rows
from cmf.models.baselines import tfidf
from cmf.models.settings import CmfSettings
from cmf.models.space import unit
from cmf.sources.files import File
from cmf.sources.tables.read.loading import read_table
from cmf.sources.tables.words import names_choosers
from cmf.storage.pool import Pool, in_order
from cmf.suggesting import cells
from cmf.suggesting.cells import UNTYPED, Asked
from cmf.suggesting.evidence import Witnesses, strongest
from cmf.suggesting.suggester import Rehearsal, retrained

SHARE, FEWEST = 0.2, 10  # These are the share of the cells that is held out, and the fewest that make a score.
MOST_HELD, MOST_LINKS, MOST_QUERIES = 200_000, 3000, 5000
NEIGHBOURS = 50
Scores = Callable[[np.ndarray], np.ndarray]  # Given some queries, it scores every answer.


def sums_for(scores_of: Scores, asked: Asked, held: sparse.csr_array, queries: np.ndarray) -> np.ndarray:
    """Return a row of `metrics_of` for each query. A tie is broken at random."""

    def of_part(part: np.ndarray) -> list[list[float]]:
        scores = scores_of(part).astype(np.float64).clip(-1e9)
        scores += np.random.default_rng(int(part[0])).random(scores.shape) * 1e-9 * (np.abs(scores) + 1e-9)
        scores[asked.barred(asked.matrix[part], part)] = -np.inf
        rights = (held.indices[held.indptr[query] : held.indptr[query + 1]] for query in part)
        return [metrics_of(ranks_of(own, right)) for own, right in zip(scores, rights, strict=True)]

    return np.array([row for rows in in_order(of_part, asked.batches(queries)) for row in rows])


def by_tf_idf(asked: Asked) -> Scores | None:
    """Return a function that scores what tf-idf of the entities' other words and labels suggests, if they have any."""
    corpus, matrix = asked.corpus, asked.matrix
    fields = [*corpus.of_kind(Kind.TEXT), *(one for one in corpus.of_kind(Kind.LABELS) if not names_choosers(one.name))]
    if not (fields := [field for field in fields if field.name != asked.relation_name]):
        return None

    def both_ways() -> tuple[sparse.csr_array, sparse.csr_array]:
        rows = tfidf.rows_of(corpus, fields)[0]
        return rows, rows.T.tocsr()

    rows, by_word = corpus.memo.get(("tf-idf without", asked.relation_name), both_ways)

    def scores(queries: np.ndarray) -> np.ndarray:
        profiles = rows[queries] if asked.queries_are_entities else matrix[queries] @ rows
        likeness = (profiles @ by_word).toarray()
        if asked.answers_are_entities:
            return likeness
        likeness[np.arange(len(queries)), queries] = 0
        return (strongest(likeness, NEIGHBOURS) @ matrix).toarray()

    return scores


def baselines(witnesses: Witnesses) -> dict[str, Scores]:
    matrix, asked, vectors = witnesses.matrix, witnesses.asked, witnesses.run.vectors
    rows = unit_rows(matrix.copy())
    by_answer = rows.T.tocsr()

    def neighbours(queries: np.ndarray) -> np.ndarray:
        likeness = (rows[queries] @ by_answer).toarray()
        likeness[np.arange(len(queries)), queries] = 0
        return (strongest(likeness, NEIGHBOURS) @ matrix).toarray() + 1e-9 * witnesses.popularity

    of_queries = vectors if asked.queries_are_entities else unit(matrix @ vectors)
    of_answers = vectors if asked.answers_are_entities else unit(witnesses.holders @ vectors)
    found: dict[str, Scores | None] = {
        "popularity": lambda queries: np.tile(witnesses.popularity, (len(queries), 1)),
        "neighbours": neighbours,
        "cosine": lambda queries: of_queries[queries] @ of_answers.T,
        "tfidf": by_tf_idf(asked),
    }
    return {name: scores for name, scores in found.items() if scores}


def is_of_choosers(asked: Asked) -> bool:
    """Tell whether the labels are users, orders or baskets, which ask for entities.

    Any other label is asked for by an entity.
    """
    return not asked.is_graph and names_choosers(asked.name)


def _questions(asked: Asked, held: np.ndarray) -> Iterator[Asked]:
    if not asked.is_graph:
        yield asked
        return
    for kind in np.unique(held[:, 1]).tolist():
        own = replace(asked, type=kind).of(held)
        ways = (False, True) if (own != own.T).nnz else (False,)  # Links that come with their ways back are asked once.
        yield from (replace(asked, type=kind, reverse=way) for way in ways)


def _own_split(file: File, asked: Asked, pool: Pool) -> np.ndarray:
    """Return the cells that a user's own split holds out.

    A published split of triples may part a link from its way back on purpose. One that we stored goes with it.
    """
    held = cells_in(file, asked, pool)
    is_ours = any(record.get("undirected") for record in asked.corpus.manifest["reading"])
    return asked.with_ways_back(held) if is_ours or asked.type == UNTYPED else held


def cells_in(file: File, asked: Asked, pool: Pool) -> np.ndarray:
    """Read a user's own split. The columns that fit the relation best are its entities, its types and its values."""
    corpus, columns = asked.corpus, read_table(file).columns

    def numbered(side: bool) -> list[np.ndarray]:
        ids, names = (column.array.combine_chunks().cast("large_string") for column in asked.called(side))
        found = ((column.codes_in(ids), column.codes_in(names), column) for column in columns)
        return [np.where(by_id >= 0, by_id, by_name)[column.codes] for by_id, by_name, column in found]

    read = [one for record in corpus.manifest["reading"] for one in record["columns"]]
    headings = [
        {one["column"] for one in read if one["role"] == "entity"},
        {one["column"] for one in read if one["relation"] == asked.relation_name},
    ]
    sides = numbered(True), numbered(asked.is_graph)

    def merit(pair: tuple[int, int]) -> tuple[float, ...]:
        alike = [columns[place] for place, own in zip(pair, headings, strict=True) if columns[place].label in own]
        known = ((sides[0][pair[0]] >= 0) & (sides[1][pair[1]] >= 0)).mean()
        headed_alike = sum(bool(column.heading) for column in alike)
        return headed_alike, round(known, 1), len(alike), -max(pair), pair[0] < pair[1]

    if len(columns) < 2:
        raise CmfError(f"'{file.name}' needs a column of entities and one of their {asked.name}.")
    first, second = max(permutations(range(len(columns)), 2), key=merit)
    types = np.full(len(sides[0][first]), UNTYPED)
    is_known = (sides[0][first] >= 0) & (sides[1][second] >= 0)
    if asked.type != UNTYPED:
        names = pa.array(asked.relation.types, pa.large_string())
        types = max((column.codes_in(names)[column.codes] for column in columns), key=lambda own: (own >= 0).sum())
        types = types if (types >= 0).any() else np.full(len(types), asked.type)
        is_known &= types >= 0
    pool.progress.note(
        f"'{file.name}': entities from column {columns[first].label}, and their {asked.relation_name} from column "
        f"{columns[second].label}. {(~is_known).sum():,} rows name what the corpus lacks, and are left out."
    )
    return np.unique(np.stack([sides[0][first], types, sides[1][second]], axis=1)[is_known], axis=0)


def score_suggestions(
    corpus: StoredCorpus, name: str, settings: CmfSettings, pool: Pool, test: File | None = None
) -> pd.DataFrame:
    """Return a row of scores for each way to suggest.

    The links of a typed graph are asked type by type, and those with a direction both ways.
    """
    asked = cells.asked_of(corpus, name)
    name, is_whole = asked.name, asked.type == UNTYPED
    asked = replace(asked, type=0 if is_whole and asked.relation.types else asked.type, reverse=is_of_choosers(asked))
    most = MOST_LINKS if asked.is_graph else MOST_HELD
    if test:
        held = _own_split(test, asked, pool)
    else:
        share_of_type = 1 if is_whole else asked.matrix.nnz / len(asked.cells())
        held = cells.some_cells(asked, SHARE, int(most / share_of_type), settings.seed)
    held = held if is_whole else held[held[:, 1] == asked.type]
    if len(held) < (1 if test else FEWEST):
        raise CmfError(f"Only {len(held)} cells of {name} can be held out, which is too few for a score.")
    run = retrained(cells.without(asked, held, pool.scratch), settings, pool)
    rehearsal = Rehearsal(run, asked.on(run.corpus), pool)
    sums: dict[str, list[np.ndarray]] = {}
    for question in _questions(asked, held):
        own, suggester = question.of(held), rehearsal.suggester(question.on(run.corpus))
        witnesses = suggester.witnesses
        queries = np.random.default_rng(0).permutation(np.flatnonzero(np.diff(own.indptr)))[:MOST_QUERIES]
        pool.progress.begin("Ranking the held-out cells")
        for model, scores_of in (baselines(witnesses) | {"cmf": suggester.scores}).items():
            sums.setdefault(model, []).append(sums_for(scores_of, witnesses.asked, own, queries))
    return pd.DataFrame({"model": model, "relation": name} | summary(np.vstack(rows)) for model, rows in sums.items())
