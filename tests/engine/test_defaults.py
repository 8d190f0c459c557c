"""Defaults in points follow the model's scale, and numbers that were given do not."""

import copy
import dataclasses
import pickle

import numpy as np
import pytest

import eloforge as ef
from eloforge.cli import main

WITH_DEFAULTS = {
    "constant K": {},
    "kalman": {"k_factor": ef.Kalman()},
    "draws": {"outcome": ef.Draws()},
    "goals": {"outcome": ef.Goals()},
    "kalman pace": {"outcome": ef.Goals(pace_k_factor=ef.Kalman())},
    "skills": {"skills": [ef.Skill("form", half_life=50), ef.Skill("x", k_factor=ef.Kalman())]},
    "multiplier": {"margin": ef.MarginMultiplier()},
    "regressor": {"regressors": [ef.Regressor("home")]},
}


@pytest.fixture(scope="module")
def matches():
    roles = {"a": "home_team", "b": "away_team", "points": ("home_score", "away_score")}
    return ef.Matches(ef.datasets.league(teams=6, seasons=2), **roles, time="date")


@pytest.mark.parametrize("parts", WITH_DEFAULTS.values(), ids=WITH_DEFAULTS)
def test_the_scale_changes_no_forecast_of_the_defaults(parts, matches):
    small, usual = ef.Elo(initial=25, scale=10, **parts), ef.Elo(**parts)
    np.testing.assert_allclose(small.replay(matches).forecast, usual.replay(matches).forecast)
    assert dataclasses.replace(usual, initial=25, scale=10) == small
    assert dataclasses.replace(small, initial=1500, scale=400) == usual
    for copied in copy.deepcopy(small), pickle.loads(pickle.dumps(small)):
        assert copied == small == ef.Elo.from_json(small.to_json())


def test_one_game_on_a_small_scale():
    ratings = ef.Elo(initial=25, scale=10).start()
    ratings.update_one("Ann", "Bo", 1)
    assert ratings["Ann"] == pytest.approx(25.25)


def test_given_numbers_stay():
    model = ef.Elo(scale=10, k_factor=ef.Kalman(sd=350))
    assert model.k_factor == ef.Kalman(sd=350, drift=0.05)
    assert repr(model) == "Elo(k_factor=Kalman(sd=350, drift=0.05), scale=10)"
    assert repr(ef.Elo(k_factor=20, scale=10)) == "Elo(k_factor=20, scale=10)"
    assert ef.Elo(scale=10, k_factor=ef.Elo().params["k_factor"]).k_factor == 20
    assert ef.Elo.from_json(ef.Elo(k_factor=20, scale=10).to_json()).k_factor == 20


def test_a_default_is_an_ordinary_number():
    assert (ef.Elo().k_factor, ef.Kalman().sd, repr(ef.Elo())) == (20, 350, "Elo()")
    assert {ef.Elo()} == {ef.Elo(k_factor=20)}


def test_with_params_and_sweeps_change_the_scale_alone(matches):
    assert ef.Elo().with_params({"scale": 100}) == ef.Elo(k_factor=20, scale=100)
    swept = ef.sweep(ef.Elo(), matches, {"scale": [100, 800]}).table["log_loss"]
    each = [ef.Elo(k_factor=20, scale=scale).replay(matches) for scale in (100, 800)]
    np.testing.assert_allclose(swept, [run.metrics().log_loss for run in each])


@pytest.mark.parametrize("scale", [["--scale", "10"], ["--set", "scale=10"]])
def test_the_command_line_follows_too(scale, tmp_path):
    games, saved = tmp_path / "games.csv", tmp_path / "ratings.arrow"
    games.write_text("w,l\nAnn,Bo\n")
    main(["rate", str(games), "--winner", "w", "--loser", "l", "--save", str(saved), *scale])
    assert ef.load(saved).model == ef.Elo(k_factor=0.5, scale=10)
