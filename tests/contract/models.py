"""The models under contract. One joins by a line in `MODELS`, and reads the columns of `Row`."""

import math
import random

import eloforge as ef
from eloforge import Elo, Kalman, Regressor, Skill, Slope, Term

from .schedules import SCHEDULES

DECAY, STEPS = SCHEDULES["decay"][0], SCHEDULES["steps"][0]
KALMAN = Kalman(sd=200, drift=8)
SEEDS = {"p0": 1700, "p3": 1350, "absent": 1900}
TRANSFER = {"Hard": {"Grass": 0.5, "Clay": -0.2}, "Clay": {"Hard": 0.3}}
GAMES, RANKS_SWAPPED = ("games_a", "games_b"), ("rank_b", "rank_a")

FORM = Skill("form", k_factor=25, half_life=10)
SURFACE = Skill("surface", k_factor=DECAY, context="surface")
CARRIED = Skill("carried", k_factor=30, context="surface", transfer=TRANSFER)
UNSURE_FORM = Skill("unsure", k_factor=Kalman(sd=60, drift=15), half_life=20)
UNSURE_SURFACE = Skill("court", k_factor=Kalman(sd=90), context="surface", transfer=TRANSFER)

HOME_L1 = Regressor("home", k_factor=4, penalty="l1", lambda_reg=0.1)
RANK_L2 = Regressor(("rank_a", "rank_b"), k_factor=3, initial=20, penalty="l2", lambda_reg=0.01)
LEARNT_FEATURE = Regressor(ef.Experience(), k_factor=STEPS)

HOME = Term("home", weight=65)
RANK = Term(("rank_a", "rank_b"), weight=-30, forecast_only=True)
OF_THE_MATCH = Term("entry", column=RANKS_SWAPPED, weight=15, default=0)
LONG = Slope("long", weight=0.4)
ON_CLAY = Slope(ef.Equals("surface", "Clay"), weight=-0.2)
LONG_IS_ONE = Slope(ef.Equals("long", 1), weight=0.1)
EXPERIENCE = Term(ef.Experience(context="surface"), weight=40)
ACTIVITY = Term(ef.Activity(7), weight=25, forecast_only=True)
WORKLOAD = Term("workload", column=ef.Activity(5, columns=GAMES, context="surface"), weight=-2)
TIME_OFF = Term(ef.TimeOff(3), weight=-20)
PREVIOUS = Term(ef.Previous(GAMES), weight=3)

MULTIPLIER = ef.MarginMultiplier()
SOFT = ef.SoftScore("margin", base=0.2, slope=0.8)
GAUSSIAN = ef.GaussianMargin(weight=0.1, slope=0.004, cap=3)
UNCAPPED = ef.GaussianMargin("margin", weight=0.7, slope=0.001)

SEASON = ef.Season(revert=0.3, to=1520)
NEWCOMERS = ef.Newcomers(offset=-60, rate=0.1)
GOALS = ef.Goals(rate=1.4, low_score=-0.1)
PACE = {
    "skills": [Skill("mood", k_factor=6, context="surface", half_life=30, pace=True)],
    "regressors": [HOME_L1, Regressor("long", k_factor=5, pace=True)],
    "terms": [Term(ef.Equals("surface", "Clay"), weight=-30, pace=True, forecast_only=True)],
}

MODELS = {
    "plain": Elo(),
    **{name: Elo(k_factor=example) for name, (example, _) in SCHEDULES.items()},
    "kalman": Elo(k_factor=KALMAN),
    "kalman without drift": Elo(k_factor=Kalman(sd=150, drift=0), shrinkage=1.5),
    "another scale": Elo(k_factor=0.3, scale=math.log(10), initial=1),
    "initial ratings": Elo(initial_ratings=SEEDS),
    "probit": Elo(k_factor=40, outcome=ef.Probit()),
    "poisson": Elo(k_factor=10, outcome=ef.Poisson()),
    "draws": Elo(k_factor=40, outcome=ef.Draws(threshold=80)),
    "goals": Elo(outcome=GOALS),
    "goals with pace": Elo(outcome=GOALS, **PACE),
    "kalman goals": Elo(k_factor=KALMAN, outcome=ef.Goals(pace_k_factor=Kalman(sd=40, drift=1))),
    "regressors": Elo(regressors=[HOME_L1, RANK_L2, LEARNT_FEATURE]),
    "regressor with the model's K": Elo(k_factor=DECAY, regressors=[Regressor("home")]),
    "terms": Elo(terms=[HOME, RANK, OF_THE_MATCH, LONG, ON_CLAY, LONG_IS_ONE], temperature=1.3),
    "features": Elo(terms=[EXPERIENCE, ACTIVITY, WORKLOAD, TIME_OFF, PREVIOUS]),
    "form": Elo(skills=[FORM]),
    "surface": Elo(skills=[SURFACE]),
    "transfer": Elo(skills=[CARRIED]),
    "kalman skills": Elo(k_factor=KALMAN, skills=[UNSURE_FORM, UNSURE_SURFACE]),
    "multiplier": Elo(margin=MULTIPLIER),
    "soft score": Elo(margin=SOFT),
    "gaussian margins": Elo(k_factor=KALMAN, margin=[GAUSSIAN, UNCAPPED]),
    "idle decay": Elo(half_life=15),
    "season": Elo(season=SEASON, skills=[SURFACE]),
    "season with transfer": Elo(season=SEASON, skills=[CARRIED, UNSURE_SURFACE]),
    "kalman season": Elo(k_factor=KALMAN, season=ef.Season(sd=70)),
    "newcomers": Elo(k_factor=60, newcomers=NEWCOMERS, initial_ratings=SEEDS),
    "tennis_538": ef.presets.tennis_538(),
    "nfl_538": ef.presets.nfl_538(initial_ratings=SEEDS),
}


def combination(seed):
    """A choice from every axis."""
    rng = random.Random(seed)

    def some(*parts):
        return [part for part in parts if rng.random() < 0.35]

    outcome = [ef.Logistic(), ef.Probit(), ef.Draws(), GOALS, ef.Poisson()][seed % 5]
    # Poisson steps are not damped, so large ones diverge.
    gentle = isinstance(outcome, ef.Poisson)
    margins = [None, MULTIPLIER, SOFT, GAUSSIAN, [SOFT, GAUSSIAN], [MULTIPLIER, UNCAPPED]]
    return Elo(
        outcome=outcome,
        k_factor=rng.choice([5, Kalman(sd=40)] if gentle else [24, DECAY, STEPS, KALMAN, KALMAN]),
        skills=some(UNSURE_FORM, UNSURE_SURFACE, *([] if gentle else [FORM, SURFACE, CARRIED])),
        regressors=some(HOME_L1, RANK_L2, *([] if gentle else [LEARNT_FEATURE])),
        terms=some(HOME, RANK, LONG, ON_CLAY, EXPERIENCE, ACTIVITY, WORKLOAD, TIME_OFF, PREVIOUS),
        margin=rng.choice(margins) if outcome.takes_margin else None,
        initial_ratings=rng.choice([None, SEEDS]),
        half_life=rng.choice([None, 40]),
        season=rng.choice([None, SEASON]),
        newcomers=rng.choice([None, NEWCOMERS]),
        temperature=rng.choice([None, 1.2]),
    )


MODELS |= {f"combination {seed}": combination(seed) for seed in range(10)}
