import numpy as np
import pytest

import eloforge as ef


@pytest.mark.parametrize("teams", [2, 3, 7, 16])
def test_everyone_hosts_everyone_once_a_season_and_plays_once_a_day(teams):
    rows = ef.datasets.league(teams=teams, seasons=3).to_pylist()
    meetings = {(row["season"], row["home_team"], row["away_team"]) for row in rows}
    assert len(meetings) == len(rows) == 3 * teams * (teams - 1)
    appearances = {(row["date"], row[side]) for row in rows for side in ("home_team", "away_team")}
    assert len(appearances) == 2 * len(rows)
    assert all(row["date"].year == row["season"] for row in rows)


def test_the_seed_decides_the_results():
    assert ef.datasets.league(seed=1).equals(ef.datasets.league(seed=1))
    assert not ef.datasets.league(seed=1).equals(ef.datasets.league(seed=2))


def test_names_stay_distinct_when_the_words_run_out():
    assert len(ef.datasets.league(teams=600, seasons=1)["home_team"].unique()) == 600


def test_skills_drift_and_hosts_have_an_advantage():
    table = ef.datasets.league(seasons=20)
    matches = ef.Matches(table, a="home_team", b="away_team", points=("home_score", "away_score"))
    run = ef.Elo(regressors=[ef.Regressor("home", k_factor=1)]).replay(matches)
    assert run.ratings.weights["home"] > 20
    late = np.asarray(table["season"]) > 2025
    # With fixed skills, the slowest learner would win in the end.
    assert ef.sweep(run.model, matches, {"k_factor": [2, 20]}, where=late).best().k_factor == 20


@pytest.mark.parametrize("size", [{"teams": 1}, {"seasons": 0}, {"teams": 10**6}])
def test_impossible_sizes_are_refused(size):
    with pytest.raises(ValueError, match=r"a league needs|limit"):
        ef.datasets.league(**size)
