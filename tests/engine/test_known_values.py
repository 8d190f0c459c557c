"""Cases small enough to work out without eloforge."""

import itertools
import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import eloforge as ef

FOUR_ROWS = {
    "t": [1, 2, 2, 3],
    "a": ["A", "B", "C", "A"],
    "b": ["B", "C", "A", "B"],
    "score": [1, 0, 1, 1],
    "count": [2, 0, 3, 1],
    "home": [1, 1, 0, 1],
}


def wins(*pairs, **roles):
    winners, losers = zip(*pairs, strict=True)
    return ef.Matches(winner=list(winners), loser=list(losers), **roles)


@pytest.mark.parametrize(
    ("score", "penalty", "period", "start", "forecasts", "ratings", "home"),
    [
        (
            *("score", "l1", "t", 0),
            (0.5, 0.486331807, 0.485612816, 0.527678338),
            (1209.1586896, 1170.8269306, 1220.0143798),
            0.385989855,
        ),
        (
            *("score", "l1", "t", 5),
            (0.507195082, 0.493577158, 0.485819738, 0.534483032),
            (1208.8828325, 1170.9620191, 1220.1551484),
            5.064744729,
        ),
        (
            *("score", "l2", "t", 5),
            (0.507195082, 0.492282213, 0.485819738, 0.530869492),
            (1208.9551033, 1170.9156472, 1220.1292495),
            2.231851098,
        ),
        (
            *("score", "l2", None, 5),
            (0.507195082, 0.492282213, 0.499984955, 0.531674355),
            (1209.2223104, 1170.9317445, 1219.8459452),
            2.453581146,
        ),
        (
            *("count", "l1", "t", 5),
            (1.029200527, 0.924989973, 0.894252219, 1.121777127),
            (1174.8654913, 1164.5197536, 1260.6147551),
            4.524032372,
        ),
        (
            *("count", "l2", "t", 5),
            (1.029200527, 0.920210162, 0.894252219, 1.103973733),
            (1175.2215592, 1164.2592820, 1260.5191589),
            1.545841885,
        ),
    ],
)
def test_regressors_and_penalties(score, penalty, period, start, forecasts, ratings, home):
    regressor = ef.Regressor("home", k_factor=1, initial=start, penalty=penalty, lambda_reg=0.1)
    outcome = ef.Poisson() if score == "count" else ef.Logistic()
    model = ef.Elo(initial=1200, outcome=outcome, regressors=[regressor])
    run = model.replay(ef.Matches(FOUR_ROWS, a="a", b="b", score=score, time="t", period=period))
    assert run.forecast == approx(forecasts, abs=5.1e-10)
    assert [run.ratings[name] for name in "ABC"] == approx(ratings, abs=5.1e-8)
    assert run.ratings.weights["home"] == approx(home, abs=5.1e-10)


def test_a_player_called_home_is_only_a_player():
    model = ef.Elo(regressors=[ef.Regressor("home", k_factor=1)])
    matches = ef.Matches({"home": [1], "a": ["home"], "b": ["B"]}, a="a", b="b", score=[1])
    ratings = model.replay(matches).ratings
    assert (ratings["home"], ratings.weights["home"]) == approx((1510, 0.5))


@pytest.mark.parametrize("later", [[], ["BA"], ["BA", "CA", "BC"]])
def test_a_beats_b_twice(later):
    assert ef.Elo().replay(wins("AB", "AB", *later)).forecast[:2] == approx(
        [0.5, 0.528751], abs=5e-7
    )


def test_a_draw():
    model = ef.Elo(initial_ratings={"A": 1600, "B": 1400})
    ratings = model.replay(ef.Matches(a=["A"], b=["B"], score=[0.5])).ratings
    assert (ratings["A"], ratings["B"]) == approx((1594.805, 1405.195), abs=5e-4)


@pytest.mark.parametrize("rows", list(itertools.permutations(["AB", "BC", "DA"])))
def test_one_period_in_any_order(rows):
    ratings = ef.Elo().replay(wins(*rows, period=[1, 1, 1])).ratings
    assert [ratings[name] for name in "ABCD"] == approx([1500, 1500, 1490, 1510], abs=1e-9)


def test_the_last_period_stays_open():
    ratings = ef.Elo().replay(wins("AB", period=[1])).ratings
    assert ratings.predict(ef.Matches(a=["A"], b=["B"])) == approx([0.528751], abs=5e-7)
    assert ratings.update(wins("AB", period=[1])).forecast == [0.5]
    assert ratings["A"] == approx(1520)


def test_saved_and_resumed(tmp_path):
    ef.Elo().replay(wins("AB")).ratings.save(tmp_path / "ratings")
    ratings = ef.load(tmp_path / "ratings")
    ratings.update(wins("BC"))
    assert [ratings[name] for name in "ABC"] == approx([1510, 1500.288, 1489.712], abs=5e-4)


@pytest.mark.parametrize(("a", "b", "score"), [("giant", "B", 0), ("B", "giant", 1)])
def test_an_8000_point_favourite_loses(a, b, score):
    model, matches = (
        ef.Elo(initial_ratings={"giant": 9500}),
        ef.Matches(a=[a], b=[b], score=[score]),
    )
    losses = [each.replay(matches).metrics().log_loss for each in (model, ef.Ensemble([model] * 2))]
    for dtype in "float64", "float32":
        losses += ef.sweep(model, matches, {"k_factor": [20]}, dtype=dtype).table[1].to_pylist()
    assert losses == approx([46.0517] * 4, abs=5e-5)


def test_a_newcomer_beats_an_equal_veteran():
    model = ef.Elo(k_factor=ef.Steps([40, 20], after=[30]))
    draws = ef.Matches(a=["old"] * 30, b=["other"] * 30, score=[0.5] * 30)
    ratings = model.replay(wins(("new", "old")), start=model.replay(draws).ratings).ratings
    assert (ratings["new"], ratings["old"]) == approx((1520, 1490))


