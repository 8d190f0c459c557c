"""What every model in `MODELS` must do, on any history."""

import math
import os
import pickle
import random
import warnings
from dataclasses import replace
from itertools import combinations, pairwise
from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import eloforge as ef

from .histories import for_histories, history
from .models import MODELS
from .oracle import Oracle, metrics_of

pytestmark = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def assert_close(found, expected, tolerance=1e-10):
    assert_allclose(found, expected, rtol=tolerance, atol=tolerance)


def forecasts(model, past):
    return model.replay(past.matches()).forecast


def leaderboard(ratings):
    return {row["entity"]: row for row in ratings.table(min_matches=1).to_pylist()}


def assert_same_ratings(found, expected):
    assert leaderboard(found) == leaderboard(expected)
    assert found.weights == expected.weights


def nearby_sets(model, count):
    """Sets in which every parameter differs from lane to lane."""
    rng = np.random.default_rng(0)
    return {name: value * rng.uniform(0.8, 1, count) for name, value in model.params.items()} | {
        name: value + rng.uniform(0, 0.3, count)
        for name, value in model.params.items()
        if name == "initial" or ".after." in name or name.endswith(".to")
    }


def member(model, sets, lane):
    return model.with_params({name: values[lane] for name, values in sets.items()})


def smooth_metrics(found):
    """All but accuracy, which rounding flips where a forecast is level."""
    return np.array([found.table[name] for name in found.metrics if name != "accuracy"])


@for_histories
def test_agrees_with_the_oracle(model, shape):
    past = history(model, *shape)
    run, oracle = model.replay(past.matches()), Oracle(model, past.rows)

    assert_close(run.forecast, [each.expected for each in oracle.forecasts])
    if oracle.forecasts[0].chances:
        assert_close(run.probabilities, [each.chances for each in oracle.forecasts])
    if oracle.forecasts[0].goals:
        assert_close(run.expected_goals, [each.goals for each in oracle.forecasts])

    ratings, board = run.ratings, leaderboard(run.ratings)
    assert ratings.weights == pytest.approx(oracle.state.weights, abs=1e-9)
    assert board.keys() == oracle.ratings().keys()
    for entity, (rating, variance) in oracle.ratings().items():
        assert_close([ratings[entity], board[entity]["rating"]], rating)
        assert_close(board[entity].get("sd", 0), math.sqrt(variance))
        assert board[entity]["matches"] == oracle.state.beliefs["overall", entity, None].played

    # Where a forecast is level but for rounding, the two may differ on who the favourite is.
    pairs = zip(oracle.forecasts, run.forecast, strict=True)
    rounded_alike = [replace(each, expected=ours) for each, ours in pairs]
    counts = isinstance(model.outcome, ef.Poisson)
    scores, points = zip(*((row.score, row.points) for row in past.rows), strict=True)
    expected = metrics_of(rounded_alike, scores, points, counts=counts)
    assert run.metrics().to_dict() == pytest.approx(expected, abs=1e-9, nan_ok=True)


@for_histories
def test_each_lane_agrees_with_a_single_replay(model, shape):
    matches, sets = history(model, *shape).matches(), nearby_sets(model, 37)
    where = np.arange(len(matches)) % 3 != 1
    found = ef.sweep(model, matches, sets, where=where)
    for lane in 0, 1 + shape[0] % 35, 36:
        alone = member(model, sets, lane).replay(matches).metrics(where=where).to_dict()
        in_lane = {name: found.table[name][lane].as_py() for name in found.metrics}
        assert in_lane | {"n": found.n} == pytest.approx(alone, abs=1e-10, nan_ok=True)


