"""Which columns of a file of pairs hold the two terms, and which the rating."""

import re
from collections.abc import Callable, Sequence
from itertools import combinations, islice

from cmf.errors import CmfError
from cmf.sources.options import Answer, Question
from cmf.sources.tables.column import Column, Form
from cmf.sources.tables.table import Table
from cmf.sources.tables.words import FIRST, ORDINALS, SECOND, are_twins

PARTS = {"n": "", "noun": "", "v": "verb", "verb": "verb"} | dict.fromkeys(["a", "j", "adj", "adjective"], "adjective")
PARTS |= dict.fromkeys(["r", "adv", "adverb"], "adverb")
_MEAN = {"mean", "average", "avg"}
_RATING = {"score", "rating", "similarity", "relatedness", "sim", "value", "simlex", "lex", "human", "gold"}
_RATING |= {"judgment", "judgement", "judgments", "judgements"}
_NOT_RATING = {"sd", "std", "stdev", "dev", "id", "index", "row", "variance"}
_TITLE = {"title", "match", "entity", "article", "page"}
_TERM = {"word", "term", "concept", "item", "name"}
_MOST_ANSWERS = 8


def is_part_of_speech(column: Column) -> bool:
    return column.share(lambda cell: cell.casefold() in PARTS) == 1


def _named(table: Table, columns: Sequence[Column]) -> str:
    """Return some columns as --columns takes them."""
    names = [table.address(column).removeprefix(f"{table.file}:") for column in columns]
    return ",".join(str(c.position) if "," in name else name for c, name in zip(columns, names, strict=True))


def _listed(columns: Sequence[Column]) -> str:
    return ", ".join(f"'{column.heading}'" if column.heading else column.label for column in columns[:20])


def _is_rating(column: Column) -> bool:
    return column.numeric and bool(column.words) and column.words <= _RATING | _MEAN


def _headed_as_terms(columns: list[Column]) -> list[list[Column]]:
    twins = [pair for pair in combinations(columns, 2) if are_twins(pair[0].heading, pair[1].heading)]
    pairs = [sorted(pair, key=lambda column: re.findall(r"\d+", column.heading)) for pair in twins]
    pairs += [[a, b] for a in columns for b in columns if a is not b and a.words & FIRST and b.words & SECOND]
    return [pair for pair in pairs if not any(_is_rating(column) or column.form is Form.DECIMAL for column in pair)]


def are_headings(columns: list[Column]) -> bool:
    """Tell whether a first row reads as the headings of pairs, even where a corpus has entities of those names."""
    usual = FIRST | SECOND | ORDINALS | _TERM | _TITLE | _RATING | {"query", "candidate", "neighbor", "neighbour"}
    return bool(_headed_as_terms(columns)) or all(column.words and column.words <= usual for column in columns)


def _numbered_terms(columns: list[Column]) -> list[Column]:
    """Return those of three columns that are not the rating, where some hold ids that are numbers."""
    ratings = [column for column in columns if _is_rating(column)]
    ratings = ratings or [column for column in columns if column.form is Form.DECIMAL]
    if not ratings and columns[2].span and all(not c.span or c.span.stop >= columns[2].span.stop for c in columns):
        ratings = columns[2:]
    if not ratings and columns[2].span and columns[2].span.stop <= 11:
        ratings = columns[2:]
    return [column for column in columns if column not in ratings]


def _possible_terms(table: Table, known: Callable[[str], bool] | None) -> list[Column]:
    """Return the columns that could hold the terms. There are two, unless the file leaves it open."""
    columns = [column for column in table.columns[:50] if column.count and not table.is_index(column)]
    if len(columns) == 2:
        return columns
    texts = [column for column in columns if not column.numeric]
    texts = [column for column in texts if not is_part_of_speech(column)] if len(texts) > 2 else texts
    headed = _headed_as_terms(columns)
    for wanted in (_TITLE, _TERM) if len(texts) != 2 else ():  # a title is surer than the word that stands for it
        if len(found := [column for column in texts or columns if column.words & wanted]) == 2:
            return found
    if worded := [pair for pair in headed if set(pair) <= set(texts)]:
        headed = worded
    if len(headed) == 1 and (worded or len(texts) != 2):
        return headed[0]
    if known and len(found := [column for column in columns if column.share(known) > 0.3]) == 2:
        return found
    if len(texts) >= 2:
        return texts
    return _numbered_terms(columns) if len(columns) == 3 and not known else columns


def term_columns(table: Table, known: Callable[[str], bool] | None = None) -> list[Column]:
    """Return the two columns of terms, or ask which they are.

    `known` tells the names of entities. Without it, the file has ratings too.
    """
    terms = _possible_terms(table, known)
    if len(terms) == 2:
        return terms
    terms = terms if len(terms) > 2 else table.columns
    answers = []
    for pair in islice(combinations(terms, 2), _MOST_ANSWERS):
        rating = [] if known else _possible_ratings(table, pair)[:1]
        if known or rating:
            answers.append(Answer(_listed(pair), {"columns": _named(table, [*pair, *rating])}))
    if not answers:
        raise _no_ratings(table)
    raise Question(f"'{table.file}': the two terms could be in columns {_listed(terms)}.", answers)


def _possible_ratings(table: Table, terms: Sequence[Column]) -> list[Column]:
    numeric = [column for column in table.columns if column.numeric and column not in terms]
    numeric = [column for column in numeric if not column.words & _NOT_RATING and not table.is_index(column)]
    sure = [column for column in numeric if _is_rating(column)]
    if not sure:
        return numeric
    if any(column.words & _MEAN for column in sure):  # of the raters' own columns, which are numbered
        sure = [column for column in sure if column.words & _MEAN or not re.search(r"\d", column.heading)]
    return [column for column in numeric if column in sure or column.words & _MEAN]


def _no_ratings(table: Table) -> CmfError:
    return CmfError(f"'{table.file}' has no column of ratings. Each row needs two terms and a number.")


def rating_column(table: Table, terms: list[Column]) -> Column:
    ratings = _possible_ratings(table, terms)
    if not ratings:
        raise _no_ratings(table)
    if len(ratings) > 1:
        answers = [Answer(_listed([c]), {"columns": _named(table, [*terms, c])}) for c in ratings[:_MOST_ANSWERS]]
        raise Question(f"'{table.file}': the rating could be in columns {_listed(ratings)}.", answers)
    return ratings[0]


def chosen(table: Table, columns: str, wanted: str, count: int = 2) -> list[Column]:
    """Return the user's own choice, by heading or by position."""
    known = {column.heading.casefold(): column for column in reversed(table.columns)}
    known |= {str(column.position): column for column in table.columns}
    picks = [known.get(pick.strip().casefold()) for pick in columns.split(",")]
    found = [pick for pick in picks if pick]
    if len(picks) != count or len(set(found)) != count:
        raise CmfError(f"Choose {wanted} from the columns of '{table.file}': {_listed(table.columns)}.")
    return found
