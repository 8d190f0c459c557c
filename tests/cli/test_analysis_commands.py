from pathlib import Path

import polars as pl
import pytest

import eloforge as ef


def test_evaluate_scores_the_window(eloforge, league):
    expected = ef.Elo().replay(league).metrics(since="2017-01-01", until="2020-01-01", where="home")
    (row,) = eloforge.rows("evaluate LEAGUE --since 2017 --until 2020-01-01 --where home")
    assert row == pytest.approx(expected.to_dict())


def test_evaluate_by_a_column_and_in_bins(eloforge, league):
    run = ef.Elo().replay(league)
    assert eloforge.rows("evaluate LEAGUE --by season") == ef.metrics_by(run, "season").to_pylist()
    assert eloforge.rows("evaluate LEAGUE --calibration") == ef.calibration(run).to_pylist()


def test_evaluate_lists_the_forecasts_of_a_file_that_is_newest_first(eloforge):
    pl.read_csv("club.csv").reverse().write_csv("club.csv")
    (row,) = eloforge.rows("evaluate CLUB --forecasts --since 2024-01-20")
    assert (row["a"], row["rating_a_before"]) == ("Bea", pytest.approx(1490))


def test_evaluate_against_a_column_a_preset_and_a_file(eloforge, league):
    pl.read_csv("league.csv").with_columns(coin=0.5).write_csv("league.csv")
    Path("k40.json").write_text(ef.Elo(k_factor=40).to_json())
    rows = eloforge.rows("evaluate LEAGUE --against coin nfl_538 k40.json")
    models = {"model": ef.Elo(), "nfl_538": ef.presets.nfl_538(), "k40.json": ef.Elo(k_factor=40)}
    expected = {name: model.replay(league).metrics().log_loss for name, model in models.items()}
    losses = {row["name"]: row["log_loss"] for row in rows}
    assert losses == pytest.approx(expected | {"coin": 0.69314718})
    assert "Did you mean 'coin'?" in eloforge.refusal("evaluate LEAGUE --against coins")


def test_tune_writes_a_model_that_rate_reads(eloforge, league):
    eloforge("tune LEAGUE --until 2019 --params k_factor=1:90 --save model.json")
    expected = ef.tune(ef.Elo(), league, params={"k_factor": (1, 90)}, until="2019-01-01").model
    assert ef.Elo.from_json(Path("model.json").read_text()) == expected != ef.Elo()
    typed = eloforge.rows(f"rate LEAGUE --k-factor {expected.k_factor!r}")
    assert eloforge.rows("rate LEAGUE --model model.json") == typed


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_model_file_may_come_from_notepad(eloforge, encoding):
    Path("model.json").write_text('{"kind": "Elo",\r\n "k_factor": 40}', encoding=encoding)
    assert eloforge.rows("rate CLUB --model model.json")[0]["rating"] == pytest.approx(1520)


def test_sweep_lists_the_best_first_and_saves_an_ensemble(eloforge, league):
    rows = eloforge.rows("sweep LEAGUE --grid k_factor=1,30,200 --ensemble 2 --save best.json")
    found = ef.sweep(ef.Elo(), league, {"k_factor": [1, 30, 200]})
    assert rows == found.ranked().to_pylist()
    (row,) = eloforge.rows("evaluate LEAGUE --model best.json")
    assert row == pytest.approx(found.top(2).replay(league).metrics().to_dict())


def test_sweep_samples_by_its_seed(eloforge):
    rows = eloforge.rows("sweep LEAGUE --sample k_factor=5:50:log --n 9 --seed 3")
    expected = ef.sample({"k_factor": (5, 50, "log")}, n=9, seed=3)["k_factor"].to_pylist()
    assert sorted(row["k_factor"] for row in rows) == sorted(expected)


def test_leaderboard_agrees_with_the_api(eloforge, league):
    rows = eloforge.rows("leaderboard LEAGUE --resamples 50 --seed 2 --cluster season")
    assert (
        rows == ef.leaderboard(league, resamples=50, seed=2, cluster="season").table().to_pylist()
    )


def test_leaderboard_anchors_and_reports_weights(eloforge, league):
    rows = eloforge.rows("leaderboard LEAGUE --intervals none --anchor 'dunmoor town' --initial 0")
    assert list(rows[0]) == ["rank", "entity", "rating", "matches"]
    assert {row["entity"]: row["rating"] for row in rows}["Dunmoor Town"] == pytest.approx(0)
    line = "leaderboard LEAGUE --intervals sandwich --position-bias"
    (bias,) = ef.leaderboard(league, intervals="sandwich", position_bias=True).weights.values()
    assert eloforge.rows(f"{line} --weights")[0]["weight"] == pytest.approx(bias)
    assert f"{bias:+.4g} points, from" in eloforge(line).out


def test_demo_ranks_the_league_that_it_writes(eloforge):
    out = eloforge("demo --output demo.csv").out
    teams = pl.read_csv("demo.csv")["home_team"].unique()
    assert len(teams) == 16
    assert all(team in out for team in teams)
    losses = {line[:5]: float(line.split()[-3]) for line in out.splitlines() if " 720 " in line}
    assert losses["best "] < losses["plain"]