@for_histories
def test_an_ensemble_is_the_mean_of_its_members(model, shape):
    """Two members share lanes, and one has another structure."""
    kin = [each for each in MODELS.values() if each.outcome.kind == model.outcome.kind]
    other = random.Random(shape[0]).choice(kin)
    members, weights = [model, other, member(model, nearby_sets(model, 1), 0)], [0.5, 0.2, 0.3]
    ensemble = ef.Ensemble(members, weights=weights)
    matches = history(ensemble, *shape).matches()
    run, alone = ensemble.replay(matches), [each.replay(matches) for each in members]
    name = "probabilities" if model.outcome.kind == "three_way" else "forecast"
    assert_close(getattr(run, name), np.average([getattr(r, name) for r in alone], 0, weights))
    boards = [
        each.ratings.table(scale=model.scale, initial=model.initial, min_matches=1)
        for each in alone
    ]
    if not other.initial_ratings:
        ratings = [board.sort_by("entity")["rating"] for board in boards]
        together = run.ratings.table(min_matches=1).sort_by("entity")["rating"]
        say = np.divide(weights, [each.temperature or 1 for each in members])
        assert_close(together, np.average(ratings, 0, say))


@for_histories
def test_chunked_and_resumed_equal_whole(model, shape):
    past = history(model, *shape)
    whole = model.replay(past.matches())
    cuts = [0, *sorted(random.Random(shape[0]).choices(range(len(past)), k=3)), len(past)]
    chunks = [past[start:stop].matches() for start, stop in pairwise(cuts)]

    ratings = model.start()
    assert_array_equal(
        np.concatenate([ratings.update(each).forecast for each in chunks]), whole.forecast
    )
    assert_same_ratings(ratings, whole.ratings)

    runs = [model.replay(chunks[0])]
    for chunk in chunks[1:]:
        runs.append(model.replay(chunk, start=pickle.loads(pickle.dumps(runs[-1].ratings))))
    assert_array_equal(np.concatenate([run.forecast for run in runs]), whole.forecast)
    assert_same_ratings(runs[-1].ratings, whole.ratings)


@for_histories
def test_one_match_at_a_time_equals_a_replay(model, shape):
    seed, size, traits = shape
    past = history(model, seed, min(size, 12), traits)
    needs, ratings, whole = model.program.needs, model.start(), model.replay(past.matches())
    by_points = needs.kind == "three_way" or model.margin
    if by_points:
        past = past.of(
            replace(r, score=r.points and (np.sign(r.points[0] - r.points[1]) + 1) / 2)
            for r in past.rows
        )
        whole = model.replay(past.matches())
    for row, expected in zip(past.rows, whole.forecast, strict=True):
        sides = [list(side) if "teams" in past.traits else side[0] for side in (row.a, row.b)]
        details = {"time": past.when(row.time), "values": {n: row.values[n] for n in needs.columns}}
        if "periods" not in past.traits:
            assert ratings.predict_one(*sides, **details, order=row.order) == expected
        roles = {"order": row.order, "weight": row.weight, "period": row.period}
        result = row.points if by_points else row.score
        assert ratings.update_one(*sides, result, **details, **roles) == expected
    assert_same_ratings(ratings, whole.ratings)


@for_histories
def test_the_higher_in_the_table_is_the_favourite_on_neutral_terms(model, shape):
    ratings = model.replay(history(model, *shape).matches()).ratings
    neutral = {"home": 0, "long": 1, "surface": "Clay"}
    values = {name: value for name, value in neutral.items() if name in model.columns}
    contexts = {name: values[name] for name in model.program.contexts}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "no rated match has the surface")
        table = ratings.table(min_matches=1, context=contexts).to_pylist()
    for higher, lower in combinations(table, 2):
        sides = higher["entity"], lower["entity"]
        edge = ratings.predict_one(*sides, values=values)
        edge -= ratings.predict_one(*reversed(sides), values=values)
        assert edge > 0 if higher["rating"] - lower["rating"] > 1e-9 else abs(edge) < 1e-9


@for_histories
def test_a_history_ends_where_the_table_stands(model, shape):
    seed, size, traits = shape
    past = history(model, seed, size, set(traits) - {"fixtures", "weights", "periods"})
    run = model.replay(past.matches())
    last = {row["entity"]: row["rating"] for row in run.history().to_pylist()}
    for entity in past.rows[-1].a + past.rows[-1].b:
        assert_close(last[entity], run.ratings[entity])


