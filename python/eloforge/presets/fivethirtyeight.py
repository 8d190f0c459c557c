"""FiveThirtyEight's published models."""

import math
from collections.abc import Mapping
from typing import Any

from eloforge import Decay, Elo, MarginMultiplier, Season, Term


def tennis_538() -> Elo:
    """K(n) = 250 / (5 + n)^0.4 points, put on the natural scale as in Hong Suh's study.

    `ratings.table(scale=400, initial=1500)` gives the familiar numbers.

    Examples:
        >>> tennis_538().k_factor
        Decay(a=1.44, b=5, c=0.4)
    """
    return Elo(k_factor=Decay(1.44, 5, 0.4), scale=math.log(10), initial=1)


def nfl_538(*, initial_ratings: Mapping[Any, float] | None = None) -> Elo:
    """The model of github.com/fivethirtyeight/nfl-elo-game.

    K is 20, times a multiplier for the margin. Home advantage is 65 points, and at each new season
    a team moves a third of the way to 1505. The matches need `points=`, and the columns `season`
    and `home`, which is 1 unless the ground is neutral.

    FiveThirtyEight also gave 11 returning teams a new rating by hand, all before 2005. This model
    does not, so it gives their published forecasts to 1e-5 only from the 2010 season on.

    Args:
        initial_ratings: Where teams start, as in FiveThirtyEight's `initial_elos.csv`. Any other
            team starts at 1500.
    """
    return Elo(
        k_factor=20,
        initial_ratings=initial_ratings,
        terms=[Term("home", weight=65)],
        margin=MarginMultiplier(damping=2.2, autocorrelation=0.001),
        season=Season("season", revert=1 / 3, to=1505),
    )
