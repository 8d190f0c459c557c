"""Dates and times, in their many spellings."""

import re
import warnings

import polars as pl

from eloforge.data.source import quote
from eloforge.files.cells import Cells

_ISO = re.compile(r"[1-9]\d{3}-\d\d-\d\d(?:([T ])\d\d:\d\d:\d\d(\.\d+)?(Z?))?")
_CLOCK = (
    r"(?-u)(?:t|,? +(?:at )?)(?<hour>\d\d?):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?<sign>[+-])(?<hours>\d\d):?(?<minutes>\d\d)?)?$"
)
_WEEKDAY = r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# 13.01, 13012024 or 01132024.
_DAY_IN_DIGITS = r"^(?:[0-3]?\d\.(?:0[1-9]|1[0-2])|[0-3]?\d[0-3]\d(?:19|20)\d\d)$"
_UNAMBIGUOUS = ("%Y %m %d", "%Y %b %d", "%d %b %Y", "%b %d %Y")
_EXPECTED = 'a date such as 2024-01-31. For another spelling pass date_format=, such as "%d%m%Y".'


def parse_dates(cells: Cells) -> pl.Series:
    """Text as dates, or as timestamps if any has a time of day. Those with a zone become UTC."""
    if (iso := _iso(cells.text)) is not None:
        return iso
    day_first = cells.layout.day_first
    fields = _fields(cells.values)
    days = _with_century(fields)
    known = _first_that_fits(days, *_UNAMBIGUOUS)
    orders = {True: ["%d %m %Y"], False: ["%m %d %Y"], None: ["%d %m %Y", "%m %d %Y"]}[day_first]
    readings = [known.fill_null(_first_that_fits(days, order)) for order in orders]
    if (unread := cells.unread(*readings)).any():
        raise cells.reject(unread, _EXPECTED)
    dates = readings[0]
    if day_first is None:
        expected = "a date that shows its month. Pass day_first=True or day_first=False."
        dates = cells.settle(readings[0], readings[1], expected)
        _refuse_year_first(cells, fields, dates)
    return cells.spread(_with_clock(cells, dates))


def parse_formatted(cells: Cells, date_format: str) -> pl.Series:
    """Text as dates or timestamps, by a strftime pattern."""
    if "%" not in date_format:
        raise ValueError(f'date_format= is {date_format!r}, expected a pattern such as "%d/%m/%Y"')
    kind = pl.Datetime("us") if re.search("%-?[HIklRTXcs+]", date_format) else pl.Date()
    try:
        dates = cells.tidy.str.strptime(kind, date_format, strict=False)
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"date_format {date_format!r} cannot be used: {error}") from None
    if (unread := cells.unread(dates)).any():
        raise cells.reject(unread, f"a date like {date_format}.")
    return cells.spread(dates)


def compact_dates(numbers: pl.Series, cells: Cells) -> pl.Series:
    """Times that are YYYYMMDD as dates. Other numbers stay as they are."""
    habits = cells.habits
    if habits.compact_dates is None and numbers.count():
        sample = numbers.drop_nulls().head(1000)
        valid = _from_compact(sample.cast(pl.String)).count()
        habits.compact_dates = 2 * valid > len(sample)
    if not habits.compact_dates:
        _warn_of_dates_as_numbers(numbers, cells)
        return numbers
    dates = _from_compact(cells.values)
    if (unread := cells.unread(dates)).any():
        raise cells.reject(unread, "a date as YYYYMMDD, like the rest of the column.")
    return cells.spread(dates)


def look_like_dates(values: pl.Series) -> bool:
    """Whether every value has the shape of a date, whichever way round it is."""
    shape = r"^(\d{4} \w+ \d\d?|(\d\d? \w+|[a-z]{3} \d\d?) \d{4})$"
    days = _with_century(_fields(values.drop_nulls()))
    return days.str.contains(shape).all() and bool(
        _first_that_fits(days, *_UNAMBIGUOUS, "%d %m %Y", "%m %d %Y").count()
    )


def lost_century(dates: pl.Series) -> bool:
    """Whether %Y took two digits for a year, as it does in 13-01-24."""
    return bool(pl.select(pl.lit(dates).min().dt.year() < 1000).item())


