"""From the text in a column to its values."""

from datetime import date, datetime

import pytest

from eloforge import Elo, scan
from eloforge.errors import InputError
from eloforge.files import read

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("either_size")]

DAYS = [date(2024, 1, 31), date(2024, 2, 3)]


@pytest.fixture
def column(write, whole):
    """Reads some cells as the column "x" of a file."""

    def read(cells, role=None, *, between="\t", labels=None, **layout):
        path = write("".join(f"{id}{between}{x}\n" for id, x in enumerate(["x", *cells])))
        roles = {"a": "0", "labels": labels} | ({role: "x"} if role else {})
        return whole(path, roles, **layout)["x"].to_pylist()

    return read


@pytest.mark.parametrize(
    "cells",
    [
        ["20240131", "20240203"],
        ["2024/1/31", "2024/2/3"],
        ["31/01/2024", "03/02/2024"],
        ["1/31/2024", "2/3/2024"],
        ["31/01/24", "03/02/2024"],
        ["31.1.24", "3.2.24"],
        ["31-01-24", "03-02-24"],
        ["31-Jan-24", "3 February 2024"],
        ["Wed, January 31st, 2024", "Sat 3rd of Feb 2024"],
        ["20240131", " 2024-02-03 "],
    ],
)
def test_date_spellings(column, cells):
    assert column(cells, "time") == DAYS


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31 00:30:00", "2024-02-03 15:00:00"],
        ["2024-01-31T00:30:00.000Z", "2024-02-03T15:00:00.000Z"],
        ["2024-01-31T06:00:00+05:30", "2024-02-03T10:00-0500"],
        ["1/31/2024 12:30 AM", "2/3/2024 3:00 PM"],
    ],
)
def test_times_of_day(column, cells):
    times = [time.replace(tzinfo=None) for time in column(cells, "time")]
    assert times == [datetime(2024, 1, 31, 0, 30), datetime(2024, 2, 3, 15)]


def test_two_digit_years_run_from_1950(column):
    assert [day.year for day in column(["30/07/66", "30/07/49"], "time")] == [1966, 2049]


def test_numbers_are_times_too(column):
    assert column(["9", "10"], "time") == [9, 10]
    assert column(["1.5", "2"], "time") == [1.5, 2]
    assert column(["1700000000000000001"], "time") == [1700000000000000001]


def test_day_or_month_first_is_never_guessed(column):
    cells = ["01/01/2024", "01/02/2024"]
    with pytest.raises(InputError, match=r'line 3, column "x": got "01/02/2024".*day_first='):
        column(cells, "time")
    assert column(cells, "time", day_first=True)[1] == date(2024, 2, 1)
    assert column(cells, "time", day_first=False)[1] == date(2024, 1, 2)
    with pytest.raises(InputError, match="written both ways"):
        column([*cells, "13/02/2024", "02/14/2024"], "time")


def test_a_short_year_in_front_needs_its_format(column):
    cells = ["24-01-31", "24-02-03", "24-02-10", "24-02-17"]
    with pytest.raises(InputError, match="date_format="):
        column(cells, "time")
    assert column(cells, "time", date_format="%y-%m-%d")[:2] == DAYS


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-01", "2024-02-30"],
        ["20240131", "20240201", "20240230"],
        ["31/01/2024", "01/02/2024", "soon"],
    ],
)
def test_a_bad_date_is_located(column, cells):
    with pytest.raises(
        InputError, match=f'line 4, column "x": got "?{cells[2]}"?, expected a date'
    ):
        column(cells, "time")


def test_a_stream_settles_day_first_as_the_whole_does(write, batches):
    path = write("w,l,t\n" + 50 * "A,B,01/02/2024\n" + "A,B,13/02/2024\n" + 50 * "A,B,01/03/2024\n")
    parts = batches(path, {"winner": "w", "loser": "l", "time": "t"}, rows=5)
    days = {day for batch in parts for day in batch["t"].to_pylist()}
    assert days == {date(2024, 2, 1), date(2024, 2, 13), date(2024, 3, 1)}


