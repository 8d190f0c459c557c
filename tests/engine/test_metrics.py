"""Metrics of plain arrays, and the rows that a window scores."""

import datetime as dt
import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics as sklearn

import eloforge as ef

RNG = np.random.default_rng(0)
CHANCE = RNG.uniform(0.01, 0.99, 70_001)
WON = (RNG.random(len(CHANCE)) < CHANCE).astype(int)


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, pa.array, pl.Series, pd.Series])
def test_binary_metrics_agree_with_scikit_learn(form):
    assert ef.evaluate(form(CHANCE), form(WON)).to_dict() == pytest.approx(
        {
            "n": len(WON),
            "log_loss": sklearn.log_loss(WON, CHANCE),
            "brier": sklearn.brier_score_loss(WON, CHANCE),
            "accuracy": sklearn.accuracy_score(WON, CHANCE > 0.5),
        },
        abs=1e-12,
    )


def test_count_metrics_agree_with_scikit_learn_and_scipy():
    from scipy.stats import poisson

    means = 4 * CHANCE
    counts = np.random.default_rng(1).poisson(means)
    assert ef.evaluate(means, counts, outcome="count").to_dict() == pytest.approx(
        {
            "n": len(counts),
            "log_loss": -poisson.logpmf(counts, means).mean(),
            "deviance": sklearn.mean_poisson_deviance(counts, means),
            "mse": sklearn.mean_squared_error(counts, means),
        },
        abs=1e-11,
    )


def test_three_way_metrics():
    found = ef.evaluate([[0.5, 0.3, 0.2]] * 3, [1, 0.5, 0])
    assert found.log_loss == pytest.approx(-math.log(0.5 * 0.3 * 0.2) / 3)
    assert found.brier == pytest.approx((0.38 + 0.78 + 0.98) / 3)
    assert found.rps == pytest.approx((0.145 + 0.145 + 0.445) / 3)
    assert found.accuracy == 0.5


def test_chances_that_add_up_to_a_little_over_one_gain_nothing():
    fair = np.array([[0.5, 0.3, 0.2]])
    padded = ef.evaluate(fair * 1.015, [1])
    assert padded.to_dict() == pytest.approx(ef.evaluate(fair, [1]).to_dict())


def test_accuracy_skips_draws_and_counts_a_level_forecast_as_a_miss():
    assert ef.evaluate([0.5, 0.5, 0.9, 0.2], [1, 0, 0.5, 0]).accuracy == pytest.approx(1 / 3)
    assert math.isnan(ef.evaluate([0.5], [0.5]).accuracy)


def test_rows_without_a_result_are_left_out():
    assert ef.evaluate([0.8, None, 0.1], [1, None, math.nan]) == ef.evaluate([0.8], [1])


def test_certain_forecasts():
    assert ef.evaluate([1.0, 0.0], [1, 0]).log_loss == 0
    assert ef.evaluate([1.0], [0]).log_loss > 700
    assert ef.evaluate([0.0], [0], outcome="count").deviance == 0


@pytest.mark.parametrize(
    ("forecast", "score", "message"),
    [
        ([0.5, 1.2], [1, 1], 'row 1, column "forecast": got 1.2'),
        ([None, 0.5], [1, 1], 'row 0, column "forecast": got nothing'),
        ([0.5, 0.5], [1, 2], 'row 1, column "score": got 2'),
        ([0.5], [1, 0], "has 1 values, expected 2"),
        ([[0.5, 0.5]], [1], "or three: win, draw and loss"),
        ([[0.5, 0.3, 0.3]], [1], "bookmaker's margin"),
        ([[0.5, 0.3, 0.2]], [0.7], "expected 1, 0.5 or 0"),
        ([], [], "no rows to score"),
    ],
)
def test_bad_arrays_are_refused(forecast, score, message):
    with pytest.raises(ef.InputError, match=message):
        ef.evaluate(forecast, score)


@pytest.fixture
def run():
    data = {"final": [True, False, None, True], "flag": [1, 0, None, 1], "round": [1, 2, 3, 4]}
    days = [dt.date(2024, 1, day) for day in (4, 1, 3, 2)]
    matches = ef.Matches(data, a=[0] * 4, b=[1] * 4, score=[1, 0, 1, 1], time=days)
    return ef.Elo().replay(matches)


@pytest.mark.parametrize(
    ("window", "rows"),
    [
        ({"since": "2024-01-03"}, [0, 2]),
        ({"until": dt.date(2024, 1, 3)}, [1, 3]),
        ({"since": dt.datetime(2024, 1, 1, 12), "until": np.datetime64("2024-01-04")}, [2, 3]),
        ({"since": pd.Timestamp("2024-01-04")}, [0]),
        ({"where": "final"}, [0, 3]),
        ({"where": "flag", "until": "2024-01-04"}, [3]),
        ({"where": np.array([False, True, True, False])}, [1, 2]),
    ],
)
def test_a_window_scores_its_rows_in_a_run_and_in_a_sweep(run, window, rows):
    expected = ef.evaluate(run.forecast[rows], run.matches.score[rows])
    assert run.metrics(**window).to_dict() == pytest.approx(expected.to_dict())
    found = ef.sweep(run.model, run.matches, {"k_factor": [20]}, **window)
    assert (found.n, found.table["brier"][0].as_py()) == pytest.approx((len(rows), expected.brier))


@pytest.mark.parametrize(
    ("window", "message"),
    [
        ({"since": 2024}, "expected a date"),
        ({"since": "01/02/2024"}, "like 2024-12-31"),
        ({"since": "2024-01-03", "until": "2024-01-02"}, "no rows to score"),
        ({"where": "round"}, 'row 1, column "round": got 2, expected true or false'),
        ({"where": [True]}, "has 1 values, expected 4"),
    ],
)
def test_a_bad_window_is_refused(run, window, message):
    with pytest.raises(ef.InputError, match=message):
        run.metrics(**window)
