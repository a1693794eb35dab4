"""The evidence that an entity fits a query. Each kind gives every entity a number, mostly from 0 to 1."""

import numpy as np

from cmf.models.overlap import taken
from cmf.models.space import unit
from cmf.query.text.index import Index
from cmf.query.text.terms import Term
from cmf.run.stored import StoredRun

SATURATION = 1.2  # This is BM25's k1.
MOST_AVERAGED = 2000  # A word lies at the mean of this many of its entities, those that use it most.
NEAR_FLOOR = 0.1


def _phrases(index: Index, terms: list[Term], shares: np.ndarray) -> dict[str, np.ndarray]:
    """A name or a label fits by its share of the query, squared, times the query's share of it."""
    has = taken(index.phrases, np.array([term.stem for term in terms]), len(index.sizes))
    phrases = np.unique(has.indices)
    fits = (shares @ has)[phrases] ** 2 * np.minimum(has.sum(axis=0)[phrases] / np.maximum(index.sizes[phrases], 1), 1)
    found = {}
    for name, chosen in {"name": phrases < index.names, "label": phrases >= index.names}.items():
        holders = taken(index.holders, phrases[chosen], index.entities).tocoo()
        found[name] = np.zeros(index.entities, np.float32)
        np.maximum.at(found[name], holders.col, (fits[chosen][holders.row] * holders.data).astype(np.float32))
    return found


def _whitening(run: StoredRun) -> tuple[np.ndarray, np.ndarray]:
    """A mean of many vectors is drawn to the centre and to the broad directions. This undoes both."""
    sample = run.vectors[:: len(run.vectors) // 5000 + 1]
    centre = sample.sum(axis=0) / (len(sample) + 10)
    variances, axes = np.linalg.eigh((sample - centre).T @ (sample - centre))
    return centre, (axes * (variances.clip(0) + variances.mean() + 1e-6) ** -0.5 @ axes.T).astype(np.float32)


def _places(run: StoredRun, index: Index, terms: list[Term]) -> np.ndarray:
    centre, whitening = run.memo.get("whitening", lambda: _whitening(run))
    places = []
    for term in terms:
        holders, uses = (array[index.span(term.stem)] for array in index.uses[1:])
        most = np.argsort(-uses, kind="stable")[:MOST_AVERAGED]
        places.append(uses[most] @ run.vectors[holders[most]] / uses[most].sum() - centre)
    return unit(np.array(places, np.float32) @ whitening)


def prominence(run: StoredRun) -> np.ndarray:
    def find() -> np.ndarray:
        logs = np.log1p(np.asarray(run.corpus.popularity, np.float32))
        return logs / max(logs.max(), np.log(100))

    return run.memo.get("prominence", find)


def gather(run: StoredRun, index: Index, terms: list[Term]) -> dict[str, np.ndarray]:
    holding = np.array([index.holding(term.stem) for term in terms])
    rarity = np.log(1 + (index.entities - holding + 0.5) / (holding + 0.5))
    shares = (rarity / rarity.sum()).astype(np.float32)
    cosines = (
        _places(run, index, terms) @ run.vectors.T
        if run.has_vectors
        else np.zeros((len(terms), index.entities), np.float32)
    )
    space, words = shares @ cosines, np.zeros(index.entities, np.float32)
    for term, share, near in zip(terms, shares, cosines, strict=True):
        holders, uses = (array[index.span(term.stem)] for array in index.uses[1:])
        saturated = uses / (uses + SATURATION)
        words[holders] += share * saturated
        near[holders] = np.maximum(near[holders], saturated)
    every_word = shares @ np.log1p(cosines.clip(0) / NEAR_FLOOR) / np.log1p(1 / NEAR_FLOOR)
    return {"words": words, "space": space, "every word": every_word} | _phrases(index, terms, shares)
