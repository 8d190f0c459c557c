"""Dates, timestamps and numbers as the engine's ticks, and back.

A tick is a microsecond since 1970 in UTC, or the number itself. Ticks are float64, which is exact
for every microsecond from 1685 to 2255, and for every whole day.
"""

import datetime as dt
import math
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge.arrays import Bools, Floats
from eloforge.data.arrow import as_arrow, as_numpy, is_number
from eloforge.data.cells import Cells
from eloforge.data.column import Column
from eloforge.data.dates import are_compact_dates, parse_dates
from eloforge.data.numbers import parse_numbers
from eloforge.data.source import as_source, quote
from eloforge.errors import InputError

TimeUnit: TypeAlias = Literal["s", "ms", "us", "ns", "day"]

TICKS_PER_DAY = 86_400e6
A_TIME = "a date, a timestamp or a number"
# As seconds, this is 1973. As days, it is 270,000 years.
UNIX_SIZE = 1e8
_EPOCH = dt.datetime(1970, 1, 1)
_TICKS_PER_UNIT = {"s": 10**6, "ms": 10**3, "us": 1, "ns": 1e-3}
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?(e[-+]?\d+)?")
# 13.01, 13012024 or 01132024.
_DAY_IN_DIGITS = re.compile(r"[0-3]\d\.(0[1-9]|1[0-2])|[0-3]?\d[0-3]\d(19|20)\d\d")


@dataclass(frozen=True)
class Calendar:
    """The kind of time that some matches have, and the `time_unit` that they were read with."""

    type: pa.DataType
    unit: TimeUnit | None = field(default=None, compare=False)

    @property
    def ticks_per_day(self) -> float:
        return TICKS_PER_DAY if pa.types.is_temporal(self.type) else 1.0

    @classmethod
    def for_ticks(cls, ticks_per_day: float) -> "Calendar":
        return cls(pa.float64() if ticks_per_day == 1 else pa.timestamp("us"))

    def ticks(self, time: Any, option: str) -> float:
        """One time that the user gave as `option`. Without a zone, it is in the matches' zone."""
        zone = getattr(self.type, "tz", None)
        value, ticks_per_day = one_time(time, option, zone)
        if ticks_per_day == 1 != self.ticks_per_day:
            times = _one(time, option, None)
            if times.calendar.ticks_per_day != 1:
                return self.ticks(times.calendar.show(times.ticks[0]), option)
            if self.unit in _TICKS_PER_UNIT:
                return float(_one(time, option, self.unit).ticks[0])
        if ticks_per_day != self.ticks_per_day:
            kind = "a number" if self.ticks_per_day == 1 else 'a date, such as "2024-12-31"'
            raise InputError(
                f"{option}: got {quote(time)}, expected {kind}, like the matches' times"
            )
        return value

    def check_days(self, first: float, last: float, timed: str | None, name: str = "time") -> None:
        """Refuses Unix times that `timed`, a part of a model, would take for days."""
        size = max(abs(first), abs(last))
        if timed and size >= UNIX_SIZE and self.ticks_per_day == 1 and self.unit is None:
            unit = ("s", "ms", "us", "ns")[int(np.searchsorted([1e11, 1e14, 1e17], size))]
            raise InputError(
                f"{timed} counts days, but {quote(name)} has numbers as large as {size:,.0f}. For "
                f'Unix times, give dates or pass time_unit="{unit}" with the matches. If they are '
                'days, pass time_unit="day".'
            )

    def to_arrow(self, ticks: Floats) -> pa.Array:
        """Ticks in this type or, if that would round them, in a finer one. NaN becomes null."""
        nulls = np.isnan(ticks)
        if nulls.all():
            return pa.nulls(len(ticks), self.type)
        values = as_arrow(ticks, nulls=nulls)
        if self.ticks_per_day != 1:
            if pa.types.is_date(self.type) and not (ticks % TICKS_PER_DAY > 0).any():
                days = as_arrow(ticks / TICKS_PER_DAY, nulls=nulls)
                return days.cast(pa.int32()).cast(pa.date32())
            micros = pa.timestamp("us", getattr(self.type, "tz", None))
            values = values.cast(pa.int64(), safe=False).cast(micros)
            if pa.types.is_date(self.type):
                return values
        try:
            return values.cast(self.type)
        except pa.ArrowException:
            return values

    def show(self, ticks: float) -> Any:
        values = self.to_arrow(np.array([ticks]))
        try:
            return values[0].as_py()
        except OverflowError:
            # Python's dates end in 9999, which milliseconds that were taken for seconds pass.
            return values.cast(pa.string())[0].as_py()

    def tells_apart(self, ticks: Floats) -> bool:
        """Whether different values kept different ticks, which long serial numbers do not."""
        if not pa.types.is_integer(self.type):
            return True
        return bool(
            max(np.fmax.reduce(ticks, initial=0), -np.fmin.reduce(ticks, initial=0)) < 2**53
        )


