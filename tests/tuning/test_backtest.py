import datetime as dt

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import eloforge as ef

YEARLY = {"since": "2018-01-01", "folds": "year"}


@pytest.fixture(scope="module")
def tested(model, matches):
    return ef.backtest(model, matches, **YEARLY)


def replaced(table, **columns):
    return pa.table({name: columns.get(name, table[name]) for name in table.column_names})


def test_each_fold_is_forecast_by_a_model_tuned_before_it(tested, model, matches, league):
    season = np.asarray(league["season"])
    assert np.isnan(tested.forecast[season < 2018]).all()
    assert tested.fold.tolist() == np.maximum(season - 2018, -1).tolist()
    for year, fold, used in zip(
        (2018, 2019, 2020), tested.folds.to_pylist(), tested.models, strict=True
    ):
        tuned = ef.tune(model, matches, until=f"{year}-01-01")
        run, rows = tuned.model.replay(matches), season == year
        assert used == tuned.model
        assert fold["since"] == dt.date(year, 1, 1)
        assert fold.items() >= tuned.params.items()
        assert fold["log_loss"] == pytest.approx(run.metrics(where=rows).log_loss)
        np.testing.assert_allclose(tested.forecast[rows], run.forecast[rows], rtol=1e-12)


@pytest.mark.parametrize("folds", [4, "year"])
def test_no_result_changes_its_own_or_an_earlier_forecast(league, roles, matches, model, folds):
    before = ef.backtest(model, matches, folds=folds)
    for row in np.flatnonzero(np.diff(before.fold)) + 1:
        late = np.arange(len(league)) >= row
        changed = replaced(league, away_score=np.where(late, 9, league["away_score"]))
        after = ef.backtest(model, ef.Matches(changed, **roles), folds=folds)
        np.testing.assert_array_equal(after.forecast[: row + 1], before.forecast[: row + 1])
        assert after.models[before.fold[row]] == before.models[before.fold[row]]
        assert after.forecast[-1] != before.forecast[-1]


def test_outputs_keep_the_input_order(tested, league, roles, model, tmp_path):
    order = np.random.default_rng(0).permutation(len(league))
    shuffled = ef.Matches(league.take(order), order=order, **roles)
    found = ef.backtest(model, shuffled, forecasts_to=tmp_path / "out.parquet", **YEARLY)
    np.testing.assert_array_equal(found.forecast, tested.forecast[order])
    assert found.table().equals(tested.table().take(order))
    assert pq.read_table(tmp_path / "out.parquet").equals(tested.table().filter(tested.fold >= 0))


def test_metrics_hold_only_rows_out_of_sample(tested, matches, model):
    rows = tested.fold >= 0
    expected = ef.evaluate(tested.forecast[rows], matches.score[rows]).to_dict()
    assert tested.metrics().to_dict() == pytest.approx(expected)
    assert tested.metrics(since="2000-01-01") == tested.metrics()
    assert tested.metrics(since="2020-01-01").n == 132
    assert ef.compare({"fixed": model.replay(matches), "tuned": tested}).n == 3 * 132
    assert ef.metrics_by(tested, "season")["season"].to_pylist() == [2018, 2019, 2020]
    assert "3 folds" in repr(tested)


def test_where_chooses_what_is_scored_but_every_row_is_forecast(matches, model, league):
    mask = (np.asarray(league["home"]) == 1) & (np.asarray(league["season"]) != 2019)
    found = ef.backtest(model, matches, where=mask, **YEARLY)
    assert found.folds["n"].to_pylist() == [126, 0, 126]
    assert found.metrics().n == ef.compare([found]).n == 252
    assert np.isfinite(found.forecast).sum() == 3 * 132
    assert found.models[2] == ef.tune(model, matches, where=mask, until="2020-01-01").model


@pytest.mark.parametrize(
    "past",
    [{"lookback": 365}, {"lookback": dt.timedelta(365)}, {"tune_since": "2019-01-01"}],
)
def test_the_tuning_window_can_start_late(matches, model, past):
    found = ef.backtest(model, matches, folds=["2020-01-01"], **past)
    assert found.models[0] == ef.tune(model, matches, since="2019-01-01", until="2020-01-01").model


def test_a_stretch_with_no_result_joins_the_one_before(matches, model):
    window = {"since": "2019-10-15", "until": "2020-03-01"}
    found = ef.backtest(model, matches, folds="month", params="k_factor", **window)
    starts = [str(day) for day in found.folds["since"].to_pylist()]
    assert starts == ["2019-10-15", "2019-11-01", "2020-02-01"]
    assert sum(found.folds["n"].to_pylist()) == model.replay(matches).metrics(**window).n


