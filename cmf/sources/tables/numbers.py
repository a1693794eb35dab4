"""Numbers as people write them: 1,234.5 or 1.234,5. One convention must fit a whole column."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "?", "\\n")  # in lower case
LARGEST = 1e18
_THOUSANDS = {".": ", '", ",": ". '"}  # by decimal mark. Spaces and apostrophes serve with either.
_PLAIN_FORMS = {"−": "-", "’": "'", "\u00a0": " ", "\u202f": " ", "\u2009": " "}
_FULL_WIDTH = {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,+-%"}
_PLAIN = str.maketrans(_PLAIN_FORMS | _FULL_WIDTH)


def _grouped(marks: str) -> str:
    """Return a pattern for digits that stand in threes or, as in India, in twos before the last three."""
    indian = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if "," in marks else ""
    return rf"(?:[1-9][0-9]{{0,2}}(?:[{marks}][0-9]{{3}})+{indian})"


def _pattern(decimal: str) -> str:
    point = re.escape(decimal)
    whole = rf"(?:{_grouped(_THOUSANDS[decimal])}|[0-9]+)"
    return rf"[-+]?(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?%?"


_NUMBER = re.compile(f"{_pattern('.')}|{_pattern(',')}")
_WITH_COMMAS = re.compile(rf"(?<![0-9,]){_grouped(',')}(?!,?[0-9])")


def ungrouped(cell: str) -> str:
    """Take away the commas that only group a number's digits, as in "1,200 likes"."""
    return _WITH_COMMAS.sub(lambda number: number[0].replace(",", ""), cell) if "," in cell else cell


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell if cell.isascii() else cell.translate(_PLAIN)) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def _matching(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


class Spellings:
    """This holds the distinct cells of a column, as numbers under either decimal mark."""

    def __init__(self, cells: pa.Array) -> None:
        if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
            cells = pa.array([cell.translate(_PLAIN) for cell in cells.to_pylist()], pa.large_string())
        self.cells = cells
        self.missing = _matching(cells, "(?i)" + "|".join(map(re.escape, MISSING)))
        self.fits = {decimal: _matching(cells, _pattern(decimal)) for decimal in ".,"}

    def best_mark(self) -> str:
        return max(".,", key=lambda decimal: self.fits[decimal].sum())

    def two_ways(self) -> str | None:
        """Return a cell such as 1.200, if nothing in the column tells thousands from decimals."""
        if not (self.fits["."] == self.fits[","]).all():
            return None
        marked = np.flatnonzero(_matching(self.cells, ".*[.,].*") & self.fits["."])
        return self.cells[int(marked[0])].as_py() if len(marked) else None

    def has_whole_numbers(self) -> bool:
        return bool(_matching(self.cells, "[-+]?[0-9]+").any())

    def pads_with_zeros(self) -> bool:
        """Tell whether some cell has three digits after a mark, of which the last is 0.

        Whoever writes 1.2 as 1.200 writes 300 as 300.000, so beside whole numbers this marks thousands.
        """
        return bool(_matching(self.cells, ".*[.,][0-9][0-9]0").any())

    def parse(self, decimal: str) -> np.ndarray:
        """Return the cells as numbers, with NaN where a cell is not a number."""
        cells = self.cells
        if not self.fits[decimal].all():
            cells = pc.if_else(pa.array(self.fits[decimal]), cells, "nan")
        marks = f"[{_THOUSANDS[decimal]}%]|^\\+"
        if pc.any(pc.match_substring_regex(cells, marks)).as_py():
            cells = pc.replace_substring_regex(cells, marks, "")
        if decimal == ",":
            cells = pc.replace_substring(cells, ",", ".")
        return pc.cast(cells, pa.float64()).to_numpy()
