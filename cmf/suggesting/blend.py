"""A small softmax regression blends the evidence. It is fitted on cells that were held out of the relation."""

from dataclasses import dataclass
from functools import reduce
from operator import iadd

import numpy as np
import scipy  # It loads scipy.optimize on first use.
from scipy import sparse

from cmf.suggesting.cells import Asked
from cmf.suggesting.evidence import ABSOLUTE, LEADS, OF_FIELDS, Evidence, Product, greatest

SHORTLIST = 300  # For each query, this many answers are blended. The others rank below them.
CROWDED_SHORTLIST = 80
_LOG_FLOOR = 0.02
_PENALTY = 3  # It weighs the squared distance from the starting weights, beside the summed loss of the queries.


@dataclass
class Shortlist:
    names: list[str]  # These are the features.
    answers: np.ndarray  # query by place
    features: np.ndarray  # query by place by feature
    is_open: np.ndarray  # An answer that the query has, or that a filter bars, only pads the list.
    rough: np.ndarray  # This is a first score of every answer.


@dataclass(frozen=True)
class Bars:
    """These are the answers that may not be given."""

    cells: tuple[np.ndarray, np.ndarray]  # Each is a query and one of its answers.
    allowed: np.ndarray | None = None  # A filter lets only these answers through, for every query.

    def mark(self, scores: np.ndarray, value: float) -> np.ndarray:
        """Give the barred answers a value, in place."""
        scores[self.cells] = value
        if self.allowed is not None:
            scores[:, ~self.allowed] = value
        return scores


def _scaled(name: str, values: np.ndarray) -> np.ndarray:
    """Divide a kind of evidence by its greatest value for the query, in place."""
    np.maximum(values, 0, out=values)
    if name not in ABSOLUTE:
        values /= np.maximum(values.max(axis=1, keepdims=True), np.float32(1e-20))
    return values


def _on_shortlist(products: dict[str, Product], answers: np.ndarray) -> dict[str, np.ndarray]:
    """Return each product's values for the listed answers.

    Gathering the answers' rows is what takes the time, so products that share a table do it once.
    """
    found: dict[str, np.ndarray] = {}
    for table in {id(product.right): product.right for product in products.values()}.values():
        sharing = {name: product.left for name, product in products.items() if product.right is table}
        values = table[answers] @ np.stack(list(sharing.values()), axis=2)
        found |= {name: values[:, :, place] for place, name in enumerate(sharing)}
    return found


def shortlist(evidence: Evidence, asked: Asked, bars: Bars, fewest: int = 0) -> Shortlist:
    """Return each query's most promising answers, with each kind of evidence and its logarithm as features.

    The evidence of the fields counts apart for an answer that is new.
    """
    lazy = {name: one for name, one in evidence.items() if isinstance(one, Product) and asked.is_crowded}
    whole = {
        name: one.whole() if isinstance(one, Product) else one
        for name, one in evidence.items()
        if not callable(one) and (name not in lazy or name in LEADS)
    }
    if len(whole) == 1:
        rough = whole.popitem()[1]
    else:
        whole = {name: _scaled(name, bars.mark(values, 0)) for name, values in whole.items()}
        rough = reduce(iadd, map(np.square, whole.values()))
    answers = greatest(bars.mark(rough, -np.inf), max(CROWDED_SHORTLIST if asked.is_crowded else SHORTLIST, fewest))
    is_open = np.take_along_axis(rough, answers, 1) > -np.inf
    plain = {name: np.take_along_axis(values, answers, 1) for name, values in whole.items() if name not in lazy}
    plain |= {name: _scaled(name, values * is_open) for name, values in _on_shortlist(lazy, answers).items()}
    plain |= {name: one(answers) for name, one in evidence.items() if callable(one)}
    if of_fields := [name for name in plain if name in OF_FIELDS]:
        is_new = (asked.popularity[answers] == 0).astype(np.float32)
        plain |= {f"new, and {name}": plain[name] * is_new for name in of_fields} | {"new": is_new}
    stacked = np.stack(list(plain.values()), axis=2, dtype=np.float32)
    logs = np.log1p(stacked / _LOG_FLOOR) / np.float32(np.log1p(1 / _LOG_FLOOR))
    names = [*plain, *(f"log {name}" for name in plain)]
    return Shortlist(names, answers, np.concatenate([stacked, logs], axis=2), is_open, rough)


@dataclass
class Examples:
    """These are shortlists on which a held-out answer stands."""

    names: list[str]
    features: np.ndarray
    is_open: np.ndarray
    is_right: np.ndarray

    @classmethod
    def of(cls, listed: Shortlist, held: sparse.csr_array) -> tuple["Examples", np.ndarray]:
        """Return the examples, and which of the queries gave one."""
        is_right = (np.take_along_axis(held.toarray(), listed.answers, 1) > 0) & listed.is_open
        useful = is_right.any(axis=1)
        return cls(listed.names, listed.features[useful], listed.is_open[useful], is_right[useful]), useful

    def __len__(self) -> int:
        return len(self.features)

    def take(self, which: np.ndarray) -> "Examples":
        return Examples(self.names, self.features[which], self.is_open[which], self.is_right[which])


def joined(parts: list[Examples]) -> Examples:
    arrays = zip(*((part.features, part.is_open, part.is_right) for part in parts), strict=True)
    return Examples(parts[0].names, *map(np.concatenate, arrays))


def first_guess(names: list[str]) -> dict[str, float]:
    return {name: 0.0 if "new" in name else 0.5 for name in names}


def fit(examples: Examples, prior: dict[str, float] | None = None) -> dict[str, float]:
    """Return the weights that minimise the cross-entropy. Few examples leave them near the `prior`."""
    guess = np.array([(prior or first_guess(examples.names))[name] for name in examples.names])
    if not len(examples):
        return dict(zip(examples.names, guess.tolist(), strict=True))
    flat = examples.features.reshape(-1, len(guess))
    counts = examples.is_right.sum(axis=1, keepdims=True)
    targets, say = (examples.is_right / np.sqrt(counts)).astype(np.float32), np.sqrt(counts).astype(np.float32)
    closed = np.where(examples.is_open, np.float32(0), np.float32(-1e9))
    wanted = targets.ravel() @ flat

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = (flat @ weights.astype(np.float32)).reshape(closed.shape) + closed
        greatest = scores.max(axis=1, keepdims=True)
        shares = np.exp(scores - greatest)
        totals = shares.sum(axis=1, keepdims=True)
        value = (say * (np.log(totals) + greatest)).sum(dtype=np.float64) - wanted @ weights
        slope = (shares * (say / totals)).ravel() @ flat - wanted
        return value + _PENALTY / 2 * np.square(weights - guess).sum(), slope + _PENALTY * (weights - guess)

    found = scipy.optimize.minimize(loss, guess, jac=True, method="L-BFGS-B", options={"maxiter": 80})
    return dict(zip(examples.names, found.x.tolist(), strict=True))


def chances(listed: Shortlist, weights: np.ndarray) -> np.ndarray:
    """Return each listed answer's chance of being the one that is missing. `weights` has a row for each query."""
    scores = np.where(listed.is_open, np.einsum("qpf,qf->qp", listed.features, weights), -1e9)
    shares = np.exp((scores - scores.max(axis=1, keepdims=True)).astype(np.float64))
    return np.where(listed.is_open, shares / shares.sum(axis=1, keepdims=True), -np.inf)
