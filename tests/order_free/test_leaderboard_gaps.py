"""Data that leave something undecided, and input that is refused."""

import numpy as np
import pytest
from votes import POINTS, by_entity, matches_of, results, simulate

import eloforge as ef

every_kind = pytest.mark.parametrize("intervals", ["bootstrap", "sandwich", None])


def column(board, name):
    return dict(zip(board, board.table()[name].to_pylist(), strict=True))


@every_kind
def test_the_unbeaten_and_the_winless_get_one_virtual_draw_and_a_flag(intervals):
    board = ef.leaderboard(results("A>B A>B B>A U>A U>A U>A B>W"), intervals=intervals)
    assert column(board, "flag") == {"U": "unbeaten", "A": None, "B": None, "W": "winless"}
    gaps = np.diff([board[each] for each in "WBAU"])
    assert gaps == pytest.approx(POINTS * np.log([1.5 / 0.5, 2, 3.5 / 0.5]))
    assert column(board, "matches")["U"] == 3
    if intervals:
        lower, rating, upper = by_entity(board, "lower", "rating", "upper")
        assert np.isfinite([lower, upper]).all()
        assert (lower < rating - 100).all()
        assert (upper > rating + 100).all()


def test_a_circle_that_never_lost_to_the_rest_is_flagged():
    board = ef.leaderboard(results("A>B B>C C>A X>Y Y>X X>A"))
    assert column(board, "flag") == dict.fromkeys("ABC") | dict.fromkeys("XY", "one-sided")
    assert board["X"] - board["A"] == pytest.approx(POINTS * np.log(3))


@pytest.mark.parametrize("text", ["A>B", "A>B A>B", "A>B B>C A>C", "A>B B>C C>B", "B>A C>B B>C"])
def test_wins_that_all_run_one_way_are_flagged(text):
    assert column(ef.leaderboard(results(text)), "flag")["A"] in ("unbeaten", "winless")


@pytest.mark.filterwarnings("ignore:.*never met")
@pytest.mark.parametrize("intervals", ["bootstrap", "sandwich"])
def test_any_handful_of_votes_gives_finite_intervals_and_true_flags(intervals):
    for seed in range(150):
        data, _ = simulate(seed, 2 + seed % 11, 1 + seed % 23, spread=3, draws=seed % 2 / 10)
        matches = matches_of(data | {"w": data["w"] ** 3}, weight="w")
        board = ef.leaderboard(matches, intervals=intervals, resamples=100)
        lower, rating, upper = by_entity(board, "lower", "rating", "upper")
        assert ((lower < rating) & (rating < upper) & (upper - lower < 20_000)).all()
        flags = column(board, "flag") if "flag" in board.table().column_names else {}
        lost = {*data["a"][data["y"] < 1], *data["b"][data["y"] > 0]}
        assert {each for each in flags if flags[each] == "unbeaten"} == set(board) - lost


@pytest.mark.filterwarnings("ignore:.*never met")
def test_resamples_converge_where_a_lone_draw_holds_the_field_together():
    data, _ = simulate(29, 12, 6, spread=3, draws=0.1)
    data["w"] = np.exp(2 * np.random.default_rng(29).normal(size=6))
    board = ef.leaderboard(matches_of(data, weight="w"), resamples=5000)
    assert np.isfinite(by_entity(board, "lower", "upper")).all()


def test_a_draw_is_enough_to_need_no_flag():
    board = ef.leaderboard(results("A>B A>B A=B"))
    assert "flag" not in board.table().column_names
    assert board["A"] - board["B"] == pytest.approx(POINTS * np.log(5))


@every_kind
def test_a_knockout_is_finite_and_has_its_winner_first(intervals):
    board = ef.leaderboard(results("A>B C>D E>F G>H A>C E>G A>E"), intervals=intervals)
    assert next(iter(board)) == "A"
    assert np.ptp(by_entity(board, "rating")) < 1000
    assert column(board, "flag")["E"] == "one-sided"


@every_kind
@pytest.mark.parametrize("text", ["X>Y X>Y Y>X A>B B>C C>A A>C", "A>C C>A B>C A>B Y>X X>Y X>Y"])
def test_groups_that_never_met_are_ranked_apart(intervals, text):
    with pytest.warns(UserWarning, match=r"2 groups that never met \(3 led by 'A', 2 led by 'X'\)"):
        board = ef.leaderboard(results(text), intervals=intervals, anchor="Y")
    table = board.table().to_pydict()
    assert (table["group"], table["rank"]) == ([1, 1, 1, 2, 2], [1, 2, 3, 1, 2])
    assert np.mean(table["rating"][:3]) == pytest.approx(1500)
    assert board["Y"] == 1500
    assert "flag" not in table
    assert "never met" in repr(board)
    assert np.isnan(board.win_probabilities()).sum() == 12
    if intervals:
        assert (table["best_rank"], table["worst_rank"]) == ([1] * 5, [3, 3, 3, 2, 2])


