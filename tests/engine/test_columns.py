"""Types and layouts that only some libraries have."""

import datetime as dt
import pickle
import subprocess
import sys
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import eloforge as ef
from eloforge.data.arrow import as_arrow, as_numpy

SIDES = {"winner": ["A", "B", "A"], "loser": ["B", "C", "C"]}
INTEGERS = [getattr(pa, f"{sign}int{bits}")() for sign in ("", "u") for bits in (8, 16, 32, 64)]
seeded = settings(derandomize=True, deadline=None, max_examples=60)


def forecasts(*data, **roles):
    return ef.Elo().replay(ef.Matches(*data, **roles)).forecast


def playing_order(**roles):
    """The first side plays in every row, so its history lists them all."""
    rows = len(next(iter(roles.values())))
    run = ef.Elo().replay(ef.Matches(winner=[0] * rows, loser=[1] * rows, **roles))
    return run.history(0)["row"].to_pylist()


@pytest.mark.parametrize("encoded", [False, True])
@pytest.mark.parametrize("kind", [*INTEGERS, pa.string(), pa.large_string()], ids=str)
def test_ids_keep_their_type(kind, encoded):
    a, b = (pa.array(ids).cast(kind) for ids in ([1, 2, 1], [2, 3, 3]))
    run = ef.Elo().replay(ef.Matches(winner=a.dictionary_encode() if encoded else a, loser=b))
    assert_array_equal(run.forecast, forecasts(**SIDES))
    assert run.ratings.table()["entity"].combine_chunks() == pa.array([1, 2, 3]).cast(kind)


def test_ids_beyond_int64():
    big = 2**64 - 1
    assert list(ef.Elo().replay(ef.Matches(winner=[big], loser=[1])).ratings) == [big, 1]
    with pytest.raises(ef.InputError, match="no 64-bit integer type holds all"):
        ef.Matches(winner=np.array([big], np.uint64), loser=np.array([-1])).table()


def test_unused_and_repeated_dictionary_values_are_not_entities():
    names = pa.array(["unused", "A", "B", "A"])
    a = pa.DictionaryArray.from_arrays([1, 2, 3], names)
    matches = ef.Matches(winner=a, loser=SIDES["loser"])
    assert sorted(matches.entities.to_pylist()) == ["A", "B", "C"]
    assert_array_equal(ef.Elo().replay(matches).forecast, forecasts(**SIDES))


def test_duckdb_decimals_and_enums():
    rows = duckdb.sql("""
        select w::hugeint as w, l, 1.0 as y, 2.00 as season, k::enum('z', 'y', 'x') as k
        from (values (1, 2, 'x'), (2, 3, 'x'), (1, 3, 'x')) t(w, l, k)
    """)
    model = ef.Elo(terms=[ef.Slope(ef.Equals("season", 2), weight=-1)])
    matches = ef.Matches(rows, a="w", b="l", score="y", order="k")
    assert_array_equal(ef.Elo().replay(matches).forecast, forecasts(**SIDES))
    assert_array_equal(model.replay(matches).forecast, 0.5)


ROUNDS = ["R16", "QF", "SF", "F"]


@pytest.mark.parametrize(
    "ordered",
    [
        lambda values: pd.Categorical(values, ROUNDS, ordered=True),
        lambda values: pd.Series(values, dtype=pd.CategoricalDtype(ROUNDS, ordered=True)),
        lambda values: pl.Series(values, dtype=pl.Enum(ROUNDS)),
    ],
)
def test_an_ordered_categorical_sorts_in_its_own_order(ordered):
    assert playing_order(order=ordered(["F", "QF", "SF", "R16"])) == [3, 1, 2, 0]


@seeded
@given(
    st.sampled_from([st.integers(-(2**63), 2**63 - 1), st.floats(-1e300, 1e300), st.integers(0, 2)])
    .flatmap(lambda key: st.lists(st.tuples(key, key), min_size=1, max_size=20))
)  # fmt: skip
def test_the_sort_is_exact_and_stable(keys):
    time, order = zip(*keys, strict=True)
    assert playing_order(time=time, order=order) == sorted(range(len(keys)), key=keys.__getitem__)


@pytest.mark.parametrize("unit", ["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns"])
def test_numpy_times_of_every_unit(unit):
    times = np.array([1, -2, 0], f"datetime64[{unit}]")
    assert playing_order(time=times) == [1, 2, 0]
    if unit != "ns":
        assert_array_equal(ef.Matches(**SIDES, time=times).time, times)


def test_a_window_without_a_zone_is_in_the_matches_zone():
    times = [dt.datetime(2024, 1, 2, hour, tzinfo=ZoneInfo("Asia/Tokyo")) for hour in (1, 8, 23)]
    run = ef.Elo().replay(ef.Matches(**SIDES, time=times))
    assert run.metrics(since="2024-01-02").n == 3
    assert run.metrics(since="2024-01-02T00:00:00Z").n == 1
    assert run.ratings.time == times[-1]


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, np.transpose])
def test_points_in_one_array(form):
    matches = ef.Matches(a=[0, 1, 2], b=[1, 2, 0], points=form([[3, 1], [0, 0], [1, 2]]))
    assert_array_equal(matches.score, [1, 0.5, 0])


