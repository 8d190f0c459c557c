"""Singles tennis. The values were fitted by `tune` on the men's tour, seasons 2000 to 2013."""

from eloforge import (
    Activity,
    Elo,
    Experience,
    GaussianMargin,
    Kalman,
    Newcomers,
    Previous,
    Skill,
    Slope,
    SoftScore,
    Term,
    TimeOff,
)
from eloforge.parts.terms import Values


def tennis(*, results_only: bool = False) -> Elo:
    """A forecaster of singles matches, for the columns that `datasets.tennis` provides.

    Each player has Kalman skills for class, form and each surface, which learn from the share of
    games won. Experience, workload, time off and a recent retirement count too. The full model
    also learns from serve points, and knows each player's rank, age, entry and whether they are at
    home. It does best when the history includes qualifying and Challenger matches.

    Two players and a surface are enough for a forecast: of three sets, on neutral ground.

    For the women's tour or another era, refit it with `tune`.

    Args:
        results_only: Use nothing but ids, dates, rounds, surfaces, `best_of` and scores. These
            values were fitted on tour-level files alone.

    Examples:
        >>> [skill.name for skill in tennis().skills]
        ['form', 'surface']
    """
    return _results_only() if results_only else _full()


def _results_only() -> Elo:
    return Elo(
        k_factor=Kalman(),
        skills=_skills(),
        margin=SoftScore("games_margin"),
        newcomers=Newcomers(),
        terms=[*_career(), _adjustment("games_this_year", Activity(365, columns=_both("games")))],
    ).with_params(_RESULTS_ONLY)


def _full() -> Elo:
    return Elo(
        k_factor=Kalman(),
        skills=_skills(),
        margin=[SoftScore("games_margin"), GaussianMargin("serve_margin", weight=0, slope=0)],
        newcomers=Newcomers(),
        terms=[
            *_career(),
            _adjustment("matches_this_year", Activity(365)),
            Term("youth", column=_both("youth")),
            Term("home", column=_both("home"), default=0),
            *(_adjustment(name, _both(name)) for name in ("log_rank", "age")),
            *(_adjustment(name, _both(name), default=0) for name in ("qualifier", "wildcard")),
        ],
    ).with_params(_FULL)


def _skills() -> list[Skill]:
    # Hard courts tell of the other fast surfaces, and clay and grass reward opposite games.
    transfer: dict[object, dict[object, float]]
    transfer = {"Hard": {"Grass": 0, "Carpet": 0}, "Clay": {"Grass": 0}}
    return [
        Skill("form", k_factor=Kalman()),
        Skill("surface", k_factor=Kalman(), context="surface", transfer=transfer),
    ]


def _career() -> list[Term | Slope]:
    """The length of the match, and what the players' earlier rows say besides their results."""
    return [
        Slope("best_of_5", default=0),
        Term("experience", column=Experience()),
        _adjustment("forecast_experience", Experience()),
        _adjustment("retired", Previous(_both("retired"))),
        _adjustment("activity", Activity(30)),
        _adjustment("surface_activity", Activity(30, context="surface")),
        _adjustment("time_off", TimeOff(180)),
    ]


def _adjustment(name: str, values: Values, default: float | None = None) -> Term:
    return Term(name, column=values, default=default, forecast_only=True)


def _both(name: str) -> tuple[str, str]:
    return f"winner_{name}", f"loser_{name}"


_RESULTS_ONLY = {
    "k_factor.sd": 132,
    "k_factor.drift": 1.81,
    "terms.best_of_5.weight": 0.407,
    "terms.experience.weight": 75.9,
    "terms.forecast_experience.weight": -30.6,
    "terms.retired.weight": -87.1,
    "terms.activity.weight": -0.814,
    "terms.surface_activity.weight": 8.88,
    "terms.time_off.weight": -46,
    "terms.games_this_year.weight": 0.135,
    "skills.form.k_factor.sd": 1,
    "skills.form.k_factor.drift": 9.96,
    "skills.form.half_life": 76.3,
    "skills.surface.k_factor.sd": 81.7,
    "skills.surface.k_factor.drift": 0.972,
    "skills.surface.transfer.Hard.Grass": 1,
    "skills.surface.transfer.Hard.Carpet": 1,
    "skills.surface.transfer.Clay.Grass": -0.511,
    "margin.base": 0.0832,
    "margin.slope": 1.34,
    "newcomers.offset": -61.3,
    "newcomers.rate": 0.1,
    "temperature": 0.709,
    "shrinkage": 5,
}

_FULL = {
    "k_factor.sd": 181,
    "k_factor.drift": 2.56,
    "terms.best_of_5.weight": 0.331,
    "terms.experience.weight": 36.9,
    "terms.forecast_experience.weight": 53.7,
    "terms.retired.weight": -52.6,
    "terms.activity.weight": 3.22,
    "terms.surface_activity.weight": 4.73,
    "terms.time_off.weight": -135,
    "terms.matches_this_year.weight": -1.54,
    "terms.youth.weight": -152,
    "terms.home.weight": 49.2,
    "terms.log_rank.weight": -36.6,
    "terms.age.weight": -11.7,
    "terms.qualifier.weight": 52.8,
    "terms.wildcard.weight": 21.3,
    "skills.form.k_factor.sd": 92.4,
    "skills.form.k_factor.drift": 9.27,
    "skills.form.half_life": 43.9,
    "skills.surface.k_factor.sd": 71.7,
    "skills.surface.k_factor.drift": 0.859,
    "skills.surface.transfer.Hard.Grass": 1,
    "skills.surface.transfer.Hard.Carpet": 1,
    "skills.surface.transfer.Clay.Grass": -0.649,
    "margin.games_margin.base": 0.0982,
    "margin.games_margin.slope": 0.988,
    "margin.serve_margin.weight": 1.25,
    "margin.serve_margin.slope": 0.000219,
    "newcomers.offset": -200,
    "newcomers.rate": 0.1,
    "temperature": 0.844,
    "shrinkage": 2.84,
}
