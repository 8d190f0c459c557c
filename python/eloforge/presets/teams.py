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
    few days and the openness of its games. The matches need `points=`, `time=` and `home`. The
    values were fitted by `tune` on men's internationals from 1990 to 2009.

    Newcomers start below the teams that are playing, so over a long history all ratings sink far
    below 1500. That changes no forecast, and `ratings.table(initial=...)` shifts them for display.

    Args:
        tournament: The column that names the competition, or `None` if there is none. A "Friendly"
            is closer and has fewer goals, and a competition's regulars do better in it.

    Examples:
        >>> [term.name for term in football(tournament=None).terms]
        ['home', 'home_pace', 'experience']
    """
    terms: list[Term | Slope] = [
        Term("home", weight=86),
        Term("home_pace", column="home", weight=-18.5, pace=True),
        Term("experience", column=Experience(), weight=41.9),
    ]
    if tournament is not None:
        friendly = Equals(tournament, "Friendly")
        terms += [
            Slope("friendly", column=friendly, weight=-0.0754),
            Term("friendly_pace", column=friendly, weight=-19.5, pace=True),
            Term("regular", column=Experience(context=tournament), weight=16.9, forecast_only=True),
        ]
    return Elo(
        k_factor=Kalman(sd=450, drift=1.5),
        outcome=Goals(rate=2.3, low_score=-0.152, pace_k_factor=Kalman(sd=12.6, drift=0.095)),
        skills=[Skill("form", k_factor=Kalman(sd=263, drift=40), half_life=2.79)],
        terms=terms,
        newcomers=Newcomers(offset=-162, rate=0.0868),
        temperature=0.675,
        shrinkage=2.92,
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
