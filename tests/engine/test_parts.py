"""Each part does the job that it is for, on real or simulated matches."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import eloforge as ef


def test_nfl_538_gives_the_published_forecasts(data_dir):
    games = pl.read_csv(data_dir / "nfl" / "nfl_games.csv", infer_schema_length=None)
    games = games.with_columns(home=1 - pl.col("neutral"))
    starts = dict(pl.read_csv(data_dir / "nfl" / "initial_elos.csv").iter_rows())
    matches = ef.Matches(games, a="team1", b="team2", points=("score1", "score2"), time="date")
    run = ef.presets.nfl_538(initial_ratings=starts).replay(matches)
    recent = games["season"].to_numpy() >= 2010
    assert recent.sum() > 2_900
    assert_allclose(run.forecast[recent], games["elo_prob1"].filter(recent), rtol=0, atol=1e-5)

    published = games.filter(pl.col("season") >= 2005)
    metrics = ef.evaluate(published["elo_prob1"], published["result1"])
    assert metrics.n == 4_274
    assert (metrics.log_loss, metrics.brier) == pytest.approx((0.62698, 0.21836), abs=5e-6)


@pytest.mark.filterwarnings("ignore:the same entity")
def test_teams_forecast_doubles_better_than_pairs_do(data_dir):
    sides = {side: [f"{side}1_id", f"{side}2_id"] for side in ("winner", "loser")}
    rows = ef.read(data_dir / "atp_doubles", **sides, time="tourney_date").data
    rounds = ["Q1", "Q2", "R128", "R64", "R32", "R16", "RR", "QF", "SF", "BR", "F"]
    table = pl.DataFrame({name: rows[name] for name in [*sides["winner"], *sides["loser"]]})
    when = {
        "time": rows["tourney_date"],
        "order": pl.Series(rows["round"]).cast(pl.Enum(rounds)),
    }
    pairs = {
        side: table.select(pl.format("{}+{}", pl.min_horizontal(names), pl.max_horizontal(names)))[
            :, 0
        ]
        for side, names in sides.items()
    }

    def log_loss(matches):
        """K is chosen on the seasons before the scored ones."""
        found = ef.sweep(ef.Elo(), matches, {"k_factor": range(4, 100, 4)}, until="2018-01-01")
        return found.best().replay(matches).metrics(since="2018-01-01").log_loss

    as_teams, as_pairs = ef.Matches(table, **sides, **when), ef.Matches(**pairs, **when)
    assert log_loss(as_teams) < log_loss(as_pairs) - 0.005


GOAL_MODELS = {
    "default": ef.Elo(outcome=ef.Goals()),
    "large K": ef.Elo(k_factor=200, outcome=ef.Goals(pace_k_factor=50, low_score=-0.1)),
    "kalman": ef.Elo(k_factor=ef.Kalman(), outcome=ef.Goals(pace_k_factor=ef.Kalman(sd=100))),
}


@pytest.mark.parametrize("model", GOAL_MODELS.values(), ids=GOAL_MODELS)
def test_goals_settle_on_31_0(model):
    rows = 40
    matches = ef.Matches(
        a=["A"] * rows, b=["B"] * rows, points=([31] * rows, [0] * rows), time=range(rows)
    )
    run = model.replay(matches)
    ours, theirs = run.expected_goals.T
    assert ours[0] < ours[1] < ours[-1]
    assert ours.max() < 31 * 1.1
    assert ours[-1] == pytest.approx(31, abs=0.5)
    assert theirs[-1] < theirs[0]
    assert (run.probabilities > 0).all()
    assert_allclose(run.probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("period", [None, "day"])
@pytest.mark.parametrize("model", GOAL_MODELS.values(), ids=GOAL_MODELS)
def test_goals_settle_on_basketball_scores(model, period):
    """The models start from football's rate, a hundredth of what they meet."""
    rng, teams, rows = np.random.default_rng(0), 30, 6_000
    attack, defence = rng.normal(0, 0.04, (2, teams))
    a = rng.integers(teams, size=rows)
    b = (a + rng.integers(1, teams, size=rows)) % teams
    means = 110 * np.exp([attack[a] - defence[b], attack[b] - defence[a]])
    data = {"day": np.arange(rows) // 15}
    matches = ef.Matches(data, a=a, b=b, points=rng.poisson(means), time="day", period=period)
    run = model.replay(matches)
    assert_allclose(run.probabilities.sum(axis=1), 1)
    error = np.log(run.expected_goals / means.T)[rows // 2 :]
    assert abs(error.mean()) < 0.02
    # No worse than taking a side's last score, whose own noise is 1 / sqrt(110), for its mean.
    assert error.std() < 110**-0.5
