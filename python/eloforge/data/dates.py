"""Dates and times of day, in their many spellings."""

import datetime as dt
import math
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from eloforge.arrays import Floats
from eloforge.data.arrow import as_arrow, as_numpy
from eloforge.data.cells import Cells
from eloforge.data.column import Column

A_DATE = 'a date such as 2024-01-31. For another spelling pass date_format=, such as "%d%m%Y".'

_EPOCH = dt.datetime(1970, 1, 1)
_MICROSECOND = dt.timedelta(microseconds=1)
_MICROSECONDS_PER_DAY = 86_400 * 10**6
_DAY_AND_CLOCK = r"(?is)^(?P<day>.*?)(?:(?:t|,? +(?:at )?)(?P<clock>\d\d?:\d.*))?$"
_CLOCK = re.compile(
    r"([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)? ?(z|utc|gmt)?"
    r"(?:([+-])(\d\d):?(\d\d)?)?"
)
_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_FILLER = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b( of\b)?")
_FIELD = re.compile(r"\d+|[a-z]+|[^-/., ]", re.A)
_COMPACT = re.compile(r"((?:1[5-9]|2[01])\d\d)(\d\d)(\d\d)(?:\.0)?")
# The spellings of C's strftime that Python's strptime lacks.
_ALIASES = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%.f": ".%f", "%e": "%d", "%-": "%"}


def parse_dates(column: Column, date_format: str | None = None) -> pa.ChunkedArray:
    """A column as dates, or as timestamps if any has a time of day. With a zone, they are UTC."""
    may_be_iso = column.holds_text() and not (date_format or "").startswith("%Y-%d")
    if may_be_iso and (iso := _iso(column)) is not None:
        return iso
    days, clocks = _split(column)
    if date_format is not None:
        return _formatted(column, days, clocks, date_format)
    day_first = column.source.notation.day_first
    fields = [_fields(text or "") for text in days.texts]
    orders = (True, False) if day_first is None else (day_first,)
    readings = [np.array([_day(each, order) for each in fields]) for order in orders]
    if (unread := days.unread(*readings)).any():
        raise days.error(unread, A_DATE)
    if day_first is None:
        expected = "a date that shows its month. Pass day_first=True or day_first=False."
        readings[0] = days.settle("dates", readings[0], readings[1], expected)
        _refuse_year_first(days, fields, readings[0])
    if not any(clocks.texts):
        return _as_dates(readings[0][days.codes])
    offsets, zoned = np.array([_clock(text or "0:00") for text in clocks.texts]).T
    if (unread := np.isnan(offsets)).any():
        raise clocks.error(unread, "a time of day such as 15:30 or 3:30 PM")
    midnights = readings[0][days.codes] * _MICROSECONDS_PER_DAY
    return _as_timestamps(midnights + offsets[clocks.codes], zoned=zoned.any())


def are_compact_dates(numbers: Column) -> bool:
    """Whether most of a column's first numbers are like 20240131. The answer holds for the rest
    of a stream, and a number that does not fit it is an error."""
    known = numbers.source.notation.compact_dates
    if numbers.name not in known:
        values = numbers.values.drop_null() if numbers.values.null_count else numbers.values
        start = as_numpy(values[:100])
        if not (present := int(np.count_nonzero(start == start))):
            return False
        likely = start[(start > 15e6) & (start < 22e6)].tolist()
        valid = sum(not math.isnan(_day(_fields(str(each)), True)) for each in likely)
        known[numbers.name] = 2 * valid > present
    return known[numbers.name]


def _iso(column: Column) -> pa.ChunkedArray | None:
    """The whole column in one pass, if a program wrote it."""
    text = column.plain()
    first = (text.drop_null() if text.null_count else text)[:1]
    for kind in pa.date32(), pa.timestamp("us", "UTC"), pa.timestamp("us"):
        with suppress(pa.ArrowInvalid):
            first.cast(kind)
            return text.cast(kind)
    return None


def _split(column: Column) -> tuple[Cells, Cells]:
    """Days and times of day. A million timestamps have few distinct ones of either."""
    import pyarrow.compute as pc

    codes, distinct = column.categories()
    if not column.holds_text():
        distinct = distinct.cast(pa.string())
    parts = pc.extract_regex(distinct, _DAY_AND_CLOCK).flatten()
    rows = as_arrow(codes, nulls=codes < 0)
    day, clock = (
        Cells.of(replace(column, values=pa.chunked_array([part.dictionary_encode().take(rows)])))
        for part in parts
    )
    return replace(day, column=column), replace(clock, column=column)


