"""`update_one` and `predict_one` against batches, and what a forecast may leave out."""

import datetime as dt
import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import eloforge as ef

from .season import duels

AGES = ("age_a", "age_b")
REMEMBERING = ef.Elo(
    k_factor=0,
    skills=[ef.Skill("court", k_factor=0, context="court")],
    terms=[
        ef.Term("age", column=AGES, weight=-10),
        ef.Term("home", weight=50),
        ef.Term("rain", weight=5, default=2),
    ],
)
PLAYED = {"a": ["A", "A"], "b": ["B", "C"], "age_a": [20, 21], "age_b": [30, 35]}
PLAYED |= {"home": [0, 0], "rain": [0, 0], "court": ["Clay", "Clay"]}
NEUTRAL = {"home": 0, "court": "Clay"}


def remembered():
    return REMEMBERING.replay(ef.Matches(PLAYED, a="a", b="b", score=np.ones(2))).ratings


def gap(forecast):
    return 400 * math.log10(forecast / (1 - forecast))


def test_a_forecast_takes_each_entitys_last_value_and_a_columns_default():
    ratings = remembered()
    assert gap(ratings.predict_one("A", "B", values=NEUTRAL)) == pytest.approx(90 + 10)
    older = NEUTRAL | {"age_a": 25, "rain": 0}
    assert gap(ratings.predict_one("A", "B", values=older)) == pytest.approx(50)
    fixture = ef.Matches({"a": ["C"], "b": ["B"], "home": [0], "court": ["Clay"]}, a="a", b="b")
    assert gap(ratings.predict(fixture)[0]) == pytest.approx(-50 + 10)
    assert ratings["A"] - ratings["C"] == pytest.approx(140)


def test_one_error_lists_all_that_is_missing():
    with pytest.raises(ef.InputError, match=r"(?s)(?=.*home)(?=.*court)") as refusal:
        remembered().predict_one("A", "B")
    assert "age" not in str(refusal.value)


def test_nothing_is_made_up_for_a_newcomer_or_for_a_result():
    ratings = remembered()
    with pytest.raises(ef.InputError):
        ratings.predict_one("A", "Newcomer", values=NEUTRAL)
    with pytest.raises(ef.InputError, match="age_a"):
        ratings.update_one("A", "B", 1, values=NEUTRAL)
    assert ratings.table() == remembered().table()


PERIODS = {
    "none": lambda row: None,
    "numbers": lambda row: row // 7,
    "text": lambda row: f"week {row // 7}",
    "numbers in text": lambda row: str(row // 7),
    "dates": lambda row: dt.date(2020, 1, 1 + row // 7),
    "dates in text": lambda row: f"2020-01-{1 + row // 7:02}",
}


@pytest.mark.parametrize("period", PERIODS.values(), ids=PERIODS)
@pytest.mark.parametrize("order", [int, "Round {}".format], ids=["numbers", "text"])
def test_single_matches_carry_on_a_batch_with_order_weight_and_period(period, order):
    model = ef.Elo(k_factor=ef.Kalman(), terms=[ef.Term(ef.Activity(3), weight=20)])
    rows = duels(60, 5).to_pylist()
    for at, row in enumerate(rows):
        row |= {"time": dt.date(2020, 1, 1 + at // 14), "order": order(at // 2)}
        row |= {"weight": at % 3 / 2} | ({} if period(at) is None else {"period": period(at)})

    def batch(rows):
        columns = {name: [row[name] for row in rows] for name in rows[0]}
        return ef.Matches(columns, **{name: name for name in columns})

    whole, ratings = model.replay(batch(rows)), model.replay(batch(rows[:11])).ratings
    assert_array_equal([ratings.update_one(**row) for row in rows[11:]], whole.forecast[11:])
    assert ratings.table() == whole.ratings.table()


@pytest.mark.parametrize(("name", "court"), [("a ", "Clay"), ("A", "clay"), ("\uff21", "Clay")])
def test_a_look_alike_is_refused_in_a_forecast_and_warned_of_in_a_result(name, court):
    model = ef.Elo(skills=[ef.Skill("court", context="court")])
    ratings = model.replay(ef.Matches(PLAYED, a="a", b="b", score=np.ones(2))).ratings
    row, values = {"a": [name], "b": ["B"], "court": [court]}, {"court": court}
    with pytest.raises(ef.InputError, match="Did you mean"):
        ratings.predict_one(name, "B", values=values)
    with pytest.raises(ef.InputError, match="Did you mean"):
        ratings.predict(ef.Matches(row, a="a", b="b"))
    with pytest.warns(UserWarning, match="differ only in case"):
        ratings.copy().update_one(name, "B", 1, values=values)
    with pytest.warns(UserWarning, match="differ only in case"):
        ratings.copy().update(ef.Matches(row, a="a", b="b", score=[1]))
