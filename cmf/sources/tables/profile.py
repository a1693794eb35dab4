"""What a column's heading and cells say of it, whatever table it stands in."""

import re
from collections import Counter

import numpy as np
import pyarrow.compute as pc

from cmf.sources.schemas import Role
from cmf.sources.tables import words
from cmf.sources.tables.column import SENTENCE_END, Column, Form, mean_words, once
from cmf.sources.tables.lists import items_of
from cmf.sources.tables.placeholders import is_placeholder

_ADDRESS = re.compile(
    r"'?https?://|www\.|data:\w+/|.+\.(jpe?g|png|gif|webp|svg)$|\S+\.pdf$|\S+@\S+\.\w+$|#[0-9a-fA-F]{6}$"
)
_BEFORE_AMOUNT = r"([-+~<>±$€£¥₹₩₺]*|R[$Mps]\.?|kr\.?|USD|EUR|CHF|INR)\s?"
_MEASURE = re.compile(_BEFORE_AMOUNT + r"\d[\d.,:'\" ]*[-–]?[\d.,$€£ ]*([%+]|[^\W\d]{1,8}\.?)?\+?")  # 90 min, $5, 3-4
_ABBREVIATION = re.compile(r"[A-Z\d]{1,5}")
_ID_ACRONYM = re.compile(r"(?!BID|GRID)[B-DF-HJ-NP-TV-Z]{1,3}ID")  # PMID is one. PAID has a vowel, as words do.
_LONGEST_TITLE = 15  # words, on average
_NUMBER = re.compile(r"\d[\d.,]*")
_TIME_OF_DAY = re.compile(r"(?i)\b[012]?\d(:[0-5][05]|\s?[ap]m)")
_STOCK_WORDS = 15
_MOST_FLAG_SPELLINGS = 8
_GRADE = re.compile(r"10([.,]0+)?|\d([.,]\d+)?")
_AMOUNT = re.compile(r"(\w?[$€£¥₹] ?)?0([^0]*|/0|[^0]*[ %].*)")


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _is_in_title_case(cell: str) -> bool:
    is_capitalised = 2 * sum(word[0].islower() for word in cell.split()) < len(cell.split()) - 1
    return is_capitalised and not SENTENCE_END.search(cell)


def _is_of_an_amount(wording: str, times: int) -> bool:
    """Tell whether several cells are worded as one amount is, such as "0% of 0 reviews", where 0 is any number."""
    return times > 1 and _AMOUNT.fullmatch(wording) is not None


@once
def items(column: Column) -> Column:
    return items_of(column).column


@once
def is_code(column: Column) -> bool:
    """Tell whether a column's cells are codes, which would mean nothing to a reader."""

    def is_coded(cell: str) -> bool:
        if " " in cell:
            return 2 * sum(map(str.isdigit, cell)) > len(cell)
        return _has_digit(cell) or cell.startswith("/")

    return column.numeric or column.share(is_coded) > 0.9


@once
def is_address(column: Column) -> bool:
    return column.share(_ADDRESS.match) > 0.5


@once
def is_flag(column: Column) -> bool:
    said = {cell.casefold() for cell in column.sample} if column.distinct <= _MOST_FLAG_SPELLINGS else None
    return said is not None and len(said) <= 3 and said <= words.YES_OR_NO


def says_yes_or_no(column: Column) -> bool:
    """Tell whether a column that has the role of a vector holds words such as yes and no, and not numbers."""
    if column.form is not Form.WORD:
        return False
    return column.share(lambda cell: cell.casefold() in words.YES_OR_NO or is_placeholder(cell)) > 0.5


def is_a_tick(column: Column) -> bool:
    """Tell whether a column says yes in some rows and no in others, or has a mark in some and nothing in others."""
    said = {cell.casefold() for cell in column.sample} if column.form is Form.WORD and is_flag(column) else set()
    return bool(said & words.YES and (said & words.NO or (said <= words.MARKS and column.count < len(column.codes))))


@once
def is_quantity(column: Column) -> bool:
    """Tell whether a column holds numbers, times, or amounts with a unit."""
    if column.form in (Form.WORD, Form.PROSE) and hinted(column) is not Role.ATTRIBUTE:
        cells = set(column.sample)
        wordings = Counter(_NUMBER.sub("0", cell) for cell in cells)
        amounts = sum(times for wording, times in wordings.most_common(3) if _is_of_an_amount(wording, times))
        measures = max(sum(bool(_MEASURE.fullmatch(cell)) for cell in cells), amounts)
        return measures > 0.6 * len(cells) and not column.separator and not is_headed_as_id(column)
    return column.form is not Form.BLOCK


