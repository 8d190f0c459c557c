import numpy as np
import pyarrow as pa
import pytest
from scipy import signal, special, stats

import eloforge as ef


def log_losses(forecast, score):
    return -score * np.log(forecast) - (1 - score) * np.log(1 - forecast)


def loss_row(comparison):
    return comparison.differences.to_pylist()[0]


@pytest.fixture(scope="module")
def runs(matches):
    return {name: ef.Elo(k_factor=k).replay(matches) for name, k in [("slow", 2), ("fast", 30)]}


def test_the_table_holds_each_runs_own_metrics(runs):
    found = ef.compare(runs, since="2017-01-01", baseline="fast")
    slow, fast = (run.metrics(since="2017-01-01").to_dict() for run in runs.values())
    assert found.table.drop_columns("name").to_pylist() == [
        pytest.approx(slow),
        pytest.approx(fast),
    ]
    for row in found.differences.to_pylist():
        assert row["name"] == "slow"
        assert row["difference"] == pytest.approx(slow[row["metric"]] - fast[row["metric"]])
    assert "differences from 'fast'" in repr(found)


def test_with_equal_blocks_it_is_a_t_test_of_their_means(runs, matches):
    slow, fast = (log_losses(run.forecast, matches.score) for run in runs.values())
    test = stats.ttest_1samp((fast - slow).reshape(6, -1).mean(axis=1), 0)
    row = loss_row(ef.compare(runs, blocks=6, level=0.9))
    assert (row["lower"], row["upper"]) == pytest.approx(test.confidence_interval(0.9))
    assert row["p_value"] == pytest.approx(test.pvalue)


def test_intervals_cover_when_mistakes_last():
    """Two forecasters are equally good, but each one's bias lasts for about 100 matches."""
    random, rows, trials = np.random.default_rng(0), 8000, 400
    matches = ef.Matches(
        a=np.zeros(rows, int), b=np.ones(rows, int), score=random.random(rows) < 0.5
    )
    covered = np.zeros(2)
    for _ in range(trials):
        shocks = random.normal(0, 0.1, (2, rows + 500))
        first, second = special.expit(signal.lfilter([1], [1, -0.99], shocks)[:, 500:])
        row = loss_row(ef.compare([first, second], matches=matches))
        gaps = log_losses(second, matches.score) - log_losses(first, matches.score)
        covered += row["lower"] < 0 < row["upper"], abs(gaps.mean()) < 1.96 * stats.sem(gaps)
    by_blocks, as_if_independent = covered / trials
    assert 0.92 <= by_blocks <= 0.98
    assert as_if_independent < 0.8


def test_a_forecaster_does_not_differ_from_itself(runs):
    row = loss_row(ef.compare([runs["fast"], runs["fast"]]))
    assert [row[name] for name in ("difference", "lower", "upper", "p_value")] == [0, 0, 0, 1]


def test_matches_of_one_time_give_no_interval():
    matches = ef.Matches(winner=["A"] * 50, loser=["B"] * 50, time=[1] * 50)
    row = loss_row(ef.compare([[0.5] * 50, [0.6] * 50], matches=matches))
    assert row["difference"] == pytest.approx(np.log(0.5 / 0.6))
    assert np.isnan([row["lower"], row["upper"], row["p_value"]]).all()


def test_a_row_that_one_lacks_is_left_out_for_all(league, roles):
    shuffled = league.take(np.random.default_rng(0).permutation(len(league)))
    run = ef.Elo().replay(ef.Matches(shuffled, **roles))
    quoted = np.arange(len(league)) % 3 > 0
    found = ef.compare({"elo": run, "book": pa.array(run.forecast, mask=~quoted)})
    assert found.n == quoted.sum()
    expected = run.metrics(where=quoted).log_loss
    assert found.table["log_loss"].to_pylist() == pytest.approx([expected] * 2)


