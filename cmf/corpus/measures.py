"""Texts that begin with an amount, such as "90 min", "1TB HDD" or "$700.2M", as numbers in one unit."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

NUMBER = r"(?P<number>-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)"
_MEASURE = rf"^[\p{{Sc}} ]*{NUMBER} ?(?P<unit>\pL*)"
_PREFIXED = re.compile(r"(?P<prefix>[kKMGT]?)(?P<base>[Bb]|Hz|W|g|m|)")
_FACTORS = {"": 1, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}


def ungrouped(texts: pa.Array) -> pa.Array:
    """Return the texts with 1,500 written as 1500."""
    return pc.replace_substring_regex(texts, r",([0-9]{3})", r"\1")


def measures_of(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Return the number that each text begins with, and the unit that follows it. Both are null where there is none."""
    found = pc.extract_regex(ungrouped(texts), _MEASURE)
    return pc.struct_field(found, "number").cast(pa.float64()), pc.struct_field(found, "unit")


def _base_and_factor(unit: str, has_millions: bool) -> tuple[str, float]:
    """Return what a unit measures, and its size. Beside millions, B is a billion and no byte."""
    if unit == "B" and has_millions:
        return "", 1e9
    if found := _PREFIXED.fullmatch(unit) or _PREFIXED.fullmatch(unit[:1].upper() + unit[1:].lower()):
        return found["base"].lower(), _FACTORS[found["prefix"].upper()]
    return unit.lower().removesuffix("s"), 1


def in_unit(texts: pa.Array, unit: str) -> pa.Array:
    """Return each text's amount in a unit. One that measures something else is null.

    Without a unit, the commonest of the texts' own is meant. "2k" is then 2,000, since it measures nothing.
    """
    numbers, units = measures_of(texts)
    coded = units.fill_null("").dictionary_encode()
    spellings, codes = coded.dictionary.to_pylist(), coded.indices.to_numpy()
    scales = [_base_and_factor(own, "M" in spellings) for own in spellings]
    times: Counter[tuple[str, float]] = Counter()
    for scale, count in zip(scales, np.bincount(codes, np.asarray(numbers.is_valid())), strict=True):
        times[scale] += count
    base, factor = (
        _base_and_factor(unit, "M" in spellings) if unit else max(times, key=times.__getitem__, default=("", 1))
    )
    factor = factor if unit or base else 1
    ratios = [size / factor if own == base else 1 if (own, size) == ("", 1) else np.nan for own, size in scales]
    return pa.array(numbers.to_numpy(zero_copy_only=False) * np.array(ratios, float)[codes], from_pandas=True)
