"""Leaving entities out of a draft."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from cmf.corpus.draft import Draft, Edges
from cmf.corpus.tokens import Tokens


def in_links(draft: Draft) -> np.ndarray:
    entities = len(draft.names)
    matrices = (edges.matrix(entities) for edges in draft.relations.values() if edges.labels is None)
    return sum((np.bincount(matrix.indices, minlength=entities) for matrix in matrices), np.zeros(entities))


def only(draft: Draft, kept: np.ndarray, what: str, why: str) -> Draft:
    """The draft with the `kept` entities alone. The report counts the others as `what`, and a look-up says `why`."""
    number = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
    left_out = draft.left_out + Counter({what: int((~kept).sum())})

    def cut(edges: Edges) -> Edges:
        rows = number[edges.rows]
        columns = edges.columns if edges.labels is not None else number[edges.columns]
        left_out[f"links to {what}"] += int(((rows >= 0) & (columns < 0)).sum())
        stays = (rows >= 0) & (columns >= 0)
        return Edges(rows[stays], columns[stays], edges.labels, None if edges.weights is None else edges.weights[stays])

    def texts() -> Iterator[Tokens]:
        start = 0
        for batch in draft.texts() if draft.texts else ():
            stop = start + len(batch.offsets) - 1
            batch, start = batch.select(np.flatnonzero(kept[start:stop])), stop
            wanted, links = np.ones(len(batch.ids), bool), batch.ids < 0
            targets = number[~batch.ids[links]]
            batch.ids[links], wanted[links] = ~targets, targets >= 0
            yield batch.keep(wanted)

    gone = [*compress(draft.names, ~kept), *(alias for alias, entity, _ in draft.aliases if not kept[entity])]
    return replace(
        draft,
        names=list(compress(draft.names, kept)),
        summaries=draft.summaries and list(compress(draft.summaries, kept)),
        relations={name: cut(edges) for name, edges in draft.relations.items()},
        texts=texts if draft.texts else None,
        aliases=[(alias, int(number[entity]), kind) for alias, entity, kind in draft.aliases if kept[entity]],
        absent=draft.absent | dict.fromkeys(gone, why),
        left_out=left_out,
    )


def most_linked(draft: Draft, limit: int) -> Draft:
    kept = np.zeros(len(draft.names), bool)
    kept[np.argsort(-in_links(draft), kind="stable")[:limit]] = True
    return only(
        draft, kept, "entities past --max-entities", f"it is not among the {limit:,} most linked (--max-entities)"
    )
