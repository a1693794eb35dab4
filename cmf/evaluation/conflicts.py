"""Table 3: the pairs on which a run and people disagree most."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cmf.errors import CmfError
from cmf.evaluation.benchmarks import Benchmark
from cmf.evaluation.matching import scored, shared_pairs
from cmf.evaluation.scores import obstacle
from cmf.run.stored import StoredRun

UNDERRATED, OVERRATED = "people rank it higher", "the model ranks it higher"
SENSE_COLUMNS = ["closest_1", "closest_2", "shared_sense"]
OTHER_SENSES = "A pair's score counts its terms' other senses too, so those are named where they lie closer."


def senses_in_words(table: pd.DataFrame) -> pd.DataFrame:
    """Return the senses that each pair was matched to, and any closer ones. No entity is named twice in a pair."""
    matched = (table.entity_1 + " – " + table.entity_2).mask(table.entity_1 == table.entity_2, "both " + table.entity_1)
    closest = (table.closest_1 + " – " + table.closest_2).mask(table.closest_1 == "", "")
    return pd.DataFrame(
        {
            "matched to": matched,
            "closer senses": closest.mask(table.shared_sense != "", "both can mean " + table.shared_sense),
        }
    )


def ranks(run: StoredRun, benchmark: Benchmark) -> pd.DataFrame:
    """Return the run's rank and people's rank of each pair.

    Rank 1 is the most related. Tied pairs share the mean of their ranks; KORE is ranked within each seed.
    """
    pairs = shared_pairs([run], benchmark)
    if reason := obstacle(benchmark, pairs):
        raise CmfError(reason)
    table = scored(run, benchmark, pairs)
    both = table.groupby("group")[["score", "rating"]].rank(ascending=False)
    table = table.assign(model_rank=both.score, human_rank=both.rating, gap=both.score - both.rating)
    table["direction"] = np.select([table.gap > 0, table.gap < 0], [UNDERRATED, OVERRATED], "")
    columns = ["entity_1", "entity_2", "model_rank", "human_rank", "gap", "direction", "score", "rating", "answered"]
    return table[[*columns, "term_1", "term_2"]].assign(benchmark=benchmark.name).join(table[SENSE_COLUMNS])


def conflicts(run: StoredRun, benchmark: Benchmark, count: int = 10) -> pd.DataFrame:
    """Return the `count` largest gaps in each direction, indexed by their place in the benchmark."""
    table = ranks(run, benchmark)
    return pd.concat([table[table.gap > 0].nlargest(count, "gap"), table[table.gap < 0].nsmallest(count, "gap")])


def ranks_of_pair(runs: Sequence[StoredRun], benchmark: Benchmark, pair: int) -> pd.DataFrame:
    """Return one pair's ranks in each run, to show whether the other runs of a corpus miss it too."""
    rows = [{"run": run.name, "model": run.model, **ranks(run, benchmark).loc[pair]} for run in runs]
    return pd.DataFrame(rows)[["run", "model", "model_rank", "human_rank", "gap", "answered"]]
