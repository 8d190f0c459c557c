"""Every rule about data, through every library."""

import datetime as dt
import math

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import eloforge as ef

from .tables import FORMS

pytestmark = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)

GAMES = {"a": list("ABCA"), "b": list("BCAC"), "y": [1, 0, 0.5, 1]}
ROLES = {"a": "a", "b": "b", "score": "y"}
DAYS = [dt.date(1969, 12, 30) + dt.timedelta(day) for day in range(4)]
BY_EXPERIENCE = ef.Elo(k_factor=0, terms=[ef.Term(ef.Experience(), weight=100)])


def replay(form, columns, model=ef.Elo(k_factor=ef.Decay(250, 5, 0.4)), **roles):  # noqa: B008
    return model.replay(ef.Matches(form(GAMES | columns), **(ROLES | roles)))


def played_in_order(rows):
    """The forecasts, in input order, of `GAMES` played in this order; NaN for the other rows."""
    run = replay(dict, {name: [values[row] for row in rows] for name, values in GAMES.items()})
    forecasts = np.full(4, np.nan)
    forecasts[rows] = run.forecast
    return forecasts


@pytest.mark.parametrize(
    "times", [DAYS, [str(day) for day in DAYS], [-5, 0, 7, 8], [-0.5, 0, 1, 9]]
)
@pytest.mark.parametrize(
    ("when", "roles", "playing_order"),
    [
        ([0, 1, 2, 3], {}, [0, 1, 2, 3]),
        ([2, 0, 2, 1], {}, [1, 3, 0, 2]),
        ([1, 0, 1, 1], {"order": "round"}, [1, 3, 0, 2]),
        ([1, 0, 1, 1], {"order": ["event", "round"]}, [1, 2, 3, 0]),
        ([3, 2, 2, 0], {}, [3, 2, 1, 0]),
        ([3, 2, 2, 0], {"newest_first": False}, [3, 1, 2, 0]),
        ([3, 2, 2, 0], {"order": "round"}, [3, 1, 2, 0]),
        ([1, 1, 1, 1], {}, [0, 1, 2, 3]),
        ([1, 1, 1, 1], {"newest_first": True}, [3, 2, 1, 0]),
        ([1, 0, 1, 2], {"newest_first": True}, [1, 2, 0, 3]),
    ],
)
def test_rows_are_sorted_and_outputs_stay_aligned(form, times, when, roles, playing_order):
    columns = {
        "t": [times[at] for at in when],
        "round": [2, 2, 2, 1],
        "event": ["E10", "E9", "E9", "E10"],
    }
    run = replay(form, columns, time="t", **roles)
    assert_array_equal(run.forecast, played_in_order(playing_order))
    assert run.table().select(["a", "b", "score"]).to_pydict() == dict(
        zip(["a", "b", "score"], GAMES.values(), strict=True)
    )
    assert run.matches.data["round"].to_pylist() == columns["round"]


def test_only_played_rows_decide_that_a_table_is_newest_first(form):
    columns = {"y": [1, 0, 0.5, None], "t": [DAYS[1], DAYS[1], DAYS[0], DAYS[3]]}
    assert_array_equal(replay(form, columns, time="t").forecast, played_in_order([2, 1, 0, 3]))


def test_an_undated_fixture_comes_last(form):
    columns = {"y": [None, 0, 0.5, 1], "t": [None, *DAYS[:3]]}
    run = replay(form, columns, time="t")
    assert_array_equal(run.forecast, played_in_order([1, 2, 3, 0]))
    assert run.matches.time.to_pylist() == columns["t"]


@pytest.mark.parametrize("missing", [None, math.nan])
def test_a_row_without_a_result_is_a_fixture(form, missing):
    run = replay(form, {"y": [1, missing, 0.5, 1]})
    assert_array_equal(run.forecast[[0, 2, 3]], played_in_order([0, 2, 3])[[0, 2, 3]])
    assert run.forecast[1] == played_in_order([0, 1])[1]
    assert run.metrics().n == 3
    assert sum(run.ratings.table()["matches"].to_pylist()) == 6


