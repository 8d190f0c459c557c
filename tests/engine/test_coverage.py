"""Kalman's 95% intervals hold the true skill as often as they say, in simulated leagues."""

import math

import numpy as np
import pytest
from scipy.special import expit, ndtr

import eloforge as ef

PLAYERS, DAYS, DAILY = 400, 600, 40
POINT = math.log(10) / 400
OUTCOMES = [ef.Logistic(), ef.Probit(), ef.Draws(), ef.Draws(threshold=250)]


def results(outcome, gap, rng):
    """The roles of `Matches` for results that are drawn from gaps on the natural scale."""
    chance = rng.random(len(gap))
    match outcome:
        case ef.Logistic():
            return {"score": chance < expit(gap)}
        case ef.Probit():
            return {"score": chance < ndtr(gap * math.sqrt(2) / math.log(10))}
        case ef.Draws(threshold=points):
            return {
                "score": np.mean([chance < expit(gap + x * POINT) for x in (-points, points)], 0)
            }
        case ef.Poisson():
            return {"score": rng.poisson(np.exp(gap))}
        case ef.Goals(rate=rate):
            return {"points": tuple(rng.poisson(rate * np.exp(x / 2)) for x in (gap, -gap))}


def coverage(outcome, sd=350, drift=2, *, team=1, weekly=False, slope=1, margin=False):
    """How often the interval holds, at the end of each of four leagues.

    No result tells the level of the whole pool, so ratings and skills count from their means.
    """
    parts = {"terms": [ef.Slope("long", weight=slope - 1)]} if slope != 1 else {}
    if margin:
        parts["margin"] = ef.GaussianMargin("by", weight=0.5, slope=0.5 * POINT)
    model = ef.Elo(k_factor=ef.Kalman(sd=sd, drift=drift), outcome=outcome, **parts)
    held, day = [], np.arange(DAYS).repeat(DAILY)
    for rng in map(np.random.default_rng, range(4)):
        steps = rng.normal(0, drift, (DAYS, PLAYERS))
        steps[0] = rng.normal(0, sd, PLAYERS)
        truth = steps.cumsum(axis=0)
        drawn = rng.permuted(np.tile(np.arange(PLAYERS), (DAYS, 1)), axis=1)[:, : 2 * team * DAILY]
        a, b = drawn.reshape(-1, 2, team).swapaxes(0, 1)
        gap = slope * POINT * (truth[day[:, None], a] - truth[day[:, None], b]).mean(axis=1)
        values = {"long": np.ones(len(gap)), "by": rng.normal(gap / 2)}
        values |= {"a": a[:, 0], "b": b[:, 0]} if team == 1 else {"a": a.tolist(), "b": b.tolist()}
        when = {"time": day, "period": day // 7 if weekly else None}
        matches = ef.Matches(values, a="a", b="b", **when, **results(outcome, gap, rng))
        table = model.replay(matches).ratings.table()
        error = np.asarray(table["rating"]) - truth[-1, np.asarray(table["entity"])]
        held.append(abs(error - error.mean()) < 1.96 * np.asarray(table["sd"]))
    return np.mean(held)


@pytest.mark.parametrize(("sd", "drift"), [(350, 2), (200, 3), (120, 8)])
@pytest.mark.parametrize("outcome", [*OUTCOMES, ef.Poisson(), ef.Goals(pace_k_factor=0)], ids=repr)
def test_every_outcome(outcome, sd, drift):
    assert 0.93 <= coverage(outcome, sd, drift) <= 0.97


@pytest.mark.parametrize(
    "variant",
    [{"team": 2}, {"team": 5}, {"weekly": True}, {"slope": 0.7}, {"slope": 1.4}, {"margin": True}],
    ids=repr,
)
@pytest.mark.parametrize("outcome", OUTCOMES[:3], ids=repr)
def test_teams_periods_slopes_and_margins(outcome, variant):
    assert 0.93 <= coverage(outcome, **variant) <= 0.97


def test_the_step_is_the_moment_matched_one():
    ratings = ef.Elo(k_factor=ef.Kalman(sd=1, drift=0), scale=math.log(10), initial=0).start()
    ratings.update_one("Ann", "Bo", 1)
    k = 1 / math.sqrt(1 + math.pi * 2 / 8)
    winner = ratings.table().to_pylist()[0]
    assert (winner["rating"], winner["sd"] ** 2) == pytest.approx((k / 2, 1 - k * k / 4))
