"""From a source and the roles of its columns to checked rows in playing order."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from eloforge import _core, limits
from eloforge.arrays import Bools, Floats, Rows
from eloforge.data import ordering, periods, repeats, results
from eloforge.data.arrow import as_arrow, copied, is_number
from eloforge.data.cells import Cells
from eloforge.data.column import Column, is_text, joined
from eloforge.data.labels import Meanings
from eloforge.data.look_ahead import check_known_before
from eloforge.data.names import Naming, text_of, whole_float_aliases
from eloforge.data.ordered import OrderedRows
from eloforge.data.roles import check_roles
from eloforge.data.screening import Screening
from eloforge.data.sides import Side, encode, is_list_of_names, renamed, side_ids
from eloforge.data.source import Source, TableSource
from eloforge.data.taken import TakenRows
from eloforge.data.times import Times
from eloforge.errors import InputError


def read_rows(source: Source, screening: Screening, **given: Any) -> tuple[Source, OrderedRows]:
    """The matches, and the source's rows for them: not all, if some repeat a match."""
    reading = _Reading(source, screening, {k: v for k, v in given.items() if v is not None})
    rows, copies = reading.rows, reading.copies()
    if not screening.streamed:
        source.detach(reading.held)
    if copies is None:
        return source, rows
    taken = np.arange(len(copies)).repeat(copies)
    return TakenRows(source, taken), rows.take(taken, renumber=not screening.streamed)


def read_sides(
    source: Source, roles: dict[str, Any], encoder: _core.Encoder | None = None
) -> tuple[_core.Sides, pa.DataType, list[Side]]:
    """The sides in input order, the type of their ids, and the columns as they were read."""
    names = ("a", "b") if roles.get("loser") is None else ("winner", "loser")
    a, b = (Side.of(source, role, roles[role]) for role in names)
    limits.check(len(a.column), limits.ROWS_IN_MEMORY, "rows", "Stream them with eloforge.scan.")
    naming = Naming.of(roles.get("team_separator"), roles.get("aliases"))
    return *encode(a, b, naming, encoder), [a, b]


