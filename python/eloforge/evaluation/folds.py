"""Cuts time into the stretches that a backtest forecasts, each with a past to tune on."""

import datetime as dt
import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from eloforge import limits
from eloforge.arrays import Floats
from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.data.times import Calendar
from eloforge.engine.history import History
from eloforge.engine.program import Program
from eloforge.errors import InputError

Cuts: TypeAlias = int | Literal["year", "quarter", "month", "week"] | Iterable[Any]

MOST_FOLDS = 10_000
# Each unit's length, and one of its starts: 5 January 1970 was a Monday.
_UNITS: dict[str, tuple[Any, Any]] = {
    "year": (np.timedelta64(12, "M"), np.datetime64("1970-01")),
    "quarter": (np.timedelta64(3, "M"), np.datetime64("1970-01")),
    "month": (np.timedelta64(1, "M"), np.datetime64("1970-01")),
    "week": (np.timedelta64(7, "D"), np.datetime64("1970-01-05")),
}


class Fold(NamedTuple):
    """Parameters are fitted on [tune_since, since), and forecast [since, until)."""

    tune_since: Any
    since: Any
    until: Any


class Timeline:
    """When the played matches of a history took place. It looks at their times alone."""

    def __init__(self, history: History, program: Program) -> None:
        self._history, self.program = history, program
        self._first, self._last = math.inf, -math.inf
        for calendar, times in self._played():
            self.calendar = calendar
            self._first, self._last = min(self._first, times[0]), times[-1]
        if self._first >= self._last:
            raise InputError("a backtest needs results at two or more different times")

    def folds(self, cuts: Cuts, scope: Scope, tune_since: Any, lookback: Any) -> list[Fold]:
        """A stretch with no result joins the one before it."""
        starts = self._starts(cuts, scope.since)
        held = np.zeros(len(starts) + 1, np.bool_)
        for _, times in self._played():
            held[starts.searchsorted(times, "right")] = True
        if not held[1:].any():
            raise InputError("nothing to forecast: no match with a result is in any fold")
        starts, show = starts[held[1:]], self.calendar.show
        earliest = -math.inf if tune_since is None else self._ticks(tune_since, "tune_since")
        pasts = np.maximum(earliest, starts - _days(lookback) * self.calendar.ticks_per_day)
        if not held[0] or pasts[0] >= starts[0]:
            raise InputError(
                f"nothing to tune on before {show(starts[0])}: start the first fold later"
            )
        return [
            Fold(show(past) if past > self._first else None, show(start), end)
            for past, start, end in zip(
                pasts, starts, [*map(show, starts[1:]), scope.until], strict=True
            )
        ]

    def _played(self) -> Iterator[tuple[Calendar, Floats]]:
        with closing(self._history.pieces(self.program)) as pieces:
            for matches, batch, *_ in pieces:
                calendar, times = _clock(matches)
                played = ~np.isnan(matches.ordered.score[: batch.rows])
                if len(times := times[: batch.rows][played]):
                    yield calendar, times

    def _starts(self, cuts: Cuts, since: Any) -> Floats:
        halfway = float(self._rounded(np.array((self._first + self._last) / 2)))
        start = halfway if since is None else self._ticks(since, "since")
        if isinstance(cuts, Integral) and not isinstance(cuts, bool) and int(cuts) > 0:
            limits.check(int(cuts), MOST_FOLDS, "folds")
            later = self._rounded(np.linspace(start, max(start, self._last), int(cuts) + 1)[1:-1])
            return np.unique([start, *later])
        if isinstance(cuts, str) and cuts in _UNITS:
            later = self._unit_starts(cuts, max(start, self._first))
            return later if since is None and len(later) else np.unique([start, *later])
        if isinstance(cuts, str) or not isinstance(cuts, Iterable) or not (cuts := list(cuts)):
            raise ValueError(
                f"folds is {cuts!r}, expected a count of 1 or more, a list of start times, or one "
                f"of {', '.join(map(repr, _UNITS))}"
            )
        if since is not None:
            raise ValueError("the first time in folds is the start: leave since out")
        limits.check(len(cuts), MOST_FOLDS, "folds")
        starts = np.array([self._ticks(time, "folds") for time in cuts])
        if (np.diff(starts) <= 0).any():
            raise ValueError("the times in folds must rise")
        return starts

    def _unit_starts(self, unit: str, start: float) -> Floats:
        """Where each unit begins from `start` to the last result, in the matches' time zone."""
        if self.calendar.ticks_per_day == 1:
            raise InputError(f"folds={unit!r} needs dates. For numbers, give a count or a list.")
        length, origin = _UNITS[unit]
        ends = np.array([start, self._last]).astype("datetime64[us]").astype(origin.dtype)
        low, high = (ends - origin) // length
        limits.check(high - low, MOST_FOLDS, "folds")
        dates = origin + length * np.arange(low, high + 2)
        ticks = np.array([self._ticks(date, "folds") for date in dates])
        return ticks[(ticks >= start) & (ticks <= self._last)]

    def _rounded(self, ticks: Floats) -> Floats:
        """Up to a time that the matches' own type can hold."""
        kind = self.calendar.type
        if pa.types.is_floating(kind):
            return ticks
        grain = 1e6 if pa.types.is_timestamp(kind) else self.calendar.ticks_per_day
        rounded: Floats = np.ceil(ticks / grain) * grain
        return rounded

    def _ticks(self, time: Any, option: str) -> float:
        return self.calendar.ticks(time, option)


def _clock(matches: Matches) -> tuple[Calendar, Floats]:
    if matches.ordered.calendar is None or matches.ordered.time is None:
        raise InputError("a backtest needs matches with time=. Row numbers will do.")
    return matches.ordered.calendar, matches.ordered.time


def _days(lookback: Any) -> float:
    if lookback is None:
        return math.inf
    if isinstance(lookback, dt.timedelta):
        lookback = np.timedelta64(lookback)
    days = lookback / np.timedelta64(1, "D") if isinstance(lookback, np.timedelta64) else lookback
    if not (isinstance(days, Real) and float(days) > 0):
        raise ValueError(f"lookback is {lookback!r}, expected days above 0, or a timedelta")
    return float(days)