@dataclass(frozen=True)
class Times:
    """A column of times. `exact` sorts as they do, even where ticks would round."""

    calendar: Calendar
    exact: NDArray[Any]
    ticks: Floats
    # Which rows have no time, if any has none.
    undated: Bools | None = None

    @classmethod
    def of(cls, column: Column, unit: TimeUnit | None = None) -> "Times":
        """A column in the role of the time, however it is written."""
        if unit is not None and unit not in get_args(TimeUnit):
            raise InputError(f'time_unit is {unit!r}, expected "s", "ms", "us", "ns" or "day"')
        kind = column.values.type
        if getattr(getattr(kind, "value_type", kind), "extension_name", "") == "pandas.period":
            # Its numbers count months or weeks, and would be taken for days.
            raise InputError(f"column {quote(column.name)} holds periods: use .dt.start_time")
        if pa.types.is_temporal(kind):
            return cls.as_typed(column)
        if (date_format := column.source.notation.date_format) is not None:
            return cls.as_typed(replace(column, values=parse_dates(column, date_format)))
        values = _parsed(column) if column.holds_text() else column.plain()
        if pa.types.is_decimal(values.type):
            values = values.cast(pa.float64())
        typed = Column(column.name, values, column.source)
        if not is_number(values.type):
            return cls.as_typed(typed)
        if unit is None and are_compact_dates(typed):
            return cls.as_typed(replace(column, values=parse_dates(typed)))
        times = cls.as_typed(typed)
        if unit is None:
            _refuse_day_first_digits(column, times.ticks)
            return times
        if unit == "day":
            return replace(times, calendar=Calendar(times.calendar.type, unit))
        ticks = np.round(times.ticks * _TICKS_PER_UNIT[unit])
        expected = f'a time before the year 10000, as time_unit="{unit}" says'
        column.refuse(np.abs(ticks) > 2.5e17, expected)
        return replace(times, calendar=Calendar(pa.timestamp("us"), unit), ticks=ticks)

    @classmethod
    def as_typed(cls, column: Column) -> "Times":
        """Dates, timestamps or numbers, each taken for what its type says."""
        values = column.values if pa.types.is_temporal(column.values.type) else column.plain()
        kind = values.type
        if pa.types.is_date(kind):
            kind = pa.date32()
            whole = values if values.type == kind else values.cast(kind, safe=False)
        elif pa.types.is_timestamp(kind) or pa.types.is_integer(kind):
            whole = values
        elif pa.types.is_temporal(kind) and len(values):
            raise column.error(0, A_TIME)
        else:
            numbers = np.require(column.floats(A_TIME), requirements="W")
            undated = None
            if not np.isfinite(numbers).all():
                column.refuse(np.isinf(numbers), "a finite time")
                undated = np.isnan(numbers)
            return cls(Calendar(pa.float64()), numbers, numbers, undated)
        exact = as_numpy(whole, null=0)
        ticks, undated = _ticks(exact, kind), None
        if whole.null_count:
            undated = as_numpy(whole.is_null())
            ticks[undated] = math.nan
        return cls(Calendar(kind), exact, ticks, undated)