class _Reading:
    def __init__(self, source: Source, screening: Screening, roles: dict[str, Any]) -> None:
        check_roles(roles)
        self.source, self.screening, self.roles = source, screening, roles
        # The source's columns that the rows can give back, and that need no second copy.
        self.held: dict[str, Callable[[], pa.Array]] = {}
        self._read_sides()
        self._read_results()
        if "weight" in roles:
            self.rows.weight = results.weights_of(column := self._role("weight", roles["weight"]))
            self._hold(roles["weight"], column, self.rows.weight)
        if len(self_matches := self.rows.sides.repeats()[0]):
            self.held.pop(self.rows.names.get("score", ""), None)
            self.rows.score[self_matches] = math.nan
            screening.add_self_matches(source, self_matches)
        if not roles.keys().isdisjoint(("time", "order", "period", "newest_first")):
            self._read_order()

    def _column(self, role: str, given: Any, *, numeric: bool = False) -> Column:
        return Column.of(self.source, role, given, numeric=numeric).check_length(self.length)

    def _role(self, role: str, given: Any, *, numeric: bool = True) -> Column:
        column = self._column(role, given, numeric=numeric)
        self.rows.names[role] = column.name
        return column

    def _labels(self, role: str, given: Any) -> Column:
        """One column whose values repeat, or several as one."""
        if self.source.names and is_list_of_names(given) and role in ("period", "match"):
            return joined([self._column(role, name) for name in given])
        return Column.of_labels(self.source, role, given).check_length(self.length)

    def _is_result(self, given: Any) -> None:
        if isinstance(given, str):
            self.rows.result_columns.add(self.source.resolve(given))
        elif is_list_of_names(given) and self.source.names:
            self.rows.result_columns.update(map(self.source.resolve, given))

    def _hold(self, given: Any, column: Column, values: Floats) -> None:
        kind = column.values.type
        if isinstance(given, str) and is_number(kind) and kind.bit_width > 1:
            self.held[column.name] = partial(_numbers, values, kind, column.values.null_count > 0)

    def _read_sides(self) -> None:
        sides, id_type, read = read_sides(self.source, self.roles, self.source.encoder)
        self.length = len(read[0].column)
        self.rows = rows = OrderedRows(sides, id_type, "loser" in self.roles)
        names = ("winner", "loser") if rows.winner_first else ("a", "b")
        if rows.winner_first:
            self._is_result(self.roles["winner"])
            self._is_result(self.roles["loser"])
        if is_text(id_type):
            text = text_of(ids := sides.ids())
            may_rename = b".0" in text and not self.screening.streamed
            if may_rename and (alike := whole_float_aliases(ids)):
                rows.sides = renamed(sides, Naming(None, alike))
            if "team_separator" not in self.roles:
                self.screening.joined_names.add(ids, text)
        elif "aliases" not in self.roles:
            for at, (role, side) in enumerate(zip(names, read, strict=True)):
                if isinstance(self.roles[role], str) and side.column.values.type == id_type:
                    self.held[side.column.name] = partial(rows.side_ids, at)

    def _read_results(self) -> None:
        rows, roles = self.rows, self.roles
        labels = Meanings(roles["labels"]) if "labels" in roles else None
        by_name = "winner" in roles and not rows.winner_first
        scores = None
        if "points" in roles:
            scores = self._read_points(None if by_name or "score" in roles else labels)
        if "score" in roles:
            scores = self._read_scores(labels)
        elif by_name:
            scores = self._read_winners(labels, scores)
        elif rows.winner_first or scores is None:
            scores = results.Scores(np.full(self.length, 1.0 if rows.winner_first else math.nan), 1)
        rows.score, rows.highest_score = scores

    def _read_scores(self, labels: Meanings | None) -> results.Scores:
        given = self.roles["score"]
        column = self._role("score", given) if labels is None else self._labels("score", given)
        self.rows.names["score"] = column.name
        if isinstance(given, str):
            self.rows.result_columns.add(column.name)
        if labels is not None:
            return results.from_labels(column, labels)
        scores = results.from_numbers(column, self.rows.sides)
        self._hold(given, column, scores.values)
        return scores

    def _read_winners(
        self, labels: Meanings | None, by_points: results.Scores | None
    ) -> results.Scores:
        roles = self.roles
        column = self._labels("winner", roles["winner"])
        if isinstance(roles["winner"], str):
            self.rows.result_columns.add(column.name)
        if labels is not None:
            self.rows.names["score"] = column.name
        # A stream's batch holds only the ids that are new in it.
        sides = read_sides(self.source, roles)[0] if self.screening.streamed else self.rows.sides
        naming = Naming.of(roles.get("team_separator"), roles.get("aliases"))
        scores = results.from_winners(column, sides, naming, labels or Meanings({}))
        if by_points is not None:
            # Where points are level, files leave the winner blank.
            cells = Cells.of(column)
            blank = np.array([text is None for text in cells.texts])[cells.codes]
            np.copyto(scores.values, by_points.values, where=np.isnan(scores.values) & blank)
        return scores

    def _read_points(self, labels: Meanings | None) -> results.Scores | None:
        """Their scores, if those are needed."""
        rows, given = self.rows, results.points_given(self.roles["points"])
        self._is_result([each for each in given if isinstance(each, str) and each in self.source])
        if len(given) == 1:
            column = self._labels("points", given[0])
            rows.names |= dict.fromkeys(["points of a", "points of b"], column.name)
            rows.points, scores = results.points_in(column, labels)
            if labels is not None:
                rows.names["score"] = column.name
            return scores
        if labels is not None:
            raise InputError("labels= says what the values of score= mean, but there is no score=")
        columns = [
            self._role(f"points of {side}", each) for side, each in zip("ab", given, strict=True)
        ]
        rows.points = results.points_of(columns)
        for column, values, each in zip(columns, rows.points, given, strict=True):
            self._hold(each, column, values)
        decide = not rows.winner_first and "score" not in self.roles
        return results.from_points(*rows.points) if decide else None

    def _read_order(self) -> None:
        rows, roles = self.rows, self.roles
        order = ordering.order_given(self.source, roles["order"]) if "order" in roles else []
        if rows.result_columns or self.source.after_match:
            period: Any = roles.get("period")
            period = period if self.source.names and is_list_of_names(period) else [period]
            named = [roles.get("time"), *period, *(name for name, _ in order)]
            check_known_before(self.source, rows.result_columns, named)
        times = self._read_times() if "time" in roles else None
        keys = []
        for given, listed in order:
            keys.append(ordering.key_of(column := self._column("order", given), listed, rows.score))
            values = (
                column.castable() if pa.types.is_dictionary(column.values.type) else column.plain()
            )
            rows.order.append(values := values if self.screening.streamed else copied(values))
            if isinstance(given, str) and values.type == column.values.type:
                self.held[column.name] = partial(pa.chunked_array, values.chunks, values.type)
        rows.has_order = bool(order)
        if times or keys or roles.get("newest_first"):
            newest_first = roles.get("newest_first")
            input_rows, rows.ties = ordering.playing_order(times, keys, rows.score, newest_first)
            if input_rows is not None:
                rows.sort(input_rows)
        if times and isinstance(roles["time"], str) and isinstance(self.source, TableSource):
            self._hold_times(times, rows.names["time"])
        if "period" in roles:
            self._read_periods(roles["period"], roles.get("time"))
        ordering.check_decided(rows, times, keys)

    def _read_times(self) -> Times:
        column = self._role("time", self.roles["time"], numeric=False)
        times = Times.of(column, self.roles.get("time_unit"))
        if times.undated is not None:
            column.refuse(times.undated & ~np.isnan(self.rows.score), "the time of the match")
        self.rows.time, self.rows.calendar = times.ticks, times.calendar
        return times

    def _hold_times(self, times: Times, name: str) -> None:
        """Unless their ticks are rounded."""
        kind, ordered = times.calendar.type, self.rows.time
        if ordered is None or not len(ordered) or getattr(kind, "unit", None) == "ns":
            return
        if self.source.column(name).type == kind and -(2**53) < ordered[0] <= ordered[-1] < 2**53:
            self.held[name] = partial(times.calendar.to_arrow, times.ticks)

    def _read_periods(self, period: Any, time: Any) -> None:
        rows, named = self.rows, isinstance(period, str)
        if period is time or (named and isinstance(time, str) and period == time):
            assert rows.time is not None
            assert rows.calendar is not None
            if rows.calendar.tells_apart(rows.time):
                rows.period = rows.time
                return
        if named and period in periods.CALENDAR_PERIODS and period not in self.source:
            rows.period = periods.calendar_periods(period, rows.time, rows.calendar)
            return
        found = periods.periods_of(self._labels("period", period), self._played())
        if isinstance(found, tuple):
            rows.period = rows.in_playing_order(found[0]), found[1]
        else:
            rows.period = rows.in_playing_order(found)

    def _played(self) -> Bools:
        return self.rows.in_input_order(~np.isnan(self.rows.score))

    def copies(self) -> Rows | None:
        """How many matches each input row stands for, or `None` if each is one."""
        rows, roles, count, kept = self.rows, self.roles, None, None
        if "count" in roles:
            count = repeats.counts_of(
                self._column("count", roles["count"], numeric=True), self._played()
            )
        in_order = None if count is None else rows.in_playing_order(count)
        if "match" in roles:
            others = {"time": rows.time, "period": rows.period_values(), "weight": rows.weight}
            others["count"] = in_order
            kept = repeats.first_of_each_match(
                self._labels("match", roles["match"]),
                repeats.Facts.of(rows, None, rows.places()),
                {role: rows.in_input_order(v) for role, v in others.items() if v is not None},
            )
        elif roles.get("repeats") == "drop":
            facts = repeats.Facts.of(rows, in_order, rows.places())
            kept = self.screening.without_mirrors(self.source, facts, self._side_ids)
        elif "repeats" not in roles:
            self.screening.add_rows(self.source, rows, in_order)
        if kept is None or kept.all():
            return count
        return kept.astype(np.int64) if count is None else count * kept

    def _side_ids(self, side: int) -> pa.Array:
        sides, id_type, _ = read_sides(self.source, self.roles)
        return side_ids(sides, side, id_type)


def _numbers(values: Floats, kind: pa.DataType, has_nulls: bool) -> pa.Array:
    return as_arrow(values, nulls=np.isnan(values) if has_nulls else None).cast(kind, safe=False)
