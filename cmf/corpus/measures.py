"""Texts that begin with an amount, such as "90 min", "1TB HDD" or "$700.2M", as numbers in one unit."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

NUMBER = r"(?P<number>-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)"
_MEASURE = rf"^[\p{{Sc}} ]*{NUMBER} ?(?P<unit>\pL*)"
_MINUTES_AFTER_HOURS = r"(?i)^[0-9]+ ?h\pL*\.? ?(?P<minutes>[0-9]+)"
_COUNT = "count"
_DAY = 86400  # seconds
_SIZES: dict[str, dict[str, float]] = {
    _COUNT: {"": 1, "k": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9, "trillion": 1e12},
    "data": {"byte": 1e-3, "kb": 1, "mb": 1e3, "gb": 1e6, "tb": 1e9},
    "mass": {"mg": 1, "g": 1e3, "kg": 1e6},
    "length": {"mm": 1, "cm": 10, "m": 1e3, "km": 1e6},
    "volume": {"ml": 1, "cl": 10, "l": 1e3},
    "frequency": {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    "power": {"w": 1, "kw": 1e3},
    "time": {"sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600}
    | {"day": _DAY, "week": 7 * _DAY, "month": 30.4375 * _DAY, "year": 365.25 * _DAY},
}
_SCALES = {unit: (kind, size) for kind, sizes in _SIZES.items() for unit, size in sizes.items()}
Scale = tuple[str, float]  # It says what a unit measures, and how large it is.


def ungrouped(texts: pa.Array) -> pa.Array:
    """Return the texts with 1,500 written as 1500."""
    return pc.replace_substring_regex(texts, r",([0-9]{3})", r"\1")


def measures_of(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Return the number that each text begins with, and the unit that follows it. Both are null where there is none."""
    found = pc.extract_regex(ungrouped(texts), _MEASURE)
    return pc.struct_field(found, "number").cast(pa.float64()), pc.struct_field(found, "unit")


def _scale_of(unit: str, others: list[str]) -> Scale:
    """Return a unit's scale. One letter means what the column's other units suggest, and any other word only itself."""
    plain = unit.lower().removesuffix("s") if len(unit) > 2 else unit.lower()
    beside = {other.lower() for other in others}
    if unit == "M" or (plain == "m" and "k" in beside):
        return _SCALES["million"]
    if unit == "T":
        return _SCALES["trillion"]
    if plain == "b" and beside & {"m", "t", "kb", "mb"}:
        return _SCALES["billion" if beside & {"m", "t"} else "byte"]
    return _SCALES["min"] if plain == "m" and "h" in beside else _SCALES.get(plain, (plain, 1))


def in_unit(texts: pa.Array, unit: str) -> pa.Array:
    """Return each text's amount in a unit, or else in the commonest of their own. One of another kind is null.

    A bare number is taken to be in that unit. Where the commonest is no unit, as in "4th", each number stands as it is.
    """
    numbers, units = measures_of(texts)
    coded = units.fill_null("").dictionary_encode()
    spellings, codes = coded.dictionary.to_pylist(), coded.indices.to_numpy()
    scales = [_scale_of(own, spellings) for own in spellings]
    times: Counter[Scale] = Counter()
    for scale, count in zip(scales, np.bincount(codes, np.asarray(numbers.is_valid())), strict=True):
        times[scale] += count
    kind, size = _scale_of(unit, spellings) if unit else max(times, key=times.__getitem__, default=_SCALES[""])
    is_plain = not unit and (kind == _COUNT or kind not in _SIZES)
    kind, size = _SCALES[""] if is_plain else (kind, size)

    def ratio(own: Scale) -> float:
        if own[0] == kind:
            return own[1] / size
        return 1 if own == _SCALES[""] or (is_plain and own[0] not in _SIZES) else np.nan

    ratios = np.array(list(map(ratio, scales)), float)[codes]
    amounts = numbers.to_numpy(zero_copy_only=False) * ratios
    if kind == "time":
        minutes = pc.struct_field(pc.extract_regex(texts, _MINUTES_AFTER_HOURS), "minutes").cast(pa.float64())
        amounts += minutes.fill_null(0).to_numpy() * 60 / size
    # Rounding undoes the error of the product, so that 8.2M is 8,200,000.
    return pa.array(np.where(ratios == 1, amounts, amounts.round(6)), from_pandas=True)
