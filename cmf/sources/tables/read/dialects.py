"""How a text file cuts its lines into cells, judged from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from cmf.sources.tables.column import end_as_sentences
from cmf.sources.tables.numbers import is_number
from cmf.sources.tables.words import KNOWN, NAME, TEXT, words_of

COMMENT = re.compile(r"[#%]+(\s|$)|```|sep=.$")  # "#tag" is a name, "# note" is not
_WELL_QUOTED = re.compile(r'"([^"]|"")*"')
_BRACKETS = re.compile(r'\b\w+://|\[[^][]*\]|\{[^{}]*\}|"\([^()]*\)"')
_USUAL = ("\t", ";", ",", "|", "->", "::")
_RARE = ("###", "^", "~")  # These stand in addresses and names too.
_COMMONEST_WORDS = {"the", "of", "and", "is", "in", "de", "la", "le", "der", "die", "und", "el", "il", "di"}
NO_SEPARATOR = "\n"
_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 2**21

csv.field_size_limit(2**31 - 1)


def first_lines(text: str) -> list[str]:
    lines = text[:_SAMPLE_CHARACTERS].split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    lines = [line for line in lines if line.strip()]
    return [line for line in lines if not COMMENT.match(line)] or lines


def _evenness(widths: Iterable[int]) -> float:
    """Return the share of lines that are cut alike."""
    counts = Counter(widths)
    return max((count for width, count in counts.items() if width > 1), default=0) / max(counts.total(), 1)


def _widths(lines: list[str], separator: str) -> list[int]:
    literal = [len(line.split() if separator == " " else line.split(separator)) for line in lines]
    if len(separator) > 1 or separator not in _USUAL:
        return literal
    parsed = [len(row) for row in csv.reader((f"{line}\n" for line in lines), delimiter=separator)]
    return parsed if separator in ",;" else max(literal, parsed, key=_evenness)  # Quoted cells may span lines.


def _are_sentences(lines: list[str]) -> bool:
    words = Counter(word for line in lines for word in line[:2000].split())
    commonest = {word for word, _ in words.most_common(10)}
    starts_with_ids = all(re.match(r"\S*\d", line) for line in lines)
    return words.total() >= 7 * len(lines) and len(commonest & _COMMONEST_WORDS) > 1 and not starts_with_ids


def separator_of(lines: list[str], is_called_csv: bool = False) -> str:
    """Return the first separator that cuts nearly every line alike. Names hold spaces and colons, so those come last.

    General sniffers weigh all candidates equally, and misread two columns of titles under a heading.
    """
    lines = [_BRACKETS.sub("[]", line) for line in lines]
    widths = {separator: _widths(lines, separator) for separator in (*_USUAL, " ", ":")}
    even = {separator: _evenness(found) for separator, found in widths.items()}
    cut = {separator: sum(width > 1 for width in found) / max(len(found), 1) for separator, found in widths.items()}
    heading = words_of(lines[0]) if lines and len(lines[0]) < 40 else frozenset()
    heads_texts = (heading & (NAME | TEXT) and heading <= KNOWN) or (heading and is_called_csv and even[" "] < 0.5)
    if heads_texts and max(even[separator] for separator in _USUAL) < 0.8:
        is_one_column = all(widths[separator][0] == 1 for separator in (*_USUAL, " "))
        if is_one_column and not all(map(is_number, lines[-1].split()[:1])):
            return "," if max(widths[","]) == 1 else NO_SEPARATOR
    if even[" "] == 1 and all(re.fullmatch(r"[^,;\t]* [^,;\t]* \d+(,\d+)?", line) for line in lines):
        return " "  # its commas are decimal marks
    if cut["\t"] > 0.8 and cut["\t"] >= max(cut[";"], cut[","]):
        return "\t"
    usual = max(_USUAL, key=even.__getitem__)
    if usual == "|" and even["::"] >= even["|"]:
        return "::"  # the bars are within a cell
    if even[usual] >= 0.5:
        return usual
    usual = max("\t;,", key=cut.__getitem__)
    is_punctuation = sum(2 * line.count(f"{usual} ") - line.count(usual) for line in lines) >= 0  # A space follows.
    if cut[usual] > 0.7 and not (is_punctuation and _are_sentences(lines)):
        return usual  # lines of any length
    if rare := [mark for mark in _RARE if _evenness(_widths(lines, mark)) == 1 > even[" "]]:
        return rare[0]
    if _are_sentences(lines) or end_as_sentences([line.rstrip() for line in lines]):
        return NO_SEPARATOR
    if even[":"] > max(even[" "], 0.8):
        return ":"
    return " " if cut[" "] > cut[usual] else usual


def quote_of(lines: list[str], separator: str) -> str:
    """Return the quotation mark. It is an apostrophe if only that cuts every line alike."""
    if separator not in (",", ";") or not any(f"{separator}'" in separator + line for line in lines):
        return '"'
    double, single = (_evenness(map(len, csv.reader(lines, delimiter=separator, quotechar=mark))) for mark in "\"'")
    return "'" if double < single == 1 else '"'


def rows_of(lines: Iterable[str], separator: str, quote: str = '"', strict: bool = True) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict)


def _quotes_are_a_writers(rows: list[list[str]]) -> bool:
    """Tell whether a program wrote the quotation marks.

    A program quotes all the text of a column, or else just the cells that need it.
    """
    quoted = [cell for row in rows for cell in row if cell.startswith('"')]
    if not quoted or not all(map(_WELL_QUOTED.fullmatch, quoted)):
        return False
    if all(re.search('[",;]', cell[1:-1]) for cell in quoted):
        return True
    for column in zip(*(row for row in rows if len(row) > 1), strict=False):
        texts = [cell for cell in column[1:] if cell and not is_number(cell)]
        if len(texts) > 1 and all(cell.startswith('"') for cell in texts):
            return True
    return all(cell.startswith('"') or is_number(cell) for cell in rows[0])


def uses_quotes(text: str, separator: str) -> bool:
    """Tell whether a file quotes its cells.

    Files with commas or semicolons do. In others, a quotation mark is as often part of a name.
    """
    if separator in (",", ";"):
        return True
    if len(separator) > 1 or separator == NO_SEPARATOR:
        return False
    lines = [line for line in text.split("\n") if line.strip() and not COMMENT.match(line)]
    parsed: list[list[str]] = []
    # A line that looks like a comment may end a quoted cell. Between spaces, no cell runs over two lines.
    to_parse = lines if separator == " " else text.split("\n")
    try:
        parsed.extend(rows_of((f"{line}\n" for line in to_parse), separator))
    except csv.Error as error:
        if "end of data" not in str(error):  # which a block of a longer file may well reach within a cell
            return False
    if separator == " ":
        return len(parsed) == len(lines)
    parsed = [row for row in parsed if row and not COMMENT.match(row[0])]
    literal = [line.split(separator) for line in lines]
    uneven = [len(rows) * (1 - _evenness(map(len, rows))) for rows in (literal, parsed)]
    return (bool(parsed) and uneven[1] < uneven[0] - 0.5) or _quotes_are_a_writers(literal)