def test_the_same_entity_on_both_sides_is_a_fixture(form):
    with pytest.warns(UserWarning, match="row 1, row 3") as caught:
        run = replay(form, {"b": list("BBAA"), "t": [1, 0, 2, 3]}, time="t")
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert_array_equal(run.forecast[[0, 2]], played_in_order([0, 2])[[0, 2]])
    assert run.metrics().n == 2


def test_results_in_every_form(form):
    expected = played_in_order([0, 1, 2, 3])
    points = {"p": [3, 0, 2, 1], "q": [1, 4, 2, 0]}
    assert_array_equal(replay(form, points, score=None, points=("p", "q")).forecast, expected)
    labels = {"left": 1, "right": 0, "tie": 0.5, "off": None}
    votes = {"y": ["left", "right", "tie", "off"]}
    assert_array_equal(replay(form, votes, labels=labels).matches.score, [1, 0, 0.5, np.nan])
    votes = {"y": ["left", None, "right", None]}
    assert_array_equal(replay(form, votes, labels=labels).matches.score, [1, np.nan, 0, np.nan])
    scores = replay(form, votes, labels=labels | {None: 0.5}).matches.score
    assert_array_equal(scores, [1, 0.5, 0, 0.5])
    flags = replay(form, {"y": [True, False, None, True]})
    assert_array_equal(flags.matches.score, [1, 0, np.nan, 1])
    by_winner = replay(form, {}, a=None, b=None, score=None, winner="a", loser="b")
    assert_array_equal(by_winner.forecast, replay(dict, {"y": [1] * 4}).forecast)


@pytest.mark.parametrize("periods", [[7, 7, 9, 9], list("xxyy"), DAYS[:1] * 2 + DAYS[1:2] * 2])
def test_periods(form, periods):
    forecasts = replay(form, {"week": periods}, ef.Elo(), period="week").forecast
    assert_allclose(forecasts, 0.5)
    forecasts = replay(form, {"week": periods, "y": [1] * 4}, ef.Elo(), period="week").forecast
    assert_allclose(forecasts, [0.5, 0.5, 0.471249, 0.528751], atol=1e-6)


def test_a_period_of_several_columns(form):
    columns = {"year": [1, 1, 2, 2], "week": list("xyyy"), "turn": [0, 1, 2, 2], "y": [1] * 4}
    expected = replay(dict, columns, period="turn").forecast
    assert_array_equal(replay(form, columns, period=["year", "week"]).forecast, expected)
    with pytest.raises(ef.InputError, match='row 1, column "year and week": got nothing'):
        replay(form, columns | {"year": [1, None, 2, 2]}, period=["year", "week"])


REGRESSED = ef.Elo(regressors=[ef.Regressor("x")])


@pytest.mark.parametrize(
    ("columns", "roles", "message"),
    [
        ({"b": ["B", "C", None, "C"]}, {}, '"b": got (nothing|nan), expected an id'),
        ({"a": [1, 2, None, 1], "b": [2, 3, 1, 3]}, {}, '"a": got (nothing|nan), expected an id'),
        ({"a": [1, 2, 2.5, 1], "b": [2, 3, 1, 3]}, {}, '"a": got 2.5, expected an id'),
        (
            {"y": list("wlxw")},
            {"labels": {"w": 1, "l": 0}},
            '"y": got "x", expected one of "w", "l"',
        ),
        ({"y": ["1", "0", "odd", "1"]}, {}, '"y": got "odd", expected a number.*labels='),
        ({"y": [1, 0, 2, 1]}, {}, '"y": got 2.*, expected a score from 0 to 1'),
        ({"y": [1, 0, -1, 1]}, {}, '"y": got -1.*, expected a score from 0 to 1'),
        ({"y": [1, 0, math.inf, 1]}, {}, '"y": got inf'),
        ({"y": [1, 0, 0.7, 1]}, {"model": ef.Elo(outcome=ef.Draws())}, '"y": got 0.7.*1, 0.5 or 0'),
        ({"x": [1, 0, math.inf, 1]}, {"model": REGRESSED}, '"x": got inf, expected a finite'),
        ({"x": [1, 0, None, 1]}, {"model": REGRESSED}, '"x": got (nothing|nan), expected a finite'),
        ({"w": [1, 1, math.nan, 1]}, {"weight": "w"}, '"w": got (nothing|nan), expected a finite'),
        ({"w": [1, 1, -2, 1]}, {"weight": "w"}, '"w": got -2.*, expected a finite weight of 0'),
        ({"t": [*DAYS[:2], None, DAYS[3]]}, {}, '"t": got nothing, expected the time'),
        ({"t": ["2024-01-01"] * 2 + ["02/01/2024"] * 2}, {}, '"t": got "02/01/2024", expected a'),
        ({"n": [1, 2, None, 3]}, {"order": "n"}, '"n": got (nothing|nan), expected a value to'),
        ({"n": ["x", "x", None, "y"]}, {"period": "n"}, '"n": got nothing, expected a period'),
        ({"p": [1, 1, None, 1]}, {"points": ("p", "t")}, '"p": got (nothing|nan), expected a num'),
        ({"season": [1, 1, None, 1]}, {"model": ef.Elo(season=ef.Season())}, '"season": got noth'),
    ],
)
def test_a_bad_value_is_named_by_its_input_row(form, columns, roles, message):
    with pytest.raises(ef.InputError, match=f"^row 2, column {message}"):
        replay(form, {"t": [2, 3, 0, 1]} | columns, time="t", **roles)