def test_a_run_keeps_the_window_that_it_was_given(runs, matches):
    late = ef.Elo().replay(matches, since="2020-01-01")
    assert ef.compare({"late": late, **runs}).n == late.metrics().n == 132
    assert ef.compare({"late": late, **runs}, since="2019-01-01").n == 264


def test_three_way_forecasts_as_columns_or_as_an_array(league, roles):
    chances = np.random.default_rng(0).dirichlet([9, 6, 7], len(league))
    for name, column in zip("WDL", chances.T, strict=True):
        league = league.append_column(name, [column])
    matches = ef.Matches(league, **roles)
    run = ef.Elo(outcome=ef.Draws()).replay(matches)
    found = ef.compare(
        {"elo": run, "names": ["W", "D", "L"], "array": chances, "arrays": [*chances.T]}
    )
    happened = chances[np.arange(len(league)), (2 - 2 * matches.score).astype(int)]
    expected = [run.metrics().log_loss, *[-np.log(happened).mean()] * 3]
    assert found.table["log_loss"].to_pylist() == pytest.approx(expected)
    assert "rps" in found.differences["metric"].to_pylist()
    with pytest.raises(ef.InputError, match=r"'book'.*margin"):
        ef.compare({"elo": run, "book": chances * 1.06})
    with pytest.raises(ef.InputError, match="different things"):
        ef.compare({"elo": run, "two-way": "W"})


def test_counts(league):
    goals = ef.Matches(league, a="home_team", b="away_team", score="home_score")
    run = ef.Elo(outcome=ef.Poisson(), k_factor=5).replay(goals)
    found = ef.compare({"elo": run, "flat": np.full(len(goals), 1.5)})
    expected = -stats.poisson.logpmf(goals.score, 1.5).mean()
    assert found.table["log_loss"][1].as_py() == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
def test_a_certainty_that_fails_is_far_worse():
    matches = ef.Matches(winner=["A"] * 40, loser=["B"] * 40)
    assert loss_row(ef.compare([[0.5] * 40, [0.0] + [0.9] * 39], matches=matches))["difference"] > 1


def test_groups_match_masks_and_null_comes_last(runs, league):
    labels = np.array(["b", "a", None])[np.arange(len(league)) % 3]
    table = ef.metrics_by(runs["fast"], labels)
    assert table["group"].to_pylist() == ["a", "b", None]
    for row in table.to_pylist():
        expected = runs["fast"].metrics(where=labels == row.pop("group"))
        assert row == pytest.approx(expected.to_dict())
    by_season = ef.compare(runs, by="season")
    alone = ef.compare(runs, until="2016-01-01")
    assert loss_row(by_season) == {"season": 2015} | loss_row(alone)
    assert "2015" in repr(by_season)


@pytest.mark.parametrize("by", ["date", "home_team", "home"])
def test_any_column_groups(runs, league, by):
    table = ef.metrics_by(runs["fast"], by)
    assert table[by].to_pylist() == sorted(set(league[by].to_pylist()))
    assert sum(table["n"].to_pylist()) == len(league)


def test_bad_input_is_named(runs, league, roles):
    run, rows = runs["fast"], len(league)
    other = ef.Elo().replay(ef.Matches(league[1:], **roles))
    for forecasts, options, message in [
        ({"a": run, "b": other}, {}, "other matches"),
        ({"a": run, "b": [0.5]}, {}, "one for each match"),
        ({"a": run, "b": [0.5] * (rows - 1) + [1.8]}, {}, f"'b': row {rows - 1}"),
        ({"a": run, "b": [None] * rows}, {}, "no rows to score"),
        ({"a": run, "b": ef.Elo()}, {}, "is a model"),
        ({"b": [0.5] * rows}, {}, "matches="),
        (run, {}, "by name"),
        (runs, {"baseline": "fats"}, "Did you mean 'fast'"),
        (runs, {"level": 95}, "level is 95"),
        (runs, {"blocks": 1}, "blocks is 1"),
        (runs, {"by": "saeson"}, "season"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            ef.compare(forecasts, **options)
