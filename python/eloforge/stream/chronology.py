"""Keeps a stream in playing order from one batch to the next."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from eloforge.data.arrow import is_number
from eloforge.data.column import Column, is_text
from eloforge.data.source import Source, quote
from eloforge.data.times import Times, TimeUnit
from eloforge.errors import InputError


class Stretch(NamedTuple):
    source: Source
    start: int
    stop: int


class Joined(Source):
    """Stretches of some batches, end to end."""

    def __init__(self, stretches: list[Stretch]) -> None:
        self._stretches = stretches
        first = stretches[0].source
        self.after_match, self.notation = first.after_match, first.notation

    @property
    def names(self) -> list[str]:
        return self._stretches[0].source.names

    def resolve(self, name: str) -> str:
        return self._stretches[0].source.resolve(name)

    def column(self, name: str) -> pa.ChunkedArray:
        return self._joined(name, lambda source: source.column(source.resolve(name)))

    def numbers(self, name: str) -> pa.ChunkedArray:
        return self._joined(name, lambda source: source.numbers(source.resolve(name)))

    def locate(self, row: int) -> str:
        for source, start, stop in self._stretches:
            if row < stop - start:
                return source.locate(start + row)
            row -= stop - start
        raise IndexError("no such row")

    def _joined(self, name: str, read: Callable[[Source], pa.ChunkedArray]) -> pa.ChunkedArray:
        parts = [read(source)[start:stop] for source, start, stop in self._stretches]
        if any(part.type != parts[0].type for part in parts):
            parts = [_in_common_type(Column(name, part, self)) for part in parts]
        if any(is_text(part.type) for part in parts):
            # A file's batch of the rounds 1 and 2 is typed as numbers, and one with "F" as text.
            parts = [
                part.cast(pa.large_string()) if is_number(part.type) else part for part in parts
            ]
        if all(part.type == parts[0].type for part in parts):
            return pa.chunked_array([c for part in parts for c in part.chunks], parts[0].type)
        try:
            tables = [pa.table([part], ["values"]) for part in parts]
            return pa.concat_tables(tables, promote_options="permissive")["values"]
        except pa.ArrowException:
            kinds = " to ".join(dict.fromkeys(str(part.type) for part in parts))
            where = self.locate(len(parts[0]))
            raise InputError(f"{where}: column {quote(name)} changes from {kinds}") from None


def _in_common_type(column: Column) -> pa.ChunkedArray:
    if getattr(column.values.type, "ordered", False) and column.holds_text():
        return column.castable().cast(pa.dictionary(pa.int32(), pa.large_string(), ordered=True))
    return column.plain()


def forwards(
    sources: Iterable[Source], time: str, unit: TimeUnit | None, *, undated_last: bool
) -> Iterator[tuple[Source, Times]]:
    """Each batch with its times, or an error for the first row that goes back in time.

    In memory, fixtures without a time are forecast after everything else. A stream can do that only
    if they come last, and `undated_last` insists on it.
    """
    latest: Times | None = None
    undated_at: str | None = None
    for source in sources:
        column = Column.of(source, "time", time)
        times = Times.of(column, unit)
        undated = np.isnan(times.ticks)
        dated = np.flatnonzero(~undated) if undated.any() else None
        exact, ticks = (t if dated is None else t[dated] for t in (times.exact, times.ticks))
        if undated_last:
            gaps = len(exact) and (undated_at or undated[: len(exact)].any())
            if dated is not None:
                undated_at = undated_at or source.locate(int(undated.argmax()))
            if gaps:
                raise InputError(
                    f"{undated_at}: a row without a time is forecast last, so with forecasts_to= "
                    "it must come at the end of the stream"
                )
        if len(exact):
            falls = np.append(False, exact[1:] < exact[:-1])
            if latest is not None:
                if latest.calendar.ticks_per_day != times.calendar.ticks_per_day:
                    raise column.error(int(undated.argmin()), "the same kind of time as before")
                alike = latest.calendar == times.calendar
                falls[0] = exact[0] < latest.exact[0] if alike else ticks[0] < latest.ticks[0]
            if falls.any():
                at = int(falls.argmax())
                before = latest.ticks[0] if latest and not at else ticks[at - 1]
                raise column.error(
                    at if dated is None else int(dated[at]),
                    f"{times.calendar.show(before)} or later: a stream cannot go back in time. "
                    "Sort it, or use eloforge.read.",
                )
            latest = Times(times.calendar, exact[-1:].copy(), ticks[-1:].copy())
        yield source, times


def whole_times(batches: Iterable[tuple[Source, Times]], least: int) -> Iterator[Source]:
    """The same rows, cut only where the time changes, and after at least `least` of them."""
    held: list[Stretch] = []
    held_time, rows = np.nan, 0
    for source, times in batches:
        last = np.fmax.reduce(times.ticks)
        cut = 0
        if not np.isnan(last) and last != held_time:
            start, held_time = int((times.ticks == last).argmax()), last
            if rows + start >= least:
                yield Joined(held + [Stretch(source, 0, start)] * (start > 0))
                held, rows, cut = [], 0, start
        held.append(Stretch(source, cut, len(times.ticks)))
        rows += len(times.ticks) - cut
    if held:
        yield Joined(held)