def test_a_wrong_length_or_name(form):
    with pytest.raises(ef.InputError, match='"weight" has 3 values, expected 4'):
        replay(form, {}, weight=[1, 1, 1])
    with pytest.raises(ef.InputError, match=r'no column "dates".*date'):
        replay(form, {"date": DAYS}, time="dates")


@pytest.mark.parametrize(
    "ids", [(-1, 0, 2**63 - 1), ("", "é ", "a name of more than twelve bytes")]
)
def test_ids_come_back_as_they_went_in(form, ids):
    renamed = dict(zip("ABC", ids, strict=True))
    run = replay(form, {side: [renamed[name] for name in GAMES[side]] for side in "ab"})
    assert_array_equal(run.forecast, played_in_order([0, 1, 2, 3]))
    by_letter = replay(dict, {}).ratings
    assert list(run.ratings) == [renamed[name] for name in by_letter]
    assert [run.ratings[each] for each in ids] == [by_letter[name] for name in "ABC"]


def test_integers_against_strings_are_refused(form):
    with pytest.raises(ef.InputError, match='row 0, column "b": got "1", expected an integer'):
        replay(form, {"a": [1, 2, 3, 1], "b": list("1233")})


def test_teams_from_several_columns(form):
    run = replay(form, {"partner": ["D", None, "E", None]}, a=["a", "partner"])
    teams = [["A", "D"], ["B"], ["C", "E"], ["A"]]
    assert run.table()["a"].to_pylist() == teams
    assert_array_equal(run.forecast, replay(dict, {"a": teams}).forecast)


@pytest.mark.parametrize("part", [ef.Regressor, ef.Term])
def test_a_column_on_winner_first_rows_must_be_declared_to_change_sign(form, part):
    def run(shift):
        columns = {"x": [1, -2, 3, -1], "of_a": [1, 0, 3, 0], "of_b": [0, 2, 0, 1]}
        model = ef.Elo(**{"terms" if part is ef.Term else "regressors": [shift]})
        return replay(form, columns, model, a=None, b=None, score=None, winner="a", loser="b")

    for undeclared in part("x"), part(ef.Equals("x", 1)):
        with pytest.raises(ef.InputError, match="would learn that side a always wins"):
            run(undeclared)
    weight = {"weight" if part is ef.Term else "initial": 30}
    signed, paired = run(part("x", signed=True, **weight)), run(part(("of_a", "of_b"), **weight))
    assert signed.forecast[0] > 0.5
    assert_array_equal(signed.forecast, paired.forecast)


@pytest.mark.parametrize("surfaces", [["Clay", None, "Clay", None], [3, None, 3, None]])
def test_a_null_context_has_no_skill(form, surfaces):
    model = ef.Elo(k_factor=0, skills=[ef.Skill("s", context="surface", k_factor=20)])
    columns = {"a": ["A"] * 4, "b": ["B"] * 4, "y": [1] * 4, "surface": surfaces}
    assert_allclose(replay(form, columns, model).forecast, [0.5, 0.5, 0.528751, 0.5], atol=1e-6)


