"""Dates, timestamps and numbers as the engine's ticks, and back.

A tick is a microsecond since 1970 in UTC, or the number itself. Ticks are float64, which is exact
for every microsecond from 1685 to 2255, and for every whole day.
"""

import datetime as dt
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge.arrays import Floats
from eloforge.data.arrow import as_arrow, as_numpy
from eloforge.data.column import Column, is_text
from eloforge.data.source import as_source, quote
from eloforge.errors import InputError

TICKS_PER_DAY = 86_400e6
A_TIME = "a date, a timestamp or a number; text must be like 2024-12-31"
_EPOCH = dt.datetime(1970, 1, 1)
_TICKS_PER_UNIT = {"s": 10**6, "ms": 10**3, "us": 1}


@dataclass(frozen=True)
class Calendar:
    """The kind of time that some matches have."""

    type: pa.DataType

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
        if ticks_per_day != self.ticks_per_day:
            kind = "a number" if self.ticks_per_day == 1 else 'a date, such as "2024-12-31"'
            raise InputError(
                f"{option}: got {quote(time)}, expected {kind}, like the matches' times"
            )
        return value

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

    @classmethod
    def of(cls, column: Column) -> "Times":
        values = column.plain()
        if is_text(values.type):
            values = _parse(column)
        kind = values.type
        if pa.types.is_date(kind):
            kind = pa.date32()
            whole = values.cast(kind, safe=False).cast(pa.int32())
        elif pa.types.is_timestamp(kind):
            whole = values.cast(pa.int64())
        elif pa.types.is_integer(kind):
            whole = values
        elif pa.types.is_temporal(kind) and len(values):
            raise column.error(0, A_TIME)
        else:
            numbers = np.require(column.floats(A_TIME), requirements="W")
            column.refuse(np.isinf(numbers), "a finite time")
            return cls(Calendar(pa.float64()), numbers, numbers)
        exact = as_numpy(whole, null=0)
        ticks = _ticks(exact, kind)
        if whole.null_count:
            ticks[as_numpy(whole.is_null())] = math.nan
        return cls(Calendar(kind), exact, ticks)


def one_time(time: Any, option: str, zone: str | None = None) -> tuple[float, float]:
    """A time's ticks, and its `ticks_per_day`. `zone` is for a time that names none."""
    if type(time) in (int, float) and math.isfinite(time):
        return float(time), 1.0
    if type(time) is dt.date and zone is None:
        return (time - _EPOCH.date()).days * TICKS_PER_DAY, TICKS_PER_DAY
    if type(time) is dt.datetime and (zone is None or time.tzinfo):
        since = time - _EPOCH.replace(tzinfo=time.tzinfo and dt.UTC)
        return float(since // dt.timedelta(microseconds=1)), TICKS_PER_DAY
    if isinstance(time, np.datetime64):
        time = time.astype("datetime64[us]")
    try:
        given = pa.array([time.as_py() if isinstance(time, pa.Scalar) else time])
        times = Times.of(Column.of(as_source(None), option, given))
        if math.isnan(times.ticks[0]):
            raise ValueError
    except (ValueError, pa.ArrowException, OverflowError):
        raise InputError(f"{option}: got {quote(time)}, expected {A_TIME}") from None
    ticks, calendar = float(times.ticks[0]), times.calendar
    if zone and calendar.ticks_per_day != 1 and not getattr(calendar.type, "tz", None):
        import pyarrow.compute as pc

        local = pa.scalar(int(ticks), pa.timestamp("us"))
        zoned = pc.assume_timezone(local, zone, ambiguous="earliest", nonexistent="latest")
        ticks = float(zoned.value)
    return ticks, calendar.ticks_per_day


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


def _parse(column: Column) -> pa.ChunkedArray:
    """ISO 8601 only. Other spellings can be ambiguous, and are `eloforge.read`'s job."""
    text = column.plain()
    first = text.drop_null()[:1]
    for kind in pa.date32(), pa.timestamp("us", "UTC"):
        try:
            first.cast(kind)
            return text.cast(kind)
        except pa.ArrowInvalid:
            pass
    return column.convert(lambda part: part.cast(pa.timestamp("us")), A_TIME)
