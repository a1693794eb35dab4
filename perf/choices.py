"""Generated users and items, for the speed of suggestions. Tastes are mixtures of genres, and popularity is skewed."""

from pathlib import Path

import numpy as np
import pandas as pd

GENRES, TASTES = 200, 4  # Each user draws on this many of the genres.


def write(folder: Path, cells: int) -> tuple[Path, Path]:
    """Write `cells` interactions, shaped like MovieLens 10M, and a fifth more of 2,000 users to test on."""
    known, test = folder / f"interactions-{cells}.csv", folder / f"interactions-{cells}-test.csv"
    if known.exists():
        return known, test
    random = np.random.default_rng(0)
    users, items = cells // 140, int(3.3 * cells**0.5)
    activity = random.lognormal(0, 0.9, users)
    owners = random.choice(users, int(1.35 * cells), p=activity / activity.sum())
    tastes = random.zipf(1.3, (users, TASTES)) % GENRES
    genres = tastes[owners, random.integers(TASTES, size=len(owners))]
    shelves = np.array([random.choice(items, items // 5, replace=False) for _ in range(GENRES)])
    chosen = shelves[genres, (shelves.shape[1] ** random.random(len(owners)) ** 0.6).astype(int) - 1]
    table = pd.DataFrame({"user_id": owners, "item_id": chosen}).drop_duplicates()
    is_held = (table.user_id < 2000) & (random.random(len(table)) < 0.2)
    table[is_held].to_csv(test, index=False)
    table[~is_held].head(cells).to_csv(known, index=False)
    return known, test