def one_time(time: Any, option: str, zone: str | None = None) -> tuple[float, float]:
    """A time's ticks, and its `ticks_per_day`. `zone` is for a time that names none."""
    if type(time) in (int, float) and math.isfinite(time):
        return float(time), 1.0
    if type(time) is dt.date and zone is None:
        return (time - _EPOCH.date()).days * TICKS_PER_DAY, TICKS_PER_DAY
    if type(time) is dt.datetime and (zone is None or time.tzinfo):
        since = time - _EPOCH.replace(tzinfo=time.tzinfo and dt.UTC)
        return float(since // dt.timedelta(microseconds=1)), TICKS_PER_DAY
    times = _one(time, option, None if isinstance(time, str) else "day")
    ticks, calendar = float(times.ticks[0]), times.calendar
    if zone and calendar.ticks_per_day != 1 and not getattr(calendar.type, "tz", None):
        import pyarrow.compute as pc

        local = pa.scalar(int(ticks), pa.timestamp("us"))
        zoned = pc.assume_timezone(local, zone, ambiguous="earliest", nonexistent="latest")
        ticks = float(zoned.value)
    return ticks, calendar.ticks_per_day


def _one(time: Any, option: str, unit: TimeUnit | None) -> Times:
    if isinstance(time, np.datetime64):
        time = time.astype("datetime64[us]")
    with suppress(ValueError, pa.ArrowException, OverflowError):
        given = pa.array([time.as_py() if isinstance(time, pa.Scalar) else time])
        times = Times.of(Column.of(as_source(None), option, given), unit)
        # The text "2024" is more likely a year than a number.
        if times.undated is None and not (
            isinstance(time, str) and times.calendar.ticks_per_day == 1
        ):
            return times
    raise InputError(f"{option}: got {quote(time)}, expected {A_TIME}; text like 2024-12-31")


def _ticks(exact: NDArray[Any], kind: pa.DataType) -> Floats:
    if pa.types.is_date(kind):
        per_unit = TICKS_PER_DAY
    elif not pa.types.is_timestamp(kind):
        per_unit = 1
    elif kind.unit == "ns":
        exact, per_unit = exact // 1000, 1
    else:
        per_unit = _TICKS_PER_UNIT[kind.unit]
    ticks: Floats = np.multiply(exact, per_unit, dtype=np.float64)
    return ticks


def _parsed(column: Column) -> pa.ChunkedArray:
    """Text as numbers if its first cells are numbers, and otherwise as dates."""
    first = column.values[0].as_py() if len(column) else None
    if first and first[:1].isdigit() and first[4:5] == "-":
        return parse_dates(column)
    start = [text for text in Cells.of(_start(column)).texts if text]
    if not (start and all(map(_NUMBER.fullmatch, start))):
        return parse_dates(column)
    with suppress(pa.ArrowInvalid):
        return column.plain().cast(pa.int64())
    numbers = parse_numbers(column, "a number, like the times above it")
    values = pa.chunked_array([as_arrow(numbers, nulls=np.isnan(numbers))])
    with suppress(pa.ArrowInvalid):
        return values.cast(pa.int64())
    return values


def _refuse_day_first_digits(column: Column, numbers: Floats) -> None:
    """Dates that pass for numbers would be rated in the order of their days of the month."""
    if not len(numbers) or not (column.holds_text() or 1e6 < numbers[0] < 32e6):
        return
    like_dates = all(
        _DAY_IN_DIGITS.fullmatch(text) for text in Cells.of(_start(column)).texts if text
    )
    if like_dates and (falls := numbers[1:] < numbers[:-1]).any():
        raise column.error(
            int(falls.argmax()) + 1,
            'a date with its year first, or date_format=, such as "%d%m%Y". If these are '
            'numbers, pass time_unit="day".',
        )


def _start(column: Column) -> Column:
    values = column.castable()
    if values.null_count:
        values = column.plain().drop_null()
    return replace(column, values=replace(column, values=values[:100]).plain())
