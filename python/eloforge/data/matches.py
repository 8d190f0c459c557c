"""Matches: checked, ordered and encoded once, then replayed any number of times."""

import copy
import math
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from eloforge import limits
from eloforge.arrays import Floats, Rows
from eloforge.data import results
from eloforge.data.arrow import as_arrow
from eloforge.data.batch import Labels
from eloforge.data.column import Column, is_text, joined, label_names
from eloforge.data.look_ahead import check_known_before
from eloforge.data.numbers import parse_mask
from eloforge.data.ordered import OrderedRows
from eloforge.data.ordering import playing_order
from eloforge.data.sides import Side, as_given, encode, is_list_of_names, repeating_rows
from eloforge.data.source import Source, as_source
from eloforge.data.taken import TakenRows
from eloforge.data.times import Times
from eloforge.errors import InputError, some


class Matches:
    """Who played whom, when, and with what result.

    Each role is the name of a column in `data`, or the values themselves.

    Args:
        data: A pyarrow, polars or pandas table, a DuckDB result, or a dict of arrays. Models find
            their regressors and contexts in it by name.
        a: The first side: integer or string ids. Several names, or a column of lists, make teams.
        b: The second side.
        winner: With `loser`, in place of `a`, `b` and `score`.
        loser: The side that lost.
        score: Side a's result: 1, 0.5 or 0, anything between, or a count for `Poisson`. A null is
            a fixture, which is forecast but teaches nothing.
        points: Both sides' points, as a pair. Without `score`, they decide the result.
        labels: The score that each value of `score` means, or `None` for a match not played.
        weight: Multiplies a row's step. A row with weight 0 is scored, but teaches nothing.
        time: Dates, timestamps or numbers. Rows are sorted by it, and outputs keep the input order.
        order: One or several columns that order the rows of one time.
        period: One or several columns. Consecutive rows that agree in them are all forecast from
            the ratings before them.
        newest_first: Whether to read the rows bottom-up. By default they are, if there is no
            `order` and the times fall and never rise.

    Examples:
        >>> Matches({"w": ["Ann", "Bo"], "l": ["Bo", "Cy"]}, winner="w", loser="l")
        Matches(2 rows, 3 entities)
    """

    def __init__(
        self,
        data: Any = None,
        *,
        a: Any = None,
        b: Any = None,
        winner: Any = None,
        loser: Any = None,
        score: Any = None,
        points: Any = None,
        labels: Mapping[Any, float | None] | None = None,
        weight: Any = None,
        time: Any = None,
        order: Any = None,
        period: Any = None,
        newest_first: bool | None = None,
    ) -> None:
        self._data = source = as_source(data)
        _check_roles(a, b, winner, loser, score, labels)
        if winner is not None:
            sides = Side.of(source, "winner", winner), Side.of(source, "loser", loser)
        else:
            sides = Side.of(source, "a", a), Side.of(source, "b", b)
        self._rows = len(sides[0].column)
        limits.check(self._rows, limits.ROWS_IN_MEMORY, "rows", "Stream them with eloforge.scan.")
        self.ordered = OrderedRows(*encode(*sides, source.encoder), winner is not None)
        self._read_results(score, points, labels)
        self.ordered.weight = (
            None if weight is None else results.weights_of(self._role("weight", weight))
        )
        self._drop_self_matches(sides)
        self._sort(time, order, newest_first)
        self.ordered.period = None if period is None else self._read_periods(period, time)

    @property
    def data(self) -> Source:
        """The source's columns: `matches.data["season"]` is an Arrow array in input order."""
        return self._data

    @property
    def score(self) -> Floats:
        """Side a's result in each row, in input order. NaN is a fixture."""
        return self.ordered.in_input_order(self.ordered.score).copy()

    @property
    def time(self) -> pa.Array | None:
        """Each row's time, in input order."""
        if self.ordered.time is None or self.ordered.calendar is None:
            return None
        return self.ordered.calendar.to_arrow(self.ordered.in_input_order(self.ordered.time))

    @property
    def entities(self) -> pa.Array:
        """Every id, once."""
        return as_given(self.ordered.sides.ids(), self.ordered.id_type)

    def table(self) -> pa.Table:
        """The sides, the time and the score of each row, in input order."""
        columns = {"a": self._side(0), "b": self._side(1), "time": self.time}
        score = self.score
        columns["score"] = as_arrow(score, nulls=np.isnan(score))
        return pa.table({name: values for name, values in columns.items() if values is not None})

    def filter(self, mask: Any) -> "Matches":
        """The rows where `mask`, a column's name or a value for each row, is true.

        They keep their playing order and their periods, and messages name them as before.
        """
        return self._take(np.flatnonzero(parse_mask(self.column("mask", mask))))

    def __getitem__(self, rows: slice) -> "Matches":
        """A slice of the rows, counted in input order, as `filter` would give them."""
        if not isinstance(rows, slice) or (rows.step or 1) < 0:
            raise TypeError(
                "expected a forward slice, as in matches[:100]. For a mask, use filter."
            )
        return self._take(np.arange(*rows.indices(self._rows)))

    def _take(self, rows: Rows) -> "Matches":
        taken = copy.copy(self)
        taken._data, taken.ordered = TakenRows(self._data, rows), self.ordered.take(rows)
        taken._rows = len(rows)
        return taken

    def __len__(self) -> int:
        return self._rows

    def __repr__(self) -> str:
        facts = [f"{self._rows:,} rows", f"{len(self.ordered.sides.ids()):,} entities"]
        if fixtures := int(np.isnan(self.ordered.score).sum()):
            facts.append(f"{fixtures:,} fixtures")
        if (
            self.ordered.calendar
            and self.ordered.time is not None
            and not np.isnan(self.ordered.time).all()
        ):
            first, last = (
                self.ordered.calendar.show(end(self.ordered.time)) for end in (np.nanmin, np.nanmax)
            )
            facts.append(f"from {first} to {last}")
        return f"Matches({', '.join(facts)})"

    def column(self, role: str, given: Any, *, numeric: bool = True) -> Column:
        """A column by name, or the values given, with one for each row. Errors name the `role`."""
        return Column.of(self._data, role, given, numeric=numeric).check_length(self._rows)

    def check_known_before(self, columns: Iterable[object]) -> None:
        """Refuses any of these columns that would tell a forecast of its own result."""
        check_known_before(self._data, self.ordered.result_columns, columns)

    def without_source(self) -> "Matches":
        """The checked rows alone, to send elsewhere: the source may be large, or not pickle."""
        bare = copy.copy(self)
        bare._data, bare.ordered = as_source(None), copy.copy(self.ordered)
        bare.ordered.order = []
        return bare

    def _role(self, role: str, given: Any, *, numeric: bool = True) -> Column:
        column = self.column(role, given, numeric=numeric)
        self.ordered.names[role] = column.name
        return column

    def _read_results(self, score: Any, points: Any, labels: Mapping[Any, Any] | None) -> None:
        self.ordered.points, given = None, () if points is None else results.pair_of(points)
        named = (each for each in (score, *given) if isinstance(each, str))
        self.ordered.result_columns = {
            self._data.resolve(name) for name in named if name in self._data
        }
        if points is not None:
            pair = zip(("points of a", "points of b"), given, strict=True)
            self.ordered.points = results.points_of([self._role(*each) for each in pair])
        if labels is not None:
            column = Column.of_labels(self._data, "score", score).check_length(self._rows)
            scores, self.ordered.names["score"] = results.from_labels(column, labels), column.name
        elif score is not None:
            scores = results.from_numbers(self._role("score", score))
        elif self.ordered.points is not None and not self.ordered.winner_first:
            scores = results.from_points(*self.ordered.points)
        else:
            scores = results.Scores(
                np.full(self._rows, 1.0 if self.ordered.winner_first else math.nan), 1
            )
        self.ordered.score, self.ordered.highest_score = scores

    def _drop_self_matches(self, sides: tuple[Side, Side]) -> None:
        if len(rows := repeating_rows(self.ordered.sides)):
            self.ordered.score[rows] = math.nan
            teams = any(side.bounds is not None for side in sides)
            fault = "on both sides, or twice in a team" if teams else "on both sides"
            named = some(map(self._data.locate, rows[:10].tolist()), most=10)
            more = f" and {len(rows) - 10:,} more" if len(rows) > 10 else ""
            message = f"the same entity is {fault}, so these count as fixtures: {named}{more}"
            warnings.warn(message, stacklevel=3)

    def _read_periods(self, period: Any, time: Any) -> Floats | Labels:
        named_alike = isinstance(period, str) and isinstance(time, str) and period == time
        if named_alike or period is time:
            assert self.ordered.time is not None
            assert self.ordered.calendar is not None
            if self.ordered.calendar.tells_apart(self.ordered.time):
                return self.ordered.time
        if self._data.names and is_list_of_names(period):
            column = joined([self.column("period", name, numeric=False) for name in period])
        else:
            column = self.column("period", period, numeric=False)
        played, kind = (
            self.ordered.in_input_order(~np.isnan(self.ordered.score)),
            column.values.type,
        )
        if not is_text(kind) and not pa.types.is_dictionary(kind):
            times = Times.as_typed(column)
            column.refuse(np.isnan(times.ticks) & played, "a period")
            if times.calendar.tells_apart(times.ticks):
                return self.ordered.in_playing_order(times.ticks)
        codes, distinct = column.categories()
        column.refuse((codes < 0) & played, "a period")
        return self.ordered.in_playing_order(codes), label_names(distinct)

    def _sort(self, time: Any, order: Any, newest_first: bool | None) -> None:
        rows = self.ordered
        rows.has_order = order is not None
        if newest_first not in (None, True, False):
            raise InputError(f"newest_first is {newest_first!r}, expected True, False or None")
        if time is None and order is None and not newest_first:
            return
        played, times = ~np.isnan(rows.score), None
        if time is not None:
            column = self._role("time", time, numeric=False)
            times = Times.of(column)
            column.refuse(np.isnan(times.ticks) & played, "the time of the match")
            rows.time, rows.calendar = times.ticks, times.calendar
        self.check_known_before(self._order_keys(order))
        keys = [self.column("order", key, numeric=False) for key in self._order_keys(order)]
        rows.order = [key.plain() if is_text(key.values.type) else key.castable() for key in keys]
        rows.input_rows, rows.ties = playing_order(times, keys, played, newest_first)
        if rows.input_rows is None:
            return
        ordered = rows.in_playing_order
        rows.sides, rows.score = rows.sides.take(rows.input_rows), ordered(rows.score)
        rows.time = None if rows.time is None else ordered(rows.time)
        rows.weight = None if rows.weight is None else ordered(rows.weight)
        rows.points = rows.points and (ordered(rows.points[0]), ordered(rows.points[1]))

    def _order_keys(self, order: Any) -> list[Any]:
        if order is None:
            return []
        if is_list_of_names(order):
            return list(order) if self._data.names else [order]
        several = isinstance(order, list | tuple) and order and hasattr(order[0], "__len__")
        return list(order) if several else [order]

    def _side(self, side: int) -> pa.Array:
        """One side's ids, or lists of them, in input order."""
        codes, bounds = self.ordered.sides.side(side)
        if bounds is None:
            return self.entities.take(as_arrow(self.ordered.in_input_order(codes)))
        members = self.entities.take(as_arrow(codes))
        teams = pa.LargeListArray.from_arrays(as_arrow(bounds.astype(np.int64)), members)
        return teams.take(as_arrow(self.ordered.in_input_order(np.arange(self._rows))))


def _check_roles(a: Any, b: Any, winner: Any, loser: Any, score: Any, labels: Any) -> None:
    given = [side is not None for side in (a, b, winner, loser)]
    if given not in ([True, True, False, False], [False, False, True, True]):
        raise InputError("name the sides with a= and b=, or with winner= and loser=")
    if winner is not None and score is not None:
        raise InputError("winner= and loser= give the result already: use a= and b= with score=")
    if labels is not None and score is None:
        raise InputError("labels= says what the values of score= mean, but there is no score=")
    if not isinstance(labels, Mapping | None):
        raise InputError('labels= maps each value of score= to a score, as in {"win": 1}')
