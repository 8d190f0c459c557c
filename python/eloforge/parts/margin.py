"""Ways to learn from how much a match was won by.

The margin m is side a's points less side b's or, with `column`, that column, seen from side a.
Where it is null, the plain result stands.
"""

from dataclasses import dataclass

from eloforge.parts.part import Number, Part, Unit, parameter


@dataclass(frozen=True, repr=False)
class Margin(Part):
    """The engine has a rule of the same name, with the same fields."""

    column: str | None = None

    def key(self) -> str:
        return self.column or "points"


@dataclass(frozen=True, repr=False, kw_only=True)
class MarginMultiplier(Margin):
    """FiveThirtyEight's multiplier on the step.

    It is ln(max(|m|, 1) + 1) · damping / (damping + autocorrelation · d), where d is the gap in
    points, seen from the winner. For a tie the denominator is 1. It is never below damping / 10.
    """

    damping: float = parameter(Number(search=(0.2, 10), above=0), 2.2)
    autocorrelation: float = parameter(Number(Unit.PER_POINT, search=(0, 0.01), least=0), 0.001)


@dataclass(frozen=True, repr=False, kw_only=True)
class SoftScore(Margin):
    """Ratings learn from 0.5 + base + slope·m after a win, and 0.5 − base + slope·m after a loss.

    The soft score is not clipped. Forecasts are still scored against the plain result.
    """

    base: float = parameter(Number(search=(-0.5, 1)), 0.5)
    slope: float = parameter(Number(search=(0, 5)), 0)


@dataclass(frozen=True, repr=False, kw_only=True)
class GaussianMargin(Margin):
    """The margin is a second observation, whose mean is slope · gap.

    The gradient y − E gains weight · (m − slope · gap), and for `Kalman` the curvature gains
    weight · slope on the natural scale.

    Args:
        weight: How much of a win one unit of surprise in the margin is worth.
        slope: The margin to expect for each point of gap.
        cap: If given, m is softly capped first, to cap · tanh(m / cap).
    """

    weight: float = parameter(Number(search=(0, 20), least=0))
    slope: float = parameter(Number(Unit.PER_POINT, search=(0, 0.2), least=0))
    cap: float | None = parameter(Number(search=(0.01, 200), usual=20, above=0), None)
