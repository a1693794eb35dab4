"""The one table of rules, in a file for each shape that a table can have."""

from cmf.sources.tables.candidates import Candidate
from cmf.sources.tables.rules import links, pairs, things
from cmf.sources.tables.rules.scoring import RULES

__all__ = ["links", "pairs", "reasons_for", "things"]  # Each enters its rules as it is imported.


def reasons_for(candidate: Candidate) -> dict[str, float]:
    found = ((one.reason, one.points_for(candidate)) for one in RULES)
    return {reason: points for reason, points in found if points}