def test_a_large_whole_float_is_the_same_label_as_its_integer():
    model = ef.Elo(terms=[ef.Slope(ef.Equals("event", 12 * 10**12), weight=-1)])
    data = SIDES | {"event": [None, 12e12, 0.5]}
    forecast = model.replay(ef.Matches(data, winner="winner", loser="loser")).forecast
    assert_array_equal(forecast == 0.5, [True, True, False])


def test_pandas_periods():
    weeks = pd.Series(pd.to_datetime(["2024-01-01", "2024-01-07", "2024-01-08"])).dt.to_period("W")
    assert_array_equal(forecasts(**SIDES, period=weeks), forecasts(**SIDES, period=[1, 1, 2]))


def test_long_period_numbers_stay_apart():
    assert_array_equal(forecasts(**SIDES, period=2**60 + np.arange(3)), forecasts(**SIDES))
    serial = 2**60 + np.arange(3)
    assert_array_equal(forecasts(**SIDES, time=serial, period=serial), forecasts(**SIDES))


def test_one_instant_in_two_zones_is_one_period():
    data = SIDES | {"t": ["2024-01-01T12:00Z", "2024-01-01T13:00+01:00", "2024-01-01T12:00Z"]}
    assert_array_equal(forecasts(data, winner="winner", loser="loser", time="t", period="t"), 0.5)


def test_a_time_past_the_year_9999_can_be_shown():
    assert "from 11476-" in repr(ef.Matches(**SIDES, time=np.full(3, 3 * 10**11, "datetime64[s]")))


def test_fixtures_without_dates_follow_dated_matches():
    ratings = ef.Elo().replay(ef.Matches(**SIDES, time=["2024-01-01"] * 3)).ratings
    fixture = ef.Matches(a=["A"], b=["C"], time=[None])
    assert ratings.predict(fixture) == pytest.approx([ratings.predict_one("A", "C")])


@pytest.mark.parametrize(
    "lists",
    [
        list,
        pa.array,
        pd.Series,
        pl.Series,
        lambda teams: pa.array([["X", "Y"], *teams])[1:],
        lambda teams: pl.Series(teams, dtype=pl.List(pl.Categorical)),
        lambda teams: pl.Series(
            [[*team, None][:2] for team in teams], dtype=pl.Array(pl.String, 2)
        ),
        lambda teams: np.array([[*team, None][:2] for team in teams]),
    ],
)
def test_teams_from_a_list_column(lists):
    teams = [["A", "D"], ["B"], ["D", "A"]]
    run = ef.Elo().replay(ef.Matches(winner=lists(teams), loser=SIDES["loser"], time=[1, 0, 2]))
    assert run.table()["a"].to_pylist() == teams
    assert run.ratings["A"] == run.ratings["D"] > 1515


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"winner": [["A"], [], ["B"]]}, 'row 1, column "winner": got .., expected a team'),
        ({"winner": ["A", 2, "C"]}, 'row 1, column "winner": got 2, expected the same type'),
        ({"winner": [True, False, True]}, "expected an id"),
        ({"winner": np.array([1, 2, 2.0**60])}, "row 2.*expected an id"),
        ({"winner": {"A", "B", "D"}}, "expected one value for each match"),
        ({"weight": 2}, "expected one value for each match"),
        ({"time": [dt.date(2024, 1, 1), *[dt.datetime(2024, 1, 1, 9)] * 2]}, "row 1.*same type"),
        (
            {"time": [dt.date(2024, 1, 1), None, pd.Timestamp("2024-01-01 9:00")]},
            "row 2.*same type",
        ),
        ({"time": [dt.date(2024, 1, 1), 20240102, 20240103]}, "row 1.*same type"),
        ({"time": [dt.datetime(2024, 1, 1), pd.NaT, 5]}, "row 2.*same type"),
        ({"order": ["x", pd.NA, 1]}, "row 2.*same type"),
        ({"weight": [True, 0.5, 1]}, "row 1.*same type"),
        ({"time": [dt.time(9)] * 3}, "expected a date"),
        ({"score": [1, 1, 1]}, "give the result already"),
        ({"a": list("ABC")}, "name the sides with a= and b="),
        ({"labels": {"w": 1}}, "there is no score="),
        ({"points": [1, 2, 3]}, "points= is a pair"),
        ({"points": np.ones((2, 2))}, "a side may be a row or a column"),
        ({"time": pd.Series(pd.period_range("2024-01", periods=3, freq="M"))}, "holds periods"),
        ({"newest_first": "no"}, "expected True, False or None"),
    ],
)
def test_what_cannot_be_read_is_refused(roles, message):
    with pytest.raises(ef.InputError, match=message):
        ef.Matches(**SIDES | roles)


