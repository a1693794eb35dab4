"""Which entities a benchmark's terms name, and which pairs can be scored.

A rater thinks of each term's usual sense, or of a rarer one that fits the other term. So a pair's score is the mean of
four: the highest among the terms' first 1, 2, 4 and 8 senses. That needs no vectors, and no common scale.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cmf.corpus.stored import StoredCorpus
from cmf.evaluation.benchmarks import Benchmark
from cmf.runs.stored import StoredRun

DEPTHS = (1, 2, 4, 8)  # how many of a term's senses are considered
RARE_SENSE = 0.1  # a namesake with less than this share of the main sense's popularity is not what a rater meant


def _match(corpus: StoredCorpus, benchmark: Benchmark) -> pd.DataFrame:
    names, table = corpus.lookup, benchmark.pairs.copy()

    def find(term: str, part: str) -> tuple[int, str, str]:
        if part:
            return -1, "", f"not matched: marked as {part}, and entities are nouns"
        if found := names.match(term):
            return found.entity, corpus.names[found.entity], found.how
        return -1, "", f"not matched: {names.why_absent(term) or 'no such entity'}"

    for side in "12":
        asked = table[[f"term_{side}", f"part_{side}"]]
        distinct = asked.drop_duplicates()
        columns = [f"{column}_{side}" for column in ("row", "entity", "match")]
        found = pd.DataFrame([find(*both) for both in distinct.to_numpy()], distinct.index, columns)
        table[columns] = asked.merge(distinct.join(found), how="left")[columns].set_axis(table.index)
    table["covered"] = (table.row_1 >= 0) & (table.row_2 >= 0)
    unordered = pd.DataFrame(np.sort(table[["row_1", "row_2"]], axis=1)).assign(group=table.group)
    flags = [~table.covered, table.row_1 == table.row_2, unordered.duplicated()]
    table["flag"] = np.select(flags, ["dropped", "one entity twice", "repeated pair"], "")
    return table


def match(corpus: StoredCorpus, benchmark: Benchmark) -> pd.DataFrame:
    """Each pair with its entities (`row_1` and `row_2`, or -1), how they were found, and whether it is flagged."""
    return corpus.memo.get(("match", benchmark), lambda: _match(corpus, benchmark))


def report(corpus: StoredCorpus, benchmark: Benchmark) -> pd.DataFrame:
    """The matches, as a user sees them."""
    columns = ["term_1", "entity_1", "match_1", "term_2", "entity_2", "match_2", "rating", "flag"]
    table = match(corpus, benchmark)[columns]
    senses = _sense_pairs(corpus, benchmark).groupby("pair").nunique().reindex(table.index, fill_value=0)
    return table.assign(benchmark=benchmark.name, senses_1=senses.row_1, senses_2=senses.row_2)


def shared_pairs(runs: Sequence[StoredRun], benchmark: Benchmark, distinct: bool = False) -> np.ndarray:
    """The pairs that every run's corpus covers; with `distinct`, less the flagged ones."""
    tables = [match(run.corpus, benchmark) for run in runs]
    return np.logical_and.reduce([table.flag == "" if distinct else table.covered for table in tables])


def _sense_pairs(corpus: StoredCorpus, benchmark: Benchmark) -> pd.DataFrame:
    """For each covered pair, every two senses of its terms, the most prominent ones first."""
    covered = match(corpus, benchmark).query("covered")
    terms = pd.concat([covered.term_1, covered.term_2]).unique()
    senses = pd.Series({term: corpus.lookup.senses(term, RARE_SENSE)[: DEPTHS[-1]] for term in terms}, dtype=object)
    rows = senses.explode().astype(np.int64)
    ranked = pd.DataFrame({"row": rows, "rank": rows.groupby(level=0).cumcount()})
    pairs = covered[["term_1", "term_2"]].reset_index(names="pair")
    for side in "12":
        pairs = pairs.join(ranked.add_suffix(f"_{side}"), on=f"term_{side}")
    pairs["depth"] = np.maximum(pairs.rank_1, pairs.rank_2) + 1
    return pairs[["pair", "row_1", "row_2", "depth"]].reset_index(drop=True)


def _answers(run: StoredRun, benchmark: Benchmark) -> pd.DataFrame:
    """For each covered pair, its score and its closest senses."""
    senses = run.corpus.memo.get(("senses", benchmark), lambda: _sense_pairs(run.corpus, benchmark))
    senses = senses.assign(score=run.scorer.pairs(senses.row_1.to_numpy(), senses.row_2.to_numpy()))
    highest = [senses[senses.depth <= depth].groupby("pair").score.max() for depth in DEPTHS]
    closest = senses.sort_values("score", ascending=False, kind="stable").drop_duplicates("pair").set_index("pair")
    answers = closest.drop(columns="depth").assign(score=pd.concat(highest, axis=1).mean(axis=1))
    names = pd.array(run.corpus.names, "str")
    return answers.assign(**{f"entity_{side}": names[answers[f"row_{side}"].to_numpy()] for side in "12"})


def scored(run: StoredRun, benchmark: Benchmark, pairs: np.ndarray) -> pd.DataFrame:
    """The chosen pairs, which must be covered, with the run's score and the senses that it finds closest.

    Where it has no answer it gets its lowest score, so no pair is dropped.
    """
    table = match(run.corpus, benchmark)[pairs]
    answers = run.memo.get(("answers", benchmark), lambda: _answers(run, benchmark)).loc[table.index]
    answered = answers.score.notna()
    lowest = answers.score.min() if answered.any() else 0
    return table.assign(**answers.assign(score=answers.score.fillna(lowest), answered=answered))