def test_calendar_folds_follow_the_time_zone(league, roles, model):
    local = league["date"].cast(pa.timestamp("s")).cast(pa.timestamp("s", "Asia/Tokyo"))
    found = ef.backtest(model, ef.Matches(replaced(league, date=local), **roles), **YEARLY)
    assert str(found.folds["since"][1].as_py()) == "2019-01-01 00:00:00+09:00"


def test_times_may_be_numbers(tested, league, roles, model):
    seasons = ef.Matches(league, **roles | {"time": "season"})
    found = ef.backtest(model, seasons, since=2018, folds=20)
    assert found.folds["since"].to_pylist() == [2018, 2019, 2020]
    np.testing.assert_array_equal(found.forecast, tested.forecast)
    with pytest.raises(ef.InputError, match="needs dates"):
        ef.backtest(model, seasons, folds="year")


def test_fixtures_are_forecast_by_the_last_fold(league, roles, model):
    unplayed = np.arange(len(league)) >= len(league) - 6
    hidden = {name: pa.array(np.asarray(league[name]), mask=unplayed) for name in roles["points"]}
    found = ef.backtest(model, ef.Matches(replaced(league, **hidden), **roles), **YEARLY)
    assert np.isfinite(found.forecast[unplayed]).all()
    assert found.metrics().n == 3 * 132 - 6


def test_scorelines_come_from_each_folds_model(matches):
    found = ef.backtest(ef.Elo(outcome=ef.Goals()), matches, **YEARLY)
    rows = found.fold >= 0
    draws = np.trace(found.scorelines(30)[rows], axis1=1, axis2=2)
    np.testing.assert_allclose(draws, found.probabilities[rows, 1], atol=1e-9)


def test_an_ensemble_gets_its_weights_from_the_past(matches):
    pair = ef.Ensemble([ef.Elo(k_factor=5), ef.Elo(k_factor=80)])
    found = ef.backtest(pair, matches, **YEARLY)
    expected = ef.blend(pair, matches, until="2018-01-01").weights[0]
    assert found.folds["weights.0"][0].as_py() == pytest.approx(expected, abs=1e-3)


def test_a_scan_gives_what_memory_gives(league, roles, matches, model, tmp_path):
    path, options = tmp_path / "out.parquet", YEARLY | {"where": "home"}
    streamed = ef.backtest(
        model, ef.scan(league, batch_rows=300, **roles), forecasts_to=path, **options
    )
    whole = ef.backtest(model, matches, **options)
    assert streamed.metrics().to_dict() == pytest.approx(whole.metrics().to_dict(), abs=1e-6)
    forecasts = pq.read_table(path)["forecast"]
    np.testing.assert_allclose(forecasts, whole.forecast[whole.fold >= 0], atol=1e-5)
    with pytest.raises(ef.InputError, match="read again"):
        ef.backtest(model, ef.scan(league.to_reader(), **roles))


@pytest.mark.parametrize("reader", [ef.read, ef.scan])
def test_forecasts_never_replace_the_matches(league, roles, model, tmp_path, reader):
    pq.write_table(league, path := tmp_path / "log.parquet")
    with pytest.raises(ef.InputError, match="holds the matches"):
        ef.backtest(model, reader(path, **roles), forecasts_to=path, **YEARLY)
    assert pq.read_table(path).equals(league)


def test_folds_that_did_not_converge_are_reported(matches, model):
    with pytest.warns(UserWarning, match="2018-01-01"):
        found = ef.backtest(model, matches, max_passes=2, **YEARLY)
    assert found.folds["converged"].to_pylist() == [False] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 0}, "folds is 0"),
        ({"folds": "decade"}, "'year'"),
        ({"folds": []}, "list of start times"),
        ({"folds": 10**9}, "limit"),
        ({"folds": ["2019-01-01", "2018-01-01"]}, "must rise"),
        ({"folds": ["2019-01-01"], "since": "2018-01-01"}, "leave since out"),
        ({"since": "2015-01-01"}, "nothing to tune on"),
        ({"since": "2030-01-01"}, "nothing to forecast"),
        ({"since": "2019-01-01", "until": "2018-01-01"}, "nothing to forecast"),
        ({"tune_since": "2020-01-01"}, "nothing to tune on"),
        ({"lookback": -1}, "lookback is -1"),
        ({"lookback": 5, **YEARLY}, "in the fold from 2018-01-01: no rows to score"),
    ],
)
def test_bad_options_are_named(matches, model, options, message):
    with pytest.raises(ValueError, match=message):
        ef.backtest(model, matches, **options)


def test_it_needs_times():
    with pytest.raises(ef.InputError, match="time="):
        ef.backtest(ef.Elo(), ef.Matches(winner=["A", "B"], loser=["B", "A"]))