def _warn_of_dates_as_numbers(numbers: pl.Series, cells: Cells) -> None:
    """Dates that pass for numbers would be rated in the order of their days of the month."""
    start = cells.head(1000).values.drop_nulls()
    like_dates = len(start) and start.str.contains(_DAY_IN_DIGITS).all()
    if like_dates and not numbers.drop_nulls().is_sorted():
        warnings.warn(
            f"column {quote(cells.raw.name)} is sorted as numbers. If it holds dates, they "
            'need a year, and a date_format= such as "%d%m%Y" if they have only digits.',
            stacklevel=2,
        )


def _iso(text: pl.Series) -> pl.Series | None:
    """The whole column in one pass, if a program wrote it."""
    if not len(text) or not (first := _ISO.fullmatch(text[0] or "")):
        return None
    if first[1] is None:
        times = text.str.to_date("%Y-%m-%d", strict=False)
    else:
        pattern = f"%Y-%m-%d{first[1]}%H:%M:%S{'%.f' if first[2] else ''}{first[3]}"
        times = text.str.to_datetime(pattern, time_unit="us", strict=False)
    return None if times.null_count() > text.null_count() or lost_century(times) else times


def _from_compact(text: pl.Series) -> pl.Series:
    digits = text.str.extract(r"^((?:1[5-9]|2[01])\d{6})(?:\.0)?$")
    return digits.str.to_date("%Y%m%d", strict=False)


def _fields(values: pl.Series) -> pl.Series:
    """The day's three fields with a space between: "sat, 3rd march 2024" is "3 mar 2024"."""
    return (
        values.str.replace(_CLOCK, "")
        .str.replace(_WEEKDAY, "")
        .str.replace(r"(\d)(st|nd|rd|th)\b( of\b)?", "$1")
        .str.replace(_MONTH, " $1 ")
        .str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1 $2 $3")
        .str.replace_all(r"[-/., ]+", " ")
        .str.strip_chars()
    )


def _with_century(fields: pl.Series) -> pl.Series:
    """Two-digit years are 1950 to 2049."""
    recent = fields.str.replace(r"^(\w{1,3} \w{1,3}) ([0-4]\d)$", "$1 20$2")
    return recent.str.replace(r"^(\w{1,3} \w{1,3}) ([5-9]\d)$", "$1 19$2")


def _first_that_fits(days: pl.Series, *patterns: str) -> pl.Series:
    dates = (pl.lit(days).str.to_date(pattern, strict=False) for pattern in patterns)
    # %Y takes any number of digits, and would find a year in a day.
    return pl.select(pl.coalesce(pl.when(d.dt.year() >= 1000).then(d) for d in dates)).to_series()


def _refuse_year_first(cells: Cells, fields: pl.Series, dates: pl.Series) -> None:
    """24/01/13 could begin with its year. Days taken for years would scatter the column."""
    short = fields.str.contains(r"^\d\d \d\d \d\d$")
    if not (short.all() and short.any()):
        return
    year_first = fields.str.to_date("%y %m %d", strict=False)
    if year_first.count() == dates.count() and _years(year_first) + 2 < _years(dates):
        advice = 'Pass day_first=, or date_format= (such as "%y/%m/%d") if the year comes first.'
        raise cells.reject(short, f"a date that shows its year. {advice}")


def _years(dates: pl.Series) -> int:
    return dates.drop_nulls().dt.year().n_unique()


def _with_clock(cells: Cells, dates: pl.Series) -> pl.Series:
    clock = cells.values.str.extract_groups(_CLOCK).struct.unnest()
    if not clock["hour"].count():
        return dates

    def part(name: str) -> pl.Series:
        return clock[name].cast(pl.Float64).fill_null(0)

    if (late := part("hour") > 24).any():
        raise cells.reject(late, "a time of day.")
    twelve_hour = part("hour") % 12 + 12 * (clock["half"] == "pm").cast(pl.Float64)
    minutes = 60 * twelve_hour.fill_null(part("hour")) + part("minute")
    east = 1 - 2 * (clock["sign"] == "-").fill_null(False).cast(pl.Float64)
    seconds = 60 * (minutes - east * (60 * part("hours") + part("minutes"))) + part("second")
    return dates.cast(pl.Datetime("us")) + (seconds * 1e6).round().cast(pl.Duration("us"))
