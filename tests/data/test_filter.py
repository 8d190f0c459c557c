"""`matches.filter(mask)` and `matches[:100]`."""

import pickle

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import eloforge as ef

MODEL = ef.Elo(
    terms=[ef.Term(ef.Experience(), weight=30), ef.Term("x", weight=10)],
    skills=[ef.Skill("court", context="court")],
    margin=ef.MarginMultiplier(),
)


def games(rows=60):
    rng = np.random.default_rng(0)
    a = rng.integers(0, 9, rows)
    columns = {"a": a, "b": (a + rng.integers(1, 9, rows)) % 9, "x": rng.random(rows)}
    columns |= {name: rng.integers(0, 4, rows) for name in ("p", "q", "t", "round", "w")}
    return pl.DataFrame(columns | {"court": rng.choice(["Clay", "Grass"], rows), "c": a + 20})


@pytest.mark.parametrize(
    "roles",
    [
        {},
        {"time": "t", "weight": "w"},
        {"time": "t", "order": ["round"], "a": ["a", "c"]},
        {"time": "t", "period": "t"},
    ],
)
def test_some_rows_are_rated_as_a_table_of_them_would_be(roles):
    table, roles = games(), {"a": "a", "b": "b", "points": ("p", "q")} | roles
    matches, mask = ef.Matches(table, **roles), table["x"] > 0.4
    for taken, rows in [
        (matches.filter(mask), table.filter(mask)),
        (matches[:25], table[:25]),
        (matches[-30::2][3:], table[-30::2][3:]),
        (pickle.loads(pickle.dumps(matches[:2])), table[:2]),
        (matches[:0], table[:0]),
    ]:
        fresh = ef.Matches(rows, **roles)
        assert MODEL.replay(taken).table() == MODEL.replay(fresh).table()
        assert taken.entities == fresh.entities
        assert taken.data["court"].to_pylist() == rows["court"].to_list()


def test_rows_that_were_read_bottom_up_still_are():
    matches = ef.Matches(winner=[0, 0, 0], loser=[1, 2, 3], time=[2, 2, 1])
    assert ef.Elo().replay(matches[:2]).history(0)["row"].to_pylist() == [1, 0]


@pytest.mark.parametrize("weeks", [[1, 1, 2, 1, 1, 2, 1], list("xxyxxyx")])
def test_periods_with_one_value_stay_apart(weeks):
    matches = ef.Matches(winner=[0] * 7, loser=[1] * 7, period=weeks)
    taken = matches.filter([week == weeks[0] for week in weeks])
    expected = ef.Matches(winner=[0] * 5, loser=[1] * 5, period=[1, 1, 2, 2, 3])
    assert_array_equal(ef.Elo().replay(taken).forecast, ef.Elo().replay(expected).forecast)


def test_messages_name_the_original_row():
    data = {"w": [0, 1, 2], "l": [1, 2, 0], "x": [None, 1, None], "cup": [False, True, True]}
    cup = ef.Matches(data, winner="w", loser="l").filter("cup")
    with pytest.raises(ef.InputError, match='row 2, column "x"'):
        ef.Elo(terms=[ef.Slope("x")]).replay(cup[1:])


def test_what_is_no_mask_or_slice_is_refused():
    matches = ef.Matches(winner=[0, 1, 2], loser=[1, 2, 0])
    with pytest.raises(ef.InputError, match="has 2 values, expected 3"):
        matches.filter([True, False])
    with pytest.raises(ef.InputError, match="true or false"):
        matches.filter([0, 1, 2])
    for rows in 0, slice(None, None, -1):
        with pytest.raises(TypeError, match="forward slice"):
            matches[rows]
