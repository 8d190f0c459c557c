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
    transfer = {"Hard": {"Grass": 0, "Carpet": 0}, "Clay": {"Grass": 0}, "Grass": {"Clay": 0}}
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
    "k_factor.sd": 137,
    "k_factor.drift": 1.93,
    "terms.best_of_5.weight": 0.408,
    "terms.experience.weight": 74.9,
    "terms.forecast_experience.weight": -29.2,
    "terms.retired.weight": -87.6,
    "terms.activity.weight": -0.159,
    "terms.surface_activity.weight": 8,
    "terms.time_off.weight": -46.1,
    "terms.games_this_year.weight": 0.137,
    "skills.form.k_factor.sd": 1,
    "skills.form.k_factor.drift": 9.88,
    "skills.form.half_life": 76.8,
    "skills.surface.k_factor.sd": 83.1,
    "skills.surface.k_factor.drift": 0.948,
    "skills.surface.transfer.Hard.Grass": 1,
    "skills.surface.transfer.Hard.Carpet": 1,
    "skills.surface.transfer.Clay.Grass": -0.62,
    "skills.surface.transfer.Grass.Clay": -0.497,
    "margin.base": 0.0821,
    "margin.slope": 1.33,
    "newcomers.offset": -65.6,
    "newcomers.rate": 0.1,
    "temperature": 0.704,
    "shrinkage": 5,
}

_FULL = {
    "k_factor.sd": 185,
    "k_factor.drift": 2.67,
    "terms.best_of_5.weight": 0.331,
    "terms.experience.weight": 37,
    "terms.forecast_experience.weight": 54.3,
    "terms.retired.weight": -52.1,
    "terms.activity.weight": 3.35,
    "terms.surface_activity.weight": 4.35,
    "terms.time_off.weight": -132,
    "terms.matches_this_year.weight": -1.54,
    "terms.youth.weight": -155,
    "terms.home.weight": 49.9,
    "terms.log_rank.weight": -35.7,
    "terms.age.weight": -11.6,
    "terms.qualifier.weight": 51.6,
    "terms.wildcard.weight": 20.7,
    "skills.form.k_factor.sd": 95,
    "skills.form.k_factor.drift": 9.15,
    "skills.form.half_life": 44.5,
    "skills.surface.k_factor.sd": 73.9,
    "skills.surface.k_factor.drift": 0.823,
    "skills.surface.transfer.Hard.Grass": 1,
    "skills.surface.transfer.Hard.Carpet": 1,
    "skills.surface.transfer.Clay.Grass": -0.683,
    "skills.surface.transfer.Grass.Clay": -0.403,
    "margin.games_margin.base": 0.1,
    "margin.games_margin.slope": 0.971,
    "margin.serve_margin.weight": 1.26,
    "margin.serve_margin.slope": 0.000214,
    "newcomers.offset": -200,
    "newcomers.rate": 0.1,
    "temperature": 0.859,
    "shrinkage": 2.66,
}