def lists_hours(column: Column) -> bool:
    """Tell whether the cells set times of day among a few stock words, as opening hours do."""
    if column.form not in (Form.WORD, Form.PROSE) or column.share(_TIME_OF_DAY.search) < 0.8:
        return False
    used = Counter(re.findall(r"[^\W\d_]+", " ".join(column.sample).casefold()))
    return sum(times for _, times in used.most_common(_STOCK_WORDS)) >= 0.95 * used.total()


@once
def length(column: Column) -> float:
    """Return the mean number of words in a cell."""
    return mean_words(column.sample)


def telling_values(column: Column) -> np.ndarray:
    """Return whether each distinct value says something, and so is neither empty nor a placeholder."""
    return ~(column.empty_values | column.placeholders)


def holds_phrases(column: Column) -> bool:
    """Tell whether most cells are phrases of their own, and not names. Rows then share words more than whole cells."""
    return (
        length(column) >= 3 and column.distinct > max(0.6 * column.count, 20) and column.share(_is_in_title_case) < 0.2
    )


def is_positive(column: Column) -> bool:
    """Tell whether none of a column's numbers is zero or less, whatever its decimal mark."""
    return not pc.match_substring_regex(column.values, r"^(-|[0.,]+$)").true_count


def counts_rows(column: Column) -> bool:
    """Tell whether a column holds a run of whole numbers, one in each row."""
    return column.span is not None and column.distinct == len(column.codes) >= 0.9 * column.width


def is_plain_name(column: Column) -> bool:
    return hinted(column) is Role.NAME and column.words <= words.NAME


def is_part_of_a_name(column: Column) -> bool:
    """Tell whether a heading speaks of a part of a person's name, as 'first_name' and 'Surname' do."""
    return bool(column.words & words.NAME_PARTS) and len(column.words) == 2


def given_name_first(columns: list[Column]) -> list[Column]:
    return sorted(columns, key=lambda column: not column.words & words.GIVEN_NAME)


def is_headed_as_id(column: Column) -> bool:
    """Tell whether a heading speaks of an id. 'Invoice No' does, and 'Number of votes' and 'num_pages' do not."""
    counted = words.COUNTING.match(column.heading.rpartition(".")[2] or column.heading)
    is_acronym = _ID_ACRONYM.fullmatch(column.heading) and 2 * column.distinct > column.count
    return bool(column.words & words.ID or is_acronym) and not counted and not column.words & words.WEIGHT


def is_headed_as_unit(column: Column) -> bool:
    """Tell whether a column is headed as the unit of an amount, and holds several."""
    return bool(column.words) and column.words <= words.UNIT and column.form is Form.WORD and column.distinct > 1


@once
def hinted(column: Column) -> Role | None:
    """Return the role that the heading speaks of, if the cells agree. Amounts and times are attributes."""
    said = column.words
    if column.form is Form.BLOCK:
        return Role.VECTOR
    if said & words.TIME and not said & words.ID and (column.form is not Form.WORD or column.share(_has_digit) > 0.8):
        return Role.ATTRIBUTE
    if column.numeric:
        return _hint_of_numbers(column)
    if said & words.REMARK and is_address(column) and not is_headed_as_id(column):
        return Role.ATTRIBUTE
    if said & words.ALIAS:
        return Role.ALIAS
    if said & words.TEXT and not said & (words.TYPE | words.ID | words.WEIGHT | words.NAME):
        return Role.TEXT
    if "label" in said and not said & (words.CATEGORY - {"label"}):
        return Role.NAME if column.distinct > 0.7 * column.count and not column.separator else Role.CATEGORY
    sorts_nothing = column.distinct == column.count > 20 and not column.separator and length(column) < 4
    if said & words.CATEGORY and not said & words.FIRST - {"subject"} and not sorts_nothing:
        return Role.CATEGORY
    return Role.NAME if said & words.NAME and not is_headed_as_id(column) else None


def _hint_of_numbers(column: Column) -> Role | None:
    said = column.words
    if said == {"label"} and column.distinct == column.count > 2:
        return Role.NAME
    if is_headed_as_id(column):
        return Role.CATEGORY if said & words.CATEGORY else None
    if said & words.NOT_A_STRENGTH:
        return Role.ATTRIBUTE
    if said & words.WEIGHT or (said and said <= words.GRADE and column.share(_GRADE.fullmatch) == 1):
        return Role.WEIGHT
    is_class = said & words.CATEGORY and column.form is Form.INTEGER and not words.COUNTING.match(column.heading)
    return Role.CATEGORY if is_class else None


