"""Leaving entities out of a draft."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from cmf.corpus.draft import Dense, Draft, Edges, Text, TextBatch


def in_links(draft: Draft) -> np.ndarray:
    entities = len(draft.names)
    graphs = (edges for edges in draft.relations.values() if isinstance(edges, Edges) and edges.labels is None)
    matrices = (edges.matrix(entities) for edges in graphs)
    return sum((np.bincount(matrix.indices, minlength=entities) for matrix in matrices), np.zeros(entities))


def only(draft: Draft, kept: np.ndarray, what: str, why: str) -> Draft:
    """The draft with the `kept` entities alone. The report counts the others as `what`, and a look-up says `why`."""
    number = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
    left_out = draft.left_out + Counter({what: int((~kept).sum())})

    def cut_edges(edges: Edges) -> Edges:
        rows = number[edges.rows]
        columns = edges.columns if edges.labels is not None else number[edges.columns]
        left_out[f"links to {what}"] += int(((rows >= 0) & (columns < 0)).sum())
        stays = (rows >= 0) & (columns >= 0)
        weights = None if edges.weights is None else edges.weights[stays]
        return replace(edges, rows=rows[stays], columns=columns[stays], weights=weights)

    def cut_text(text: Text) -> Iterator[TextBatch]:
        start = 0
        for batch in text.batches():
            stays = kept[start : start + len(batch.openings)]
            start += len(stays)
            tokens = batch.tokens.select(np.flatnonzero(stays))
            is_link = tokens.ids < 0
            targets = number[~tokens.ids[is_link]]
            tokens.ids[is_link] = ~targets
            wanted = np.ones(len(is_link), bool)
            wanted[is_link] = targets >= 0
            yield TextBatch(tokens.keep(wanted), list(compress(batch.openings, stays)))

    def cut(relation: Edges | Text | Dense) -> Edges | Text | Dense:
        if isinstance(relation, Text):
            return Text(lambda: cut_text(relation))
        return cut_edges(relation) if isinstance(relation, Edges) else Dense(relation.vectors[kept])

    gone = [*compress(draft.names, ~kept), *(alias for alias, entity, _ in draft.aliases if not kept[entity])]
    return replace(
        draft,
        names=list(compress(draft.names, kept)),
        summaries=draft.summaries and list(compress(draft.summaries, kept)),
        relations={name: cut(relation) for name, relation in draft.relations.items()},
        ids=draft.ids and list(compress(draft.ids, kept)),
        aliases=[(alias, int(number[entity]), kind) for alias, entity, kind in draft.aliases if kept[entity]],
        absent=draft.absent | dict.fromkeys(gone, why),
        left_out=left_out,
    )


def _evidence(draft: Draft) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each entity: its links, in and out; its labels and vectors; and its words."""
    entities = len(draft.names)
    links, labels, words = np.zeros((3, entities))
    for relation in draft.relations.values():
        if isinstance(relation, Text):
            words += np.concatenate([np.diff(batch.tokens.offsets) for batch in relation.batches()])
        elif isinstance(relation, Dense):
            labels += relation.vectors.any(axis=1)
        elif relation.labels is not None:
            labels += np.diff(relation.matrix(entities).indptr)
        else:
            matrix = relation.matrix(entities)
            links += np.diff(matrix.indptr) + np.bincount(matrix.indices, minlength=entities)
            links -= 2 * (matrix.diagonal() != 0)
    return links, labels, words


def most_linked(draft: Draft, limit: int | None) -> Draft:
    """Among entities with as many links, those with the most labels stay, and then those with the most text."""
    if not limit or limit >= len(draft.names):
        return draft
    links, labels, words = _evidence(draft)
    kept = np.zeros(len(draft.names), bool)
    kept[np.lexsort((-words, -labels, -links))[:limit]] = True
    return only(
        draft, kept, "entities past --max-entities", f"it is not among the {limit:,} most linked (--max-entities)"
    )
