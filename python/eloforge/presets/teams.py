"""Team sports. Side a is the host where the column `home` is 1, and 0 is a neutral ground."""

from eloforge import (
    Elo,
    Equals,
    Experience,
    GaussianMargin,
    Goals,
    Kalman,
    Newcomers,
    Season,
    Skill,
    Slope,
    Term,
)


def football(*, tournament: str | None = "tournament") -> Elo:
    """A forecaster of association football: win, draw or loss, and the score.

    Goals are Poisson counts. Each team has Kalman skills for its strength, its form of the last
    few weeks and the openness of its games. The matches need `points=`, `time=` and `home`. The
    values were fitted by `tune` on men's internationals from 1990 to 2009.

    Args:
        tournament: The column that names the competition, or `None` if there is none. A "Friendly"
            is closer than other matches.

    Examples:
        >>> [term.name for term in football(tournament=None).terms]
        ['home', 'home_pace', 'experience', 'forecast_experience']
    """
    terms: list[Term | Slope] = [
        Term("home", weight=89.8),
        Term("home_pace", column="home", weight=-11.1, pace=True),
        Term("experience", column=Experience(), weight=60.6),
        Term("forecast_experience", column=Experience(), weight=13.7, forecast_only=True),
    ]
    if tournament is not None:
        friendly = Equals(tournament, "Friendly")
        terms += [
            Slope("friendly", column=friendly, weight=-0.128),
            Term("friendly_pace", column=friendly, weight=5.57, pace=True),
        ]
    return Elo(
        # A long history says little about `sd` and `rate`, so they were held at their defaults.
        k_factor=Kalman(sd=350, drift=1.67),
        outcome=Goals(rate=1.35, low_score=-0.0671, pace_k_factor=Kalman(sd=15.9, drift=0.134)),
        skills=[Skill("form", k_factor=Kalman(sd=118, drift=9.29), half_life=25.6)],
        terms=terms,
        newcomers=Newcomers(offset=-134, rate=0.0636),
        temperature=0.771,
        shrinkage=2.54,
    )


def nfl() -> Elo:
    """A forecaster of NFL games: a Kalman rating that learns from a softly capped margin.

    The matches need `points=`, `time=`, `season` and `home`. The values were fitted by `tune` on
    the seasons 1970 to 2004.

    Examples:
        >>> nfl().params["terms.home.weight"]
        64.2
    """
    return Elo(
        # A long history says little about `sd`, so it was fitted on a replay that starts in 1970.
        k_factor=Kalman(sd=100, drift=1.62),
        terms=[Term("home", weight=64.2)],
        margin=GaussianMargin(weight=0.294, slope=0.0373, cap=37.3),
        season=Season("season", revert=0.365),
        shrinkage=0,
    )