@for_histories
def test_a_forecast_sees_neither_its_own_result_nor_later_rows(model, shape):
    past = history(model, *shape)
    at = shape[0] % len(past)
    row, expected = past.rows[at], forecasts(model, past)[: at + 1]
    assert_array_equal(forecasts(model, past[: at + 1]), expected)

    afterwards = {"margin": -0.9, "games_a": 40, "games_b": 1}
    for score, points in (None, None), (0, (0, 7)):
        changed = replace(row, score=score, points=points, weight=3, values=row.values | afterwards)
        rows = [*past.rows[:at], changed, *past.rows[at + 1 :]]
        assert_array_equal(forecasts(model, past.of(rows))[: at + 1], expected)


@for_histories
def test_predict_changes_nothing_and_equals_a_fixture(model, shape):
    past = history(model, *shape)
    at = len(past) // 2
    fixtures = past.of(replace(r, score=None, points=None, period=None) for r in past.rows[at:])
    ratings = model.replay(past[:at].matches()).ratings
    before = ratings.copy()
    expected = forecasts(model, past.of(past.rows[:at] + fixtures.rows))[at:]
    assert_array_equal(ratings.predict(fixtures.matches()), expected)
    assert_same_ratings(ratings, before)


@for_histories
def test_names_and_the_initial_rating_change_no_forecast(model, shape):
    past, shift = history(model, *shape), 1e6
    number = {f"p{index}": 10**12 - 7 * index for index in range(8)} | {"absent": -1}
    renamed = past.of(
        replace(row, a=tuple(map(number.get, row.a)), b=tuple(map(number.get, row.b)))
        for row in past.rows
    )
    seeds = {number[name]: rating + shift for name, rating in (model.initial_ratings or {}).items()}
    moved = replace(model, initial_ratings=seeds or None).with_params(
        {name: model.params[name] + shift for name in {"initial", "season.to"} & {*model.params}}
    )
    assert_close(forecasts(moved, renamed), forecasts(model, past))

    sets = {"temperature": [1.0, 1.1]}
    single = ef.sweep(moved, renamed.matches(), sets, dtype="float32")
    assert_array_equal(
        smooth_metrics(single),
        smooth_metrics(ef.sweep(model, past.matches(), sets, dtype="float32")),
    )
    assert_close(
        smooth_metrics(single), smooth_metrics(ef.sweep(model, past.matches(), sets)), 2e-5
    )


@for_histories
def test_swapping_sides_mirrors_the_forecast(model, shape):
    if isinstance(model.outcome, ef.Poisson):
        pytest.skip("a count belongs to side a alone")
    past, rng = history(model, *shape), random.Random(shape[0])
    swap = np.array([rng.random() < 0.5 for _ in past.rows])
    mixed = past.of(r.swapped() if each else r for r, each in zip(past.rows, swap, strict=True))
    expected = forecasts(model, past)
    assert_close(forecasts(model, mixed), np.where(swap, 1 - expected, expected))


@for_histories
def test_shuffled_rows_keep_their_forecasts(model, shape):
    seed, size, traits = shape
    past = history(model, seed, size, {*traits, "time"} - {"ties"})
    places = np.random.default_rng(seed).permutation(size)
    shuffled = past.of(past.rows[place] for place in places)
    assert_array_equal(forecasts(model, shuffled), forecasts(model, past)[places])


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_cpu_levels_agree_to_rounding(model, dtype):
    def results(matches, level):
        with mock.patch.dict(os.environ, ELOFORGE_SIMD=level):
            assert ef.simd_level() == level
            swept = smooth_metrics(ef.sweep(model, matches, sets, dtype=dtype))
            runs = [each.replay(matches).forecast for each in forecasters]
        return np.concatenate([swept.ravel(), *runs])

    sets = nearby_sets(model, 100)
    forecasters = []
    if dtype == "float64":
        forecasters = [model, ef.Ensemble(member(model, sets, lane) for lane in range(19))]
    for traits in ("fixtures", "draws"), ("fixtures", "weights", "periods", "teams", "ties"):
        matches = history(model, 0, traits=traits).matches()
        expected = results(matches, ef.simd_level())
        assert np.isfinite(expected).all()
        for level in ef.simd_levels():
            assert_close(results(matches, level), expected, 1e-11 if forecasters else 2e-5)
