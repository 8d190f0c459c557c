"""Periods: runs of rows that are all forecast from the ratings before them."""

import numpy as np
import pyarrow as pa

from eloforge.arrays import Bools, Floats, Rows
from eloforge.data.batch import Labels
from eloforge.data.column import Column, label_names
from eloforge.data.sorting import starts_of_runs
from eloforge.data.source import as_source
from eloforge.data.times import TICKS_PER_DAY, Calendar, Times
from eloforge.errors import InputError

CALENDAR_PERIODS = "day", "week", "month", "year"


def periods_of(column: Column, played: Bools) -> Floats | Labels:
    """A column's values as numbers, where those tell them apart, and otherwise as labels."""
    if not column.holds_text() and not pa.types.is_dictionary(column.values.type):
        times = Times.as_typed(column)
        if times.undated is not None:
            column.refuse(times.undated & played, "a period")
        if times.calendar.tells_apart(times.ticks):
            return times.ticks
    codes, distinct = column.categories()
    column.refuse((codes < 0) & played, "a period")
    return codes, label_names(distinct)


def calendar_periods(period: str, ticks: Floats | None, calendar: Calendar | None) -> Floats:
    """The start of each time's day, week, month or year, in its own zone. Weeks start on Monday."""
    if ticks is not None and np.isnan(ticks[:1]).all():
        return ticks
    if ticks is None or calendar is None or calendar.ticks_per_day == 1:
        raise InputError(
            f'there is no column "{period}", so period="{period}" needs dates in time=. For Unix '
            "times, pass time_unit= too."
        )
    if getattr(calendar.type, "tz", None):
        import pyarrow.compute as pc

        local = pc.local_timestamp(calendar.to_arrow(ticks))
        ticks = Times.as_typed(Column.of(as_source(None), "time", local)).ticks
    days: Floats = np.floor(ticks / TICKS_PER_DAY)
    if period == "week":
        # Day 0 was a Thursday.
        days -= (days + 3) % 7
    elif period != "day":
        # NumPy is slow to find a month, so it is asked once for each run of one day.
        starts = starts_of_runs([days], len(days)) & ~np.isnan(days)
        dates = days[starts].astype(np.int64).astype("datetime64[D]")
        firsts = dates.astype(f"datetime64[{period[0].upper()}]").astype("datetime64[D]")
        days = np.where(np.isnan(days), np.nan, firsts.astype(np.int64)[starts.cumsum() - 1])
    return days * TICKS_PER_DAY


def take_periods(period: Floats | Labels, rated: Bools, at: Rows) -> Floats | Labels:
    """The periods of some rows. Two with one value, such as week 1 of two years, stay apart even
    where the rows between them are left out."""
    values = period[0] if isinstance(period, tuple) else period
    opens = np.zeros(len(values), np.bool_)
    opens[np.flatnonzero(rated)[1:]] = values[rated][1:] != values[rated][:-1]
    number, kept, taken = opens.cumsum()[at], rated[at], values[at]
    meets = (taken[kept][1:] == taken[kept][:-1]) & (number[kept][1:] != number[kept][:-1])
    # Every other one gets another value. The last keeps its own, as an update may go on with it.
    changes = np.zeros(len(at), np.int64)
    changes[np.flatnonzero(kept)[1:]] = meets
    renamed = (changes.sum() - changes.cumsum()) % 2 == 1
    if not isinstance(period, tuple):
        return np.where(renamed, np.nextafter(taken, np.inf), taken)
    names = period[1]
    codes = np.where(renamed & (taken >= 0), taken + len(names), taken).astype(np.int32)
    return codes, names + [f"{name} (earlier)" for name in names if meets.any()]