def test_matches_do_not_change_with_the_arrays_they_came_from():
    roles = {"a": [0, 1, 0], "b": [1, 2, 2], "score": [1.0, 0, 1], "weight": [1.0, 2, 1]}
    roles |= {"time": [0.0, 1, 2], "period": [0.0, 0, 1]}
    arrays = {role: np.array(values) for role, values in roles.items()}
    matches = ef.Matches(**arrays)
    for values in arrays.values():
        values[:] = 0
    for same in matches, pickle.loads(pickle.dumps(matches)):
        assert same.table() == ef.Matches(**roles).table()
        assert_array_equal(ef.Elo().replay(same).forecast, forecasts(**roles))


def test_a_self_match_leaves_the_users_scores_alone():
    scores = np.ones(2)
    with pytest.warns(UserWarning, match="row 1"):
        ef.Matches(a=[0, 1], b=[1, 1], score=scores)
    assert_array_equal(scores, 1)


def test_a_team_member_who_is_named_twice_plays_once():
    a, b = [[1, 2], [1, 9, 1], [3], [1, 2], [1]], [[3], [2], [9, 9], [2, 3], [2]]
    with pytest.warns(UserWarning, match="on both sides.*: row 3$"):
        run = ef.Elo().replay(ef.Matches(winner=a, loser=b))
    once = forecasts(winner=[[1, 2], [1, 9], [3], [1]], loser=[[3], [2], [9], [2]])
    assert_array_equal(run.forecast[[0, 1, 2, 4]], once)
    assert run.metrics().n == 4


def test_masked_and_byte_swapped_arrays():
    a, b = np.array([[0, 1, 0], [1, 2, 2]], ">i4")
    matches = ef.Matches(a=a, b=b, score=np.ma.array([1, 0, 1], mask=[False, True, False]))
    assert matches.table().to_pydict() == {"a": [0, 1, 0], "b": [1, 2, 2], "score": [1, None, 1]}


@seeded
@given(
    st.lists(st.sampled_from([0, 1, None]), max_size=40),
    st.sampled_from([*INTEGERS, pa.bool_(), pa.float32(), pa.float64()]),
    st.integers(0, 20),
    st.integers(0, 20),
)
def test_conversions_agree_with_pyarrows_own(values, kind, start, cut):
    array = pa.array(values, pa.int8()).cast(kind)[start:]
    expected = np.array(values[start:], float)
    for given_as in array, pa.chunked_array([array[:cut], array[cut:]]):
        assert_array_equal(as_numpy(given_as, dtype=float), expected)
        assert as_arrow(as_numpy(given_as, null=0), nulls=np.isnan(expected)) == array


def test_rating_arrays_does_not_import_pandas():
    script = """
import sys, numpy as np, eloforge as ef
a, day = np.arange(9) % 3, np.arange(9)[::-1].astype("datetime64[D]")
matches = ef.Matches({"x": a}, a=a, b=(a + 1) % 3, score=a > 0, time=day, order=a / 2)
ef.Elo(skills=[ef.Skill("s", context="x")]).replay(matches).metrics(where=a > 0)
matches.table()
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_duckdb_enum_orders_rows_as_declared():
    rounds = "from (values (0, 'F'), (1, 'QF'), (2, 'SF')) t(n, round) order by n"
    data = duckdb.sql(f"select 0 w, 1 l, round::enum('QF', 'SF', 'F') as round {rounds}")
    run = ef.Elo().replay(ef.Matches(data, winner="w", loser="l", order="round"))
    assert run.history(0)["row"].to_pylist() == [1, 2, 0]


def test_two_dimensional_input_keeps_its_mask_and_its_types():
    masked = np.ma.array([[1, 2], [4, 3], [0, 0]], mask=[[0, 0], [0, 0], [1, 1]])
    assert_array_equal(ef.Matches(a=[1, 2, 3], b=[4, 5, 6], points=masked).score, [0, 1, np.nan])
    masked[2, 0] = 5
    assert ef.Matches(a=masked, b=[7, 8, 9]).table()["a"].to_pylist() == [[1, 2], [4, 3], [5]]
    frame = pd.DataFrame({"x": [2**53 + 1, 2], "y": [3, np.nan]})
    assert ef.Matches(a=frame, b=[7, 8]).table()["a"].to_pylist() == [[2**53 + 1, 3], [2]]


@pytest.mark.parametrize("empty", [[np.nan] * 2, pd.Categorical([None] * 2)])
def test_a_place_in_a_team_that_nobody_fills(empty):
    frame = pd.DataFrame({"first": ["A", "B"], "second": empty, "b": ["C", "D"]})
    assert ef.Matches(frame, a=["first", "second"], b="b").table()["a"].to_pylist() == [
        ["A"],
        ["B"],
    ]


@pytest.mark.parametrize("unit", ["D", "h", "s"])
def test_a_list_of_numpy_times(unit):
    assert playing_order(time=list(np.array([5, 1, 3], f"datetime64[{unit}]"))) == [1, 2, 0]
