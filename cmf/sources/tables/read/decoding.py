"""A file's bytes as text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations, islice
from typing import TextIO

import chardet

from cmf.errors import CmfError
from cmf.sources.files import File, NoTable
from cmf.sources.options import Answer, Question

_SAMPLE_BYTES = 100_000
_FROM_ACCENT = re.compile(rb'[\x80-\xff][^\n\r\t,;"]*')  # up to the end of its cell
_BREAK = re.compile(rb'[\n\r\t,;"]')
_ACCENTED = re.compile(r"[\w ]{0,20}[^\x00-\x7f\ufeff](?:[\w -]|[^\x00-\x7f]){0,20}")
_USUAL = ("windows-1252", "mac-roman")  # Excel saves these, on Windows and on a Mac. They are always offered.
_SURE = 0.8
_CLOSE_RIVAL = 0.5  # of the best guess's confidence. In trials on lists of names, most wrong guesses had one.
_AS_WINDOWS = "cmf-as-windows"
MIXED = "utf-8, with some bytes in windows-1252"


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    """Read a stray byte as Windows does. One that its code page lacks is the character of that number."""
    assert isinstance(error, UnicodeDecodeError)
    stray = bytes(error.object[error.start : error.start + 1])
    known = stray.decode("windows-1252", "ignore") if error.encoding == "utf-8" else ""
    return known or chr(stray[0]), error.start + 1


codecs.register_error(_AS_WINDOWS, _as_windows)


@dataclass(frozen=True)
class Encoding:
    name: str
    examples: str  # a few names beyond ASCII, as it reads them

    def __str__(self) -> str:
        return f"{self.name} ({self.examples})" if self.examples else self.name


def _telling_bytes(file: File) -> bytes:
    """Return the cells that are not ASCII, wherever they stand. The rest would only drown them."""
    cells: list[bytes] = []
    for index, chunk in enumerate(file.chunks()):
        if index == 0 and (b"\0" in chunk[:1000] or chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))):
            return chunk[:_SAMPLE_BYTES]  # It is UTF-16, or no text at all.
        if sum(map(len, cells)) >= _SAMPLE_BYTES:
            break
        if not chunk.isascii():
            for found in islice(_FROM_ACCENT.finditer(chunk), 2000):
                before = _BREAK.split(chunk[max(found.start() - 30, 0) : found.start()])[-1]
                cells.append(before + found[0] + b"\n")
    return b"".join(cells)


def _examples(sample: bytes, encoding: str, errors: str = "replace") -> str:
    found = _ACCENTED.findall(sample[:2000].decode(encoding, errors))
    return ", ".join(list(dict.fromkeys(cell.strip() for cell in found))[:3])


def _told_apart(readings: dict[str, str]) -> list[Answer]:
    """Name each encoding, with cells that it reads otherwise than each of the others does."""
    rows = list(dict.fromkeys(zip(*(text.split("\n") for text in readings), strict=False)))
    telling: list[tuple[str, ...]] = []
    for first, second in combinations(range(len(readings)), 2):
        if not any(row[first] != row[second] for row in telling):
            differing = [row for row in rows if row[first] != row[second]]
            telling += [_where_they_differ(row, first, second) for row in differing[:1]]
    return [
        Answer(f"{name} ({', '.join(row[place] for row in telling)})", {"encoding": name})
        for place, name in enumerate(readings.values())
    ]


def _where_they_differ(cells: tuple[str, ...], first: int, second: int) -> tuple[str, ...]:
    """Return the stretch of each reading of a cell in which two of them first differ."""
    alike = [one == other for one, other in zip(cells[first], cells[second], strict=False)]
    start = max([*alike, False].index(False) - 20, 0)
    return tuple(cell[start : start + 60].strip() for cell in cells)


def _is_mixed(sample: bytes) -> bool:
    """Tell whether UTF-8 has stray bytes in it. In another encoding, few bytes form characters of UTF-8 by chance."""
    runs = re.findall(r"[^\x00-\x7f]+", sample.decode("utf-8", "replace"))
    whole = sum("\ufffd" not in run for run in runs)
    lone = runs.count("\ufffd")
    return lone > 0 and whole >= max(5, 0.1 * lone) and whole + lone > len(runs) / 2


def encoding_of(file: File, given: str | None = None) -> Encoding:
    """Return a file's encoding.

    Unicode shows itself beyond doubt, so `given` may be meant for another file of the import.
    """
    sample = _telling_bytes(file)
    if not sample:
        return Encoding("utf-8", "")
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, prefer_superset=True, encoding_era=chardet.EncodingEra.MODERN_WEB
    )
    is_unicode = str(guesses[0]["encoding"]).lower().startswith("utf") and guesses[0]["confidence"] > _SURE
    if given and not is_unicode:
        return Encoding(given, _examples(sample, given))
    if not guesses[0]["encoding"]:
        raise NoTable(file.name, "is not a text file, a spreadsheet or a wiki dump")
    readings: dict[str, str] = {}
    for guess in guesses:
        if guess["encoding"] and guess["confidence"] >= _CLOSE_RIVAL * guesses[0]["confidence"]:
            readings.setdefault(sample.decode(guess["encoding"], "replace"), guess["encoding"].lower())
    # A Mac's encodings would be close rivals of most right guesses, so one counts only where it is the best of all.
    with_macs = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
    if not is_unicode and chardet.detect(sample, encoding_era=with_macs)["encoding"] == "MacRoman":
        readings.setdefault(sample.decode("mac-roman"), "mac-roman")
    names = list(readings.values())
    has_a_byte_a_letter = len(next(iter(readings))) == len(sample)
    if (len(names) > 1 or has_a_byte_a_letter) and _is_mixed(sample):
        return Encoding(MIXED, _examples(sample, "utf-8", _AS_WINDOWS))
    if len(names) > 1:
        usual_first = {sample.decode(name, "replace"): name for name in _USUAL} | dict(islice(readings.items(), 4))
        raise Question(
            f"'{file.name}' is not in UTF-8, and its accents fit several encodings.",
            _told_apart(usual_first),
        )
    return Encoding(names[0], _examples(sample, names[0]))


@contextmanager
def open_text(file: File, encoding: Encoding, newline: str | None = None) -> Iterator[TextIO]:
    """Open a file as text. By default, every line end becomes a line feed."""
    codec = "utf-8" if encoding.name == MIXED else codecs.lookup(encoding.name).name
    errors = _AS_WINDOWS if encoding.name == MIXED or codec.startswith("cp125") else "strict"
    with file.open() as (stream, _):
        try:
            yield io.TextIOWrapper(stream, "utf-8-sig" if codec == "utf-8" else codec, errors, newline)
        except UnicodeError as error:
            read = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            before = read[-40:].decode(codec, "ignore")
            raise CmfError(
                f"'{file.name}' is cut, damaged or not all in {encoding.name}, after {before!r}. "
                "Save it again as UTF-8, or name its encoding."
            ) from error


def text_of(file: File, given: str | None = None) -> tuple[str, Encoding]:
    encoding = encoding_of(file, given)
    with open_text(file, encoding) as stream:
        return stream.read(), encoding