@pytest.mark.parametrize("period", [None, [1, 2, 2, 3]])
def test_a_season_reverts_once(period):
    model = ef.Elo(k_factor=0, initial_ratings={"A": 1600}, season=ef.Season(revert=0.25))
    data = {"season": [1, 2, 2, 2], "a": ["A"] * 4, "b": list("BCDE")}
    run = model.replay(ef.Matches(data, a="a", b="b", score=[1] * 4, period=period))
    assert run.history("A")["before"].to_pylist() == approx([1600, 1575, 1575, 1575])


def test_each_member_of_a_team_takes_the_whole_step():
    model = ef.Elo(initial_ratings={"A": 1600, "B": 1400})
    run = model.replay(wins((["A", "B"], ["C", "D"])))
    assert run.forecast == approx([0.5])
    assert [run.ratings[name] for name in "ABCD"] == approx([1610, 1410, 1490, 1490])


def test_a_goalless_draw():
    lead = 400 * math.log10(1.5)
    model = ef.Elo(outcome=ef.Goals(rate=math.sqrt(1.5)), initial_ratings={"A": 1500 + lead})
    forecasts = model.start().forecasts(ef.Matches(a=["A"], b=["B"]))
    assert forecasts.expected_goals[0] == approx([1.5, 1.0])
    assert forecasts.scorelines()[0, 0, 0] == approx(0.082085, abs=5e-7)


@pytest.mark.parametrize("low_score", [0, -0.13, 0.2, -1, 1])
def test_scorelines_add_up_to_win_draw_and_loss(low_score):
    model = ef.Elo(outcome=ef.Goals(low_score=low_score), initial_ratings={"A": 1700})
    forecasts = model.start().forecasts(ef.Matches(a=["A"], b=["B"]))
    (grid,) = forecasts.scorelines(30)
    assert grid.min() > -1e-15
    sums = np.tril(grid, -1).sum(), grid.trace(), np.triu(grid, 1).sum()
    assert forecasts.probabilities[0] == approx(sums, abs=1e-10)


def test_a_weight_scales_the_step_but_not_the_metrics():
    run = ef.Elo().replay(wins("AB", "CD", "AB", weight=[2, 0.5, 0]))
    assert [run.ratings[name] for name in "AC"] == approx([1520, 1505])
    assert run.ratings.table()["matches"].to_pylist() == [1] * 4
    assert run.metrics().log_loss == approx(-np.log(run.forecast).mean())


def test_the_tables_of_a_run():
    run = ef.Elo().replay(wins("BC", "AB", "CA", time=[2, 1, 3], weight=[1, 1, 0]))
    rows = run.table().to_pydict()
    assert rows["a"] == ["B", "A", "C"]
    assert rows["rating_a_before"] == approx([1490, 1500, 1489.712], abs=5e-4)
    assert rows["rating_b_after"] == approx([1489.712, 1490, 1510], abs=5e-4)
    history = run.history("B").to_pydict()
    assert (history["row"], history["time"]) == ([1, 0], [1, 2])
    assert history["rating"] == approx([1490, 1500.288], abs=5e-4)
    board = run.ratings.table(scale=800, initial=0).to_pydict()
    assert (board["entity"], board["last_played"]) == (["A", "B", "C"], [1, 2, 2])
    assert board["rating"] == approx([20, 0.576, -20.576], abs=1e-3)


def test_a_context_reverts_in_every_season_of_its_entity_also_those_it_missed():
    skill = ef.Skill("court", k_factor=200, context="court")
    model = ef.Elo(k_factor=0, skills=[skill], season=ef.Season(revert=0.5))
    rows = {"a": ["A"] * 6, "b": ["B"] * 6, "score": [1, 0.5, 0.5, 0.5, 0.5, None]}
    rows |= {"court": ["Clay", *["Hard"] * 4, "Clay"], "season": [1, 2, 3, 4, 5, 5]}
    forecast = model.replay(ef.Matches(rows, a="a", b="b", score="score")).forecast[-1]
    assert forecast == pytest.approx(1 / (1 + 10 ** (-2 * 100 / 2**4 / 400)), rel=1e-12)


@pytest.mark.parametrize("low_score", [-0.3, 0, 0.3])
@pytest.mark.parametrize("means", [(3.7, 0.49), (9, 0.1), (0, 0), (110, 95)])
def test_scorelines_are_a_distribution(low_score, means):
    table = ef.Goals(low_score=low_score).scorelines(means)
    assert table.min() >= 0
    assert table.sum() == pytest.approx(1, abs=1e-12)


def test_a_pair_with_a_large_common_level_can_be_looked_up():
    rows = {"a": ["A"], "b": ["B"], "born_a": [1991], "born_b": [1990]}
    model = ef.Elo(k_factor=0, terms=[ef.Term(("born_a", "born_b"), weight=80)])
    run = model.replay(ef.Matches(rows, a="a", b="b", score=[1]))
    assert run.ratings["A"] - run.ratings["B"] == approx(80)
    assert run.ratings.table()["entity"].to_pylist() == ["A", "B"]


def test_a_member_with_a_high_temperature_has_as_little_say_in_the_table_as_in_the_forecast():
    timid = ef.Elo(initial_ratings={"A": 1700, "B": 1500}, temperature=10)
    ratings = ef.Ensemble([timid, ef.Elo(initial_ratings={"A": 1500, "B": 1600})]).start()
    assert ratings.predict_one("A", "B") < 0.5
    assert ratings["A"] - ratings["B"] == approx((200 * 0.1 - 100) / 1.1)
