"""Numbers that are dates or Unix times, and periods of the calendar."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

import eloforge as ef
from eloforge.sklearn import EloTransformer

DAYS = [date(2023, 12, 30), date(2023, 12, 31), date(2024, 1, 1), date(2024, 3, 1)]
SECONDS = [(day - date(1970, 1, 1)).days * 86_400 for day in DAYS]
COMPACT = [int(f"{day:%Y%m%d}") for day in DAYS]
GAMES, ROLES = {"w": [*"AAAA"], "l": [*"BCDB"]}, {"winner": "w", "loser": "l", "time": "t"}
DRIFTS = ef.Elo(k_factor=ef.Kalman(drift=20))


@pytest.mark.parametrize(
    ("times", "unit"),
    [
        (COMPACT, None),
        (list(map(float, COMPACT)), None),
        (list(map(str, COMPACT)), None),
        (SECONDS, "s"),
        ([str(each * 1000) for each in SECONDS], "ms"),
        ([each * 1e6 for each in SECONDS], "us"),
        ([each * 10**9 for each in SECONDS], "ns"),
        ([each // 86_400 + 10**9 for each in SECONDS], "day"),
    ],
)
def test_the_same_days_however_they_are_numbered(rate, times, unit):
    expected = rate(GAMES | {"t": DAYS}, DRIFTS, **ROLES)
    assert rate(GAMES | {"t": times}, DRIFTS, **ROLES, time_unit=unit) == expected
    transformer = EloTransformer(DRIFTS, time="t", time_unit=unit)
    fitted = transformer.fit_transform(GAMES | {"t": times}, [1] * 4)
    assert transformer.transform(GAMES | {"t": times}) == pytest.approx(fitted)


@pytest.mark.parametrize(("factor", "unit"), [(1, "s"), (1000, "ms"), (10**9, "ns")])
def test_unix_times_are_refused_where_a_model_counts_days(rate, factor, unit):
    data = GAMES | {"t": [each * factor for each in SECONDS]}
    with pytest.raises(ef.InputError, match=f'Kalman.*counts days.*"t".*time_unit="{unit}"'):
        rate(data, DRIFTS, **ROLES)
    assert rate(data, **ROLES) == rate(GAMES | {"t": DAYS}, **ROLES)


def test_a_wrong_unit_is_refused():
    with pytest.raises(ef.InputError, match=r"row 0.*before the year 10000"):
        ef.Matches(GAMES | {"t": [each * 1000 for each in SECONDS]}, **ROLES, time_unit="s")
    with pytest.raises(ef.InputError, match="time_unit is 'h'"):
        ef.Matches(GAMES | {"t": SECONDS}, **ROLES, time_unit="h")


@pytest.mark.parametrize(("times", "unit"), [(COMPACT, None), (DAYS, None), (SECONDS, "s")])
def test_one_time_is_read_as_a_column_is(times, unit):
    run = DRIFTS.replay(ef.Matches(GAMES | {"t": times}, **ROLES, time_unit=unit))
    for new_year in 20240101, "20240101", times[2]:
        assert run.metrics(since=new_year).n == 2
        assert run.as_of(new_year).table() == run.as_of(DAYS[2]).table()


def test_update_one_reads_its_time_as_matches_do():
    ratings = DRIFTS.start()
    with pytest.raises(ef.InputError, match="counts days"):
        ratings.update_one("A", "B", 1, time=SECONDS[0])
    found = [
        ratings.update_one("A", b, 1, time=t) for b, t in zip(GAMES["l"], COMPACT, strict=True)
    ]
    assert found == DRIFTS.replay(ef.Matches(GAMES | {"t": DAYS}, **ROLES)).forecast.tolist()
    assert ratings.time == DAYS[-1]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["01/02/2024"], {"day_first": True}, date(2024, 2, 1)),
        (["01/02/2024"], {"day_first": False}, date(2024, 1, 2)),
        (["13/01/68"], {"date_format": "%d/%m/%y"}, date(1968, 1, 13)),
        ([10224], {"date_format": "%d%m%y"}, date(2024, 2, 1)),
        (["2024-01-13", "13/01/2024"], {"date_format": "%d/%m/%Y"}, date(2024, 1, 13)),
        (["13 Jan 24, 3 PM"], {"date_format": "%d %b %y, %I %p"}, datetime(2024, 1, 13, 15)),
        (
            ["01/02/2020 10:00:00.25"],
            {"date_format": "%d/%m/%Y %H:%M:%S.%f"},
            datetime(2020, 2, 1, 10, 0, 0, 250_000),
        ),
    ],
)
def test_options_for_dates(cells, options, expected):
    matches = ef.Matches(a=[0] * len(cells), b=[1] * len(cells), time=cells, **options)
    assert set(matches.time.to_pylist()) == {expected}


def test_a_short_year_does_not_pass_for_a_long_one():
    with pytest.raises(ef.InputError, match="a date like %d/%m/%Y"):
        ef.Matches(a=[0], b=[1], time=["13/01/04"], date_format="%d/%m/%Y")


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo", "America/Los_Angeles"])
@pytest.mark.parametrize(
    ("period", "numbers"),
    [
        ("day", [0, 0, 1, 2, 3, 4]),
        ("week", [0, 0, 0, 1, 2, 3]),
        ("month", [0, 0, 0, 1, 1, 2]),
        ("year", [0, 0, 0, 1, 1, 1]),
    ],
)
def test_periods_of_the_calendar(forecasts, period, numbers, zone):
    hours = (
        (2023, 12, 30, 1),
        (2023, 12, 30, 23),
        (2023, 12, 31, 23),
        (2024, 1, 1),
        (2024, 1, 8),
        (2024, 3, 1),
    )
    times = [datetime(*each, tzinfo=zone and ZoneInfo(zone)) for each in hours]
    data = {"w": [0] * 6, "l": [1] * 6, "t": times, "n": numbers}
    expected = forecasts(data, **ROLES, period="n")["forecast"]
    assert forecasts(data, **ROLES, period=period)["forecast"] == expected
    transformer = EloTransformer(a="w", b="l", time="t", period=period).fit(data, [1] * 6)
    assert transformer.transform(data)[:, -1].tolist() == expected


def test_a_column_goes_before_the_calendar(forecasts):
    data = GAMES | {"t": DAYS, "month": [1] * 4}
    assert forecasts(data, **ROLES, period="month")["forecast"] == [0.5] * 4
    with pytest.raises(ef.InputError, match='period="week" needs dates'):
        forecasts(GAMES | {"t": SECONDS}, **ROLES, period="week")


def test_categories_of_months_are_not_days():
    months = pd.Series(pd.period_range("2020-01", periods=4, freq="M")).astype("category")
    with pytest.raises(ef.InputError, match="holds periods"):
        ef.Matches(GAMES | {"t": months}, **ROLES)
