"""Log-loss on the scoring windows, by the protocols of benches/forecasts.py."""

import importlib
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import eloforge as ef

ROOT = Path(__file__).resolve().parents[2]

pytestmark = pytest.mark.filterwarnings("ignore:.*both sides")


@pytest.fixture(scope="module")
def bench(data_dir):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "benches")
        return importlib.import_module("forecasts")


@pytest.fixture(scope="module")
def contests(bench):
    return {contest.name: contest for contest in bench.contests()}


@pytest.mark.parametrize(
    ("name", "rows", "most"),
    [
        ("tennis(results_only=True)", 14_498, 0.59078),
        ("tennis()", 14_498, 0.57958),
        ("football()", 15_506, 0.86755),
        ("nfl()", 4_274, 0.62437),
    ],
)
def test_log_loss(contests, name, rows, most):
    contest = contests[name]
    metrics = contest.preset.replay(contest.matches).metrics(where=contest.scored)
    assert not (contest.fitted & contest.scored).any()
    assert metrics.n == rows
    # Anything much better than the goal would be a leak.
    assert most - 0.01 < metrics.log_loss <= most
    manual = (ROOT / "docs" / "presets.md").read_text(encoding="utf-8")
    assert f"| `{name}` | {metrics.log_loss:.4f} |" in manual


def test_the_rival_is_world_football_elo(bench, contests):
    contest = contests["football()"]
    rival = {"rival": bench.world_football_elo(contest)}
    table = ef.compare(rival, matches=contest.matches, where=contest.scored).table
    # A separate implementation scores 0.8880. Which competitions get which K is partly a judgement.
    assert table["log_loss"][0].as_py() == pytest.approx(0.8880, abs=3e-4)


@pytest.fixture(scope="module")
def atp(data_dir):
    return ef.datasets.tennis(data_dir / "atp")


def most_lost_to_history(model, matches, year, scored, starts):
    """The most by which a history scores worse than one that starts later."""
    kept = [year >= start for start in starts]
    runs = [model.replay(matches.filter(rows)).metrics(where=scored[rows]) for rows in kept]
    losses = np.array([each.log_loss for each in runs])
    return np.triu(losses[:, None] - losses).max()


@pytest.mark.parametrize("lower_levels", [False, True])
@pytest.mark.parametrize("results_only", [False, True])
def test_more_history_does_not_harm_tennis(atp, results_only, lower_levels):
    matches = atp if lower_levels else atp.filter(np.asarray(atp.data["tour_level"]))
    season, tour = (np.asarray(matches.data[name]) for name in ("season", "tour_level"))
    model, starts = ef.presets.tennis(results_only=results_only), [1968, 1980, 1990, 2000, 2010]
    assert most_lost_to_history(model, matches, season, tour & (season >= 2015), starts) < 0.001


@pytest.mark.parametrize("name", ["football()", "nfl()"])
def test_more_history_does_not_harm_team_sports(contests, name):
    _, _, model, matches, _, scored, *_ = contests[name]
    year = np.asarray(matches.data["date"]).astype("datetime64[Y]").astype(int) + 1970
    starts = [1870, 1930, 1950, 1970, 1990, 2000]
    assert most_lost_to_history(model, matches, year, scored, starts) < 0.001


def test_football_forecasts_as_many_goals_as_are_scored(contests):
    _, _, model, matches, fitted, scored, *_ = contests["football()"]
    expected = model.replay(matches).expected_goals.sum(axis=1)
    goals = np.asarray(matches.data["home_score"]) + np.asarray(matches.data["away_score"])
    for rows in fitted, scored:
        assert expected[rows].mean() == pytest.approx(goals[rows].mean(), rel=0.025)


def test_the_football_table_agrees_with_friendlies_on_neutral_ground(contests):
    _, _, model, matches, *_ = contests["football()"]
    ratings, friendly = model.replay(matches).ratings, {"home": 0, "tournament": "Friendly"}
    teams = ratings.table()["entity"].to_pylist()
    assert all(ratings.predict_one(a, b, values=friendly) > 0.5 for a, b in pairwise(teams))
    assert teams.index("Mexico") < 30 < teams.index("Quebec")


@pytest.mark.parametrize("lower_levels", [False, True])
@pytest.mark.parametrize(
    ("until", "best"),
    [
        ("1996-01-01", {"Pete Sampras", "Andre Agassi"}),
        ("2007-01-01", {"Roger Federer", "Rafael Nadal"}),
        ("2011-09-13", {"Novak Djokovic", "Rafael Nadal", "Roger Federer", "Andy Murray"}),
        # The last matches are Wimbledon's, whose finalists must not be marked down for playing.
        ("2019-07-02", {"Novak Djokovic", "Rafael Nadal", "Roger Federer"}),
        ("2020-01-01", {"Novak Djokovic", "Rafael Nadal", "Roger Federer"}),
    ],
)
def test_the_tennis_table_has_the_best_players_of_the_day(atp, until, best, lower_levels):
    day = np.asarray(atp.data["tourney_date"]).astype("datetime64[D]")
    matches = atp.filter(
        (day < np.datetime64(until)) & (np.asarray(atp.data["tour_level"]) | lower_levels)
    )
    top, names = (
        ef.presets.tennis().replay(matches).ratings.table()[:10],
        ef.datasets.player_names(atp),
    )
    assert {names[player] for player in top["entity"].to_pylist()[: len(best)]} == best
    assert min(top["matches"].to_pylist()) > 50
    assert (np.datetime64(until) - np.asarray(top["last_played"])).max() < np.timedelta64(365, "D")
