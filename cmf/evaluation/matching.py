"""Which entities a benchmark's terms name, and which pairs can be scored."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from cmf.corpus.corpus import Corpus
from cmf.evaluation.benchmarks import Benchmark
from cmf.models.run import Run


@lru_cache(maxsize=64)
def match(corpus: Corpus, benchmark: Benchmark) -> pd.DataFrame:
    """Each pair with its entities (`id_1` and `id_2`, or -1), how they were found, and whether it is flagged."""
    names, table = corpus.lookup, benchmark.pairs.copy()

    def find(term: str, part: str) -> tuple[int, str, str]:
        if part:
            return -1, "", f"not matched: marked as {part}, and entities are nouns"
        if found := names.match(term):
            return found.entity, corpus.names[found.entity], found.how
        return -1, "", f"not matched: {names.why_absent(term) or 'no such entity'}"

    for side in "12":
        found = [find(term, part) for term, part in zip(table[f"term_{side}"], table[f"part_{side}"], strict=True)]
        for position, column in enumerate(("id", "entity", "match")):
            table[f"{column}_{side}"] = [row[position] for row in found]
    table["covered"] = (table.id_1 >= 0) & (table.id_2 >= 0)
    unordered = pd.DataFrame(np.sort(table[["id_1", "id_2"]], axis=1)).assign(group=table.group)
    flags = [~table.covered, table.id_1 == table.id_2, unordered.duplicated()]
    table["flag"] = np.select(flags, ["dropped", "one entity twice", "repeated pair"], "")
    return table


def report(corpus: Corpus, benchmark: Benchmark) -> pd.DataFrame:
    """The matches, as a user sees them."""
    columns = ["term_1", "entity_1", "match_1", "term_2", "entity_2", "match_2", "rating", "flag"]
    return match(corpus, benchmark)[columns].assign(benchmark=benchmark.name)


def shared_pairs(runs: Sequence[Run], benchmark: Benchmark, distinct: bool = False) -> np.ndarray:
    """The pairs that every run's corpus covers; with `distinct`, less the flagged ones."""
    tables = [match(run.corpus, benchmark) for run in runs]
    return np.logical_and.reduce([table.flag == "" if distinct else table.covered for table in tables])


@lru_cache(maxsize=256)
def _answers(run: Run, benchmark: Benchmark) -> np.ndarray:
    table = match(run.corpus, benchmark)
    scores, covered = np.full(len(table), np.nan), table[table.covered]
    scores[table.covered] = run.scorer.pairs(covered.id_1.to_numpy(), covered.id_2.to_numpy())
    return scores


def scored(run: Run, benchmark: Benchmark, pairs: np.ndarray) -> pd.DataFrame:
    """The chosen pairs with the run's score. Where it has no answer it gets its lowest, so no pair is dropped."""
    table, scores = match(run.corpus, benchmark)[pairs], _answers(run, benchmark)[pairs]
    answered = ~np.isnan(scores)
    return table.assign(
        score=np.where(answered, scores, scores[answered].min() if answered.any() else 0), answered=answered
    )
