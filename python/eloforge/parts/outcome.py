"""Outcomes: how a gap in ratings becomes a forecast. Below, z = gap · ln 10 / scale."""

from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from eloforge import _core, limits
from eloforge.arrays import Floats
from eloforge.data.batch import Kind
from eloforge.parts.k_factor import CONSTANT_K, KRule, check_k_factor
from eloforge.parts.part import Number, Part, Unit, parameter


class Outcome(Part):
    """The engine has an outcome of the same name, with the same fields."""

    kind: ClassVar[Kind] = "binary"
    takes_margin: ClassVar[bool] = True
    # How many numbers the engine records of each forecast.
    width: ClassVar[int] = 1


@dataclass(frozen=True, repr=False)
class Logistic(Outcome):
    """E = 1 / (1 + 10^(−gap / scale)), for scores from 0 to 1."""


@dataclass(frozen=True, repr=False)
class Probit(Outcome):
    """E = Φ(√2 · gap / scale), Elo's own curve: each performance has half a scale of noise."""


@dataclass(frozen=True, repr=False)
class Poisson(Outcome):
    """E = 10^(gap / scale), the mean of side a's count. The count is the matches' `score`."""

    kind: ClassVar[Kind] = "count"
    takes_margin: ClassVar[bool] = False


@dataclass(frozen=True, repr=False, kw_only=True)
class Draws(Outcome):
    """Win, draw or loss, by an ordered logit.

    With σ the logistic curve, P(win) = σ(gap − threshold) and P(loss) = σ(−gap − threshold). The
    step is K·(y − E), where E = P(win) + P(draw) / 2.

    Args:
        threshold: In points. At 100, on a scale of 400, equal sides draw 28% of the time.
    """

    kind: ClassVar[Kind] = "three_way"
    width: ClassVar[int] = 4

    threshold: float = parameter(Number(Unit.POINTS, search=(0.1, 500), above=0), 100)


@dataclass(frozen=True, repr=False, kw_only=True)
class Goals(Outcome):
    """Both sides' `points`, as Poisson counts with the means rate · 10^((pace ± gap / 2) / scale).

    Each entity has a rating and a pace, which is how open its games are. Its attack is half its
    rating plus its pace, and its defence is half its rating less its pace. Steps are damped, so
    that neither a 31-0 nor basketball's scores make the ratings diverge.

    Args:
        rate: The goals of each side when two newcomers meet.
        low_score: Dixon and Coles's ρ. Below 0, it moves chance from 1-0 and 0-1 to 0-0 and 1-1.
        pace_k_factor: The K rule of the pace. At a quarter of the rating's K, a side's goals move
            only its own attack and its opponent's defence.
    """

    kind: ClassVar[Kind] = "three_way"
    takes_margin: ClassVar[bool] = False
    width: ClassVar[int] = 7

    rate: float = parameter(Number(search=(0.05, 200), above=0), 1.35)
    low_score: float = parameter(Number(search=(-0.4, 0.4), least=-1, most=1), 0)
    pace_k_factor: float | KRule = parameter(CONSTANT_K, 5)  # noqa: RUF009

    def __post_init__(self) -> None:
        super().__post_init__()
        check_k_factor(self, "pace_k_factor")

    def scorelines(self, means: ArrayLike, most: int = 10) -> Floats:
        """The chances of the scores up to `most`-`most`, for a pair of mean goals or rows of pairs.

        The last row and the last column are for `most` goals or more, so the chances add up to 1.

        Examples:
            >>> float(Goals().scorelines([1.5, 1.0])[0, 0].round(6))
            0.082085
        """
        pairs = np.ascontiguousarray(means, np.float64)
        if pairs.shape[-1:] != (2,) or (np.isinf(pairs) | (pairs < 0)).any():
            raise ValueError("expected a pair of mean goals, each 0 or more, or rows of pairs")
        if not isinstance(most, Integral) or most < 0:
            raise ValueError(f"most is {most!r}, expected a whole number of goals")
        limits.check_room(pairs.size // 2 * (int(most) + 1) ** 2, "these scorelines")
        tables = np.zeros((*pairs.shape[:-1], most + 1, most + 1))
        _core.scorelines(pairs.reshape(-1), self.low_score, most, tables.reshape(-1))
        tables[np.isnan(pairs).any(axis=-1)] = np.nan
        return tables