@pytest.mark.parametrize(
    "last", ["01/02/2024", "13/02/2024\n" + 20 * "A,B,13/02/2024\n" + "A,B,02/14/2024"]
)
def test_a_stream_refuses_dates_that_the_whole_would(write, last):
    path = write("w,l,t\n" + 50 * "A,B,01/02/2024\n" + f"A,B,{last}\n")
    with pytest.raises(InputError, match="day_first="):
        Elo().replay(scan(path, winner="w", loser="l", time="t", batch_rows=5))


@pytest.mark.parametrize(
    ("cells", "between", "expected"),
    [
        (["1.234", " 2 ", "NA", "1e2"], "\t", [1.234, 2, None, 100]),
        (["1,234", "2"], ";", [1.234, 2]),
        (["1,234", "0,5"], "\t", [1.234, 0.5]),
        (["1,234", "0.5"], "\t", [1234, 0.5]),
        (["1.234", "1.000,5", "2 000"], ";", [1234, 1000.5, 2000]),
        (["1.234", "0.125"], ";", [1.234, 0.125]),
        (["TRUE", "false", "−1"], ",", [1, 0, -1]),
    ],
)
def test_number_spellings(column, cells, between, expected):
    assert column(cells, "weight", between=between) == expected


@pytest.mark.parametrize(("cell", "between", "mark"), [("1,234", "\t", ","), ("1.234", ";", ".")])
def test_a_mark_that_may_group_thousands_is_not_guessed(column, cell, between, mark):
    with pytest.raises(InputError, match=r"line 3.*decimal="):
        column(["2", cell], "weight", between=between)
    assert column(["2", cell], "weight", between=between, decimal=mark) == [2, 1.234]


def test_labels_forgive_case_and_spaces(write):
    path = write("a,b,x\nA,B, HOME  WIN\nA,B,-\nA,B,NA\n")
    matches = read(path, a="a", b="b", score="x", labels={"Home win": 1, "-": 0.5})
    assert matches.table()["score"].to_pylist() == [1, 0.5, None]


def test_ids_stay_text(column):
    assert column(["007", "7", " 7 ", "NA", ""], "b") == ["007", "7", "7", "NA", None]


def test_an_id_is_the_same_with_a_point_and_a_zero(column):
    assert column(["1", "1.0", "1.5"], "b") == ["1", "1", "1.5"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2023", "NA", " 2024"], [2023, None, 2024]),
        (["1", "2.5"], [1.0, 2.5]),
        (["TRUE", "False", ""], [True, False, None]),
        (["Clay ", "NA", ""], ["Clay", "NA", None]),
        (["007", "7"], ["007", "7"]),
        (["4-4-2", "2023-24"], ["4-4-2", "2023-24"]),
        (["31/01/2024", "03/02/2024"], DAYS),
    ],
)
def test_other_columns_get_the_type_they_look(column, cells, expected):
    found = column(cells)
    assert found == expected
    assert list(map(type, found)) == list(map(type, expected))


def test_order_columns_sort_by_value(column):
    assert column(["09", "10"], "order") == [9, 10]


@pytest.mark.parametrize("cells", [["20.01", "03.02"], ["20012024", "03022024"]])
def test_dates_that_pass_for_numbers_are_refused(column, cells):
    with pytest.raises(InputError, match="date_format="):
        column(cells, "time")
    assert column(["20.5", "3.25"], "time") == [20.5, 3.25]


def test_chess_results_may_have_colons(column):
    assert column(["1:0", "½ : ½", "0:1"], "score") == [1, 0.5, 0]


def test_a_spreadsheets_date_pattern_is_shown_the_right_spelling(column):
    with pytest.raises(ValueError, match='such as "%d/%m/%Y'):
        column(["13/01/2024"], "time", date_format="dd/mm/yyyy")
