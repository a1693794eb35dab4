"""Leaving entities out of a draft."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np
import pyarrow as pa

from cmf.corpus.draft import Dense, Draft, Edges, Links, Source, Text, TextBatch
from cmf.corpus.tokens import Tokens


def in_links(links: Links, entities: int) -> np.ndarray:
    counts = np.zeros(entities, np.int64)
    for rows in links.matrices(entities):
        np.add.at(counts, rows.indices, 1)
    return counts


def only(draft: Draft, kept: np.ndarray, what: str, why: str) -> Draft:
    """Return the draft with the `kept` entities alone.

    The report counts the others as `what`, and a look-up says `why`.
    """
    number = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
    left_out = draft.left_out + Counter({what: int((~kept).sum())})

    def cut_edges(edges: Edges) -> Edges:
        rows = number[edges.rows]
        columns = edges.columns if edges.labels is not None else number[edges.columns]
        left_out[f"links to {what}"] += int(((rows >= 0) & (columns < 0)).sum())
        stays = (rows >= 0) & (columns >= 0)
        weights = None if edges.weights is None else edges.weights[stays]
        types = None if edges.types is None else edges.types[stays]
        return replace(edges, rows=rows[stays], columns=columns[stays], weights=weights, types=types)

    def cut_links(links: Links) -> Iterator[Tokens]:
        """Yield the links of the entities that stay. A link to an entity that goes is -1."""
        start = 0
        for batch in links.batches():
            stays = kept[start : start + len(batch.offsets) - 1]
            start += len(stays)
            staying = batch.select(np.flatnonzero(stays))
            yield Tokens([], number[staying.ids], staying.offsets)

    def cut_text(text: Text) -> Iterator[TextBatch]:
        start = 0
        for batch in text.batches():
            stays = kept[start : start + len(batch.openings)]
            start += len(stays)
            tokens = batch.tokens.select(np.flatnonzero(stays))
            yield TextBatch(tokens.relinked(number[~tokens.ids[tokens.ids < 0]]), list(compress(batch.openings, stays)))

    def cut(relation: Source) -> Source:
        if isinstance(relation, Text):
            return Text(lambda: cut_text(relation))
        if isinstance(relation, Links):
            left_out[f"links to {what}"] += sum(int((batch.ids < 0).sum()) for batch in cut_links(relation))
            return Links(lambda: (batch.keep(batch.ids >= 0) for batch in cut_links(relation)))
        return cut_edges(relation) if isinstance(relation, Edges) else Dense(relation.vectors[kept])

    def cut_anchors(anchors: pa.Table) -> pa.Table:
        entities = number[anchors["entity"].to_numpy()]
        return anchors.drop_columns("entity").append_column("entity", pa.array(entities)).filter(entities >= 0)

    gone = [*compress(draft.names, ~kept), *(alias for alias, entity, _ in draft.aliases if not kept[entity])]
    return replace(
        draft,
        names=list(compress(draft.names, kept)),
        summaries=draft.summaries and list(compress(draft.summaries, kept)),
        relations={name: cut(relation) for name, relation in draft.relations.items()},
        attributes={name: replace(one, codes=one.codes[kept]) for name, one in draft.attributes.items()},
        ids=draft.ids and list(compress(draft.ids, kept)),
        aliases=[(alias, int(number[entity]), kind) for alias, entity, kind in draft.aliases if kept[entity]],
        anchors=None if draft.anchors is None else cut_anchors(draft.anchors),
        absent=draft.absent | dict.fromkeys(gone, why),
        left_out=left_out,
    )


def _evidence(draft: Draft) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Count each entity's links (in and out), its labels and vectors, and its words."""
    entities = len(draft.names)
    links, labels, words = np.zeros((3, entities))
    for relation in draft.relations.values():
        if isinstance(relation, Text):
            words += np.concatenate([np.diff(batch.tokens.offsets) for batch in relation.batches()])
        elif isinstance(relation, Dense):
            labels += relation.vectors.any(axis=1)
        elif isinstance(relation, Edges) and relation.labels is not None:
            labels += np.diff(relation.matrix(entities).indptr)
        else:
            start = 0
            for rows in relation.matrices(entities):
                links[start : start + rows.shape[0]] += np.diff(rows.indptr) - 2 * (rows.diagonal(start) != 0)
                np.add.at(links, rows.indices, 1.0)
                start += rows.shape[0]
    return links, labels, words


def most_linked(draft: Draft, limit: int | None) -> Draft:
    """Return the draft with only its `limit` most linked entities.

    Among entities with as many links, those with the most labels stay, and then those with the most text.
    """
    if not limit or limit >= len(draft.names):
        return draft
    links, labels, words = _evidence(draft)
    kept = np.zeros(len(draft.names), bool)
    kept[np.lexsort((-words, -labels, -links))[:limit]] = True
    return only(
        draft, kept, "entities past --max-entities", f"it is not among the {limit:,} most linked (--max-entities)"
    )