@pytest.mark.parametrize("value", [True, 1, 1.0])
@pytest.mark.parametrize("cup", [[True, False, None, True], [1, 0, None, 1], [1.0, 0.5, 2.0, 1.0]])
def test_equals_takes_true_for_one(form, cup, value):
    model = ef.Elo(k_factor=0, terms=[ef.Term(ef.Equals("cup", value), weight=50)])
    assert_array_equal(replay(form, {"cup": cup}, model).forecast > 0.5, [True, False, False, True])


@pytest.mark.parametrize(
    ("order", "sees_the_semi_final"), [(None, False), ("event", False), ("round", True)]
)
def test_terms_from_earlier_rows_do_not_see_rows_that_tie(form, order, sees_the_semi_final):
    """The final is listed first. Seen from a semi-final, it would say who won that."""
    columns = {"a": list("AAYA"), "b": list("BXBZ"), "y": [1, 1, 0, 1], "t": [1, 1, 1, 2]}
    columns |= {"event": ["Open"] * 4, "round": [3, 1, 2, 1]}
    if sees_the_semi_final:
        columns["b"] = list("BXWZ")
    forecasts = replay(form, columns, BY_EXPERIENCE, time="t", order=order).forecast
    assert_array_equal(forecasts[1:3], 0.5)
    assert (forecasts[0] > 0.5) == sees_the_semi_final
    assert forecasts[3] == pytest.approx(1 / (1 + 10 ** (-100 * math.log(3) / 400)))


def test_a_prediction_does_not_see_the_rated_rows_that_it_ties_with(form):
    when = {"time": "t", "order": "round"}
    ratings = replay(form, {"t": [1] * 4, "round": [1] * 4}, BY_EXPERIENCE, **when).ratings
    fixtures = form({"a": ["A"] * 3, "b": ["B"] * 3, "t": [1] * 3, "round": [1, 2, 1]})
    forecasts = ratings.predict(ef.Matches(fixtures, a="a", b="b", **when))
    assert_array_equal(forecasts > 0.5, [False, True, False])


def test_divergence_names_the_row_and_the_parameter(form):
    columns = {"y": [1, 1, 1, 1e9], "t": [1, 3, 2, 0]}
    with pytest.raises(ef.DivergedError, match=r"^row 3: .*Lower k_factor"):
        replay(form, columns, ef.Elo(outcome=ef.Poisson()), time="t")
    with pytest.raises(ef.DivergedError, match=r"Lower regressors\.x\.k_factor"):
        replay(form, {"x": [1e3] * 4}, ef.Elo(regressors=[ef.Regressor("x", k_factor=1e2)]))


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_set_that_diverges_ranks_last_and_harms_no_other(form, dtype):
    matches = ef.Matches(form(GAMES), **ROLES)
    found = ef.sweep(ef.Elo(), matches, {"k_factor": [10, 1e9, 30]}, dtype=dtype)
    sound = ef.sweep(ef.Elo(), matches, {"k_factor": [10, 30]}, dtype=dtype)
    assert found.table["diverged"].to_pylist() == [False, True, False]
    assert found.table.take([0, 2]) == sound.table
    assert found.ranked("accuracy")["k_factor"][2].as_py() == 1e9
    assert len(found.top(3)) == 2


def test_no_rows(form):
    columns = {name: [] for name in [*GAMES, "t", "x", "surface"]}
    model = ef.Elo(
        k_factor=ef.Kalman(), terms=[ef.Term("x")], skills=[ef.Skill("s", context="surface")]
    )
    run = replay(form, columns, model, time="t", order="x", period="t", weight="x")
    assert len(run.forecast) == len(run.table()) == len(run.ratings.table()) == 0
    with pytest.raises(ef.InputError, match="no rows to score"):
        run.metrics()
    ratings = replay(pa.table, {"t": DAYS, "x": [0] * 4, "surface": [None] * 4}, model, time="t")
    assert (
        model.replay(run.matches, start=ratings.ratings).ratings.table() == ratings.ratings.table()
    )