def _fields(text: str) -> list[str]:
    """Those of "sat, 3rd march 2024" are 3, march and 2024."""
    compact = _COMPACT.fullmatch(text)
    return list(compact.groups()) if compact else _FIELD.findall(_FILLER.sub("", text))


def _day(fields: list[str], day_first: bool) -> float:
    """Days since 1970, or NaN."""
    if len(fields) != 3:
        return math.nan
    if fields[0].isdigit() and len(fields[0]) == 4:
        year, month, day = fields
    elif fields[0].isalpha() or not (day_first or fields[1].isalpha()):
        month, day, year = fields
    else:
        day, month, year = fields
    try:
        number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
        date = dt.datetime(
            _with_century(int(year)) if len(year) == 2 else int(year), number, int(day)
        )
    except (ValueError, OverflowError):
        return math.nan
    return (date - _EPOCH).days if date.year >= 1000 else math.nan


def _with_century(year: int) -> int:
    """Two-digit years are 1950 to 2049."""
    return 1950 + (year - 50) % 100


def _clock(text: str) -> tuple[float, bool]:
    """Microseconds after midnight in UTC, or NaN; and whether the text names a zone."""
    if not (found := _CLOCK.fullmatch(text)):
        return math.nan, False
    hour, minute, second, half, utc, sign, hours, minutes = found.groups("")
    whole_hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    east = int(f"{sign}1") * (60 * int(hours or 0) + int(minutes or 0))
    seconds = 60 * (60 * whole_hours + int(minute) - east) + float(second or 0)
    return round(seconds * 1e6), bool(utc or sign)


def _refuse_year_first(cells: Cells, fields: list[list[str]], days: Floats) -> None:
    """24/01/13 could begin with its year. Days taken for years would scatter the column."""
    dated = [each for each in fields if each]
    if not all(len(field) == 2 for each in dated for field in each):
        return
    year_first = not any(math.isnan(_day(each[::-1], True)) for each in dated)
    if year_first and len({each[0] for each in dated}) + 2 < len({each[2] for each in dated}):
        advice = 'Pass day_first=, or date_format= (such as "%y/%m/%d") if the year comes first.'
        raise cells.error(~np.isnan(days), f"a date that shows its year. {advice}")


def _formatted(column: Column, days: Cells, clocks: Cells, date_format: str) -> pa.ChunkedArray:
    """By a pattern of Python's `strptime`."""
    pattern = date_format
    for alias, meaning in _ALIASES.items():
        pattern = pattern.replace(alias, meaning)
    if halves := re.fullmatch("([^:]*?)(?:T|,? +(?:at )?)(%[HI]:[^Yymdb]*)", pattern):
        parts = [(days, halves[1], _EPOCH), (clocks, halves[2], dt.datetime(1900, 1, 1))]
    else:
        parts = [(Cells.of(column), pattern, _EPOCH)]
    # A number has lost the 0 that 010224 began with.
    width = 0 if column.holds_text() else len(_EPOCH.strftime(pattern))
    ticks = np.zeros(len(column))
    for cells, part, origin in parts:
        read = [
            _strptime(text.zfill(width), part, origin) if text else None for text in cells.texts
        ]
        ticks += np.array(read, np.float64)[cells.codes]
    dated = np.array([text is not None for text in days.texts])[days.codes]
    column.refuse(np.isnan(ticks) & dated, f"a date like {date_format}, as date_format= says")
    if re.search("%[HIXc]", pattern):
        return _as_timestamps(ticks, zoned="%z" in pattern)
    return _as_dates(ticks // _MICROSECONDS_PER_DAY)


def _strptime(text: str, pattern: str, origin: dt.datetime) -> float:
    try:
        time = dt.datetime.strptime(text.upper(), pattern)
    except ValueError:
        # A workbook's date cells, among its text cells, are ISO 8601 whatever the pattern.
        iso = _day(_fields(text), True) if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else math.nan
        return iso * _MICROSECONDS_PER_DAY
    except re.error:
        raise ValueError(f"date_format= names a field twice: {pattern!r}") from None
    if "%y" in pattern:
        time = time.replace(year=_with_century(time.year))
    return (time - origin.replace(tzinfo=time.tzinfo and dt.UTC)) // _MICROSECOND


def _as_dates(days: Floats) -> pa.ChunkedArray:
    return pa.chunked_array([as_arrow(days, nulls=np.isnan(days)).cast(pa.int32()).view("date32")])


def _as_timestamps(ticks: Floats, *, zoned: bool) -> pa.ChunkedArray:
    whole = as_arrow(ticks, nulls=np.isnan(ticks)).cast(pa.int64(), safe=False)
    return pa.chunked_array([whole.view(pa.timestamp("us", "UTC" if zoned else None))])
