"""Cells that only say that there is nothing to say."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmf.sources.tables.numbers import MISSING
from cmf.storage.spilling import in_pieces

_WORDS = "|".join(map(re.escape, [*MISSING, "[]", "{}", "--", "nil", "tbd", "tba", "undefined", "unspecified"]))
_PHRASES = (
    r"unknown( ?/.*)?|(no|not) ([a-z]+ ){0,3}(available|listed|found|provided|given|specified|applicable|known|set)"
    r"( yet)?|no (data|description|information|info|overview|summary)"
)
# These say "unknown" and "not given" in French, German, Spanish, Portuguese, Italian, Russian, Chinese and Japanese.
_TRANSLATED = (
    r"inconnue?|non (spécifié|renseigné|précisé)e?|unbekannt|keine angaben?|nicht angegeben|"
    r"desconocid[oa]|no (aplica|especificad[oa])|sin (datos|información)|desconhecid[oa]|não informad[oa]|"
    r"sconosciut[oa]|non specificat[oa]|неизвест(но|ен)|не указан[аоы]?|нет данных|"
    r"未知|未指定|不详|暂无|不明"
)
_PLACEHOLDER = re.compile(rf"(?i)^(?:{_WORDS}|[(\[<]?(?:{_PHRASES}|{_TRANSLATED})\.?[)\]>]?)$")
_LONGEST = 60  # characters


def is_placeholder(cell: str) -> bool:
    return len(cell) <= _LONGEST and _PLACEHOLDER.match(cell) is not None


def _matching(values: pa.Array, pattern: str) -> np.ndarray:
    return pa.chunked_array(pc.match_substring_regex(piece, pattern) for piece in in_pieces(values)).to_numpy()


def placeholders(values: pa.Array) -> np.ndarray:
    """Return whether each distinct value is a placeholder.

    -1 is one, unless the column has other negatives. Among codes, NA is a country, NAN an airport and Na sodium.
    """
    found = _matching(values, _PLACEHOLDER.pattern)
    minus_one = _matching(values, r"^-1(\.0+)?$")
    is_only_negative = minus_one.any() and _matching(values, r"^-[0-9.]").sum() == minus_one.sum()
    if is_only_negative and (len(values) > 3 or _matching(values, r"\pL").any()):
        found |= minus_one
    for code in ("^[A-Z]{2}$", "^[A-Z]{3}$", "^[A-Z][a-z]$"):
        if len(values) > 3 and found.any() and (is_code := _matching(values, code)).mean() > 0.7:
            found &= ~is_code
    return found


def stock_phrases(times: np.ndarray) -> np.ndarray:
    """Return whether each text is filler: nearly all the others stand once, and this one in very many rows."""
    return (times >= max(20, 0.01 * times.sum())) & ((times == 1).mean() > 0.9)
