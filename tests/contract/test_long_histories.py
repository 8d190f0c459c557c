"""Histories long enough to cross the engine's tiles, tasks and tables, and to use its threads."""

from collections import Counter, defaultdict
from functools import cache

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import eloforge as ef
from eloforge import _core

from .models import DECAY, MODELS, STEPS
from .schedules import k_after
from .test_contract import member, nearby_sets, smooth_metrics

ROLES = {"a": "name_a", "b": "name_b", "score": "score", "time": "day", "weight": "weight"}
ROLES["points"] = "games_a", "games_b"


@cache
def long_table(rows, entities):
    rng = np.random.default_rng(entities)
    a = rng.integers(entities, size=rows)
    b = (a + rng.integers(1, entities, size=rows)) % entities
    skill = rng.normal(0, 0.3, entities)
    goals = rng.poisson(1.4 * np.exp([skill[a] - skill[b], skill[b] - skill[a]]))
    names = pa.array([f"p{index}" for index in range(entities)])
    result, day = 0.5 + np.sign(goals[0] - goals[1]) / 2, np.arange(rows) // 70
    return pa.table(
        {
            **{"a": a, "b": b, "name_a": names.take(a), "name_b": names.take(b)},
            **{"games_a": goals[0], "games_b": goals[1], "day": day, "season": day // 100},
            "round": np.arange(rows) // 10,
            "won": goals[0] > goals[1],
            "score": np.where(rng.random(rows) < 0.02, np.nan, result),
            "weight": rng.choice([0, 0.5, 1, 1], rows),
            "home": rng.integers(-1, 2, rows),
            "long": rng.integers(2, size=rows),
            "margin": np.tanh(goals[0] - goals[1]) / 2,
            "rank_a": rng.random(rows),
            "rank_b": rng.random(rows),
            "surface": pa.array(["Hard", "Clay", "Grass", None]).take(rng.integers(4, size=rows)),
        }
    )


def plain_elo(k_factor, a, b, scores, weights):
    ratings, played, forecasts = defaultdict(float), Counter(), []
    for ours, theirs, y, weight in zip(a, b, scores, weights, strict=True):
        forecasts.append(expected := 1 / (1 + 10 ** ((ratings[theirs] - ratings[ours]) / 400)))
        if y == y and weight:
            for entity, sign in (ours, 1), (theirs, -1):
                k = k_after(played[entity], k_factor)
                ratings[entity] += sign * weight * k * (y - expected)
                played[entity] += 1
    return np.array(forecasts), ratings, played


@pytest.mark.parametrize(
    ("k_factor", "rows", "entities", "roles"),
    [
        (20, 300_001, 100_000, {"score": "won"}),
        (20, 70_001, 300, {"score": "score", "time": "day"}),
        (DECAY, 150_001, 2, {"score": "won"}),
        (DECAY, 70_001, 300, {"score": "score", "weight": "weight"}),
        (STEPS, 70_001, 20_000, {"score": "score"}),
    ],
)
def test_a_plain_model_agrees_with_a_python_loop(monkeypatch, k_factor, rows, entities, roles):
    table, model = long_table(rows, entities), ef.Elo(k_factor=k_factor)
    a, b, scores = (table[name].to_pylist() for name in ("a", "b", roles["score"]))
    weights = table["weight"].to_pylist() if "weight" in roles else [1] * rows
    forecasts, ratings, played = plain_elo(k_factor, a, b, scores, weights)
    y = np.array(scores, float)
    log_loss = -np.nanmean(y * np.log(forecasts) + (1 - y) * np.log1p(-forecasts))

    for turn, level in enumerate(ef.simd_levels() * 2):
        monkeypatch.setenv("ELOFORGE_SIMD", level)
        monkeypatch.setenv("ELOFORGE_THREADS", str(1 + turn % 4))
        prefix = "name_" if turn % 2 else ""
        matches = ef.Matches(table, a=f"{prefix}a", b=f"{prefix}b", **roles)
        run = model.replay(matches)
        assert_allclose(run.forecast, forecasts, rtol=0, atol=1e-11)
        board = run.ratings.table().to_pydict()
        ids = [int(name[1:]) for name in board["entity"]] if prefix else board["entity"]
        assert dict(zip(ids, board["matches"], strict=True)) == played
        assert_allclose(board["rating"], [1500 + ratings[each] for each in ids], rtol=1e-11)
        assert run.metrics().log_loss == pytest.approx(log_loss, abs=1e-11)
        for dtype, tolerance in ("float64", 1e-11), ("float32", 2e-6):
            found = ef.sweep(model, matches, {"initial": np.arange(33.0)}, dtype=dtype)
            assert_allclose(found.table["log_loss"], log_loss, rtol=0, atol=tolerance)


@pytest.mark.parametrize("period", [None, "round"])
@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_every_way_of_running_a_model_agrees(monkeypatch, tmp_path, model, period):
    """Whole on three threads; in small pieces on one, saved on the way; streamed; and in a lane."""
    table = long_table(70_001, 300)[:33_000]
    roles = ROLES | {"period": period}
    matches = ef.Matches(table, **roles)
    monkeypatch.setenv("ELOFORGE_THREADS", "3")
    whole = model.replay(matches)

    sets = nearby_sets(model, 3)
    swept = ef.sweep(model, matches, sets, since=300).table["log_loss"][2].as_py()
    alone = member(model, sets, 2).replay(matches).metrics(since=300)
    assert swept == pytest.approx(alone.log_loss, abs=1e-10)

    reader = table.to_reader(max_chunksize=9_999)
    streamed = model.replay(ef.scan(reader, **roles))
    assert streamed.metrics().to_dict() == pytest.approx(whole.metrics().to_dict(), abs=1e-11)

    monkeypatch.setenv("ELOFORGE_THREADS", "1")
    ratings, pieces = model.start(), []
    for start in range(0, len(table), 4_001):
        pieces.append(ratings.update(ef.Matches(table.slice(start, 4_001), **roles)).forecast)
        if len(pieces) == 5:
            ratings.save(tmp_path / "ratings.arrow")
            ratings = ef.load(tmp_path / "ratings.arrow")
    assert_array_equal(np.concatenate(pieces), whole.forecast)
    assert ratings.table() == whole.ratings.table() == streamed.ratings.table()


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_threads_change_no_bit(monkeypatch, model):
    """There are rows enough for every kind of work to start its threads."""
    table, sets = long_table(70_001, 300)[:17_000], nearby_sets(model, 130)
    ensemble = ef.Ensemble(member(model, sets, lane) for lane in range(130))

    def results(threads):
        monkeypatch.setenv("ELOFORGE_THREADS", str(threads))
        matches, started = ef.Matches(table, **ROLES), _core.threads_started()
        found = []
        for work in (
            lambda: model.replay(matches).forecast,
            lambda: ensemble.replay(matches).forecast,
            lambda: smooth_metrics(ef.sweep(model, matches, sets)),
        ):
            found.append(work().ravel())
            before, started = started, _core.threads_started()
            assert (started > before) == (threads > 1)
        return np.concatenate(found)

    assert_array_equal(results(3), results(1))


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_rows_in_lanes_and_kept_rows_give_the_bits_of_rows_one_by_one(model):
    """Batches of 150 rows are too short for lanes, and a second replay reads what the first kept.
    New entities keep coming, and some rows are fixtures."""
    table = long_table(9_000, 600)
    matches, ratings = ef.Matches(table, **ROLES), model.start()
    pieces = [ratings.update(matches[start : start + 150]) for start in range(0, 9_000, 150)]
    for _ in range(2):
        run = model.replay(matches)
        assert_array_equal(run.recorded, np.concatenate([each.recorded for each in pieces]))
        assert run.ratings.table() == ratings.table()


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_forecasts_in_lanes_give_the_bits_of_forecasts_one_by_one(model):
    """Some entities are newcomers, which have no slot in a forecast."""
    table = long_table(9_000, 600)
    ratings = model.replay(ef.Matches(table[:600], **ROLES)).ratings
    fixtures = ef.Matches(table[600:1_500], a="name_a", b="name_b", time="day")
    pieces = [ratings.predict(fixtures[start : start + 150]) for start in range(0, 900, 150)]
    assert_array_equal(ratings.predict(fixtures), np.concatenate(pieces))
