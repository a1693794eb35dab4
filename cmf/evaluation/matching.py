"""Which entities a benchmark's terms name, and which pairs can be scored.

A rater thinks of each term's usual sense, or of a rarer one that fits the other term. So a pair's score is the mean of
four: the highest among the terms' first 1, 2, 4 and 8 senses. That needs no vectors, and no common scale.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from cmf.corpus.kinds import ENTITY
from cmf.corpus.stored import StoredCorpus
from cmf.evaluation.benchmarks import Benchmark
from cmf.query.pairs import scores_of_rows
from cmf.query.resolving import column_named
from cmf.run.stored import StoredRun

DEPTHS = (1, 2, 4, 8)  # how many of a term's senses are considered
RARE_SENSE = 0.1  # a namesake with less than this share of the main sense's popularity is not what a rater meant

Found = tuple[int, str, str]  # a row or -1, its name, and how it was found


def _find_entity(corpus: StoredCorpus, term: str, part: str) -> Found:
    if part:
        return -1, "", f"not matched: marked as {part}, and entities are nouns"
    if found := corpus.lookup.match(term):
        return found.entity, corpus.names[found.entity], found.how
    return -1, "", f"not matched: {corpus.lookup.why_absent(term) or 'no such entity'}"


def _find_column(run: StoredRun, kind: str, term: str, part: str) -> Found:
    hit = column_named(run, term, kind)
    return (hit.row, hit.name, kind) if hit else (-1, "", f"not matched: no such {kind}")


def _match(benchmark: Benchmark, find: Callable[[str, str], Found]) -> pd.DataFrame:
    table = benchmark.pairs.copy()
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
    """Return each pair with its entities (`row_1` and `row_2`, or -1), how they were found, and any flag."""
    return corpus.memo.get(("match", benchmark), lambda: _match(benchmark, partial(_find_entity, corpus)))


def match_in(run: StoredRun, benchmark: Benchmark) -> pd.DataFrame:
    """Match terms to the benchmark's kind of thing. Unlike entities, labels and words differ from run to run."""
    if benchmark.kind == ENTITY:
        return match(run.corpus, benchmark)
    return run.memo.get(("match", benchmark), lambda: _match(benchmark, partial(_find_column, run, benchmark.kind)))


def report(corpus: StoredCorpus, benchmark: Benchmark) -> pd.DataFrame:
    """Return the matches, as a user sees them."""
    columns = ["term_1", "entity_1", "match_1", "term_2", "entity_2", "match_2", "rating", "flag"]
    table = match(corpus, benchmark)[columns]
    senses = _sense_pairs(corpus, benchmark).groupby("pair").nunique().reindex(table.index, fill_value=0)
    return table.assign(benchmark=benchmark.name, senses_1=senses.row_1, senses_2=senses.row_2)


def shared_pairs(runs: Sequence[StoredRun], benchmark: Benchmark, distinct: bool = False) -> np.ndarray:
    """Return a mask of the pairs that every run's corpus covers. With `distinct`, flagged ones are left out."""
    tables = [match_in(run, benchmark) for run in runs]
    return np.logical_and.reduce([table.flag == "" if distinct else table.covered for table in tables])


def _sense_pairs(corpus: StoredCorpus, benchmark: Benchmark) -> pd.DataFrame:
    """Return every two senses of the terms of each covered pair, the most prominent ones first."""
    covered = match(corpus, benchmark).query("covered")
    terms = pd.concat([covered.term_1, covered.term_2]).unique()
    senses = pd.Series([corpus.lookup.senses(term, RARE_SENSE)[: DEPTHS[-1]] for term in terms], terms, object)
    rows = senses.explode().astype(np.int64)
    ranked = pd.DataFrame({"row": rows, "rank": rows.groupby(level=0).cumcount()})
    pairs = covered[["term_1", "term_2"]].reset_index(names="pair")
    for side in "12":
        pairs = pairs.join(ranked.add_suffix(f"_{side}"), on=f"term_{side}")
    pairs["depth"] = np.maximum(pairs.rank_1, pairs.rank_2) + 1
    return pairs[["pair", "row_1", "row_2", "depth"]].reset_index(drop=True)


def _answers(run: StoredRun, benchmark: Benchmark) -> pd.DataFrame:
    """Return each covered pair's score, and the senses that raised it above that of the matched ones.

    `closest_1` and `closest_2` are two different entities, and are empty unless they beat the matched pair.
    `shared_sense` is a further sense that both terms have.
    """
    matched = match_in(run, benchmark).query("covered")
    answers = pd.DataFrame("", matched.index, ["closest_1", "closest_2", "shared_sense"])
    if benchmark.kind != ENTITY:
        rows = matched.row_1.to_numpy(), matched.row_2.to_numpy()
        return answers.assign(score=scores_of_rows(run, (benchmark.kind, benchmark.kind), *rows))
    senses = run.corpus.memo.get(("senses", benchmark), lambda: _sense_pairs(run.corpus, benchmark))
    senses = senses.assign(score=run.scorer.pairs(senses.row_1.to_numpy(), senses.row_2.to_numpy()))
    highest = [senses[senses.depth <= depth].groupby("pair").score.max() for depth in DEPTHS]
    is_one = senses.row_1 == senses.row_2
    ranked = senses[~is_one | (senses.depth == 1)].sort_values("score", ascending=False, kind="stable")
    closest = ranked.drop_duplicates("pair").query("depth > 1")
    shared = senses[is_one].drop_duplicates("pair").query("depth > 1")
    for column, pairs, rows in (
        ("closest_1", closest.pair, closest.row_1),
        ("closest_2", closest.pair, closest.row_2),
        ("shared_sense", shared.pair, shared.row_1),
    ):
        answers.loc[pairs, column] = [run.corpus.names[row] for row in rows]
    return answers.assign(score=pd.concat(highest, axis=1).mean(axis=1))


def scored(run: StoredRun, benchmark: Benchmark, pairs: np.ndarray) -> pd.DataFrame:
    """Return the chosen pairs, which must be covered, with the run's score and what `_answers` says of their senses.

    Where it has no answer it gets its lowest score, so no pair is dropped.
    """
    table = match_in(run, benchmark)[pairs]
    answers = run.memo.get(("answers", benchmark), lambda: _answers(run, benchmark)).loc[table.index]
    answered = answers.score.notna()
    lowest = answers.score.min() if answered.any() else 0
    return table.assign(**answers.assign(score=answers.score.fillna(lowest), answered=answered))
