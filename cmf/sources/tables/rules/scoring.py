"""A rule gives its points to the candidates that it holds for, and says why. It may hold in part, from 0 to 1."""

from collections.abc import Callable
from dataclasses import dataclass

from cmf.sources.tables.candidates import Candidate, Shape

Test = Callable[[Candidate], object]


@dataclass(frozen=True)
class Rule:
    shape: Shape
    points: float
    reason: str
    holds: Test

    def points_for(self, candidate: Candidate) -> float:
        found = self.holds(candidate) if candidate.shape is self.shape else 0
        return self.points * (found if isinstance(found, float) else bool(found))


RULES: list[Rule] = []


def rule(shapes: Shape | tuple[Shape, ...], points: float, reason: str) -> Callable[[Test], Test]:
    def enter(test: Test) -> Test:
        RULES.extend(Rule(shape, points, reason, test) for shape in (shapes if isinstance(shapes, tuple) else [shapes]))
        return test

    return enter


THINGS, LINKS, PAIRS = Shape.THINGS, Shape.LINKS, Shape.PAIRS
