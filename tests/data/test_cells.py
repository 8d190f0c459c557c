"""Dates, numbers and results that are written as text."""

from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import eloforge as ef

DAYS = [date(2024, 1, 31), date(2024, 2, 3)]


@pytest.fixture(params=[list, pd.Categorical, lambda cells: pa.array(cells).dictionary_encode()])
def matches(request):
    def make(role, cells, **options):
        data = {"a": range(len(cells)), "b": [-1] * len(cells), "x": request.param(cells)}
        return ef.Matches(data, a="a", b="b", **{role: "x"}, **options)

    return make


@pytest.mark.parametrize(
    "cells",
    [
        [20240131, 20240203],
        [20240131.0, 20240203.0],
        ["20240131", "20240203"],
        ["20240131", " 2024-02-03 "],
        ["2024/1/31", "2024.02.03"],
        ["31/01/2024", "03/02/2024"],
        ["1/31/2024", "2/3/2024"],
        ["31.1.24", "3.2.24"],
        ["31-Jan-24", "3 February 2024"],
        ["Wed, January 31st, 2024", "Sat 3rd of Feb 2024"],
    ],
)
def test_dates(matches, cells):
    assert matches("time", cells).time.to_pylist() == DAYS
    assert matches("time", [None, *cells]).time.to_pylist() == [None, *DAYS]


@pytest.mark.parametrize(
    ("cells", "zone"),
    [
        (["2024-01-31 00:30:00", "2024-02-03 15:00"], None),
        (["1/31/2024 12:30 AM", "2/3/2024 3:00 PM"], None),
        (["2024-01-31T06:00:00+05:30", "3 Feb 2024 at 10:00 -0500"], UTC),
    ],
)
def test_times_of_day(matches, cells, zone):
    expected = [datetime(2024, 1, 31, 0, 30, tzinfo=zone), datetime(2024, 2, 3, 15, tzinfo=zone)]
    assert matches("time", cells).time.to_pylist() == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2024-01-31", "2024-02-01", "2024-02-30"], "a date such as"),
        ([20240131, 20240201, 20240230], "a date such as"),
        (["31/01/2024", "01/02/2024", "soon"], "a date such as"),
        (["31/01/2024", "01/02/2024", "02/02/2024 25:00"], "a time of day"),
        (["01/01/2024", "02/02/2024", "01/02/2024"], "day_first="),
        (["13/02/2024", "02/14/2024", "01/02/2024"], "written both ways"),
        ([20012024, 21012024, 3022024], "date_format="),
        (["20.01", "21.01", "03.02"], "date_format="),
    ],
)
def test_a_date_is_never_guessed(matches, cells, message):
    with pytest.raises(ef.InputError, match=f'row 2, column "x": got .*{message}'):
        matches("time", cells)


def test_a_short_year_in_front_needs_its_format(matches):
    with pytest.raises(ef.InputError, match="date_format="):
        matches("time", ["24-01-31", "24-02-03", "24-02-10", "24-02-17"])


def test_numbers_stay_numbers(matches):
    assert matches("time", ["9", "NA", "10"]).time.to_pylist() == [9, None, 10]
    assert matches("time", ["1,5", "2"]).time.to_pylist() == [1.5, 2]
    serial = list(range(20000101, 20000301))
    assert matches("time", serial).time.to_pylist() == serial


@pytest.mark.parametrize(
    "cells",
    [
        ["1-0", "1/2-1/2", "0-1", "*"],
        ["1 : 0", "½–½", "0–1", ""],
        ["W", "d", " L", "NA"],
        ["Win", "Tie", "Loss", None],
        ["TRUE", "0.5", "false", "-"],
        ["Y", "0,5", "N", "n/a"],
    ],
)
def test_results(matches, cells):
    assert_array_equal(matches("score", cells).score, [1, 0.5, 0, np.nan])


def test_n_beside_w_and_l_is_not_a_loss(matches):
    with pytest.raises(ef.InputError, match=r'row 2.*got "N".*labels='):
        matches("score", ["W", "L", "N"])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234", " 2 ", "1e2"], [1.234, 2, 100]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1.234", "1.000,5", "2\u00a0000"], [1234, 1000.5, 2000]),
    ],
)
def test_numbers(matches, cells, expected):
    assert_array_equal(matches("score", cells).score, expected)


def test_text_serves_as_a_term_and_as_a_mask():
    data = {"w": [0, 2], "l": [1, 3], "home": ["Y", "N"]}
    matches = ef.Matches(data, winner="w", loser="l")
    run = ef.Elo(terms=[ef.Term("home", weight=400, signed=True)]).replay(matches)
    assert run.forecast == pytest.approx([10 / 11, 0.5])
    assert run.metrics(where="home").n == len(matches.filter("home")) == 1
