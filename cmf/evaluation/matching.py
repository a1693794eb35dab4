"""Which entities a benchmark's terms name, and which pairs can be scored."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cmf.corpus.corpus import Corpus
from cmf.evaluation.benchmarks import Benchmark
from cmf.explore.run import Run


def _match(corpus: Corpus, benchmark: Benchmark) -> pd.DataFrame:
    names, table = corpus.lookup, benchmark.pairs.copy()

    def find(term: str, part: str) -> tuple[int, str, str]:
        if part:
            return -1, "", f"not matched: marked as {part}, and entities are nouns"
        if found := names.match(term):
            return found.entity, corpus.names[found.entity], found.how
        return -1, "", f"not matched: {names.why_absent(term) or 'no such entity'}"

    for side in "12":
        found = [find(term, part) for term, part in zip(table[f"term_{side}"], table[f"part_{side}"], strict=True)]
        for position, column in enumerate(("row", "entity", "match")):
            table[f"{column}_{side}"] = [row[position] for row in found]
    table["covered"] = (table.row_1 >= 0) & (table.row_2 >= 0)
    unordered = pd.DataFrame(np.sort(table[["row_1", "row_2"]], axis=1)).assign(group=table.group)
    flags = [~table.covered, table.row_1 == table.row_2, unordered.duplicated()]
    table["flag"] = np.select(flags, ["dropped", "one entity twice", "repeated pair"], "")
    return table


def match(corpus: Corpus, benchmark: Benchmark) -> pd.DataFrame:
    """Each pair with its entities (`row_1` and `row_2`, or -1), how they were found, and whether it is flagged."""
    return corpus.memo.get(("match", benchmark), lambda: _match(corpus, benchmark))


def report(corpus: Corpus, benchmark: Benchmark) -> pd.DataFrame:
    """The matches, as a user sees them."""
    columns = ["term_1", "entity_1", "match_1", "term_2", "entity_2", "match_2", "rating", "flag"]
    return match(corpus, benchmark)[columns].assign(benchmark=benchmark.name)


def shared_pairs(runs: Sequence[Run], benchmark: Benchmark, distinct: bool = False) -> np.ndarray:
    """The pairs that every run's corpus covers; with `distinct`, less the flagged ones."""
    tables = [match(run.corpus, benchmark) for run in runs]
    return np.logical_and.reduce([table.flag == "" if distinct else table.covered for table in tables])


def _answers(run: Run, benchmark: Benchmark) -> np.ndarray:
    table = match(run.corpus, benchmark)
    scores, covered = np.full(len(table), np.nan), table[table.covered]
    scores[table.covered] = run.scorer.pairs(covered.row_1.to_numpy(), covered.row_2.to_numpy())
    return scores


def scored(run: Run, benchmark: Benchmark, pairs: np.ndarray) -> pd.DataFrame:
    """The chosen pairs with the run's score. Where it has no answer it gets its lowest, so no pair is dropped."""
    table = match(run.corpus, benchmark)[pairs]
    scores = run.memo.get(("answers", benchmark), lambda: _answers(run, benchmark))[pairs]
    answered = ~np.isnan(scores)
    return table.assign(
        score=np.where(answered, scores, scores[answered].min() if answered.any() else 0), answered=answered
    )
