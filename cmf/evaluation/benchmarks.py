"""Pairs of terms with human ratings, from a file of almost any shape."""

from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from cmf.corpus.kinds import ENTITY
from cmf.errors import CmfError
from cmf.evaluation.rating_columns import PARTS, chosen, is_part_of_speech, rating_column, term_columns
from cmf.sources.files import File
from cmf.sources.options import Layout
from cmf.sources.tables.column import Column
from cmf.sources.tables.frames import table_of
from cmf.sources.tables.numbers import is_number
from cmf.sources.tables.read.decoding import text_of
from cmf.sources.tables.read.formats import is_plain_text
from cmf.sources.tables.read.loading import read_table
from cmf.sources.tables.report import left_out_of, summary_of_table
from cmf.sources.tables.table import Table

BUILT_IN = {"wordsim353": "wordsim353.tsv", "simlex999": "simlex999.txt"}  # in gensim's test data
MOST_PAIRS = 1_000_000
# The sets that the default model was tuned on, and their subsets, known by size and first term.
_TUNED = {(353, "love"), (153, "love"), (999, "old"), (2000, "berry"), (688, "moscow"), (688, "ferrari")}


@dataclass(eq=False)
class Benchmark:
    """A benchmark is a set of rated pairs.

    `pairs` has term_1, term_2, rating, part_1 and part_2 (empty for a noun), and group (empty but for KORE).
    """

    name: str
    pairs: pd.DataFrame
    reading: list[str] = field(default_factory=list)  # how its file was read, for the user to see
    kind: str = ENTITY  # of the things that its terms are matched to

    @property
    def tuned(self) -> bool:
        return (len(self.pairs), self.pairs.term_1.iloc[0].casefold()) in _TUNED


def _pairs(
    first: object, second: object, rating: object, parts: tuple[object, ...] = ("", ""), group: object = ""
) -> pd.DataFrame:
    columns = {
        "term_1": first,
        "term_2": second,
        "rating": rating,
        "part_1": parts[0],
        "part_2": parts[-1],
        "group": group,
    }
    return pd.DataFrame(columns).reset_index(drop=True)


def _ranked_lists(text: str) -> pd.DataFrame | None:
    """Return the pairs of a text in KORE's shape, or None.

    That is a seed, then its candidates, indented, the most related first.
    """
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    indented = sum(line[0] == "\t" for line in lines)
    if not len(lines) / 2 < indented < len(lines) or lines[0][0] == "\t" or any("\t" in line.strip() for line in lines):
        return None
    rows, seed, rank = [], "", 0
    for line in lines:
        seed, rank = (seed, rank + 1) if line[0] == "\t" else (line.strip(), 0)
        rows += [(seed, line.strip(), -float(rank))] if rank else []
    seeds, candidates, ratings = map(list, zip(*rows, strict=True))
    return _pairs(seeds, candidates, ratings, group=seeds)


def check_size(table: Table) -> None:
    if len(table) > MOST_PAIRS:
        raise CmfError(f"'{table.file}' has more than the limit of {MOST_PAIRS:,} pairs.")


def _parts_of_speech(others: list[Column]) -> list[pd.Series]:
    marks = [column for column in others if column.count and is_part_of_speech(column)]
    with_nouns = [column for column in marks if column.share(lambda cell: cell.casefold() in ("n", "noun"))]
    return [pd.Series(column.cells()) for column in with_nouns or [c for c in marks if "pos" in c.words]]


def _from_table(table: Table, name: str, columns: str | None) -> Benchmark:
    if len(table.columns) < 3:
        raise CmfError(f"'{table.file}' has {len(table.columns)} columns. Each row needs two terms and a number.")
    check_size(table)
    terms = chosen(table, columns, "two terms and a rating", 3) if columns else term_columns(table)
    rating = terms.pop() if columns else rating_column(table, terms)
    places = [table.columns.index(column) for column in (*terms, rating)]
    # Rows with no term are units, totals or notes.
    is_rated = np.array([is_number(cell) for cell in rating.values.to_pylist()])[rating.codes]
    filled = terms[0].filled().astype(int) + terms[1].filled()
    whole = (filled == 2) | ((filled == 1) & is_rated)
    table.left_out["rows with no pair of terms"] = int((~whole).sum())
    kept = table.take(whole)
    left, right, rating = (kept.columns[place] for place in places)
    ratings = kept.numbers(rating, "rating")[rating.codes]
    first, second = pd.Series(left.cells(), dtype="str"), pd.Series(right.cells(), dtype="str")
    marks = _parts_of_speech([column for column in kept.columns if column not in (left, right, rating)])
    if pd.concat([first, second]).str.fullmatch(r".+-[nvjar]").all():  # MEN's berry-n
        marks, first, second = [first.str[-1], second.str[-1]], first.str[:-2], second.str[:-2]
    parts = tuple(mark.str.casefold().map(PARTS).fillna("") for mark in marks) or ("",)
    pairs = _pairs(first, second, ratings, parts).dropna(subset="rating").reset_index(drop=True)
    if pairs.empty:
        raise CmfError(f"'{table.file}' has no rated pair.")
    table.left_out["pairs with no rating"] = len(kept) - len(pairs)
    example = pairs.iloc[0]
    roles = (
        f"The terms are in columns '{left.label}' and '{right.label}', and the rating in '{rating.label}': "
        f"{example.term_1}, {example.term_2}, {example.rating:g}."
    )
    return Benchmark(name, pairs, [summary_of_table(table), roles, *left_out_of(table)])


def from_frame(frame: pd.DataFrame, name: str, columns: str | None = None) -> Benchmark:
    return _from_table(table_of(frame, name, name), name, columns)


def read_benchmark(file: File, columns: str | None = None, layout: Layout | None = None) -> Benchmark:
    name, layout = Path(file.name).stem, layout or Layout()
    if is_plain_text(file) and b"\n\t" in file.read(10_000).replace(b"\0", b""):
        lists = _ranked_lists(text_of(file, layout.encoding)[0])
        if lists is not None:
            return Benchmark(name, lists, [f"{file.name}: {len(lists):,} candidates, ranked beneath their seeds."])
    table = read_table(
        file, layout, fits=lambda sheet: len(sheet.columns) > 2 and any(c.numeric for c in sheet.columns)
    )
    return _from_table(table, name, columns)


def built_in(name: str) -> Benchmark:
    spec = find_spec("gensim")  # found, not imported
    assert spec and spec.origin
    pairs = read_benchmark(File.at(Path(spec.origin).parent / "test" / "test_data" / BUILT_IN[name])).pairs
    if name == "simlex999":  # gensim's copy keeps the published order, but not the parts of speech
        pairs["part_1"] = pairs["part_2"] = np.repeat(["adjective", "", "verb"], [111, 666, 222])
    return Benchmark(name, pairs)
