"""A catalogue has no links to show what is well known, but it often has a column that counts votes or views."""

import re

import numpy as np

from cmf.corpus.entities import Entities

# The order of names shows such a count to any visitor, so only a heading that speaks of public attention will do.
_COUNTED = "vote|rating|review|view|download|like|follower|fan|member|star|stargazer|citation|play|listener|owner"
_HEADING = re.compile(rf"(?!.*id$).*(?<![a-z])(?:(?:{_COUNTED})s?(?:count)?|cited|popularity|population)(?![a-z])")
TOP_TENTHS_SHARE = 0.3  # Attention is lopsided, and a mean rating or a rank is not.


def _spaced(heading: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()


def _amounts(corpus: Entities, column: str) -> np.ndarray:
    return corpus.attribute_table([column])[column].to_numpy().astype(np.float64)


def _is_lopsided(amounts: np.ndarray) -> bool:
    known = np.sort(amounts[np.isfinite(amounts)])
    top_tenth = known[-(len(known) // 10 + 1) :]
    return bool(2 * len(known) > len(amounts) and known[0] >= 0 and top_tenth.sum() > TOP_TENTHS_SHARE * known.sum())


def attention_of(corpus: Entities) -> tuple[str, np.ndarray] | None:
    """Return the column that counts attention, with its amounts. Of several, the one that counts most is taken."""
    numbers = [name for name, kind in corpus.attributes.items() if kind in ("whole number", "number")]
    headed = ((name, _amounts(corpus, name)) for name in numbers if _HEADING.match(_spaced(name)))
    counts = ((name, np.nan_to_num(amounts, posinf=0)) for name, amounts in headed if _is_lopsided(amounts))
    return max(counts, key=lambda one: one[1].sum(), default=None)