@once
def name_merit(column: Column) -> float:
    """Return how well a column would name the rows, or 0 if it cannot. Over 2, its heading says that it does."""
    hint, variety = hinted(column), column.distinct / max(column.count, 1)
    if column.separator or not column.count or (is_quantity(column) and hint is not Role.NAME) or is_address(column):
        return 0
    fullness = column.times[telling_values(column)].sum() / len(column.codes)
    if hint is Role.NAME:
        if column.words & (words.FIRST | words.SECOND | words.ORDINALS) - words.NAME_PARTS or column.distinct < 2:
            return 0.1 * variety * (column.distinct > 1 or column.count < 3)
        others = column.words - words.NAME - words.THING
        if others and not column.unique and (is_code(column) or others & words.CHOOSER or fullness < 0.5):
            return 0  # It is of something else, such as a row's file or its author.
        is_varied = variety > 0.15 or column.distinct > 50 or not others
        flaws = bool(others & words.CHOOSER) + is_code(column)
        plainness = 1 if column.words <= words.NAME else variety**2 * (not others)
        return 2 + 1.2 * variety * fullness + plainness - 0.5 * flaws if is_varied else 0
    if fullness <= 0.5:
        return 0
    if column.form is Form.PROSE and not hint and variety > 0.5 and length(column) < _LONGEST_TITLE:
        return 0.8 * (column.heading != "" and column.share(_is_in_title_case) > 0.7)  # Shops write long titles.
    if column.form is not Form.WORD or column.words & words.RELATIVE or is_headed_as_id(column) or is_flag(column):
        return 0
    if hint is Role.TEXT:  # A short description is what a product is called.
        is_a_title = column.unique and column.share(_is_in_title_case) > 0.7
        return 0.9 + 0.4 * is_a_title if length(column) > 1 and column.distinct > 2 else 0
    is_thing, abbreviated = column.words and column.words <= words.THING, column.share(_ABBREVIATION.fullmatch)
    if hint or variety <= (0.3 if is_thing else 0.7) or is_code(column):  # A product may come in several variants.
        return 0
    listing = column.share(lambda cell: cell.count(",") > 1)  # Keywords and addresses are as distinct as names.
    return (2 if is_thing and variety > 0.7 else 0) + variety + 0.2 * fullness - 0.3 * abbreviated - 0.5 * listing


def best_headed(named: list[Column]) -> Column | None:
    """Return the column whose heading speaks most plainly of a weight, unless two do so equally."""
    ranks = {
        c: (min(map(words.WEIGHT_ORDER.index, c.words & words.WEIGHT), default=len(words.WEIGHT)), len(c.words))
        for c in named
    }
    best = [column for column in named if ranks[column] == min(ranks.values())]
    return best[0] if len(best) == 1 else None


def self_pairs(first: Column, second: Column) -> tuple[int, float]:
    """Count the rows with one value in both columns, and how many such rows two unrelated numberings would give."""
    key = ("self pairs", id(second))
    if key not in first.facts:
        twin = np.where(first.empty_values, -1, first.codes_in(second.values))
        shared = twin >= 0
        by_chance = float(first.times[shared] @ second.times[twin[shared]].astype(float)) / len(first.codes)
        first.facts[key] = int((twin[first.codes] == second.codes).sum()), by_chance
    return first.facts[key]


def continues(column: Column, other: Column) -> bool:
    """Tell whether a column carries on another's list: it is headed alike, and draws on the same values."""
    return words.are_twins(other.heading, column.heading) and column.within(other) > 0.1


def is_copy(first: Column, second: Column) -> bool:
    return first.shared(second) > 0 and self_pairs(first, second)[0] > 0.5 * min(first.count, second.count)


def avoid_each_other(first: Column, second: Column, least: float) -> bool:
    """Tell whether hardly any row has one value in both columns, though chance would give `least` or more."""
    seen, by_chance = self_pairs(first, second)
    return by_chance >= least and 50 * seen < by_chance


def distinct_pairs(first: Column, second: Column) -> int:
    """Count the different pairs of values that two columns hold."""
    return len(np.unique(first.codes.astype(np.int64) * len(second.values) + second.codes))


def meet_once(first: Column, second: Column) -> bool:
    """Tell whether two columns single out the rows, and not by chance, as a make and a colour may."""
    rows = len(first.codes)
    alike = np.prod([np.square(column.times / rows).sum() for column in (first, second)])  # the chance for two rows
    by_chance = rows * (1 - np.exp(-rows * alike / 2))
    return bool(by_chance > 5 * (rows - distinct_pairs(first, second) + 1))
