"""The one table of rules, in a file for each shape that a table can have."""

from cmf.sources.tables.candidates import Candidate, Outline, candidates_of
from cmf.sources.tables.rules import links, pairs, things
from cmf.sources.tables.rules.scoring import RULES

__all__ = ["links", "pairs", "ranked", "reasons_for", "things"]  # Each enters its rules as it is imported.


def reasons_for(candidate: Candidate) -> dict[str, float]:
    found = ((one.reason, one.points_for(candidate)) for one in RULES)
    return {reason: points for reason, points in found if points}


def ranked(outline: Outline) -> list[tuple[float, Candidate]]:
    """Return the candidates with their points, the best first.

    Equal ones are told apart by their headings, and not by where their columns stand.
    """
    scored = [(round(sum(reasons_for(one).values()), 6), one) for one in candidates_of(outline)]

    def order(entry: tuple[float, Candidate]) -> tuple[object, ...]:
        points, one = entry
        columns = [outline.table.order(column) for column in (one.key, one.other) if column]
        return -points, one.shape.value, columns

    return sorted(scored, key=order)
