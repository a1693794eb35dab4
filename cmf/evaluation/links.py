"""Held-out link prediction, for a graph that has no ratings."""

import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from cmf.corpus.corpus import Corpus
from cmf.errors import CmfError
from cmf.models.run import Scorer
from cmf.storage.blocks import BlockMatrix
from cmf.storage.folders import fingerprint

SHARE, MOST, FEWEST = 0.1, 1000, 10  # of the linked pairs, held out


def both_ways(corpus: Corpus) -> sparse.csr_array:
    if "links" not in corpus.relations:
        raise CmfError(f"Corpus '{corpus.name}' has no links to predict.")
    links = corpus.relations["links"].matrix.whole()
    return (links + links.T).tocsr()


def choose(links: sparse.csr_array, seed: int = 0) -> np.ndarray:
    """Random linked pairs, as (query, answer), whose removal leaves both entities with a link."""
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


def without(corpus: Corpus, held: np.ndarray, folder: Path) -> Corpus:
    """The corpus with those pairs unlinked, in both directions and in every relation between entities."""
    ends = np.concatenate([held, held[:, ::-1]]).T
    mask = sparse.csr_array((np.ones(ends.shape[1], np.float32), tuple(ends)), shape=(corpus.size,) * 2)
    reduced = copy.copy(corpus)
    reduced.hash, reduced.relations = fingerprint(corpus.hash, held.tolist()), dict(corpus.relations)
    for name, relation in corpus.relations.items():
        if relation.joins_entities:
            whole = relation.matrix.whole()
            matrix = BlockMatrix.from_csr(folder / relation.matrix.folder.name, whole - whole.multiply(mask))
            reduced.relations[name] = replace(relation, matrix=matrix, cells=matrix.cells)
    return reduced


def rank_metrics(scorer: Scorer, links: sparse.csr_array, held: np.ndarray) -> dict[str, float]:
    """Each answer is ranked among all entities that the query has no link with. A tie is broken at random."""
    reciprocals, hits = [], []
    for query, answer in held.tolist():
        scores = np.nan_to_num(scorer.against(query), nan=-np.inf)
        own = scores[answer]
        scores[[query, *links.indices[links.indptr[query] : links.indptr[query + 1]]]] = np.nan
        places = (scores > own).sum() + 1 + np.arange((scores == own).sum() + 1)  # each equally likely
        reciprocals.append((1 / places).mean())
        hits.append((places <= 10).mean())
    return {"mrr": float(np.mean(reciprocals)), "hits_at_10": float(np.mean(hits)), "held_out": len(held)}