@pytest.mark.parametrize("text", ["A=B X=Y", "Y=X B=A"])
def test_groups_of_one_size_are_not_numbered_by_the_order_of_the_rows(text):
    with pytest.warns(UserWarning, match="never met"):
        assert column(ef.leaderboard(results(text)), "group") == {"A": 1, "B": 1, "X": 2, "Y": 2}


def undetermined():
    data, _ = simulate(0)
    return data | {
        "size": (data["a"] ** 2 - data["b"] ** 2).astype(float),
        "zero": np.zeros(600),
        "twice": 2 * data["x"],
        "leak": data["y"] - 0.5,
        "rare_leak": (data["y"] - 0.5) * (np.arange(600) < 5),
    }


@pytest.mark.parametrize("name", ["size", "zero", "twice", "leak", "rare_leak"])
def test_a_weight_that_the_data_leave_open_is_refused_unless_penalised(name):
    matches = matches_of(undetermined())
    with pytest.raises(ef.InputError, match=f"do not determine the weight of .*'{name}'"):
        ef.leaderboard(matches, regressors=["x", name])
    for penalty, intervals in [("l2", "bootstrap"), ("l1", "bootstrap"), ("l1", "sandwich")]:
        regressors = ["x", ef.Regressor(name, penalty=penalty, lambda_reg=1e-3)]
        board = ef.leaderboard(matches, regressors=regressors, intervals=intervals, resamples=50)
        assert np.isfinite(by_entity(board, "lower", "upper")).all()


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_a_regressor_may_be_in_any_unit(size):
    data, _ = simulate(0, bias=0.5)
    data |= {"more": data["x"] * size, "less": np.zeros(600)}
    board = ef.leaderboard(matches_of(data), regressors=[("more", "less")], intervals=None)
    plain = ef.leaderboard(matches_of(data), regressors=["x"], intervals=None)
    assert board.weights["more-less"] * size == pytest.approx(plain.weights["x"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"intervals": "bca"}, "intervals is 'bca'"),
        ({"level": 95}, "level is 95"),
        ({"resamples": 0}, "resamples is 0"),
        ({"resamples": 38}, "at least 39 for level=0.95"),
        ({"level": 0.999}, "resamples is 1000, expected at least 1,999"),
        ({"seed": -1}, "seed is -1"),
        ({"threads": 0}, "threads is 0"),
        ({"scale": 0}, "scale is 0"),
        ({"anchor": "Anne"}, "no rated match. Did you mean 'Ann'"),
        ({"cluster": "promt"}, "Did you mean 'prompt'"),
        ({"cluster": "promt", "intervals": None}, "Did you mean 'prompt'"),
        ({"cluster": ["prompt", "x"]}, "one column's name"),
        ({"cluster": "prompt"}, 'row 1, column "prompt"'),
        ({"cluster": [7, 7, 7]}, "has one cluster"),
        ({"regressors": ["x"]}, 'row 2, column "x"'),
        ({"regressors": [ef.Experience()]}, "depends on the order"),
    ],
)
def test_bad_options(options, message):
    data = {"a": ["Ann"] * 3, "b": ["Bo"] * 3, "y": [1, 0, 1]}
    data |= {"prompt": ["p", None, "q"], "x": [1, 2, np.inf]}
    with pytest.raises(ValueError, match=message):
        ef.leaderboard(matches_of(data), **options)


def test_bad_matches():
    winners = ef.Matches({"w": [*"AB"], "l": [*"BA"], "x": [1, 2]}, winner="w", loser="l")
    for matches, options, message in [
        (winners, {"position_bias": True}, "who stood first"),
        (winners, {"regressors": ["x"]}, "side a always wins"),
        (ef.Matches(a=[[1, 2]], b=[[3]], score=[1]), {}, "one entity a side"),
        (ef.Matches(a=[1], b=[2], score=[3]), {}, "row 0.*a score from 0 to 1.*use points="),
    ]:
        with pytest.raises(ef.InputError, match=message):
            ef.leaderboard(matches, **options)
    with pytest.raises(TypeError, match=r"expected eloforge\.Matches"):
        ef.leaderboard({"a": [1]})
