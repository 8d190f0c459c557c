"""Columns of rare types, and columns that the user writes to afterwards."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from numpy.testing import assert_array_equal

import eloforge as ef

MODEL = ef.Elo(terms=[ef.Term("home", weight=100)], skills=[ef.Skill("s", context="court")])


@pytest.mark.parametrize("rows", [4, 20_000])
@pytest.mark.parametrize(
    "share",
    [
        dict,
        pa.table,
        pl.DataFrame,
        lambda arrays: pd.DataFrame(arrays, copy=False),
        lambda arrays: {name: pa.array(values) for name, values in arrays.items()},
        lambda arrays: {name: pd.Series(values, copy=False) for name, values in arrays.items()},
    ],
)
def test_matches_never_change(share, rows):
    n = np.arange(rows)
    arrays = {"a": n % 7, "b": n % 5 + 7, "x": n % 3, "y": n % 2 / 1, "w": 1 / (n + 1), "round": -n}
    arrays |= {"t": (n // 2).astype("datetime64[ms]"), "home": n % 2 / 1, "court": n % 4}
    roles = {"a": "a", "b": "b", "points": ("x", "y"), "weight": "w", "time": "t", "order": "round"}
    before = pa.table({name: values.copy() for name, values in arrays.items()})
    matches = ef.Matches(share(arrays), **roles)
    for values in arrays.values():
        values[:] = values[0]
    expected = MODEL.replay(ef.Matches(before, **roles)).forecast
    for same in pickle.loads(pickle.dumps(matches)), matches:
        assert_array_equal(MODEL.replay(same).forecast, expected)
        assert pa.table({name: same.data[name] for name in arrays}) == before


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame])
def test_nor_with_text_and_lists(form):
    data = form({"a": ["A"], "b": ["B"], "y": [1], "court": ["Clay"], "home": [1]})
    matches = ef.Matches(data, a="a", b="b", score="y")
    for name, value in {"a": "Z", "court": "Grass", "home": 0}.items():
        if form is dict:
            data[name][0] = value
        else:
            getattr(data, "loc", data)[0, name] = value
    assert [matches.data[name][0].as_py() for name in ("a", "court", "home")] == ["A", "Clay", 1]


def test_a_self_match_keeps_its_score_in_the_data():
    with pytest.warns(UserWarning, match="both sides"):
        matches = ef.Matches({"y": np.ones(2)}, a=[0, 1], b=[1, 1], score="y")
    assert matches.data["y"].to_pylist() == [1, 1]


def coded(indices, values):
    return pa.DictionaryArray.from_arrays(pa.array(indices, pa.int8()), pa.array(values))


@pytest.mark.parametrize(
    "courts",
    [
        pa.chunked_array([coded([0], ["x", None]), coded([0, 1], ["y", "x"])]),
        coded([0, 1, 2], ["x", "y", "x"]),
        pd.cut([1, 2, 1], 2),
        pc.run_end_encode(pa.array([*"xyx"])),
        pl.Series([1, 2, 1], dtype=pl.Int128),
    ],
)
def test_rare_types_as_a_context_and_as_an_order(courts):
    def forecasts(courts, **roles):
        data = {"w": [0] * 3, "l": [1] * 3, "home": [0] * 3, "court": courts}
        model = ef.Elo(skills=MODEL.skills)
        return model.replay(ef.Matches(data, winner="w", loser="l", **roles)).forecast

    assert_array_equal(forecasts(courts), forecasts([1, 2, 1]))
    order = {"court": ["x", "y"]} if isinstance(courts, pa.Array | pa.ChunkedArray) else "court"
    assert_array_equal(forecasts(courts, order=order), forecasts([1, 2, 1], order="court"))


def test_rare_types_as_ids():
    wide = pl.DataFrame({"w": [1], "l": [2], "unused": [3]}).cast(pl.Int128)
    assert ef.Matches(wide, winner="w", loser="l").entities.to_pylist() == [1, 2]
    runs = pc.run_end_encode(pa.array(["A", "A"]))
    assert ef.Matches(winner=runs, loser=[*"BC"]).entities.to_pylist() == [*"ABC"]


def test_a_value_that_a_dictionary_has_twice_ties_with_itself():
    run = ef.Elo().replay(ef.Matches(winner=[0, 0], loser=[1, 2], order=coded([1, 0], ["x", "x"])))
    assert run.forecast[0] == 0.5
