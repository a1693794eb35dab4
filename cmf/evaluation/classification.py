"""Node classification by DeepWalk's protocol.

One logistic regression for each label is fitted on a share of the entities. Each of the others gets as many labels
as it has, the likeliest first. F1 is the mean over the splits, at the penalty whose mean is best.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cmf.errors import CmfError
from cmf.evaluation.labels import Labels, entity_of, label_key
from cmf.progress import Progress
from cmf.run import lineage
from cmf.run.stored import StoredRun

SPLITS = 5
INVERSE_PENALTIES = (1, 10, 100)  # scikit-learn's C
FEWEST_ENTITIES = 20
MOST_LABELS = 1000
COLUMNS = [
    "run",
    "model",
    "share",
    "micro_f1",
    "macro_f1",
    "micro_f1_sd",
    "c",
    "entities",
    "labels",
    "unanswered",
    "note",
]


def predict(known: np.ndarray, truth: np.ndarray, others: np.ndarray, counts: np.ndarray, c: float) -> np.ndarray:
    """Return a mask of the `counts` likeliest labels of each of `others`."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    odds = np.empty((len(others), truth.shape[1]), np.float32)
    for label, has in enumerate(truth.T):
        if has.all() or not has.any():
            odds[:, label] = np.inf if has.any() else -np.inf
            continue
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = LogisticRegression(C=c, max_iter=200).fit(known, has)
        odds[:, label] = others @ fitted.coef_[0].astype(np.float32) + fitted.intercept_[0]
    ranks = np.argsort(np.argsort(-odds, axis=1, kind="stable"), axis=1)
    return ranks < counts[:, None]


def f1_scores(truth: np.ndarray, predicted: np.ndarray) -> list[float]:
    """Return micro and macro F1. A label that is neither had nor given counts 0."""
    from sklearn.metrics import f1_score

    return [f1_score(truth, predicted, average=average, zero_division=0) for average in ("micro", "macro")]


def measure(vectors: np.ndarray, truth: np.ndarray, share: float, progress: Progress) -> dict[str, float]:
    """Return micro and macro F1 at the best penalty. `truth` is a mask of entity by label."""
    known_count = min(max(round(share * len(truth)), 1), len(truth) - 1)
    scores = np.empty((len(INVERSE_PENALTIES), SPLITS, 2))
    for split in range(SPLITS):
        known, others = np.split(np.random.default_rng(split).permutation(len(truth)), [known_count])
        for place, c in enumerate(INVERSE_PENALTIES):
            with threadpool_limits(1):
                predicted = predict(vectors[known], truth[known], vectors[others], truth[others].sum(axis=1), c)
            scores[place, split] = f1_scores(truth[others], predicted)
            progress.advance()
    best = int(scores[:, :, 0].mean(axis=1).argmax())
    micro, macro = scores[best].T
    spread = micro.std(ddof=1)
    return {"micro_f1": micro.mean(), "macro_f1": macro.mean(), "micro_f1_sd": spread, "c": INVERSE_PENALTIES[best]}


@dataclass(frozen=True)
class _Truth:
    rows: list[np.ndarray]  # the same entities, in each run
    mask: np.ndarray
    labels: list[str]
    unmatched: list[str]


def _truth(runs: Sequence[StoredRun], labels: Labels) -> _Truth:
    """Match the labels to the entities that all the runs have.

    They stand in the first corpus's order, so that the order of the file's lines changes nothing.
    """
    terms = labels.pairs.term.unique()
    rows = pd.DataFrame([[entity_of(run.corpus, term) for run in runs] for term in terms], terms, range(len(runs)))
    found = (rows >= 0).all(axis=1)
    pairs = labels.pairs[labels.pairs.term.map(found).astype(bool)]
    entities, places = np.unique(pairs.term.map(rows[0]), return_inverse=True)
    columns, names = pd.factorize(pairs.label, sort=True)
    if len(entities) < FEWEST_ENTITIES:
        raise CmfError(
            f"{len(entities)} of the {len(terms):,} entities of '{labels.name}' are in every run's corpus; "
            f"classification needs {FEWEST_ENTITIES}. Do its names or ids come from this corpus?"
        )
    if not 2 <= len(names) <= MOST_LABELS:
        raise CmfError(
            f"'{labels.name}' has {len(names):,} distinct labels; classification takes 2 to {MOST_LABELS:,}."
        )
    mask = np.zeros((len(entities), len(names)), bool)
    mask[places, columns] = True
    shared = rows[found].drop_duplicates(0).sort_values(0)
    return _Truth([shared[column].to_numpy() for column in shared], mask, list(names), list(terms[~found.to_numpy()]))


def _leak(run: StoredRun, labels: list[str]) -> str:
    """Say so if most of the labels, in any spelling, were learned from by the run or by one that it joined."""
    wanted = set(map(label_key, labels))
    for how, seen in {"": lineage.own_labels(run), " through the joined run": lineage.labels_of_joined(run)}.items():
        for relation, names in seen.items():
            if len(wanted.intersection(map(label_key, names))) > len(wanted) / 2:
                return f"trained on '{relation}'{how}, which has labels of these names"
    return ""


def classify(
    runs: Sequence[StoredRun], labels: Labels, share: float = 0.1, progress: Progress | None = None
) -> pd.DataFrame:
    """Return a row for each run, all on the same entities and splits. `attrs` has `notes` for the user."""
    if not 0 < share < 1 or not runs:
        raise CmfError("Classification takes at least one run, and a --share between 0 and 1, such as 0.1.")
    spaces = [run.space() for run in runs]  # a run without vectors says so
    truth, progress = _truth(runs, labels), progress or Progress()
    progress.begin("Classifying", len(runs) * SPLITS * len(INVERSE_PENALTIES))
    rows = []
    for run, space, entities in zip(runs, spaces, truth.rows, strict=True):
        figures = measure(space.vectors[entities], truth.mask, share, progress)
        counts = {
            "entities": len(entities),
            "labels": len(truth.labels),
            "unanswered": (~space.trained[entities]).sum(),
        }
        rows.append({"run": run.name, "model": run.model, "share": share, "note": _leak(run, truth.labels)})
        rows[-1] |= figures | counts
    table = pd.DataFrame(rows, columns=COLUMNS)
    leaks = [f"Run '{row['run']}' was {row['note']}, so its score is too high." for row in rows if row["note"]]
    table.attrs["notes"] = [labels.reading, *leaks]
    if truth.unmatched:
        examples = ", ".join(map(repr, truth.unmatched[:3]))
        table.attrs["notes"].append(f"Left out: {len(truth.unmatched):,} that name no entity, such as {examples}.")
    return table
