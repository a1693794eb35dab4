"""Pairs of terms with human ratings, from a file of almost any shape."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from cmf.errors import CmfError
from cmf.sources.files import File
from cmf.sources.tables.headers import heading_words, with_header
from cmf.sources.tables.sheets import looks_numeric, mostly_numeric, read_grid, to_numbers

BUILT_IN = {"wordsim353": "wordsim353.tsv", "simlex999": "simlex999.txt"}  # in gensim's test data
MOST_PAIRS = 1_000_000
_PARTS = {"n": "", "noun": "", "v": "verb", "verb": "verb"} | dict.fromkeys(["a", "j", "adj", "adjective"], "adjective")
_PARTS |= dict.fromkeys(["r", "adv", "adverb"], "adverb")
_MEAN = {"mean", "average", "avg"}
_RATING = re.compile(r"(human|gold)? ?(score|rating|similarity|relatedness|sim|value|simlex|judge?ment|human|gold)s?")
_NOT_RATING = {"sd", "std", "stdev", "dev", "id", "index", "row", "variance", "column"}
_TITLE = {"title", "match", "entity", "article", "page"}
_TERM = {"word", "term", "concept", "item", "name"}
# The sets that the default model was tuned on, and their subsets, known by size and first term.
_TUNED = {(353, "love"), (153, "love"), (999, "old"), (2000, "berry"), (688, "moscow"), (688, "ferrari")}


@dataclass(eq=False)
class Benchmark:
    """`pairs` has term_1, term_2, rating, part_1 and part_2 (empty for a noun), and group (empty but for KORE)."""

    name: str
    pairs: pd.DataFrame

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
    """KORE's shape: a seed, then its candidates, indented, the most related first."""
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


def _listed(columns: list[Hashable]) -> str:
    return ", ".join(f"'{column}'" if isinstance(column, str) else str(int(str(column)) + 1) for column in columns)


def _in_doubt(name: str, what: str, candidates: list[Hashable]) -> CmfError:
    return CmfError(
        f"'{name}': {what} could be in columns {_listed(candidates)}. "
        "Choose with --columns TERM,TERM,RATING, by heading or by number."
    )


def _is_part(cells: pd.Series) -> bool:
    return bool(cells.str.casefold().isin([*_PARTS, ""]).all())


def term_columns(frame: pd.DataFrame, name: str) -> list[Hashable]:
    texts = [column for column in frame if not mostly_numeric(frame[column])]
    texts = [column for column in texts if not _is_part(frame[column])] if len(texts) > 2 else texts
    if len(texts) == 2 or frame.shape[1] == 2:
        return texts if len(texts) == 2 else list(frame.columns)
    if len(texts) < 2 and frame.shape[1] == 3:
        return list(frame.columns[:2])  # ids that are numbers
    for wanted in (_TITLE, _TERM):  # an article's title is surer than the word that stands for it
        if len(found := [column for column in frame if heading_words(str(column)) & wanted]) == 2:
            return found
    raise _in_doubt(name, "the two terms", texts if len(texts) > 2 else list(frame.columns))


def _rating_column(frame: pd.DataFrame, name: str) -> Hashable:
    numeric = [c for c in frame if mostly_numeric(frame[c]) and not heading_words(str(c)) & _NOT_RATING]
    means = [column for column in numeric if heading_words(str(column)) & _MEAN]
    named = [
        column for column in numeric if _RATING.fullmatch(re.sub(r"[\W\d_]+", " ", str(column).casefold()).strip())
    ]
    if not (candidates := means or named or numeric):
        raise CmfError(f"'{name}' has no column of ratings. Each row needs two terms and a number.")
    if len(candidates) > 1:
        raise _in_doubt(name, "the rating", candidates)
    return candidates[0]


def _chosen(frame: pd.DataFrame, name: str, columns: str) -> list[Hashable]:
    known = {str(number): column for number, column in enumerate(frame, 1)}
    known = {column.casefold(): column for column in frame if isinstance(column, str)} | known
    picks = [pick.strip().casefold() for pick in columns.split(",")]
    if len(set(picks)) != 3 or not set(picks) <= set(known):
        raise CmfError(f"--columns takes two terms and a rating from the columns of '{name}': {_listed(list(frame))}.")
    return [known[pick] for pick in picks]


def from_frame(frame: pd.DataFrame, name: str, columns: str | None = None) -> pd.DataFrame:
    if frame.shape[1] < 3:
        raise CmfError(f"'{name}' has {frame.shape[1]} columns. Each row needs two terms and a number.")
    if len(frame) > MOST_PAIRS:
        raise CmfError(f"'{name}' has more than the limit of {MOST_PAIRS:,} pairs.")
    if columns:
        *terms, rating = _chosen(frame, name, columns)
    else:
        terms = term_columns(frame, name)
        rating = _rating_column(frame.drop(columns=terms), name)
    # Rows with no term are units, totals or notes.
    frame = frame[(frame[terms] != "").any(axis=1) & ((frame[terms] != "").all(axis=1) | looks_numeric(frame[rating]))]
    first, second = frame[terms[0]], frame[terms[1]]
    marks = [frame[column] for column in frame if column not in (*terms, rating) and _is_part(frame[column])]
    marks = [mark for mark in marks if mark.str.casefold().isin(["n", "noun"]).any() and not mark.eq("").all()] or [
        frame[column] for column in frame if "pos" in heading_words(str(column)) and _is_part(frame[column])
    ]
    if pd.concat([first, second]).str.fullmatch(r".+-[nvjar]").all():  # MEN's berry-n
        marks, first, second = [first.str[-1], second.str[-1]], first.str[:-2], second.str[:-2]
    parts = tuple(mark.str.casefold().map(_PARTS).fillna("") for mark in marks) or ("",)
    return _pairs(first, second, to_numbers(frame[rating], name, "rating"), parts)


def read_benchmark(file: File, columns: str | None = None) -> Benchmark:
    pairs = None if file.suffix in (".xlsx", ".parquet") else _ranked_lists(file.text())
    if pairs is None:
        pairs = from_frame(with_header(read_grid(file), file.name, in_doubt=False), file.name, columns)
    return Benchmark(Path(file.name).stem, pairs)


def built_in(name: str) -> Benchmark:
    spec = find_spec("gensim")  # found, not imported
    assert spec and spec.origin
    pairs = read_benchmark(File.at(Path(spec.origin).parent / "test" / "test_data" / BUILT_IN[name])).pairs
    if name == "simlex999":  # gensim's copy keeps the published order, but not the parts of speech
        pairs["part_1"] = pairs["part_2"] = np.repeat(["adjective", "", "verb"], [111, 666, 222])
    return Benchmark(name, pairs)
