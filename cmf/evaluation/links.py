"""Held-out link prediction, for a graph that has no ratings."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cmf.corpus.kinds import Kind
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.models.interface import Scorer

SHARE, MOST, FEWEST = 0.1, 1000, 10  # of the linked pairs, held out


@dataclass(frozen=True)
class LinkTest:
    links: sparse.csr_array  # all of them, both ways
    held: np.ndarray
    corpus: StoredCorpus  # without those held


def both_ways(corpus: StoredCorpus) -> sparse.csr_array:
    if not (graph := corpus.main(Kind.GRAPH)):
        raise CmfError(f"Corpus '{corpus.name}' has no links to predict.")
    return corpus.both_ways(graph)


def choose(links: sparse.csr_array, seed: int = 0) -> np.ndarray:
    """Choose random linked pairs, as (query, answer), whose removal leaves both entities with a link."""
    upper, degrees, random = sparse.triu(links).tocoo(), np.diff(links.indptr), np.random.default_rng(seed)
    wanted, held = min(MOST, int(SHARE * upper.nnz)), list[np.ndarray]()
    for cell in random.permutation(upper.nnz)[: 100 * MOST]:
        pair = [upper.row[cell], upper.col[cell]]
        if len(held) < wanted and degrees[pair].min() > 1:
            degrees[pair] -= 1
            held.append(random.permutation(pair))
    if len(held) < FEWEST:
        raise CmfError(
            f"Only {len(held)} links can be held out; a score needs {FEWEST}, from about {10 * FEWEST} links."
        )
    return np.array(held)


def rank_metrics(scorer: Scorer, links: sparse.csr_array, held: np.ndarray) -> dict[str, float]:
    """Return the mean reciprocal rank and the hits at 10 of the held-out links.

    Each answer is ranked among all entities that the query has no link with. A tie is broken at random.
    """
    reciprocals, hits = [], []
    for query, answer in held.tolist():
        scores = np.nan_to_num(scorer.against(query), nan=-np.inf)
        own = scores[answer]
        scores[[query, *links.indices[links.indptr[query] : links.indptr[query + 1]]]] = np.nan
        places = (scores > own).sum() + 1 + np.arange((scores == own).sum() + 1)  # each equally likely
        reciprocals.append((1 / places).mean())
        hits.append((places <= 10).mean())
    return {"mrr": float(np.mean(reciprocals)), "hits_at_10": float(np.mean(hits)), "held_out": len(held)}
