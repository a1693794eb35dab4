"""How well a ranking finds the answers that were held out."""

import numpy as np

MEASURES = {"mrr": "MRR", "hits_at_10": "Hits@10", "recall_at_20": "Recall@20", "ndcg_at_20": "nDCG@20"}


def ranks_of(scores: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the place of each right answer among the wrong ones alone, from 1. The scores have no ties."""
    own = scores[right]
    wrong = np.sort(np.delete(scores, right))
    return 1 + len(wrong) - np.searchsorted(wrong, own, "right")


def metrics_of(ranks: np.ndarray) -> list[float]:
    """Return one query's sums: its cells, its reciprocal ranks and its hits, and then its recall and its nDCG."""
    places = np.sort(ranks) + np.arange(len(ranks))  # Here the other right answers take places too.
    ideal = (1 / np.log2(np.arange(min(len(ranks), 20)) + 2)).sum()
    gain = (1 / np.log2(places[places <= 20] + 1)).sum()
    return [len(ranks), (1 / ranks).sum(), (ranks <= 10).sum(), (places <= 20).mean(), gain / ideal]


def summary(sums: np.ndarray) -> dict[str, float]:
    """Return each measure with its 95% interval, which comes from resampling the queries."""

    def means(rows: np.ndarray) -> np.ndarray:
        return rows[:, 1:].sum(axis=0) / [rows[:, 0].sum(), rows[:, 0].sum(), len(rows), len(rows)]

    random = np.random.default_rng(0)
    low, high = np.percentile([means(random.choice(sums, len(sums))) for _ in range(300)], [2.5, 97.5], axis=0)
    found = dict(zip(MEASURES, means(sums), strict=True))
    for measure, ends in zip(MEASURES, zip(low, high, strict=True), strict=True):
        found[f"{measure}_low"], found[f"{measure}_high"] = ends
    return found | {"held_out": int(sums[:, 0].sum())}
