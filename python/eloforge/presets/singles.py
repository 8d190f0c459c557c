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
    games won. Experience, workload, time off and a recent retirement shift the forecast. The full
    model also learns from serve points, and knows each player's rank, age, entry and whether they
    are at home. It does best when the history includes qualifying and Challenger matches.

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
    # The rank says how good a newcomer is, so this model does without `Newcomers`.
    known = "log_rank", "age", "qualifier", "wildcard"
    return Elo(
        k_factor=Kalman(),
        skills=_skills(),
        margin=[SoftScore("games_margin"), GaussianMargin("serve_margin", weight=0, slope=0)],
        terms=[
            *_career(),
            Term("youth", column=_both("youth")),
            Term("home", column=_both("home")),
            *(_adjustment(name, _both(name)) for name in known),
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
        Slope("best_of_5"),
        Term("experience", column=Experience()),
        _adjustment("retired", Previous(_both("retired"))),
        _adjustment("fatigue", Activity(3, columns=_both("games"))),
        _adjustment("activity", Activity(30)),
        _adjustment("surface_activity", Activity(30, context="surface")),
        _adjustment("time_off", TimeOff(7)),
    ]


def _adjustment(name: str, values: Values) -> Term:
    return Term(name, column=values, forecast_only=True)


def _both(name: str) -> tuple[str, str]:
    return f"winner_{name}", f"loser_{name}"


_RESULTS_ONLY = {
    "k_factor.sd": 184,
    "k_factor.drift": 2.22,
    "terms.best_of_5.weight": 0.355,
    "terms.experience.weight": 65.8,
    "terms.retired.weight": -85.8,
    "terms.fatigue.weight": -1.67,
    "terms.activity.weight": 2.61,
    "terms.surface_activity.weight": 8.01,
    "terms.time_off.weight": -14.7,
    "terms.games_this_year.weight": 0.101,
    "skills.form.k_factor.sd": 1,
    "skills.form.k_factor.drift": 9.47,
    "skills.form.half_life": 65.7,
    "skills.surface.k_factor.sd": 88.2,
    "skills.surface.k_factor.drift": 0.832,
    "skills.surface.transfer.Hard.Grass": 1,
    "skills.surface.transfer.Hard.Carpet": 1,
    "skills.surface.transfer.Clay.Grass": -0.658,
    "skills.surface.transfer.Grass.Clay": -0.555,
    "margin.base": 0.0836,
    "margin.slope": 1.24,
    "newcomers.offset": -75.2,
    "newcomers.rate": 0.1,
    "temperature": 0.603,
    "shrinkage": 5,
}

_FULL = {
    "k_factor.sd": 237,
    "k_factor.drift": 1.98,
    "terms.best_of_5.weight": 0.289,
    "terms.experience.weight": 20.1,
    "terms.retired.weight": -45,
    "terms.fatigue.weight": -1.69,
    "terms.activity.weight": 1.62,
    "terms.surface_activity.weight": 5.53,
    "terms.time_off.weight": -34.4,
    "terms.youth.weight": -247,
    "terms.home.weight": 35.8,
    "terms.log_rank.weight": -21.4,
    "terms.age.weight": -4.82,
    "terms.qualifier.weight": 77.1,
    "terms.wildcard.weight": 25.9,
    "skills.form.k_factor.sd": 153,
    "skills.form.k_factor.drift": 9.32,
    "skills.form.half_life": 44.9,
    "skills.surface.k_factor.sd": 60.3,
    "skills.surface.k_factor.drift": 0.607,
    "skills.surface.transfer.Hard.Grass": 0.756,
    "skills.surface.transfer.Hard.Carpet": 1,
    "skills.surface.transfer.Clay.Grass": -0.873,
    "skills.surface.transfer.Grass.Clay": -0.331,
    "margin.games_margin.base": 0.124,
    "margin.games_margin.slope": 0.768,
    "margin.serve_margin.weight": 1.23,
    "margin.serve_margin.slope": 0.000333,
    "temperature": 0.664,
    "shrinkage": 2.29,
}
